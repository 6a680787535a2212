"""What the observer has found to differ from what it was told, in words that say what to mend."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from suspkin_ros.control.estimation.actuators import Actuators, Steering
from suspkin_ros.control.estimation.filter import ACTUATOR, KalmanFilter
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.single_track import State

CONFIDENCE = 1.5  # standard deviations by which a difference must pass its threshold
SETTLING = 2.0  # s of driving for which it must do so, since a first estimate swings
NOTABLE_DELAY = 0.04  # s of the steering's dead time and lag: less hardly changes the margin
NOTABLE_LAG = 0.1  # s of the drivetrain's lag: less hardly changes a stop
NOTABLE_SHARE = 0.8  # of the file's rate, drive or braking: the plans keep the rest in reserve
NOTABLE_OUTLIERS = 3  # fewer may be a kerb
MENDS = {
    "vx": "check the speed's unit and the wheels' radius",
    "vy": "check base_link_offset, or leave it out of measured_states",
    "yaw_rate": "check the gyro, or leave it out of measured_states",
    "steer": "check the steering sensor's sign and scale",
}
SENSORS = ("position", "position", *State._fields[2:-1])


class Findings:
    """`texts` holds all that has been found, and `trouble` the one that degrades the driving."""

    def __init__(self, car: Vehicle, kalman: KalmanFilter) -> None:
        self._car, self._stated, self._kalman = car, Steering.of(car), kalman
        self._outliers: Counter[str] = Counter()
        self._ages: dict[str, float] = {}  # s for which each key has seemed wrong
        self._weak_brakes = False
        self.texts: tuple[str, ...] = ()
        self.trouble = ""

    def update(self, learnt: Actuators, dropped: Iterable[str], held: bool, driven: float) -> None:
        """Take the filter's last step, in which the car was `driven` for a time (s)."""
        texts = [f"{name} contradicts the pose, and is not used: {MENDS[name]}" for name in dropped]
        if held:
            texts.append("the car does not move off: is it held, or is its drive not enabled?")
        # Weak brakes stay reported until they are seen to work, however uncertain that grows.
        spread = 0.0 if self._weak_brakes else self._spread(ACTUATOR.brake_gain)
        self._weak_brakes = learnt.brake_gain + spread < NOTABLE_SHARE
        if self._weak_brakes:
            texts.append(
                f"the brakes give {learnt.brake_gain:.0%} of what is asked: "
                "check them, max_deceleration and friction"
            )
        self.trouble = texts[0] if texts else ""
        wrong = dict(self._wrong_keys(learnt))
        self._ages = {key: self._ages.get(key, 0.0) + driven for key in wrong}
        texts += [text for key, text in wrong.items() if self._ages[key] > SETTLING]
        if any(stray := self._kalman.outliers.tolist()):
            self._outliers.update({name for name, one in zip(SENSORS, stray, strict=True) if one})
        for name, count in self._outliers.items():
            if count >= NOTABLE_OUTLIERS:
                texts.append(f"{count} stray readings of the {name} were dropped: check its sensor")
        self.texts = tuple(texts)

    def _wrong_keys(self, learnt: Actuators) -> Iterator[tuple[str, str]]:
        """Give each key of the vehicle file that the car belies, with what to do about it."""
        delay, lag, slowness, drive_lag, drive_gain, _ = learnt
        later = abs(delay + lag - self._stated.delay - self._stated.lag)
        if later > NOTABLE_DELAY + self._spread(ACTUATOR.steer_delay, ACTUATOR.steer_lag):
            mend = f"set steer_delay to {delay:.2f} s and steer_time_constant to {lag:.2f} s"
            yield "steer_delay", f"the steering does not answer as its file says: {mend}"
        fastest = slowness - self._spread(ACTUATOR.steer_slowness)
        if fastest * self._stated.rate * NOTABLE_SHARE > 1:
            mend = f"set max_steer_rate to {1 / slowness:.2f} rad/s"
            yield "max_steer_rate", f"the steering is slower than its file says: {mend}"
        later = abs(drive_lag - self._car.acceleration_time_constant)
        if later > NOTABLE_LAG + self._spread(ACTUATOR.drive_lag):
            mend = f"set acceleration_time_constant to {drive_lag:.2f} s"
            yield "acceleration_time_constant", f"the drive does not lag as its file says: {mend}"
        if drive_gain + self._spread(ACTUATOR.drive_gain) < NOTABLE_SHARE:
            mend = "check max_acceleration and max_power"
            yield "max_acceleration", f"the drive gives {drive_gain:.0%} of what is asked: {mend}"

    def _spread(self, *entries: int) -> float:
        return CONFIDENCE * self._kalman.sigma(*entries)
