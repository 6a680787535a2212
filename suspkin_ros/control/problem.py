"""The optimal control problem of one step, by direct shooting.

    minimise over the commands u      sum_i  w_i^2  distance(y_i(u), [low_i, high_i])^2

Each row y_i is a quantity at the end of a stage. A cost is a row whose interval is one point; a
constraint is a row with a large weight. Intervals and weights are set along the previous plan.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from suspkin_ros.control.compiled import Workspace, clip
from suspkin_ros.control.course import Section, body_points
from suspkin_ros.control.model import Motion, Traits, advance, pack, parts
from suspkin_ros.control.speed import creep_speed
from suspkin_ros.vehicle.parameters import Vehicle

STAGES = 16
POINTS = 4
SPEED_TIME = 0.4  # s in which a speed error decays
RETURN_TIME = 1.2  # s in which a body that is too near an edge must be back
RETURN_LENGTH = 3.0  # wheelbases, if those take longer
LIMIT_WEIGHT = 300.0  # of the actuators' limits; commands are also clipped


class Tuning(NamedTuple):
    """The numbers of the problem that may change from one step to the next."""

    lateral: Any  # this and the next four are weights
    heading: Any
    steer_rate: Any
    speed: Any
    corridor: Any
    lateral_limit: Any  # m/s^2
    floor: Any  # m
    gain: Any  # s^2
    uncertainty: Any  # m


class Rows(NamedTuple):
    """One entry for each row of a stage: first the costs, then the constraints."""

    offset: Any
    drift: Any
    speed: Any
    steer_rate: Any
    acceleration: Any
    jerk: Any
    axle: Any
    tail: Any
    middle: Any
    nose: Any
    lateral_acceleration: Any
    speed_range: Any
    steer_rate_range: Any
    steer_range: Any
    acceleration_range: Any


COSTS = 6


def stage_durations(period: float, horizon: float) -> np.ndarray:
    """Give stages that start at one period and grow evenly to fill the horizon."""
    growth = max(horizon - STAGES * period, 0) / (STAGES * (STAGES - 1) / 2)
    return period + growth * np.arange(STAGES)


def offset_from(section: Section, x: ca.SX, y: ca.SX) -> tuple[ca.SX, ca.SX]:
    """Give how far a point lies along the line from a section, and to the left of the line."""
    along = (x - section.x) * section.cos + (y - section.y) * section.sin
    across = (y - section.y) * section.cos - (x - section.x) * section.sin
    return along, across - section.curvature / 2 * along**2


class Problem:
    """The symbolic problem, and the arrays that hold its inputs."""

    def __init__(self, car: Vehicle, period: float, horizon: float, dynamic: bool) -> None:
        self.car, self.dynamic = car, dynamic
        self.durations = stage_durations(period, horizon)
        self.times = np.r_[0, np.cumsum(self.durations)]  # at which the commands are given
        self.elapsed = self.times + car.steer_delay * (self.times > 0)  # at the stages' ends
        self.delay_steps = math.ceil(car.steer_delay / period - 1e-9)

        self.workspace = space = Workspace()
        self.commands, self.command_symbols = space.declare("commands", STAGES, 2)
        self.start, start = space.declare("start", len(Motion._fields))
        self.traits, traits = space.declare("traits", len(Traits._fields))
        # Steering still in its dead time, the latest steering, the latest acceleration.
        self.earlier, self._earlier = space.declare("earlier", self.delay_steps + 2)
        self.sections, sections = space.declare("sections", STAGES * POINTS, len(Section._fields))
        self.speeds, self._speeds = space.declare("speeds", STAGES + 1)
        self.tuning, tuning = space.declare("tuning", len(Tuning._fields))

        self._traits, self._tuning = Traits(*parts(traits)), Tuning(*parts(tuning))
        columns = [Section(*parts(column)) for column in ca.horzsplit(sections)]
        self._sections = [columns[k * POINTS : (k + 1) * POINTS] for k in range(STAGES)]
        self.motions = [Motion(*parts(start))]
        for stage in range(STAGES):
            command = self.command_symbols[:, stage]
            self.motions.append(self.advance(stage, self.motions[-1], command))
        self.rollout = space.compile(self._rollout())

    def advance(self, stage: int, motion: Motion, command: ca.SX) -> Motion:
        """Give the motion after a stage. The first begins with the steering's dead time."""
        car, count = self.car, self.delay_steps
        steps = [(self._earlier[i], car.steer_delay / count) for i in range(count * (stage == 0))]
        for steer, duration in [*steps, (command[0], self.durations[stage])]:
            motion = advance(car, motion, self._traits, steer, command[1], duration, self.dynamic)
        return motion

    def before(self, stage: int) -> ca.SX:
        """Give the command that precedes a stage's."""
        return self.command_symbols[:, stage - 1] if stage else self._earlier[-2:]

    def rows(self, stage: int, motion: Motion, command: ca.SX, before: ca.SX) -> Rows:
        """Give a stage's rows from the motion at its end, its command and the command before."""
        here = self._sections[stage][0]
        offsets = [offset for _, offset in self._place(stage, motion)]
        along, _ = offset_from(here, motion.x, motion.y)
        cos, sin = ca.cos(motion.yaw), ca.sin(motion.yaw)
        heading = ca.atan2(sin * here.cos - cos * here.sin, cos * here.cos + sin * here.sin)
        heading -= here.curvature * along
        interval = (self.durations[stage] + self.durations[max(stage - 1, 0)]) / 2
        steer_rate, jerk = parts((command - before) / interval)
        speed = self._settled(motion)
        return Rows(
            offsets[0],
            (motion.vx + self.car.wheelbase / 1.0) * heading + motion.vy,
            speed,
            steer_rate,
            command[1],
            jerk,
            *offsets,
            motion.vx * motion.yaw_rate,
            speed,
            steer_rate,
            command[0],
            command[1],
        )

    def goals(self) -> tuple[ca.SX, ca.SX, ca.SX]:
        """Give the rows' lower ends, upper ends and weights, with one column for each stage."""
        car, tuning, wheelbase = self.car, self._tuning, self.car.wheelbase
        speeds = self._reference_speeds()
        excess, driven = self._excess(), 0
        lows, highs, weights = [], [], []
        for stage, motion in enumerate(self.motions[1:]):
            duration, speed = self.durations[stage], speeds[stage + 1]
            # A body that is already out is given time, or the steering would be violent.
            used = ca.fmin(self.times[stage] / RETURN_TIME, driven / (RETURN_LENGTH * wheelbase))
            grace = ca.fmax(1 - used, 0)
            grace = grace**2 * (3 - 2 * grace)
            driven += duration * ca.fabs(motion.vx)
            bounds = []
            for low, high in self._room(stage, motion, self._margin(stage, motion)):
                centre = (low + high) / 2
                bounds.append((ca.fmin(low, centre), ca.fmax(high, centre)))
            target = clip(0, *bounds[0])
            bounds = [(low - grace * excess[1], high + grace * excess[0]) for low, high in bounds]
            offsets = [offset for _, offset in self._place(stage, motion)]

            taken = self.elapsed[stage + 1] - self.elapsed[stage]
            wanted = (speed - speeds[stage]) / taken - self._traits.slope
            limits = [
                (-tuning.lateral_limit, tuning.lateral_limit),
                (ca.fmin(speed, creep_speed(car)), speed + 0.02),
                (-car.max_steer_rate, car.max_steer_rate),
                (-car.max_steer, car.max_steer),
                (-car.max_deceleration, car.max_acceleration),
            ]
            points = [(value, value) for value in (target, 0, speed, 0, wanted, 0)]
            low, high = zip(*points, *bounds, *limits, strict=True)
            lows.append(pack(low))
            highs.append(pack(high))

            # Far from a goal its cost grows linearly, not quadratically, which bounds its pull.
            lateral = tuning.lateral * _softened(offsets[0] - target, 0.1 * wheelbase)
            corridor = [
                tuning.corridor * _softened(offset - clip(offset, *bound), 0.02 * wheelbase)
                for offset, bound in zip(offsets, bounds, strict=True)
            ]
            final = 2.0 if stage == STAGES - 1 else 1.0
            weight = Rows(
                final * lateral,
                final * tuning.heading,
                tuning.speed,
                tuning.steer_rate * (motion.vx**2 / wheelbase + 8 * wheelbase),
                tuning.speed * 0.3,
                tuning.speed * 0.01,
                *corridor,
                3.0 if self.dynamic else 1e-3,  # a kinematic model overrates it at speed
                30.0,
                LIMIT_WEIGHT * wheelbase,
                LIMIT_WEIGHT * wheelbase * 5,
                LIMIT_WEIGHT / 3,
            )
            weights.append(pack(weight) * math.sqrt(duration))
        return ca.horzcat(*lows), ca.horzcat(*highs), ca.horzcat(*weights)

    def _settled(self, motion: Motion) -> ca.SX:
        """Give the speed that a lagging drivetrain is already committed to."""
        return motion.vx + self.car.acceleration_time_constant * (motion.drive + self._traits.slope)

    def _reference_speeds(self) -> list[ca.SX]:
        """Give speeds that join the profile from the present speed within the car's limits."""
        car, profile, slope = self.car, parts(self._speeds), self._traits.slope
        speeds = [self._settled(self.motions[0])]
        error = speeds[0] - profile[0]
        for stage in range(1, STAGES + 1):
            left = math.exp(-self.elapsed[stage] / SPEED_TIME)
            wanted = ca.fmin(
                profile[stage] + left * ca.fmax(error, 0),
                ca.fmax(profile[stage], profile[0]) + left * error,
            )
            wanted = ca.if_else(profile[0] > 0, wanted, 0)
            duration = self.elapsed[stage] - self.elapsed[stage - 1]
            slowest = speeds[-1] + duration * (slope - car.max_deceleration)
            fastest = speeds[-1] + duration * (slope + car.max_acceleration)
            speeds.append(clip(ca.fmax(wanted, 0), slowest, fastest))
        return speeds

    def _place(self, stage: int, motion: Motion) -> list[tuple[ca.SX, ca.SX]]:
        cos, sin = ca.cos(motion.yaw), ca.sin(motion.yaw)
        return [
            offset_from(section, motion.x + point * cos, motion.y + point * sin)
            for point, section in zip(body_points(self.car), self._sections[stage], strict=True)
        ]

    def _margin(self, stage: int, motion: Motion) -> ca.SX:
        tuning, curvature = self._tuning, self._sections[stage][0].nearby_curvature
        return tuning.floor + tuning.gain * motion.vx**2 * curvature + tuning.uncertainty

    def _room(self, stage: int, motion: Motion, margin: ca.SX) -> list[tuple[ca.SX, ca.SX]]:
        """Give the least and the greatest offset of each point on the body's centre line."""
        cos, sin = ca.cos(motion.yaw), ca.sin(motion.yaw)
        room = []
        for section in self._sections[stage]:
            aligned = cos * section.cos + sin * section.sin
            half = self.car.width / 2
            side = half * ca.fabs(aligned) + margin
            bulge = ca.fabs(section.curvature) * half**2 / 2 * (1 - aligned**2)
            room.append((side + bulge - section.right, section.left - side - bulge))
        return room

    def _overhang(self, stage: int, margin: ca.SX) -> tuple[ca.SX, ca.SX]:
        """Give how far the body is past the left and the right edge, each moved in by `margin`."""
        motion = self.motions[stage + 1]
        offsets = ca.vertcat(*(offset for _, offset in self._place(stage, motion)))
        low, high = (pack(ends) for ends in zip(*self._room(stage, motion, margin), strict=True))
        return ca.mmax(offsets - high), ca.mmax(low - offsets)

    def _excess(self) -> list[ca.SX]:
        """Give how far the body is, to the left and right, past where model error may take it."""
        return [ca.fmax(past, 0) for past in self._overhang(0, self._tuning.uncertainty)]

    def _rollout(self) -> dict[str, ca.SX]:
        """Give the plan that the commands make, and how it lies in the corridor."""
        car, moves, margins, outside, pinch = self.car, [], [], [], []
        for stage, motion in enumerate(self.motions[1:]):
            for (along, offset), section in zip(
                self._place(stage, motion), self._sections[stage], strict=True
            ):
                move = along / ca.fmax(1 - section.curvature * offset, 0.3)
                moves.append(clip(move, -2 * car.wheelbase, 2 * car.wheelbase))
            margins.append(self._margin(stage, motion))
            outside.append(ca.fmax(*self._overhang(stage, 0)))
            room = self._room(stage, motion, self._tuning.floor + self._tuning.uncertainty)
            pinch += [low - high for low, high in room]

        # With dead time the stages end later than their commands are given.
        poses = ca.horzcat(*(pack(motion[:3]) for motion in self.motions))
        blend = [np.interp(self.times, self.elapsed, unit) for unit in np.eye(STAGES + 1)]
        poses = poses @ ca.sparsify(ca.DM(np.array(blend)), 1e-12)
        later = [*self.motions[1:], self.motions[-1]]
        margin = ca.vertcat(margins[0], *margins)
        commands = ca.horzcat(self.command_symbols, self.command_symbols[:, -1])
        trajectory = ca.horzcat(
            self.times,
            poses.T,
            ca.vertcat(*(ca.fmax(motion.vx, 0) for motion in later)),
            clip(commands[1, :].T, -car.max_deceleration, car.max_acceleration),
            clip(commands[0, :].T, -car.max_steer, car.max_steer),
            ca.vertcat(*(self._curvature(motion) for motion in self.motions)),
            margin,
            margin,
        )
        slowed = self._reference_speeds()[3] - self._settled(self.motions[3])
        return {
            "trajectory": trajectory,
            "moves": ca.vertcat(*moves),
            "outlook": ca.vertcat(
                outside[0],
                ca.mmax(ca.vertcat(*outside)),
                ca.mmax(ca.vertcat(*pinch)),
                ca.fmax(slowed, 0),
                ca.sum1(ca.sum2(trajectory)),
            ),
        }

    def _curvature(self, motion: Motion) -> ca.SX:
        steered = ca.tan(motion.steer + self._traits.offset) / self.car.wheelbase
        slow = 0.2 * self.car.wheelbase
        return ca.if_else(motion.vx > slow, motion.yaw_rate / ca.fmax(motion.vx, slow), steered)


class Outlook(NamedTuple):
    """How a plan lies in the corridor."""

    outside_now: float  # m by which the body is past an edge at the end of the first stage
    outside_ahead: float  # m: the same at its worst
    pinch: float  # m by which the corridor is too narrow for the car and its margin at rest
    slowed: float  # m/s given up for the corridor's sake
    checksum: float  # finite if the whole plan is


def _softened(error: ca.SX, scale: float) -> ca.SX:
    """Give the factor on a weight that turns its square into a pseudo-Huber cost."""
    return 1 / ca.sqrt(ca.sqrt(1 + (error / scale) ** 2))
