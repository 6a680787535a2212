"""The offsets between which each stage's body points must lie: the lane, less the margin.

A bound that a car is already past would swerve it, and swing its tail out. So such a bound is
relaxed to where the body is, and the relaxation decays as exp(-phase^2) while the car moves.
That holds for a body outside the lane, and for a wide margin as it first comes into force.
"""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from suspkin_ros.common.compiled import clip
from suspkin_ros.control.mpc.problem import STAGES, Problem

RETURN_TIME = 1.3  # s in which two thirds of a relaxation are taken back
RETURN_SPEED = 2.0  # wheelbases a second, below which that takes a distance and not a time


class Bounds(NamedTuple):
    """Offsets (m) to the left of the line, for one of the body's points."""

    low: Any
    high: Any


def past_edges(problem: Problem) -> tuple[ca.MX, ca.MX]:
    """Give how far (m) the body is past the left and the right edge."""
    left = reduce(ca.fmax, (one.offset - one.most for one in problem.placements))
    return left, reduce(ca.fmax, (one.least - one.offset for one in problem.placements))


def relaxations(problem: Problem, past: ca.MX) -> tuple[ca.MX, ca.MX]:
    """Give the `relaxation` and `phase` of `Tuning`, for a body that begins `past` an edge (m)."""
    tuned, margin = problem.tuned, problem.margin[0]
    relaxation = clip(past + margin, 0, ca.fmin(tuned.relaxation, margin - tuned.uncertainty))
    moving = ca.fmin(ca.fabs(problem.end.vx) / (RETURN_SPEED * problem.car.wheelbase), 1)
    phase = tuned.phase + ca.mtimes(np.tri(STAGES) * problem.durations / RETURN_TIME, moving)
    return relaxation * ca.exp(tuned.phase**2 - phase**2), phase


def bounds(problem: Problem) -> tuple[ca.MX, list[Bounds]]:
    """Give the rear axle's target, and each body point's bounds.

    The target is the line, or as near to it as the margin allows.
    """
    tuned, points = problem.tuned, []
    left, right = (past[0] for past in past_edges(problem))
    relaxation, phase = relaxations(problem, ca.fmax(left, right))
    margin, remaining = problem.margin - relaxation, ca.exp(-((phase - tuned.phase) ** 2))
    left, right = (remaining * ca.fmax(past + tuned.uncertainty, 0) for past in (left, right))
    for placed in problem.placements:
        centre = (placed.least + placed.most) / 2
        low, high = ca.fmin(placed.least + margin, centre), ca.fmax(placed.most - margin, centre)
        points.append(Bounds(low, high))
    return clip(0, *points[0]), [Bounds(low - right, high + left) for low, high in points]
