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

from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from suspkin_ros.common.compiled import Workspace, traced
from suspkin_ros.control.estimation.actuators import Steering
from suspkin_ros.planning.line import body_points
from suspkin_ros.planning.sections import Section
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State, advance, pack, parts, slip_angles

STAGES = 16  # of the horizon; the step's time grows a little faster than their number
DELAY_STEPS = 3  # in which the steering's dead time is crossed: each is about a period long
POINTS = 4  # of the body, from `body_points`
HEADING_TIME = 1.0  # s: at rest, a heading error counts as if the car drove a wheelbase in this


class Tuning(NamedTuple):
    """The numbers of the problem that may change from one step to the next."""

    lateral: Any  # this and the next four are weights
    heading: Any
    steer_rate: Any
    speed: Any
    corridor: Any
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
    """Columns with one entry for each of the body's points, relative to its section (m)."""

    along: ca.SX
    offset: ca.SX  # to the left of the line
    least: ca.SX  # offset at which the body touches the right edge
    most: ca.SX  # and the left
    side: ca.SX  # half of the body's extent across the line


def stage_durations(period: float, horizon: float) -> np.ndarray:
    """Give stages that start at one period and grow evenly to fill the horizon."""
    growth = max(horizon - STAGES * period, 0) / (STAGES * (STAGES - 1) / 2)
    return period + growth * np.arange(STAGES)


class Problem:
    """The symbolic problem. Its inputs are the arrays of `workspace`, some also named here."""

    def __init__(self, car: Vehicle, period: float, horizon: float, dynamic: bool) -> None:
        self.car, self.dynamic = car, dynamic
        self.durations = stage_durations(period, horizon)
        self.times = np.r_[0, np.cumsum(self.durations)]  # at which the commands are given

        self.workspace = space = Workspace()
        self.commands, self.command_symbols = space.declare("commands", STAGES, 2)
        self.steering, steering = space.declare("steering", len(Steering._fields))
        self.actuator = Steering(*parts(steering))
        # The time (s) from each motion to the next. The first stage begins with the dead time.
        self.intervals = [self.durations[0] + self.actuator.delay, *self.durations[1:]]
        # The matrix that interpolates the motions to the times of the commands.
        self.to_commands, _ = space.declare("to_commands", STAGES + 1, STAGES + 1)
        # The present motion, then that at each stage's end.
        self.motions, motions = space.declare("motions", STAGES + 1, len(State._fields))
        self.parameters, self._parameters = space.declare("parameters", len(Parameters._fields))
        # Steering still in its dead time, the latest steering, the latest acceleration.
        self.earlier, self._earlier = space.declare("earlier", DELAY_STEPS + 2)
        self.sections, sections = space.declare("sections", STAGES * POINTS, len(Section._fields))
        self.speeds, speeds = space.declare("speeds", STAGES + 1)
        self.tuning, tuning = space.declare("tuning", len(Tuning._fields))
        self.learnt, self.tuned = Parameters(*parts(self._parameters)), Tuning(*parts(tuning))
        self.pull = self.tuned.direction * self.learnt.slope  # m/s^2 in the direction of travel
        self.profile, self._sections = parts(speeds), ca.horzsplit(sections, POINTS)

        states, geometry = len(State._fields), self._sections[0].shape
        known = len(Parameters._fields), len(Tuning._fields)
        self._step = traced(self._one_step, states, known[0], 1, 1, 1, 1, 1)
        self._place = traced(self._placement, states, geometry)
        self._rows = traced(self._stage_rows, states, 2, 2, 1, geometry, *known)
        self.states = [State(*parts(motion)) for motion in ca.horzsplit(motions)]
        self.placements = [
            Placement(*ca.horzsplit(self._place(pack(motion), section)))
            for motion, section in zip(self.states[1:], self._sections, strict=True)
        ]
        self._simulated = self.states[:1]
        for stage, command in enumerate(ca.horzsplit(self.command_symbols)):
            self._simulated.append(self.advance(stage, self._simulated[-1], command))
        # A call makes the `motions` those that the commands give.
        self.simulate = space.compile({"motions": ca.horzcat(*map(pack, self._simulated))})

    def advance(self, stage: int, motion: State, command: ca.SX) -> State:
        """Give the motion after a stage. The first begins with the steering's dead time."""
        state, acceleration = pack(motion), self.tuned.direction * command[1]
        waiting = range(DELAY_STEPS * (stage == 0))
        steps = [(self._earlier[i], self.actuator.delay / DELAY_STEPS) for i in waiting]
        for steer, duration in [*steps, (command[0], self.durations[stage])]:
            inputs = steer, acceleration, duration, self.actuator.lag, self.tuned.drive_lag
            state = self._step(state, self._parameters, *inputs)
        return State(*parts(state))

    def before(self, stage: int) -> ca.SX:
        """Give the command that precedes a stage's."""
        return self.command_symbols[:, stage - 1] if stage else self._earlier[-2:]

    def rows(self, stage: int, motion: State, command: ca.SX, before: ca.SX) -> ca.SX:
        """Give a stage's `Rows` from the motion at its end, its command and the one before."""
        interval = (self.durations[stage] + self.durations[max(stage - 1, 0)]) / 2
        given = command, before, interval, self._sections[stage]
        return self._rows(pack(motion), *given, self._parameters, pack(self.tuned))

    def shot(self) -> ca.SX:
        """Give all the rows as functions of the commands alone, with one column for each stage."""
        return ca.horzcat(
            *(
                self.rows(stage, motion, self.command_symbols[:, stage], self.before(stage))
                for stage, motion in enumerate(self._simulated[1:])
            )
        )

    def section(self, stage: int) -> Section:
        """Give the line beside the rear axle at a stage's end."""
        return Section(*parts(self._sections[stage][:, 0]))

    def demand(self, stage: int) -> ca.SX:
        """Give v^2 |kappa| (m/s^2) at a stage's end, with the largest curvature nearby."""
        return self.states[stage + 1].vx ** 2 * self.section(stage).nearby_curvature

    def margin(self, stage: int) -> ca.SX:
        """Give the margin (m) at a stage's end."""
        return self.tuned.floor + self.tuned.gain * self.demand(stage) + self.tuned.uncertainty

    def settled(self, motion: State) -> ca.SX:
        """Give the speed of travel that a lagging drivetrain is already committed to."""
        return _settled(motion, self.tuned, self.learnt.slope)

    def _one_step(self, state: ca.SX, parameters: ca.SX, *held: ca.SX) -> ca.SX:
        steer, drive, duration, steer_lag, drive_lag = held
        now, known, lags = (
            State(*parts(state)),
            Parameters(*parts(parameters)),
            (steer_lag, drive_lag),
        )
        return pack(advance(self.car, now, known, steer, drive, duration, self.dynamic, lags))

    def _placement(self, state: ca.SX, sections: ca.SX) -> ca.SX:
        motion, line = State(*parts(state)), Section(*ca.horzsplit(sections.T))
        cos, sin, points = ca.cos(motion.yaw), ca.sin(motion.yaw), ca.DM(body_points(self.car))
        x, y = motion.x + points * cos - line.x, motion.y + points * sin - line.y
        along, across = x * line.cos + y * line.sin, y * line.cos - x * line.sin
        aligned, half = cos * line.cos + sin * line.sin, self.car.width / 2
        side = half * ca.fabs(aligned) + ca.fabs(line.curvature) * (half**2 / 2) * (1 - aligned**2)
        offset = across - line.curvature / 2 * along**2
        return ca.horzcat(along, offset, side - line.right, line.left - side, side)

    def _stage_rows(self, state: ca.SX, *given: ca.SX) -> ca.SX:
        command, before, interval, sections, parameters, tuning = given
        learnt, tuned = Parameters(*parts(parameters)), Tuning(*parts(tuning))
        direction = tuned.direction
        motion, here = State(*parts(state)), Section(*parts(sections[:, 0]))
        placed = Placement(*ca.horzsplit(self._place(state, sections)))
        axle, tail, middle, nose = parts(placed.offset)
        cos, sin = direction * ca.cos(motion.yaw), direction * ca.sin(motion.yaw)
        heading = ca.atan2(sin * here.cos - cos * here.sin, cos * here.cos + sin * here.sin)
        heading -= here.curvature * placed.along[0]
        steer_rate, jerk = parts((command - before) / interval)
        speed = _settled(motion, tuned, learnt.slope)
        front_slip, _ = slip_angles(self.car, motion, learnt.wheel_angle(motion.steer))
        at_rest = self.car.wheelbase / HEADING_TIME
        rows = Rows(
            offset=axle,
            drift=direction * (motion.vx * heading + motion.vy) + at_rest * heading,
            speed=speed,
            steer_rate=steer_rate,
            acceleration=command[1],
            axle=axle,
            tail=tail,
            middle=middle,
            nose=nose,
            front_slip=front_slip,
            yaw_rate=motion.yaw_rate,
            speed_range=speed,
            jerk_range=jerk,
            steer_rate_range=steer_rate,
            steer_range=command[0],
            acceleration_range=command[1],
        )
        return pack(rows)


def _settled(motion: State, tuned: Tuning, slope: ca.SX) -> ca.SX:
    return tuned.direction * (motion.vx + tuned.drive_lag * (motion.drive + slope))
