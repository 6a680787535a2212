"""Whether a log holds a drive that says anything, and which parts of it do."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import median_filter

from suspkin_ros.bags.log import LEAST_MARKS, LONGEST_GAP, Log, Series, check_units
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.studies.identify.prediction import GRID, RUN_IN, SCORED, SPEED_SPAN
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

MIN_WINDOWS = 3  # fewer give no interval
MAX_WINDOWS = 150  # bounds the fit's time
LEAST_SPEED = 0.3  # wheelbases a second: below it, a yaw rate is mostly noise
LEAST_TURNING = 0.002  # rad, standard deviation of the kinematic steering angle: steering's play
HARDEST_CORNERING = 6 * GRAVITY  # m/s^2: no car holds more
SPIKE = 5.0  # times a signal's usual change from one sample to the next, that makes a glitch
STEERING_RATIOS = 0.2, 6.0  # of the steering to the kinematic angle: oversteer to heavy understeer
OPPOSED = -0.5  # the correlation below which steering and turning have opposite signs
YAW_SPAN = 0.3  # s over which a heading is differenced, where there is no gyro
GOOD_DRIVE = (
    "Drive for a minute or more through bends both ways, slowly and fast, at up to 4 m/s^2, with "
    "some brisk changes of the steering command."
)


def usable(log: Log, car: Vehicle) -> tuple[dict[str, Series], np.ndarray]:
    """Give the signals to fit and the usable windows' starts (s), or say what is lacking."""
    check_units(log.signals)
    signals = _derived(log.signals)
    needed = {
        "speed": "speed" in signals,
        "yaw_rate (or yaw)": "yaw_rate" in signals,
        "steer (or steer_command)": bool(signals.keys() & {"steer", "steer_command"}),
    }
    if lacks := [name for name, found in needed.items() if not found]:
        raise SuspkinError(
            f"it lacks {' and '.join(lacks)}; if that is among {log.contents}, name it with --map"
        )
    starts = _windows(signals, car)
    _check_steering(signals, starts[:, None] + GRID, car)
    return signals, starts


def _without_spikes(series: Series) -> Series:
    """Replace each value that leaps away from its neighbours and back by their median."""
    median = median_filter(series.value, 5, mode="nearest")
    usual = np.percentile(np.abs(np.diff(series.value)), 90)
    spikes = np.abs(series.value - median) > SPIKE * usual
    return Series(series.time, np.where(spikes, median, series.value))


def _derived(logged: dict[str, Series]) -> dict[str, Series]:
    """Drop glitches and what a sensor only pads with zeros, and add what the pose gives."""
    signals = {
        name: series if name == "steer_command" else _without_spikes(series)
        for name, series in logged.items()
        if series.value.any() or name == "speed"
    }
    used = ("x", "y", "yaw") if "yaw_rate" in signals else ("x", "y")
    if "yaw" in signals and "yaw_rate" not in signals:
        time, around = signals["yaw"].time, signals["yaw"].at
        turned = around(time + YAW_SPAN / 2) - around(time - YAW_SPAN / 2)
        signals["yaw_rate"] = Series(time, turned / YAW_SPAN)
    elif "yaw" in signals:
        time, rate = signals["yaw_rate"]
        marks = signals["yaw_rate"].marks(SCORED)
        excess = signals["yaw_rate"].integral().at(marks) - signals["yaw"].at(marks)
        if len(marks) >= LEAST_MARKS:  # the gyro's bias; a median, since a heading may jump
            signals["yaw_rate"] = Series(time, rate - np.median(np.diff(excess) / np.diff(marks)))
    if signals.keys() >= {"x", "y", "yaw"}:
        time, x = signals["x"]
        yaw = signals["yaw"].at(time)
        steps = np.diff(x + 1j * signals["y"].at(time)) * np.exp(-0.5j * (yaw[1:] + yaw[:-1]))
        signals["drift"] = Series(time, np.r_[0, np.cumsum(steps.imag)])
    return {name: series for name, series in signals.items() if name not in used}


def _windows(signals: dict[str, Series], car: Vehicle) -> np.ndarray:
    """Give the starts of the windows to use. Of many, take the liveliest and some of the rest."""
    for name, (time, _) in signals.items():
        if name != "steer_command" and (spacing := np.median(np.diff(time))) > LONGEST_GAP:
            hint = "; check that the time is in seconds" if spacing >= 1 else ""
            raise SuspkinError(
                f"{name} has a sample every {spacing:.3g} s, and 4 a second are needed{hint}"
            )
    starts, slowest = _unbroken(signals), LEAST_SPEED * car.wheelbase
    starts = starts[signals["speed"].at(starts[:, None] + GRID).min(axis=1) >= slowest]
    if len(starts) < MIN_WINDOWS:
        raise SuspkinError(
            f"it has {SCORED * len(starts):.0f} s of unbroken driving forward above {slowest:.1f} "
            f"m/s (the top speed is {signals['speed'].value.max():.1f} m/s), and "
            f"{SCORED * MIN_WINDOWS:.0f} s are needed. {GOOD_DRIVE}"
        )
    grid = starts[:, None] + GRID
    lateral = signals["speed"].at(grid) * signals["yaw_rate"].at(grid)
    if (hardest := np.percentile(np.abs(lateral), 90)) > HARDEST_CORNERING:
        raise SuspkinError(
            f"the car corners at {hardest:.0f} m/s^2; speed must be in m/s and yaw_rate in rad/s"
        )
    liveliest = np.argsort(-np.mean(lateral**2, axis=1) - lateral.var(axis=1), kind="stable")
    chosen, rest = np.split(liveliest, [2 * MAX_WINDOWS // 3])
    return starts[np.sort(np.r_[chosen, rest[:: len(rest) // (MAX_WINDOWS // 3) + 1]])]


def _unbroken(signals: dict[str, Series]) -> np.ndarray:
    """Give the starts of the windows in which no signal has a gap. A command may hold longer."""
    time = signals["speed"].time
    starts = time[0] + RUN_IN + SCORED * np.unique((time - time[0]) // SCORED)
    whole = np.ones(len(starts), bool)
    for name, (time, _) in signals.items():
        gaps = np.flatnonzero(np.diff(time) > (SCORED if name == "steer_command" else LONGEST_GAP))
        ends, resumptions = np.r_[time[gaps], time[-1]], np.r_[time[0], time[gaps + 1]]
        stretch = np.searchsorted(resumptions, starts - RUN_IN + LONGEST_GAP, "right") - 1
        whole &= (stretch >= 0) & (ends[stretch] >= starts + SCORED)
    return starts[whole]


def _check_steering(signals: dict[str, Series], grid: np.ndarray, car: Vehicle) -> None:
    """Refuse a steering signal whose sign or unit is plainly not that of the road wheels."""
    rate, speed = (signals[name].mean(grid, SPEED_SPAN) for name in ("yaw_rate", "speed"))
    kinematic = np.arctan(car.wheelbase * rate / speed)
    if kinematic.std() < LEAST_TURNING * min(1.0, (10 / speed.mean()) ** 2):
        raise SuspkinError(f"the car never changes its rate of turning. {GOOD_DRIVE}")
    for name in sorted(signals.keys() & {"steer", "steer_command"}):
        steering = signals[name].mean(grid, SPEED_SPAN)
        ratio = steering.std() / kinematic.std()
        if ratio < 1e-6:
            raise SuspkinError(f"{name} never changes; do without it with --map {name}=none")
        if np.corrcoef(steering.ravel(), kinematic.ravel())[0, 1] < OPPOSED:
            cause = "has the opposite sign to yaw_rate; left is positive in both"
        elif not STEERING_RATIOS[0] < ratio < STEERING_RATIOS[1]:
            cause = (
                f"is {ratio:.3g} times the angle that the car's turning calls for; it must be the "
                "road wheels' angle in radians, not degrees or the steering wheel's"
            )
        else:
            continue
        raise SuspkinError(f"{name} {cause}. Give its scale with --map {name}=SOURCE*SCALE")
