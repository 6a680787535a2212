"""The optimal control problem of one step, by multiple shooting.

    minimise over u and x      sum_i  w_i^2  distance(y_i, [low_i, high_i])^2
    subject to                 x_k+1 = advance(x_k, u_k),   y = Rows(x_k+1, u_k, u_k-1)

Each row y_i is a quantity at the end of a stage. A cost is a row whose interval is one point; a
constraint is a row with a large weight. `objective` sets the intervals and weights. A command is a
steering angle and an acceleration in the direction of travel.

The states are unknowns too. Near the limit of grip a car is unstable, so the last commands,
simulated from a slightly different start, would spin it and be no point to linearise about.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from suspkin_ros.common.columnwise import columns
from suspkin_ros.common.compiled import Workspace, traced
from suspkin_ros.planning.line import body_points
from suspkin_ros.planning.sections import Section
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State, advance, pack, parts, slip_angles

STAGES = 16  # of the horizon; the step's time grows a little faster than their number
DELAY_STEPS = 3  # in which the steering's dead time is crossed: each is about a period long
POINTS = 4  # of the body, from `body_points`
STATES = len(State._fields)
HEADING_TIME = 1.0  # s: at rest, a heading error counts as if the car drove a wheelbase in this


class Tuning(NamedTuple):
    """The numbers of the problem that may change from one step to the next."""

    lateral: Any  # this and the next six shape the cost, as in `Weights`
    heading: Any
    steer_rate: Any
    speed: Any
    corridor: Any
    corridor_reach: Any
    turning: Any
    floor: Any  # m
    gain: Any  # s^2
    uncertainty: Any  # m
    relaxation: Any  # m of the margin, at most, that are not yet in force
    phase: Any  # of its decay
    direction: Any  # 1, or -1 in reverse
    lateral_limit: Any  # m/s^2
    braking: Any  # m/s^2: the hardest that may be commanded
    least_braking: Any  # of the grip, that may be commanded in any bend
    top_speed: Any  # m/s that the speed command keeps to
    jerk: Any  # m/s^3
    friction: Any  # of the weaker axle
    front_friction: Any  # that drive and brakes may use
    rear_friction: Any
    steer_delay: Any  # s
    steer_lag: Any  # s
    max_steer_rate: Any  # rad/s
    drive_lag: Any  # s
    brake_gain: Any  # the share of its command that each delivers
    drive_gain: Any
    braking_lead: Any  # s by which a speed command leads the speed
    driving_lead: Any


class Rows(NamedTuple):
    """One entry for each row of a stage: first the costs, then the constraints."""

    offset: Any
    drift: Any
    speed: Any
    steer_rate: Any
    acceleration: Any
    axle: Any
    tail: Any
    middle: Any
    nose: Any
    front_slip: Any
    yaw_rate: Any
    speed_range: Any
    jerk_range: Any
    steer_rate_range: Any
    steer_range: Any
    acceleration_range: Any


ROW = Rows(*range(len(Rows._fields)))
COSTS = ROW.axle  # how many rows are costs


class Placement(NamedTuple):
    """Where one of the body's points lies, relative to its section (m)."""

    along: Any
    offset: Any  # to the left of the line
    least: Any  # offset at which the body touches the right edge
    most: Any  # and the left
    side: Any  # half of the body's extent across the line


def stage_durations(period: float, horizon: float) -> np.ndarray:
    """Give stages that start at one period and grow evenly to fill the horizon."""
    growth = max(horizon - STAGES * period, 0) / (STAGES * (STAGES - 1) / 2)
    return period + growth * np.arange(STAGES)


class Problem:
    """The symbolic problem. Its inputs are the arrays of `workspace`, some also named here.

    A quantity of the stages is a column with an entry for each, taken at the stage's end.
    """

    def __init__(self, car: Vehicle, period: float, horizon: float, dynamic: bool) -> None:
        self.car, self.dynamic = car, dynamic
        self.durations = stage_durations(period, horizon)
        self.times = np.r_[0, np.cumsum(self.durations)]  # at which the commands are given

        self.workspace = space = Workspace(ca.MX)
        self.commands, commands = space.declare("commands", STAGES, 2)
        # The matrix that interpolates the motions to the times of the commands.
        self.to_commands, _ = space.declare("to_commands", STAGES + 1, STAGES + 1)
        # The present motion, then that at each stage's end.
        self.motions, motions = space.declare("motions", STAGES + 1, STATES)
        self.parameters, parameters = space.declare("parameters", len(Parameters._fields))
        # Steering still in its dead time, the latest steering, the latest acceleration.
        self.earlier, earlier = space.declare("earlier", DELAY_STEPS + 2)
        self.sections, sections = space.declare("sections", STAGES * POINTS, len(Section._fields))
        self.speeds, self.profile = space.declare("speeds", STAGES + 1)
        self.tuning, tuning = space.declare("tuning", len(Tuning._fields))
        self.learnt, self.tuned = Parameters(*parts(parameters)), Tuning(*parts(tuning))
        self.pull = self.tuned.direction * self.learnt.slope  # m/s^2 in the direction of travel
        # The time (s) from each motion to the next. The first stage begins with the dead time.
        self.intervals = self.durations + self.tuned.steer_delay * np.eye(STAGES, 1)

        self.motion = State(*columns(motions))
        self.end = State(*columns(motions[:, 1:]))
        self.lines = [Section(*columns(sections[:, point::POINTS])) for point in range(POINTS)]
        self.placements = placements(car, self.end, self.lines)
        # v^2 |kappa| (m/s^2), with the largest curvature nearby, and the margin (m) that it sets.
        self.demand = self.end.vx**2 * self.lines[0].nearby_curvature
        self.margin = self.tuned.floor + self.tuned.uncertainty + self.tuned.gain * self.demand

        known = len(Parameters._fields), len(Tuning._fields)
        self.step = traced(self._step, STATES, 2, 1, *known)
        self.rows = traced(partial(_rows, car), STATES, 2, 2, 1, POINTS * sections.size1(), *known)
        wait = traced(self._wait, STATES, 1, DELAY_STEPS, *known)
        waited = wait(motions[:, 0], commands[1, 0], earlier[:DELAY_STEPS], parameters, tuning)
        # The motion after the dead time, and its slope in the first acceleration.
        start, self.start_slope = ca.horzsplit(waited)

        # The arguments of `step` and of `rows`, with a column for each stage.
        starts = ca.horzcat(start, motions[:, 1:-1])
        before = ca.horzcat(earlier[-2:], commands[:, :-1])
        self.step_arguments = starts, commands, self.durations[None], parameters, tuning
        spacing = (self.durations + np.r_[period, self.durations[:-1]]) / 2  # s between commands
        given = before, commands, spacing[None], sections.reshape((-1, STAGES)), parameters, tuning
        self.row_arguments = motions[:, 1:], *given
        # The motions at the stages' ends that the commands give. A call of `simulate` takes them.
        self.shot = self.step.mapaccum(STAGES)(start, *self.step_arguments[1:])
        self.simulate = space.compile({"motions": ca.horzcat(motions[:, 0], self.shot)})

    def _step(self, state: ca.SX, command: ca.SX, duration: ca.SX, *known: ca.SX) -> ca.SX:
        """Give the motion after a command has been held for a time (s)."""
        learnt, tuned = Parameters(*parts(known[0])), Tuning(*parts(known[1]))
        held = command[0], tuned.direction * command[1], duration
        lags = tuned.steer_lag, tuned.drive_lag
        return pack(advance(self.car, State(*parts(state)), learnt, *held, self.dynamic, lags))

    def _wait(self, state: ca.SX, acceleration: ca.SX, pending: ca.SX, *known: ca.SX) -> ca.SX:
        """Cross the steering's dead time, in which the new acceleration already acts."""
        duration = Tuning(*parts(known[1])).steer_delay / DELAY_STEPS
        for steer in parts(pending):
            state = self.step(state, ca.vertcat(steer, acceleration), duration, *known)
        return ca.densify(ca.cse(ca.horzcat(state, ca.jacobian(state, acceleration))))


def placements(car: Vehicle, motion: State, lines: list[Section]) -> list[Placement]:
    """Place each of the body's points beside its section."""
    cos, sin, half, placed = ca.cos(motion.yaw), ca.sin(motion.yaw), car.width / 2, []
    for ahead, line in zip(body_points(car), lines, strict=True):
        x, y = motion.x + ahead * cos - line.x, motion.y + ahead * sin - line.y
        along, across = x * line.cos + y * line.sin, y * line.cos - x * line.sin
        aligned = cos * line.cos + sin * line.sin
        side = half * ca.fabs(aligned) + ca.fabs(line.curvature) * (half**2 / 2) * (1 - aligned**2)
        offset = across - line.curvature / 2 * along**2
        placed.append(Placement(along, offset, side - line.right, line.left - side, side))
    return placed


def settled_speed(motion: State, learnt: Parameters, tuned: Tuning) -> Any:
    """Give the speed of travel that a lagging drivetrain is already committed to."""
    return tuned.direction * (motion.vx + tuned.drive_lag * (motion.drive + learnt.slope))


def _rows(car: Vehicle, state: ca.SX, before: ca.SX, command: ca.SX, *given: ca.SX) -> ca.SX:
    """Give a stage's `Rows` from the motion at its end, the command before it, and its own."""
    spacing, sections, parameters, tuning = given
    learnt, tuned = Parameters(*parts(parameters)), Tuning(*parts(tuning))
    lines = [Section(*parts(one)) for one in ca.vertsplit(sections, len(Section._fields))]
    motion, here, direction = State(*parts(state)), lines[0], tuned.direction
    axle, tail, middle, nose = placements(car, motion, lines)
    cos, sin = direction * ca.cos(motion.yaw), direction * ca.sin(motion.yaw)
    heading = ca.atan2(sin * here.cos - cos * here.sin, cos * here.cos + sin * here.sin)
    heading -= here.curvature * axle.along
    steer_rate, jerk = parts((command - before) / spacing)
    speed = settled_speed(motion, learnt, tuned)
    front_slip, _ = slip_angles(car, motion, learnt.wheel_angle(motion.steer))
    at_rest = car.wheelbase / HEADING_TIME
    rows = Rows(
        offset=axle.offset,
        drift=direction * (motion.vx * heading + motion.vy) + at_rest * heading,
        speed=speed,
        steer_rate=steer_rate,
        acceleration=command[1],
        axle=axle.offset,
        tail=tail.offset,
        middle=middle.offset,
        nose=nose.offset,
        front_slip=front_slip,
        yaw_rate=motion.yaw_rate,
        speed_range=speed,
        jerk_range=jerk,
        steer_rate_range=steer_rate,
        steer_range=command[0],
        acceleration_range=command[1],
    )
    return pack(rows)
