"""One step of the single-track model in CasADi, for the MPC, the filter, `identify` and the plant.

Its forces are those of `vehicle.forces`. The drivetrain makes up for drag, so that an acceleration
is the car's over the ground. The state is that of the rear-axle centre, in the body's axes.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from suspkin_ros.vehicle.forces import body_force
from suspkin_ros.vehicle.forces.load_transfer import axle_loads
from suspkin_ros.vehicle.forces.tyres import Tyres
from suspkin_ros.vehicle.parameters import Vehicle

LEAST_ROLLING = 0.01  # m/s: smooths |v| at rest
SLIP_SPEED = 0.3  # wheelbases a second, below which a slip angle no longer tells of saturation


class State(NamedTuple):
    """The model's state."""

    x: Any  # m
    y: Any
    yaw: Any  # rad
    vx: Any  # m/s
    vy: Any
    yaw_rate: Any  # rad/s
    steer: Any  # rad: the actuator's angle
    drive: Any  # m/s^2 that the drivetrain delivers


class Parameters(NamedTuple):
    """What may be learnt of the car and the road."""

    offset: Any  # rad: the wheels stand at `steer_gain * steer + offset`
    steer_gain: Any
    slope: Any  # m/s^2 forward, from the gradient and any resistance that the file leaves out
    side_force: Any  # m/s^2 to the left, from crossfall and wind
    front: Any  # natural logarithm of the cornering stiffness in N/rad
    rear: Any
    front_grip: Any  # natural logarithm of the friction over the file's
    rear_grip: Any
    load_sensitivity: Any  # change of stiffness per change of load, both as shares

    @classmethod
    def of(cls, car: Vehicle) -> Parameters:
        """Give what the vehicle file states, on a level road, with tyres that follow their load."""
        front, rear = map(math.log, car.effective_stiffness)
        return cls(car.steer_offset, car.steer_gain, 0.0, 0.0, front, rear, 0.0, 0.0, 1.0)

    def wheel_angle(self, steer: Any) -> Any:
        """Give the wheels' angle (rad) at an angle of the actuator."""
        return self.steer_gain * steer + self.offset


def advance(
    car: Vehicle,
    now: State,
    parameters: Parameters,
    steer_command: ca.SX,
    acceleration_command: ca.SX,
    duration: Any,
    dynamic: bool,
    lags: tuple[Any, Any] | None = None,
) -> State:
    """Hold a command for `duration`, on the 2-DOF bicycle or, if not `dynamic`, the kinematic.

    `lags` (s) are the steering's and the drivetrain's time constants, if not the vehicle file's.
    """
    steer_lag, drive_lag = lags or (car.steer_time_constant, car.acceleration_time_constant)
    steering = lagged(now.steer, steer_command, duration, steer_lag)
    driving = lagged(now.drive, acceleration_command, duration, drive_lag)
    return move(car, now, parameters, steering, driving, duration, dynamic)


def move(
    car: Vehicle,
    now: State,
    parameters: Parameters,
    steering: tuple[ca.SX, ca.SX],
    driving: tuple[ca.SX, ca.SX],
    duration: Any,
    dynamic: bool,
) -> State:
    """Advance the body, given each actuator's mean over the step and its final value."""
    (mean_steer, steer), (mean_drive, drive) = steering, driving
    vx = now.vx + duration * (mean_drive + parameters.slope)
    speed = (now.vx + vx) / 2
    tangent = ca.tan(parameters.wheel_angle(mean_steer))
    turned = parameters.steer_gain * 2 * (steer - mean_steer)  # as the ramp that ends alike
    if dynamic:
        stiffnesses = _secant_stiffnesses(car, now, parameters, mean_drive)
        mean_vy, mean_rate, vy, rate = respond(
            car, now, stiffnesses, (parameters.side_force, 0), speed, tangent, turned, duration
        )
        gained = rate - now.yaw_rate
    else:
        mean_vy, mean_rate = 0, speed * tangent / car.wheelbase
        vy, rate = ca.SX(0), vx * ca.tan(parameters.wheel_angle(steer)) / car.wheelbase
        gained = speed * turned / car.wheelbase
    mean_yaw = now.yaw + duration / 2 * mean_rate - duration / 12 * gained
    cos, sin = ca.cos(mean_yaw), ca.sin(mean_yaw)
    return State(
        x=now.x + duration * (speed * cos - mean_vy * sin),
        y=now.y + duration * (speed * sin + mean_vy * cos),
        yaw=now.yaw + duration * mean_rate,
        vx=vx,
        vy=vy,
        yaw_rate=rate,
        steer=steer,
        drive=drive,
    )


def lagged(start: ca.SX, command: ca.SX, duration: Any, constant: Any) -> tuple[ca.SX, ca.SX]:
    """Give the mean and the final value of a first-order lag under a held command."""
    if ca.SX(constant).is_zero():
        return command, command
    left = ca.exp(-duration / constant)
    gap = start - command
    return command + gap * (constant / duration * (1 - left)), command + gap * left


def slip_angles(
    car: Vehicle, now: State, wheel_angle: Any, least_speed: float | None = None
) -> tuple[ca.SX, ca.SX]:
    """Give the front and the rear slip angle (rad), each with the sign of its side force."""
    tangent = ca.tan(wheel_angle)
    per_speed = 1 / ca.sqrt(now.vx**2 + (least_speed or SLIP_SPEED * car.wheelbase) ** 2)
    front = (now.vx * tangent - now.vy - car.wheelbase * now.yaw_rate) / (1 + tangent**2)
    return front * per_speed, -now.vy * per_speed


def loaded_tyres(car: Vehicle, parameters: Parameters, speed: Any, traction: Any) -> list[Tyres]:
    """Give the front and the rear tyres at a speed (m/s) and a forward traction (m/s^2)."""
    loads = axle_loads(car, body_force(car, speed))
    logarithms = (parameters.front, parameters.front_grip), (parameters.rear, parameters.rear_grip)
    return [
        Tyres(ca.exp(stiffness) / car.mass, friction * load.static * ca.exp(grip)).loaded(
            load, traction, parameters.load_sensitivity
        )
        for (stiffness, grip), friction, load in zip(
            logarithms, car.axle_friction, loads, strict=True
        )
    ]


def traction_shares(car: Vehicle, driving: Any) -> tuple[Any, Any]:
    """Give the front and the rear axle's share of the drive or, if not `driving`, the brakes."""
    front = ca.if_else(driving, car.front_drive_share, car.front_brake_share)
    return front, 1 - front


def _secant_stiffnesses(
    car: Vehicle, now: State, parameters: Parameters, drive: ca.SX
) -> list[ca.SX]:
    """Give each axle's side force per slip angle, at its present slip, load and traction."""
    traction = drive + ca.sign(now.vx) * body_force(car, now.vx).drag
    axles = zip(
        loaded_tyres(car, parameters, now.vx, traction),
        slip_angles(car, now, parameters.wheel_angle(now.steer)),
        traction_shares(car, traction * now.vx > 0),
        strict=True,
    )
    return [tyres.secant_stiffness(slip, share * traction) for tyres, slip, share in axles]


def respond(
    car: Vehicle,
    now: State,
    stiffnesses: list[ca.SX],
    outside: tuple[Any, Any],
    speed: ca.SX,
    tangent: ca.SX,
    turned: ca.SX,
    duration: Any,
) -> tuple[ca.SX, ca.SX, ca.SX, ca.SX]:
    """Give sideslip velocity and yaw rate: their means over the step, then their final values.

        vy' + l_r r' + v r = F_f + F_r + a_side
        (I / m) (r' - r'_outside) = l_f F_f - l_r F_r
        F_f = C_f cos^3(d) (v tan(d) - vy - L r) / |v|        F_r = -C_r vy / |v|

    Forces are per unit of mass, and `outside` holds a_side and r'_outside. `speed` and `tangent`
    are the means of v and tan(d), and `turned` is the change of d.

    The equations stiffen without bound as the car slows. The step is therefore a theta method
    whose theta is fitted to the exponential decay, from 1/2 at speed to 1 at rest, with a term for
    the steering's ramp. Multiplied through by |v|, it is regular at standstill.
    """
    lf, lr, gyration = car.cg_to_front_axle, car.cg_to_rear_axle, car.yaw_inertia / car.mass
    secant_squared = 1 + tangent**2
    front, rear = stiffnesses[0] / (secant_squared * ca.sqrt(secant_squared)), stiffnesses[1]

    # What each axle's slip velocity does to vy' and r'.
    front_vy, front_rate = front * (1 - lr * lf / gyration), front * (lf / gyration)
    rear_vy, rear_rate = rear * (1 + lr * lr / gyration), rear * (-lr / gyration)

    rolling = ca.sqrt(speed**2 + LEAST_ROLLING**2)
    decay = car.cornering_stiffness_front * (1 + lf**2 / gyration)
    decay = (decay + car.cornering_stiffness_rear * (1 + lr**2 / gyration)) / (2 * car.mass)
    memory = rolling / (decay * duration)  # the response's time constant, in steps
    theta = (1 + memory * (3 + 6 * memory)) / (1 + memory * (4 + 12 * memory))
    rise = speed * turned * secant_squared + 2 * (speed - now.vx) * tangent  # of v tan(d)
    ramp = (theta - 0.5) * rise / decay
    start_vy, start_rate = now.vy - ramp * front_vy, now.yaw_rate - ramp * front_rate

    pace, steered = rolling / (theta * duration), speed * tangent
    a, b = pace + front_vy + rear_vy, front_vy * car.wheelbase + rolling * speed
    c, d = front_rate + rear_rate, pace + front_rate * car.wheelbase
    e = pace * start_vy + front_vy * steered + rolling * (outside[0] - lr * outside[1])
    f = pace * start_rate + front_rate * steered + rolling * outside[1]
    determinant = a * d - b * c
    mean_vy, mean_rate = (e * d - b * f) / determinant, (a * f - c * e) / determinant
    return (
        mean_vy,
        mean_rate,
        now.vy + (mean_vy - start_vy) / theta,
        now.yaw_rate + (mean_rate - start_rate) / theta,
    )


def linearised(car: Vehicle, speed: float, duration: float) -> np.ndarray:
    """Give a step's Jacobian about straight running, for the states y, yaw, steer, vy, yaw_rate.

    Its columns are those states, and then the steering command.
    """
    given = ca.SX.sym("given", 6)
    y, yaw, steer, vy, yaw_rate, command = parts(given)
    now, parameters = State(0, y, yaw, speed, vy, yaw_rate, steer, 0), Parameters.of(car)
    end = advance(car, now, parameters._replace(offset=0), command, 0, duration, dynamic=True)
    jacobian = ca.jacobian(ca.vertcat(end.y, end.yaw, end.steer, end.vy, end.yaw_rate), given)
    return ca.Function("linearised", [given], [jacobian])(0).full()


def pack(values: tuple[Any, ...]) -> ca.SX:
    """Stack a `State` or `Parameters` into a column."""
    return ca.vertcat(*values)


def parts(column: ca.SX) -> list[ca.SX]:
    """Split a column into its entries."""
    return list(ca.vertsplit(column))
