"""What the filter believes before it has seen the car, and how fast each thing may change."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from suspkin_ros.control import scaling
from suspkin_ros.control.estimation.actuators import LEAST_LAG, Actuators, Steering
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import Parameters, State

SOFTEST, STIFFEST = 0.4, 20.0  # times the file's stiffness; many simulators have no slip at all
LEAST_GRIP, MOST_GRIP = 0.25, 5.0  # times the file's friction: from snow to tyres with no limit
STEEPEST = 6.0  # m/s^2 of slope: no tyre holds a car on more
ODOMETER_NOISE = 0.01  # of the distance driven in a second: wheel slip, and a worn tyre's radius
OVERRIDE_NOISE = 2.0  # m/s in a second, by which someone else may change the speed
TYRE_FORCE_NOISE = 0.04  # of an axle's side force in a second, at its limit: roll, and relaxation
ROAD_GRIP_NOISE = 0.04  # of the friction in a second, on both axles at once: a wet patch


class Biases(NamedTuple):
    """What each sensor reads beyond the truth."""

    heading: Any  # rad
    vy: Any  # m/s
    yaw_rate: Any  # rad/s


class Prior(NamedTuple):
    """Of one entry of the filter's state, in that entry's unit."""

    deviation: float  # standard deviation at the start
    process_noise: float  # standard deviation that it gains in a second
    mean: float = 0.0
    low: float = -math.inf
    high: float = math.inf


def state_priors(car: Vehicle) -> State:
    """Give each state's. The process noise is what the model leaves out.

    The figures are a saloon's. A car's lengths scale with its size, and its times with the root.
    """
    size = scaling.size(car)
    position = Prior(0.02, 0.008 * size**0.75)  # roll, and the sensor's mounting
    return State(
        x=position,
        y=position,
        yaw=Prior(0.004, 0.001 * size**-0.25),
        vx=Prior(0.05, 0.15),  # gear changes, and a drivetrain unlike its file
        vy=Prior(0.1 * size**0.5, 0.03 * size**0.25),  # bumps, and the tyres' relaxation
        yaw_rate=Prior(0.05 * size**-0.5, 0.015 * size**-0.75),
        steer=Prior(0.02, 0.001),  # a servo that is not quite of first order
        drive=Prior(0.0, 0.0),  # known from the commands
    )


def parameter_priors(car: Vehicle, learn_tyres: bool) -> Parameters:
    """Give each parameter's."""
    learn = float(learn_tyres)
    front, rear = (  # a data sheet's stiffness is often a rule of thumb
        Prior(0.25 * learn, 0.01 * learn, *(math.log(one * k) for k in (1, SOFTEST, STIFFEST)))
        for one in car.effective_stiffness
    )
    grip = Prior(0.2 * learn, 0.02 * learn, 0.0, math.log(LEAST_GRIP), math.log(MOST_GRIP))
    offset = car.steer_offset
    return Parameters(
        offset=Prior(0.008, 0.0004, offset, offset - 0.15, offset + 0.15),  # half a degree
        # A steering ratio often comes from a brochure.
        steer_gain=Prior(*(car.steer_gain * k for k in (0.03 * learn, 0.001 * learn, 1, 0.6, 1.6))),
        slope=Prior(1.0, 0.3, 0.0, -STEEPEST, STEEPEST),  # a hill of 10 %, and its crest
        side_force=Prior(0.3, 0.1, 0.0, -4.0, 4.0),  # a crossfall of 3 % that turns over in 5 s
        front=front,
        rear=rear,
        front_grip=grip,
        rear_grip=grip,
        # Real tyres gain less stiffness than load; simulated ones gain as much, or none.
        load_sensitivity=Prior(0.3 * learn, 0.01 * learn, 0.6, 0.0, 1.2),
    )


def actuator_priors(car: Vehicle) -> Actuators:
    """Give each actuator's. Few users have measured theirs, so all start as uncertain."""
    delay, lag, rate = Steering.of(car)
    return Actuators(
        steer_delay=Prior(0.1, 0.003, delay, 0.0, 1.0),
        steer_lag=Prior(0.05, 0.003, lag, LEAST_LAG, 2.0),
        steer_slowness=Prior(1 / rate, 0.1 / rate, 1 / rate, 0.3 / rate, 20 / rate),
        drive_lag=Prior(0.15, 0.01, max(car.acceleration_time_constant, LEAST_LAG), LEAST_LAG, 3.0),
        drive_gain=Prior(0.15, 0.02, 1.0, 0.1, 1.0),  # a load
        brake_gain=Prior(0.3, 0.03, 1.0, 0.1, 1.0),  # a load, wear or fade
    )


def bias_priors(car: Vehicle) -> Biases:
    """Give each bias's."""
    return Biases(
        heading=Prior(0.01, 0.0002, 0.0, -0.2, 0.2),  # an antenna or a lidar mounted by eye
        vy=Prior(0.05 * scaling.size(car), 0.002, 0.0, -2.0, 2.0),
        yaw_rate=Prior(0.003, 0.0001, 0.0, -0.1, 0.1),  # a consumer gyro after warming up
    )


# The standard deviation of each sensor until it has been measured: that of an ordinary localiser.
FIRST_SENSOR_NOISE = State(0.015, 0.015, 0.003, 0.04, 0.04, 0.006, 0.002, drive=math.inf)


def least_sensor_noise(car: Vehicle) -> State:
    """Give the standard deviation of the best sensor of each state that has one."""
    position = 1e-3 * scaling.size(car)
    return State(position, position, 1e-4, 5e-3, 2e-3, 1e-3, 2e-4, drive=math.inf)


def least_outlier(car: Vehicle) -> State:
    """Give the error of each sensor that the model's own errors do not reach within a step."""
    root = scaling.size(car) ** 0.5
    return State(0.1 * root, 0.1 * root, 0.02 / root, 0.5, 0.5, 0.2 / root, 0.1, drive=math.inf)
