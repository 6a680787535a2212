"""Every setting of the controller."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

from suspkin_ros.common.settings import Settings, setting
from suspkin_ros.planning.speed import Limits
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

LEAST_DECELERATION = 2.0  # m/s^2: gentler braking would hold up traffic
JERK_SPEED = 4.0  # m/s: acceleration^2 over jerk. It gives 4 m/s^3 on the road, and 25 in a race


def _weight(what: str) -> float:
    description = f"Factor on the prediction model's own weight for {what}"
    return setting(1.0, description, "", 0.01, 100, live=True)


def _width(side: str) -> float | None:
    description = f"{side} width of a path without any; unset, that side has no edge"
    return setting(None, description, "m", 0, 100, live=True)


@dataclass(frozen=True)
class ControllerSettings(Settings):
    """The keyword arguments of `Controller`, which are also the node's parameters."""

    margin: str = setting(
        "mact_online",
        "How the corridor is tightened",
        choices=("mact_online", "mact", "fixed", "none", "tube", "adaptive"),
    )
    prediction_model: str | None = setting(
        None,
        "The car that the MPC plans for, with the weights that suit it; unset, the margin's own",
        kind=str,
        choices=("dynamic", "kinematic", "nominal"),
    )
    solver: str = setting("rti", "How each step's problem is solved", choices=("rti", "ipopt"))
    objective: str = setting(
        "tracking",
        "Follow the reference, or use the whole tightened corridor to cut lap time",
        choices=("tracking", "racing"),
    )
    period: float = setting(0.05, "Time between steps", "s", 0.005, 0.25)
    horizon: float | None = setting(
        None, "Length of the plan; unset, 1 s plus the steering's time to lock", "s", 0.3, 8
    )
    max_speed: float = setting(20.0, "Top speed", "m/s", 0, 100, live=True)
    max_lateral_acceleration: float = setting(4.0, "Limit in bends", "m/s^2", 0.1, 40, live=True)
    grip_usage: float = setting(
        0.96,
        "Share of each axle's grip that braking, driving and turning may use",
        "",
        0.1,
        1,
        live=True,
    )
    service_deceleration: float | None = setting(
        None,
        "Hardest braking but in an emergency; unset, `max_lateral_acceleration`, and at least 2",
        "m/s^2",
        0.1,
        40,
        live=True,
    )
    max_jerk: float | None = setting(
        None,
        "Fastest change of acceleration but in an emergency; unset, a quarter of the square of"
        " `max_lateral_acceleration`, and at least 1",
        "m/s^3",
        0.1,
        1000,
        live=True,
    )
    corridor_left: float | None = _width("Left")
    corridor_right: float | None = _width("Right")
    margin_risk: float = setting(
        1e-4, "Share of steps in which the error may exceed `mact_online`", "", 1e-9, 0.1, live=True
    )
    margin_floor: float | None = setting(
        None,
        "Margin on a straight, or the minimum for `mact_online`; unset, the margin's own",
        "m",
        0,
        5,
        live=True,
    )
    margin_gain: float | None = setting(
        None,
        "Margin per unit of v^2 |kappa|, or the minimum for `mact_online`; unset, the margin's own",
        "s^2",
        0,
        5,
        live=True,
    )
    mismatch_time: float = setting(0.35, "T in the analytic a2 of `mact`", "s", 0, 3, live=True)
    position_uncertainty: float = setting(
        0.0, "Largest error of the position, added to the margin", "m", 0, 5, live=True
    )
    covariance_sigmas: float | None = setting(
        None,
        "Standard deviations of the reported position that the margin adds; 0 ignores them; unset,"
        " as many as `margin_risk` asks",
        "",
        0,
        10,
        live=True,
    )
    goal_tolerance: float | None = setting(
        None,
        "Distance from the goal that counts as arrived; unset, a tenth of the wheelbase",
        "m",
        0,
        100,
        live=True,
    )
    lateral_weight: float = _weight("distance from the reference")
    heading_weight: float = _weight("motion across the reference")
    steer_rate_weight: float = _weight("steering rate")
    speed_weight: float = _weight("speed error")
    corridor_weight: float = _weight("entering the margin")
    speed_lead: float = setting(
        0.2, "Lag of a drive that takes a speed, until it has been learnt", "s", 0, 2
    )
    learn_tyres: bool = setting(True, "Estimate the tyres' stiffness and grip while driving")
    shadow: bool = setting(
        False,
        "The commands are not applied: learn nothing, and plan from the measured steering",
        live=True,
    )
    speed_override: bool = setting(
        False, "Something else slows or holds the car: learn nothing of slope or drive", live=True
    )
    suspension_aware: bool = setting(True, "Use the cornering stiffness that the sweeps give")

    @property
    def risk_sigmas(self) -> float:
        """The standard deviations that a normal error passes, on one side, at `margin_risk`."""
        return -NormalDist().inv_cdf(self.margin_risk)

    @property
    def position_sigmas(self) -> float:
        """The standard deviations of the reported position that the margin adds."""
        return self.risk_sigmas if self.covariance_sigmas is None else self.covariance_sigmas

    def lateral_limit(self, car: Vehicle) -> float:
        """Give the lateral acceleration (m/s^2) to plan with."""
        grip = self.grip_usage * min(car.axle_friction) * GRAVITY
        return min(self.max_lateral_acceleration, grip)

    def limits(self, car: Vehicle) -> Limits:
        """Give what the speeds keep to, on the friction in the car's file."""
        given = self.max_speed, self.max_lateral_acceleration, self.grip_usage
        return Limits.of(car, *given, self.deceleration(car))

    def deceleration(self, car: Vehicle) -> float:
        """Give the hardest braking (m/s^2) in normal driving."""
        usual = max(self.max_lateral_acceleration, LEAST_DECELERATION)
        return min(self.service_deceleration or usual, car.max_deceleration)

    @property
    def jerk(self) -> float:
        """The fastest change of acceleration (m/s^3) in normal driving."""
        usual = max(self.max_lateral_acceleration, LEAST_DECELERATION) ** 2 / JERK_SPEED
        return self.max_jerk or usual
