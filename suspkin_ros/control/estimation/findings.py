"""What the observer has found to differ from what it was told, in words that say what to mend."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from suspkin_ros.control.estimation.actuators import Actuators, Steering
from suspkin_ros.control.estimation.filter import ACTUATOR, KalmanFilter
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import State

CONFIDENCE = 2.0  # standard deviations by which a difference must pass its threshold
NOTABLE_TIME = 0.04  # s of dead time and lag together: less hardly changes the margin
NOTABLE_LAG = 0.1  # s of the drivetrain's lag: less hardly changes a stop
NOTABLE_SHARE = 0.75  # of the file's rate, drive or braking: the plans keep the rest in reserve
NOTABLE_OUTLIERS = 3  # fewer may be a kerb, or the first guess at the sensor's noise
_STATES = ", or leave it out of measured_states"
MENDS = {
    "vx": "check the speed's unit and the wheels' radius",
    "vy": "it must be the rear axle's: check base_link_offset" + _STATES,
    "yaw_rate": "check the gyro" + _STATES,
    "steer": "check the steering sensor's sign and scale",
}


class Findings:
    """`texts` holds all that has been found, and `trouble` the one that degrades the driving."""

    def __init__(self, car: Vehicle, kalman: KalmanFilter) -> None:
        self._stated, self._kalman = Steering.of(car), kalman
        self._drive_lag = car.acceleration_time_constant
        self._outliers: Counter[str] = Counter()
        self.texts: tuple[str, ...] = ()
        self.trouble = ""

    def update(self, learnt: Actuators, dropped: Iterable[str], held: bool) -> None:
        """Take the filter's last step, the channels that it does without, and a held car."""
        troubles = [
            f"{name} contradicts the pose, and is not used: {MENDS[name]}" for name in dropped
        ]
        if held:
            troubles.append("the car does not move off: is it held, or its drive not enabled?")
        if learnt.brake_gain + self._spread(ACTUATOR.brake_gain) < NOTABLE_SHARE:
            troubles.append(
                f"the brakes give {learnt.brake_gain:.0%} of what is asked: "
                "check them, max_deceleration and friction"
            )
        self.trouble = troubles[0] if troubles else ""
        self.texts = (*troubles, *self._actuators(learnt), *self._stray())

    def _actuators(self, learnt: Actuators) -> Iterable[str]:
        delay, lag, slowness, drive_lag, drive_gain, _ = learnt
        later = abs(delay + lag - self._stated.delay - self._stated.lag)
        if later > NOTABLE_TIME + self._spread(ACTUATOR.steer_delay, ACTUATOR.steer_lag):
            yield (
                "the steering does not answer as its file says: "
                f"set steer_delay to {delay:.2f} s and steer_time_constant to {lag:.2f} s"
            )
        if (
            slowness - self._spread(ACTUATOR.steer_slowness)
        ) * self._stated.rate > 1 / NOTABLE_SHARE:
            yield f"the steering is slow: set max_steer_rate to {1 / slowness:.2f} rad/s"
        if abs(drive_lag - self._drive_lag) > NOTABLE_LAG + self._spread(ACTUATOR.drive_lag):
            yield f"the drive lags: set acceleration_time_constant to {drive_lag:.2f} s"
        if drive_gain + self._spread(ACTUATOR.drive_gain) < NOTABLE_SHARE:
            yield (
                f"the drive gives {drive_gain:.0%} of what is asked: "
                "check max_acceleration and max_power"
            )

    def _stray(self) -> Iterable[str]:
        if any(errors := self._kalman.outliers.tolist()):
            names = ("position", "position", *State._fields[2:])
            self._outliers.update(
                {name for name, error in zip(names, errors, strict=False) if error}
            )
        for name, count in self._outliers.items():
            if count >= NOTABLE_OUTLIERS:
                yield f"{count} stray readings of the {name} were dropped: check that sensor"

    def _spread(self, *entries: int) -> float:
        """Give the uncertainty of the sum of some entries of the filter's state."""
        variance = sum(self._kalman.covariance.item(i, j) for i in entries for j in entries)
        return CONFIDENCE * abs(variance) ** 0.5
