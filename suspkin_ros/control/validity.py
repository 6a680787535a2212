"""Whether a state can be believed, and whether the car is where its margin holds."""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import AT_REST, Estimate
from suspkin_ros.control.mpc.mpc import Solution
from suspkin_ros.control.planner import Planner
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle
from suspkin_ros.vehicle.single_track import Parameters
from suspkin_ros.vehicle.state import VehicleState

GEOMETRY_ERROR = 0.002  # wheelbases past an edge, that the corridor's sampling explains
NEAR_CRITICAL = 0.8  # of the critical speed, where the yaw gain has nearly tripled
OVERSPEED = 1.05  # of the top speed: more than a drive overshoots by
LARGEST = {  # magnitudes that no car's state reaches
    "time": 1e12,
    "x": 1e8,
    "y": 1e8,
    "yaw": 1e6,
    "vx": 300.0,
    "vy": 300.0,
    "yaw_rate": 100.0,
    "steer": 1.5,
    "position_sigma": 1e100,
}


def implausible(state: VehicleState, now: float) -> str:
    """Name a value that cannot be a measurement; give an empty string if there is none."""
    for name, largest in LARGEST.items():
        value = getattr(state, name)
        if value is not None and not abs(value) <= largest:
            return f"the state's {name} is {value:g}"
    return "" if abs(now) <= LARGEST["time"] else f"`now` is {now:g}"


def critical_speed(car: Vehicle, parameters: Parameters) -> float:
    """Give the speed (m/s) above which an oversteering car is unstable; infinite otherwise."""
    front, rear = car.axle_masses
    oversteer = rear * math.exp(-parameters.rear) - front * math.exp(-parameters.front)
    return math.sqrt(car.wheelbase / oversteer) if oversteer > 0 else math.inf


def degradation(planner: Planner, estimate: Estimate, solution: Solution) -> str:
    """Say why the margin may not hold; give an empty string if there is no such reason."""
    car, fit, speed = planner.car, solution.fit, abs(estimate.state.vx)
    if estimate.trouble:
        return estimate.trouble
    if -planner.clearance > GEOMETRY_ERROR * car.wheelbase:
        return f"the body is {-planner.clearance:.2f} m outside the corridor"
    if fit.outside_ahead > GEOMETRY_ERROR * car.wheelbase:
        return f"the best plan leaves the corridor by {fit.outside_ahead:.2f} m"
    if warning := planner.margin_warning(solution):
        return warning
    if -estimate.gear * estimate.parameters.slope > estimate.gains[1] * car.max_acceleration:
        return "the car slows under full drive: a hill is too steep, or something holds it back"
    if speed > OVERSPEED * planner.settings.max_speed + AT_REST:
        return f"{speed:.1f} m/s is above max_speed, for which the margin is set"
    lateral, trusted = speed * abs(estimate.state.yaw_rate), planner.margin.trusted_usage
    if lateral > trusted * min(estimate.friction) * GRAVITY:  # quick to test, but without wings
        usage = lateral / Envelope(car, speed, estimate.friction).lateral
        if usage > trusted:
            return f"the tyres are near saturation, at {usage:.0%} of the friction"
    critical = critical_speed(car, estimate.parameters)
    if estimate.state.vx > NEAR_CRITICAL * critical:
        return f"{speed:.1f} m/s is near this oversteering car's critical speed, {critical:.1f}"
    return ""
