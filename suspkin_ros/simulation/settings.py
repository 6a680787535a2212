"""Every setting of the simulated car."""

from __future__ import annotations

from dataclasses import dataclass

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.settings import Settings, setting
from suspkin_ros.simulation.boxes import read_boxes
from suspkin_ros.simulation.plants import PLANTS

OPTIONAL_SENSORS = ("vy", "yaw_rate", "steer")
SCAN_RANGE = 40.0  # wheelbases: 13 m for a 1:10 car and 110 m for a saloon, as their lasers have


@dataclass(frozen=True)
class SimulatorSettings(Settings):
    """How the simulated car differs from its vehicle file. The controller is told none of it."""

    saturating_tyres: bool = setting(
        True, "Tyres whose grip is limited, and follows the load; otherwise they are linear"
    )
    front_stiffness_scale: float = setting(1.0, "Factor on the front tyres' stiffness", "", 0.1, 10)
    rear_stiffness_scale: float = setting(1.0, "Factor on the rear tyres' stiffness", "", 0.1, 10)
    extra_steer_offset: float = setting(
        0.0, "Wheel angle that neither command nor reading shows", "rad", -0.2, 0.2
    )
    extra_drivetrain_lag: float = setting(0.0, "Added to the drivetrain's lag", "s", 0, 3)
    slope: float = setting(0.0, "Rise per metre driven; uphill is positive", "", -0.5, 0.5)
    sensor_noise: float = setting(
        0.0, "White noise; 1 is 1 cm, 2 mrad of yaw, 3 cm/s, 5 mrad/s, 1 mrad of steer", "", 0, 100
    )
    pose_error: float = setting(0.0, "Bound on the position's drift and jumps", "m", 0, 5)
    missing_sensors: str = setting("", "Any of vy, yaw_rate and steer, with commas between")
    seed: int = setting(0, "Of the noise, drift, jumps and jitter", "", 0, 2**31 - 1)
    plant: str = setting("single_track", "The car's model", choices=tuple(PLANTS))
    odometry_latency: float = setting(0.0, "Least age of the odometry as it arrives", "s", 0, 0.5)
    odometry_jitter: float = setting(0.0, "Most that is added to that age, at random", "s", 0, 0.4)
    heading_bias: float = setting(0.0, "Added to the measured yaw", "rad", -0.2, 0.2)
    vy_bias: float = setting(0.0, "Added to the measured lateral speed", "m/s", -2, 2)
    steer_backlash: float = setting(
        0.0, "Whole play between the steering's sensor and the wheels", "rad", 0, 0.1
    )
    crossfall: float = setting(0.0, "Rise per metre to the car's left", "", -0.5, 0.5)
    crossfall_wavelength: float = setting(
        0.0, "Distance in which the crossfall swings to both sides; 0 keeps it steady", "m", 0, 1e5
    )
    side_wind: float = setting(
        0.0, "A steady wind, toward the left of the car as it starts", "m/s", -40, 40
    )
    friction_scale: float = setting(1.0, "Factor on the grip of saturating tyres", "", 0.05, 2)
    friction_scale_after: float = setting(
        0.0, "Distance driven before that factor applies", "m", 0, 1e7
    )
    speed_drive_lag: float = setting(
        0.0, "Lag of a drive that takes only the speed command; 0 takes the acceleration", "s", 0, 3
    )
    friction_scale_length: float = setting(
        0.0, "Length of the stretch with that grip; 0 never ends", "m", 0, 1e7
    )
    slope_after: float = setting(0.0, "Distance ahead at which the slope begins", "m", 0, 1e7)
    slope_wavelength: float = setting(
        0.0, "Distance from crest to crest; 0 keeps the slope steady", "m", 0, 1e5
    )
    extra_steer_delay: float = setting(0.0, "Added to the steering's dead time", "s", 0, 1)
    extra_steer_lag: float = setting(0.0, "Added to the steering's lag", "s", 0, 2)
    steer_rate_scale: float = setting(1.0, "Factor on the steering's rate limit", "", 0.01, 10)
    brake_scale: float = setting(1.0, "Share of the commanded braking that comes", "", 0, 2)
    held_after: float = setting(0.0, "Time at which someone else stops the car", "s", 0, 1e6)
    held_for: float = setting(0.0, "How long they hold it, ignoring all commands", "s", 0, 1e6)
    position_sigma: float = setting(
        0.0, "Standard deviation of a slow position error, which the odometry states", "m", 0, 5
    )
    outlier_size: float = setting(0.0, "Error of a stray position fix", "m", 0, 1e3)
    outlier_interval: float = setting(5.0, "Mean time between stray fixes", "s", 0.1, 1e4)
    yaw_rate_scale: float = setting(1.0, "Factor on the measured yaw rate", "", -2, 2)
    yaw_rate_from_command: float = setting(
        0.0, "Share of that rate that is worked out from the steering command", "", 0, 1
    )
    boxes: str = setting("", "Obstacles, as `x,y,length[,width[,yaw]]` with `;` between them")
    scan_range: float | None = setting(
        None, "Of the laser; unset, 40 wheelbases if there are boxes, or else none", "m", 0, 1e3
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        read_boxes(self.boxes)
        for name in self.missing:
            if name not in OPTIONAL_SENSORS:
                raise SuspkinError(unknown("name in missing_sensors", name, OPTIONAL_SENSORS))
        if self.friction_scale != 1 and not self.saturating_tyres:
            raise SuspkinError("friction_scale needs saturating_tyres: linear ones have no limit")

    @property
    def missing(self) -> list[str]:
        """The names in `missing_sensors`."""
        return self.missing_sensors.replace(",", " ").split()

    def laser_range(self, wheelbase: float) -> float:
        """Give how far the laser sees (m); zero if the car has none."""
        if self.scan_range is None:
            return SCAN_RANGE * wheelbase if self.boxes else 0.0
        return self.scan_range


@dataclass(frozen=True)
class Start(Settings):
    """Where and how fast the car is when the controller takes over."""

    start_speed: float = setting(0.0, "Speed, with the car turning as the path does", "m/s", 0, 100)
    start_distance: float = setting(0.0, "Distance along the path", "m", 0, 1e6)
    start_offset: float | None = setting(
        None, "Distance to the left of the path; unset, just clear of the edges", "m", -100, 100
    )
    start_heading: float = setting(0.0, "Angle to the left of the path", "rad", -3.2, 3.2)
