"""The car as the MPC and the filter see it: one step of a single-track model, in CasADi.

The state is that of the rear-axle centre, with velocities in the body frame.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import casadi as ca

from suspkin_ros.common.compiled import clip
from suspkin_ros.vehicle.grip import height_ratio
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

LEAST_ROLLING = 0.01  # m/s: smooths |v| at rest
SLIP_SPEED = 0.3  # wheelbases a second, below which a slip angle no longer tells of saturation
LEAST_LOAD = 0.2  # of an axle's static load: the model does not lift an axle
LEAST_SIDE_GRIP = 0.3  # of an axle's grip, that drive and brakes leave, as ABS would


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
    """What the filter learns of the car and the road."""

    offset: Any  # rad: the wheels stand at `steer_gain * steer + offset`
    steer_gain: Any
    slope: Any  # m/s^2 forward, from gradient and drag
    side_force: Any  # m/s^2 to the left, from crossfall and wind
    front: Any  # natural logarithm of the cornering stiffness in N/rad
    rear: Any
    front_grip: Any  # natural logarithm of the friction over the file's
    rear_grip: Any
    load_sensitivity: Any  # change of stiffness per change of load, both as shares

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
) -> State:
    """Hold a command for `duration`, on the 2-DOF bicycle or, if not `dynamic`, the kinematic."""
    mean_steer, steer = _lag(now.steer, steer_command, duration, car.steer_time_constant)
    mean_drive, drive = _lag(
        now.drive, acceleration_command, duration, car.acceleration_time_constant
    )
    vx = now.vx + duration * (mean_drive + parameters.slope)
    speed = (now.vx + vx) / 2
    tangent = ca.tan(parameters.wheel_angle(mean_steer))
    turned = parameters.steer_gain * (steer - now.steer) if car.steer_time_constant else 0
    if dynamic:
        stiffnesses = _secant_stiffnesses(car, now, parameters, mean_drive)
        mean_vy, mean_rate, vy, rate = _respond(
            car, now, stiffnesses, parameters.side_force, speed, tangent, turned, duration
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


def _lag(start: ca.SX, command: ca.SX, duration: Any, constant: float) -> tuple[ca.SX, ca.SX]:
    """Give the mean and the final value of a first-order lag under a held command."""
    if constant == 0:
        return command, command
    left = ca.exp(-duration / constant)
    gap = start - command
    return command + gap * (constant / duration * (1 - left)), command + gap * left


def slip_angles(car: Vehicle, now: State, parameters: Parameters) -> tuple[ca.SX, ca.SX]:
    """Give the front and the rear slip angle (rad), each with the sign of its side force."""
    tangent = ca.tan(parameters.wheel_angle(now.steer))
    per_speed = 1 / ca.sqrt(now.vx**2 + (SLIP_SPEED * car.wheelbase) ** 2)
    front = (now.vx * tangent - now.vy - car.wheelbase * now.yaw_rate) / (1 + tangent**2)
    return front * per_speed, -now.vy * per_speed


def _secant_stiffnesses(
    car: Vehicle, now: State, parameters: Parameters, drive: ca.SX
) -> list[ca.SX]:
    """Give each axle's side force per slip angle (N/rad), at its present slip and load.

        F = F_max tanh(u)        u = C alpha / F_max        F_max^2 = (mu F_z)^2 - F_x^2

    The drive shifts F_z between the axles. C follows it by the learnt load sensitivity, and the
    grip falls short of it by half as much. F_x also softens the tyre, by (F_max / mu F_z)^0.5, as
    in a combined slip. Within 1 %,
    (u / tanh u)^2 = u^2 + 1 / (1 + u^2 / 3), which is regular at zero slip.
    """
    front_slip, rear_slip = slip_angles(car, now, parameters)
    front_share = ca.if_else(drive * now.vx > 0, car.front_drive_share, car.front_brake_share)
    axles = (
        (front_slip, parameters.front, parameters.front_grip, front_share, -1),
        (rear_slip, parameters.rear, parameters.rear_grip, 1 - front_share, 1),
    )
    secants = []
    for axle, mass, friction in zip(axles, car.axle_masses, car.axle_friction, strict=True):
        slip, stiffness, grip, share, sign = axle
        shift = sign * height_ratio(car) * car.mass / (mass * GRAVITY) * drive
        shift = clip(shift, LEAST_LOAD - 1, 1 - LEAST_LOAD)
        stiffness = ca.exp(stiffness) * (1 + parameters.load_sensitivity * shift)
        gripping = 1 + (1 + parameters.load_sensitivity) / 2 * shift
        circle = (friction * mass * GRAVITY * ca.exp(grip) * gripping) ** 2
        spare = ca.fmax(circle - (share * car.mass * drive) ** 2, LEAST_SIDE_GRIP**2 * circle)
        stiffness *= ca.sqrt(ca.sqrt(spare / circle))
        squared = (stiffness * slip) ** 2 / spare
        secants.append(stiffness / ca.sqrt(squared + 3 / (3 + squared)))
    return secants


def _respond(
    car: Vehicle,
    now: State,
    stiffnesses: list[ca.SX],
    side_force: ca.SX,
    speed: ca.SX,
    tangent: ca.SX,
    turned: ca.SX,
    duration: Any,
) -> tuple[ca.SX, ca.SX, ca.SX, ca.SX]:
    """Give sideslip velocity and yaw rate: their means over the step, then their final values.

        m (vy' + l_r r' + v r) = F_f + F_r + m a_side
        I r' = l_f F_f - l_r F_r
        F_f = C_f cos^3(d) (v tan(d) - vy - L r) / |v|        F_r = -C_r vy / |v|

    These stiffen without bound as the car slows. The step is therefore a theta method whose
    theta is fitted to the exponential decay, from 1/2 at speed to 1 at rest, with a term for the
    steering's ramp. Multiplied through by |v|, it is regular at standstill.
    """
    lf, lr, mass, inertia = car.cg_to_front_axle, car.cg_to_rear_axle, car.mass, car.yaw_inertia
    secant_squared = 1 + tangent**2
    front, rear = stiffnesses[0] / (secant_squared * ca.sqrt(secant_squared)), stiffnesses[1]

    # What each axle's slip velocity does to vy' and r'.
    front_vy, front_rate = front * (1 / mass - lr * lf / inertia), front * (lf / inertia)
    rear_vy, rear_rate = rear * (1 / mass + lr * lr / inertia), rear * (-lr / inertia)

    rolling = ca.sqrt(speed**2 + LEAST_ROLLING**2)
    nominal = car.cornering_stiffness_front, car.cornering_stiffness_rear
    decay = (sum(nominal) / mass + (nominal[0] * lf**2 + nominal[1] * lr**2) / inertia) / 2
    memory = rolling / (decay * duration)  # the response's time constant, in steps
    theta = (1 + memory * (3 + 6 * memory)) / (1 + memory * (4 + 12 * memory))
    rise = speed * turned * secant_squared + 2 * (speed - now.vx) * tangent  # of v tan(d)
    ramp = (theta - 0.5) * rise / decay
    start_vy, start_rate = now.vy - ramp * front_vy, now.yaw_rate - ramp * front_rate

    pace, steered = rolling / (theta * duration), speed * tangent
    a, b = pace + front_vy + rear_vy, front_vy * car.wheelbase + rolling * speed
    c, d = front_rate + rear_rate, pace + front_rate * car.wheelbase
    e = pace * start_vy + front_vy * steered + rolling * side_force
    f = pace * start_rate + front_rate * steered
    determinant = a * d - b * c
    mean_vy, mean_rate = (e * d - b * f) / determinant, (a * f - c * e) / determinant
    return (
        mean_vy,
        mean_rate,
        now.vy + (mean_vy - start_vy) / theta,
        now.yaw_rate + (mean_rate - start_rate) / theta,
    )


def pack(values: tuple[Any, ...]) -> ca.SX:
    """Stack a `State` or `Parameters` into a column."""
    return ca.vertcat(*values)


def parts(column: ca.SX) -> list[ca.SX]:
    """Split a column into its entries."""
    return list(ca.vertsplit(column))
