"""The keys of a vehicle file, and the dimensions that follow from them directly."""

from __future__ import annotations

import math
from dataclasses import MISSING, dataclass
from functools import cached_property

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.settings import Settings, setting
from suspkin_ros.common.units import GRAVITY
from suspkin_ros.vehicle.chassis import AXLES, SuspensionSettings
from suspkin_ros.vehicle.curves import Curve, checked_curve

MIN_STIFFNESS_PER_LOAD = 0.75  # 1/rad: real tyres give 4 to 60, so less is a mistaken unit
MIN_POWER_PER_MASS = 1.0  # W/kg: a laden lorry has 5, so less is a mistaken unit
TYPICAL_HEIGHT = 0.2  # wheelbases: the centre of gravity of a car whose file gives none
TRACK_PER_WIDTH = 0.86  # as on most cars, whose wheels stand at the sides of the body
_SCALES = "; a whole car may leave it out, or scale its tyres by it"


@dataclass(frozen=True)
class Specification(Settings):
    """What a vehicle file states, in SI units."""

    mass: float = setting(MISSING, "Total mass", "kg", 0.1, 1e5)
    yaw_inertia: float = setting(MISSING, "About the centre of gravity", "kg m^2", 1e-4, 1e7)
    cg_to_front_axle: float = setting(MISSING, "Centre of gravity to front axle", "m", 0.01, 10)
    cg_to_rear_axle: float = setting(MISSING, "Centre of gravity to rear axle", "m", 0.01, 10)
    cornering_stiffness_front: float = setting(MISSING, f"Of both tyres{_SCALES}", "N/rad", 1, 1e7)
    cornering_stiffness_rear: float = setting(MISSING, f"Of both tyres{_SCALES}", "N/rad", 1, 1e7)
    friction: float = setting(MISSING, f"Tyre-road friction coefficient{_SCALES}", "", 0.05, 4)
    width: float = setting(MISSING, "Of the body", "m", 0.01, 5)
    front_overhang: float = setting(MISSING, "Front axle to nose", "m", 0, 5)
    rear_overhang: float = setting(MISSING, "Rear axle to tail", "m", 0, 5)
    max_steer: float = setting(MISSING, "Lock, as a steering command", "rad", 0.01, 1.3)
    max_steer_rate: float = setting(MISSING, "Fastest steering", "rad/s", 0.01, 50)
    steer_time_constant: float = setting(MISSING, "First-order steering lag", "s", 0, 2)
    max_acceleration: float = setting(MISSING, "Hardest acceleration", "m/s^2", 0.05, 100)
    max_deceleration: float = setting(MISSING, "Hardest braking", "m/s^2", 0.05, 100)
    steer_delay: float = setting(0.0, "Steering dead time", "s", 0, 1)
    steer_offset: float = setting(
        0.0, "Known wheel angle at a steering command and reading of zero", "rad", -0.2, 0.2
    )
    steer_gain: float = setting(1.0, "Wheel angle per steering command or reading", "", 0.2, 5)
    acceleration_time_constant: float = setting(0.0, "First-order drivetrain lag", "s", 0, 3)
    cg_height: float | None = setting(
        None, "Centre of gravity above the ground; unset, 0.2 wheelbases", "m", 0.005, 5
    )
    front_brake_share: float = setting(0.65, "The front axle's part of the braking", "", 0, 1)
    front_drive_share: float = setting(0.0, "The front axle's part of the drive", "", 0, 1)
    downforce_area: float = setting(0.0, "Downforce over dynamic pressure", "m^2", -5, 20)
    front_downforce_share: float = setting(0.5, "The front axle's part of it", "", 0, 1)
    drag_area: float = setting(0.0, "Drag over dynamic pressure", "m^2", 0, 20)
    air_density: float = setting(1.225, "Of the air", "kg/m^3", 0.5, 2)
    max_power: float | None = setting(None, "At the wheels", "W", 1, 1e7)
    drive_curve: Curve | None = setting(
        None, "Pairs of speed (m/s) and greatest force at the wheels (N)", kind=tuple
    )
    suspension: SuspensionSettings | None = None

    def __post_init__(self) -> None:
        if self.drive_curve is not None:
            curve = checked_curve(self.drive_curve, "drive_curve", rising=False)
            object.__setattr__(self, "drive_curve", curve)
            if curve[0][0] < 0 or curve[0][1] <= 0 or min(force for _, force in curve) < 0:
                raise SuspkinError("drive_curve must begin with a force, and hold nothing negative")
        super().__post_init__()
        if self.lock >= math.pi / 2:
            raise SuspkinError(
                f"steer_gain of {self.steer_gain:g} would turn the wheels past a right angle at "
                f"max_steer of {self.max_steer:g} rad, which is a command, not the wheels' angle"
            )
        if self.max_power and self.max_power < MIN_POWER_PER_MASS * self.mass:
            raise SuspkinError(
                f"max_power of {self.max_power:g} W could hardly move {self.mass:g} kg; "
                "is it in kW or horsepower?"
            )
        stiffnesses = self.cornering_stiffness_front, self.cornering_stiffness_rear
        for name, stiffness, mass in zip(AXLES, stiffnesses, self.axle_masses, strict=True):
            if stiffness < MIN_STIFFNESS_PER_LOAD * mass * GRAVITY:
                raise SuspkinError(
                    f"cornering_stiffness_{name} of {stiffness:g} N/rad is too soft for an axle "
                    f"carrying {mass:.4g} kg; is it in N/deg or kN/rad, or the mass not in kg?"
                )

    @property
    def wheelbase(self) -> float:
        """Distance between the axles (m)."""
        return self.cg_to_front_axle + self.cg_to_rear_axle

    @property
    def nose(self) -> float:
        """Distance from the rear axle to the front of the body (m)."""
        return self.wheelbase + self.front_overhang

    @cached_property
    def axle_masses(self) -> tuple[float, float]:
        """Mass on the front and the rear axle (kg)."""
        front = self.mass * self.cg_to_rear_axle / self.wheelbase
        return front, self.mass - front

    @property
    def height_ratio(self) -> float:
        """The share of the weight that an acceleration of 1 g shifts between the axles: h / L."""
        return self.cg_height / self.wheelbase if self.cg_height else TYPICAL_HEIGHT

    @property
    def typical_track(self) -> float:
        """The distance (m) between an axle's wheels that the body's width suggests."""
        return TRACK_PER_WIDTH * self.width

    @property
    def hub_motors(self) -> tuple[bool, ...]:
        """Whether the front and the rear axle are driven by motors in their uprights."""
        rates = self.suspension.rates if self.suspension else ()
        return tuple(axle.hub_motor for axle in rates) or (False, False)

    @property
    def lock(self) -> float:
        """The wheels' angle (rad) at the largest steering command."""
        return self.steer_gain * self.max_steer
