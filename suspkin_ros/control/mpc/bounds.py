"""The offsets between which each stage's body points must lie: the lane, less the margin.

A bound that a car is already past would swerve it, and swing its tail out. So such a bound is
relaxed to where the body is, and the relaxation decays as exp(-phase^2) while the car moves.
That holds for a body outside the lane, and for a wide margin as it first comes into force.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.common.compiled import clip
from suspkin_ros.control.mpc.problem import Placement, Problem

RETURN_TIME = 1.2  # s in which two thirds of a relaxation are taken back
RETURN_SPEED = 2.0  # wheelbases a second, below which that takes a distance and not a time


class Bounds(NamedTuple):
    """Offsets (m) to the left of the line."""

    target: Any  # for the rear axle: the line, or as near to it as the margin allows
    low: Any  # one entry for each body point
    high: Any


def past_edges(placed: Placement) -> tuple[ca.SX, ca.SX]:
    """Give how far (m) the body is past the left and the right edge."""
    return ca.mmax(placed.offset - placed.most), ca.mmax(placed.least - placed.offset)


def relaxations(problem: Problem) -> list[tuple[ca.SX, ca.SX]]:
    """Give the margin's `relaxation` and its `phase`, as in `Tuning`, at each stage's end."""
    tuned, margin = problem.tuned, problem.margin(0)
    intrusion = ca.fmax(*past_edges(problem.placements[0])) + margin
    relaxation = clip(intrusion, 0, ca.fmin(tuned.relaxation, margin - tuned.uncertainty))
    phase, stages = tuned.phase, []
    for duration, state in zip(problem.durations, problem.states[1:], strict=True):
        moving = ca.fmin(ca.fabs(state.vx) / (RETURN_SPEED * problem.car.wheelbase), 1)
        phase += duration / RETURN_TIME * moving
        stages.append((relaxation * ca.exp(tuned.phase**2 - phase**2), phase))
    return stages


def bounds(problem: Problem) -> list[Bounds]:
    """Give each stage's bounds."""
    tuned, stages = problem.tuned, []
    left, right = (
        ca.fmax(past + tuned.uncertainty, 0) for past in past_edges(problem.placements[0])
    )
    for stage, (relaxation, phase) in enumerate(relaxations(problem)):
        placed, margin = problem.placements[stage], problem.margin(stage) - relaxation
        centre = (placed.least + placed.most) / 2
        low, high = ca.fmin(placed.least + margin, centre), ca.fmax(placed.most - margin, centre)
        remaining = ca.exp(-((phase - tuned.phase) ** 2))
        stages.append(
            Bounds(clip(0, low[0], high[0]), low - remaining * right, high + remaining * left)
        )
    return stages
