"""A whole car's ride and handling figures. Those of an axle begin with `front_` or `rear_`."""

from __future__ import annotations

import math

import casadi as ca
import numpy as np

from suspkin_ros.common.units import GRAVITY
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.quantities import DEGREES, Quantity
from suspkin_ros.vehicle.four_wheel.car import WholeCar
from suspkin_ros.vehicle.four_wheel.equations import HEIGHT, PITCH, TRAVELS

ON_CENTRE = 1e-4  # rad of steering, at which the rack's ratio is read
_AXLE_FIGURES = {
    "ride_travel": Quantity("wheel travel at rest", "mm", 1e3, 1),
    "wheel_rate": Quantity("wheel rate", "N/mm", 1e-3, 1),
    "ride_rate": Quantity("ride rate, with the tyre", "N/mm", 1e-3, 1),
    "ride_frequency": Quantity("ride frequency", "Hz", 1.0, 2),
    "damping_ratio": Quantity("damping ratio", "", 1.0, 2),
    "roll_stiffness": Quantity("roll stiffness, without the tyres", "N m/deg", 1 / DEGREES, 0),
}
CAR_FIGURES = {
    "cg_height": Quantity("Centre of gravity's height at rest", "mm", 1e3, 1),
    "pitch": Quantity("Pitch at rest, nose down", "deg", DEGREES, 2),
    **{
        f"{axle}_{name}": Quantity(f"{axle.title()} {q.label}", q.unit, q.factor, q.decimals)
        for name, q in _AXLE_FIGURES.items()
        for axle in AXLES
    },
    "front_transfer_share": Quantity("Front share of the lateral load transfer", "%", 100.0, 1),
    "roll_gradient": Quantity("Roll gradient", "deg/g", DEGREES * GRAVITY, 2),
    "understeer": Quantity("Understeer", "deg/g", DEGREES * GRAVITY, 2),
    "rack_force_gradient": Quantity("Rack force", "N/g", GRAVITY, 0),
    "steering_ratio": Quantity("Steering ratio, on centre", "", 1.0, 1),
    "hand_wheel_gradient": Quantity("Hand-wheel torque, unassisted", "N m/g", GRAVITY, 1),
}
LIMIT_FIGURES = {
    "limit": Quantity("Hardest steady bend", "g", 1 / GRAVITY, 3),
    "front_grip": Quantity("Front axle would slide at", "g", 1.0, 3),
    "rear_grip": Quantity("Rear axle would slide at", "g", 1.0, 3),
}


def limit_figures(car: WholeCar) -> dict[str, float]:
    """Give LIMIT_FIGURES in SI, at the test speed."""
    values = car.limit.lateral_acceleration, *car.grips()
    return dict(zip(LIMIT_FIGURES, values, strict=True))


def car_figures(car: WholeCar) -> dict[str, float]:
    """Give CAR_FIGURES in SI: at rest, or in the test bend. The last two need `rack_per_turn`."""
    bend = car.readings(car.test_bend)
    lateral, rack_per_steer = bend["lateral_acceleration"], car.rack.at(ON_CENTRE) / ON_CENTRE
    front, rear = (bend[f"load_{a}_right"] - bend[f"load_{a}_left"] for a in AXLES)
    figures = {
        "cg_height": car.rest.state[HEIGHT],
        "pitch": car.rest.state[PITCH],
        **_axle_figures(car, 0),
        **_axle_figures(car, 1),
        "front_transfer_share": front / (front + rear),
        "roll_gradient": car.roll_gradient,
        "understeer": car.cornering_compliance[0] - car.cornering_compliance[1],
        "rack_force_gradient": bend["rack_force"] * np.sign(rack_per_steer) / lateral,
    }
    if turn := car.layout.rack_per_turn:
        figures["steering_ratio"] = math.tau * abs(rack_per_steer) / turn
        figures["hand_wheel_gradient"] = bend["hand_wheel_torque"] / lateral
    return {name: float(figures[name]) for name in CAR_FIGURES if name in figures}


def _axle_figures(car: WholeCar, index: int) -> dict[str, float]:
    """Give a quarter car's figures, from the slopes of the force on the left wheel at rest.

    The wheel rate holds the change of the motion ratio under the preload. The damping ratio is
    the usual c / (2 sqrt(k m)) with the wheel rate, and c the mean of bump and rebound.
    """
    axle, springing = car.layout.axles[index], car.equations.springing[index]
    travel = car.rest.state[TRAVELS][2 * index]
    pose, rates = ca.SX.sym("pose", 3), ca.SX.sym("rates", 3)
    force = springing(pose, rates)[0][0]
    slopes = ca.Function("slopes", [pose, rates], [-ca.gradient(force, x) for x in (pose, rates)])
    stiffness, damping = (slope.full().ravel() for slope in slopes([travel, travel, 0.0], 0.0))
    bump, roll = np.array([1.0, 1.0, 0.0]), np.array([1.0, -1.0, 0.0])
    rate, tyre = stiffness @ bump, axle.tyre.vertical_stiffness
    ride_rate, mass = rate * tyre / (rate + tyre), axle.load / GRAVITY - axle.rates.unsprung_mass
    figures = {
        "ride_travel": travel,
        "wheel_rate": rate,
        "ride_rate": ride_rate,
        "ride_frequency": math.sqrt(ride_rate / mass) / math.tau,
        "damping_ratio": damping @ bump / (2 * math.sqrt(rate * mass)),
        "roll_stiffness": 2 * axle.centre[1] ** 2 * stiffness @ roll,
    }
    return {f"{axle.name}_{name}": value for name, value in figures.items()}
