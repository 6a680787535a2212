"""The vehicle file: what the controller and the simulator know of a car."""

from __future__ import annotations

from dataclasses import MISSING, dataclass
from pathlib import Path

from suspkin_ros.common.documents import read_document
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import FileName
from suspkin_ros.common.settings import Settings, setting

GRAVITY = 9.81  # m/s^2


@dataclass(frozen=True)
class Vehicle(Settings):
    """A car's parameters, in SI units."""

    mass: float = setting(MISSING, "Total mass", "kg", 0.1, 1e5)
    yaw_inertia: float = setting(MISSING, "About the centre of gravity", "kg m^2", 1e-4, 1e7)
    cg_to_front_axle: float = setting(MISSING, "Centre of gravity to front axle", "m", 0.01, 10)
    cg_to_rear_axle: float = setting(MISSING, "Centre of gravity to rear axle", "m", 0.01, 10)
    cornering_stiffness_front: float = setting(MISSING, "Of the whole axle", "N/rad", 1, 1e7)
    cornering_stiffness_rear: float = setting(MISSING, "Of the whole axle", "N/rad", 1, 1e7)
    friction: float = setting(MISSING, "Tyre-road friction coefficient", "", 0.05, 4)
    width: float = setting(MISSING, "Of the body", "m", 0.01, 5)
    front_overhang: float = setting(MISSING, "Front axle to nose", "m", 0, 5)
    rear_overhang: float = setting(MISSING, "Rear axle to tail", "m", 0, 5)
    max_steer: float = setting(MISSING, "Lock of the virtual centre wheel", "rad", 0.01, 1.3)
    max_steer_rate: float = setting(MISSING, "Fastest steering", "rad/s", 0.01, 50)
    steer_time_constant: float = setting(MISSING, "First-order steering lag", "s", 0, 2)
    max_acceleration: float = setting(MISSING, "Hardest acceleration", "m/s^2", 0.05, 40)
    max_deceleration: float = setting(MISSING, "Hardest braking", "m/s^2", 0.05, 40)
    steer_delay: float = setting(0.0, "Steering dead time", "s", 0, 1)
    steer_offset: float = setting(
        0.0, "Known wheel angle at a steering command and reading of zero", "rad", -0.2, 0.2
    )
    acceleration_time_constant: float = setting(0.0, "First-order drivetrain lag", "s", 0, 3)

    @classmethod
    def load(cls, file: FileName) -> Vehicle:
        """Read a vehicle YAML file."""
        document = read_document(Path(file))
        try:
            return cls.from_mapping(document, "key")
        except SuspkinError as error:
            raise SuspkinError(f"{file}: {error}") from error

    @property
    def wheelbase(self) -> float:
        """Distance between the axles (m)."""
        return self.cg_to_front_axle + self.cg_to_rear_axle

    @property
    def nose(self) -> float:
        """Distance from the rear axle to the front of the body (m)."""
        return self.wheelbase + self.front_overhang

    @property
    def effective_stiffness(self) -> tuple[float, float]:
        """Front and rear cornering stiffness (N/rad), with the suspension's effect."""
        return self.cornering_stiffness_front, self.cornering_stiffness_rear
