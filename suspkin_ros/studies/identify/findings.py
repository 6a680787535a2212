"""From a log to the car's values, each with its interval, and what else the fit noticed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from suspkin_ros.bags.log import Log, Series
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.studies.identify.drive import GOOD_DRIVE, usable
from suspkin_ros.studies.identify.fit import PLACES, Fit
from suspkin_ros.studies.identify.prediction import SCORED, STEP, Prediction
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle

STIFFNESSES = "cornering_stiffness_front", "cornering_stiffness_rear"
TIMES = "steer_time_constant", "steer_delay"
KEYS = (*STIFFNESSES, "steer_gain", "steer_offset", *TIMES)
# Shares of the variance that the model must explain. A servo is simpler than a car.
LEAST_TURNING_EXPLAINED, LEAST_STEERING_EXPLAINED = 0.5, 0.9
CONTRADICTION = 3.0  # standard deviations by which a drive must move a value for it to be wrong
SAME_SIDESLIP = 0.15  # share within which two sensors of sideslip confirm each other
# An interval that reaches further than this from its value is marked as wide.
WIDE_STIFFNESS, WIDE_GAIN, WIDE_PLACE = 0.2, 0.05, 0.1  # shares; of the wheelbase for a place
WIDE_TIME, WIDE_OFFSET = 0.04, 0.005  # s, rad
MODEL_ERROR = 0.04  # of a stiffness: roll and tyre relaxation, which the single-track model lacks
PLAY = 0.001  # rad: a good steering's, which passes for less gain where the angles are small
# A steady side force (m/s^2) cannot be told from the steering's offset.
CROSSFALL, OVAL_BANKING = 0.25, 3.5  # a road's 2.5 %, and an oval's 20 degrees
GENTLE_CORNERING = 2.0  # m/s^2, below which the tyres hardly slip
ONE_WAY = 0.85  # of the cornering, net, beyond which banking cannot be told from the car
NOTABLE_LATENCY, NOTABLE_SURPRISE = 0.015, 2.5  # s, standard deviations: less is not worth a note
NAMES = {"drift": "the pose", "vy": "vy", "yaw": "yaw", "yaw_rate": "yaw_rate"}


class Estimate(NamedTuple):
    """A value and its 95 % interval. If that is wide, `doubt` says what would narrow it."""

    value: float
    low: float
    high: float
    doubt: str = ""

    def holds(self, value: float) -> bool:
        """Tell whether the interval contains a value."""
        return self.low <= value <= self.high


class Findings(NamedTuple):
    """`estimates` has those of KEYS and PLACES that the log shows, and `car` has their values."""

    car: Vehicle
    estimates: dict[str, Estimate]
    understeer: Estimate  # rad/(m/s^2)
    parameters: dict[str, Any]  # for the controller node
    notes: list[str]
    fit: Fit


def identify(log: Log, car: Vehicle, stated: Mapping[str, float] | None = None) -> Findings:
    """Fit `car` to a log. `stated` has those of PLACES that the user has measured."""
    stated, notes = dict(stated or {}), list(log.notes)
    if "base_link_offset" in stated:
        stated.setdefault("velocity_offset", stated["base_link_offset"])
    signals, starts = usable(log, car)
    fit = _consistent_fit(Prediction(car, signals, starts), stated, log.has_one_pose, notes)
    if (turning := fit.explained(fit.model.turning)) < LEAST_TURNING_EXPLAINED:
        raise SuspkinError(
            f"the steering explains only {max(turning, 0):.0%} of the car's turning: the car "
            f"hardly turns, or the two signals are on different clocks. {GOOD_DRIVE}"
        )
    estimates = dict(_estimates(fit))
    if "steer_delay" in estimates and log.is_table:
        estimates["steer_delay"] = _sampled(estimates["steer_delay"], signals["steer_command"])
    values: dict[str, Any] = {key: estimates[key].value for key in KEYS if key in estimates}
    notes += [
        f"the drive contradicts the stated {key} of {place:g} m"
        for key, place in stated.items()
        if key in estimates and not estimates[key].holds(place)
    ]
    notes += _latencies(fit)
    notes += _further_notes(fit)
    parameters = _node_parameters(fit, estimates, stated)
    return Findings(replace(car, **values), estimates, _understeer(fit), parameters, notes, fit)


def _consistent_fit(
    whole: Prediction, stated: Mapping[str, float], one_pose: bool, notes: list[str]
) -> Fit:
    """Fit all that the log has. Then do without whatever contradicts the rest, and say so."""
    signals: dict[str, Series] = dict(whole.signals)

    def without(*names: str) -> Fit:
        used = {name: series for name, series in signals.items() if name not in names}
        return Fit(Prediction(whole.car, used, whole.starts), stated, one_pose)

    fit = Fit(whole, stated, one_pose)
    if "steer" in whole.measured and fit.explained("steer") < LEAST_STEERING_EXPLAINED:
        notes.append("steer does not follow steer_command, so the command was not used")
        del signals["steer_command"]
        fit = without()
    if stated and _is_contradicted(fit):
        stated = {}
        fit = without()
    sideslips: list[str] = [name for name in ("vy", "drift") if name in signals]
    choices = [[name] for name in sideslips] + [sideslips] * (len(sideslips) == 2)
    dropped: list[str] = []
    while choices and _is_contradicted(fit):
        fit = without(*(dropped := choices.pop(0)))
    notes += [
        f"the sideslip from {NAMES[name]} does not fit the car's turning, and was not used; check "
        "its unit and sign, and that it is measured, not reckoned from the steering"
        for name in dropped
    ]
    return fit


def _is_contradicted(fit: Fit) -> bool:
    """Tell whether the drive contradicts a sideslip sensor: its scale, its place or its reading."""
    names = [*PLACES] if _sideslips_agree(fit.model) else [*PLACES, "vy_scale"]
    return (
        any(abs(fit.surprise(name)) > CONTRADICTION for name in names)
        or any(fit.explained(name) < -1 for name in PLACES.values() if name in fit.model.signals)
        or fit.at_bound("rear")
    )


def _sideslips_agree(model: Prediction) -> bool:
    """Tell whether the pose drifts as `vy` says, whatever their places and misalignments."""
    if not model.signals.keys() >= {"vy", "drift"}:
        return False
    rates = (model.signals[name].integral() for name in ("vy", "yaw_rate", "speed"))
    drift, *causes = (
        one.at(model.starts + SCORED) - one.at(model.starts)
        for one in (model.signals["drift"], *rates)
    )
    scale = np.linalg.lstsq(np.transpose(causes), drift, rcond=None)[0][0]
    return abs(scale - 1) < SAME_SIDESLIP


def _estimates(fit: Fit) -> Iterator[tuple[str, Estimate]]:
    model, car = fit.model, fit.model.car
    vary = "drive the same bends both slowly and fast"
    if np.percentile(np.abs(model.acceleration), 95) < GENTLE_CORNERING:
        slip = f"the tyres hardly slip; corner at more than {GENTLE_CORNERING:g} m/s^2"
    elif not model.signals.keys() & {"vy", "drift"}:
        slip = "no sideslip was fitted; log vy, or x, y and yaw"
    else:
        slip = f"the slip is hard to tell from the sensor's place; state that, or {vary}"
    for axle, (key, balance) in enumerate(zip(STIFFNESSES, (1, 0), strict=True)):
        value, width = fit.estimate(rear=1, balance=balance)
        width = math.hypot(width, MODEL_ERROR)
        ends = (_tyre_stiffness(car, axle, math.exp(value + way * width)) for way in (0, -1, 1))
        yield key, Estimate(next(ends), next(ends), next(ends), slip * (width > WIDE_STIFFNESS))
    value, width = fit.estimate(steer_gain=1)
    angle = car.wheelbase * np.std(model.acceleration / model.speed**2)  # rad, of the usual bend
    yield "steer_gain", _around(value, math.hypot(width, value * PLAY / angle), WIDE_GAIN, vary)
    value, width = fit.estimate(offset=1)
    understeer, side_force = _understeer(fit), OVAL_BANKING if _turns_one_way(model) else CROSSFALL
    width = math.hypot(width, side_force * max(understeer.high, -understeer.low))
    yield "steer_offset", _around(value, width, WIDE_OFFSET, "drive bends both ways")
    if "steer_command" in model.signals:
        lateness, width = fit.estimate(latency_steer=1, gyro_lag=-1)
        late = lateness > NOTABLE_LATENCY + width  # a reading's own latency is no dead time
        delay = {"delay": 1, "latency_steer": -1, "gyro_lag": 1} if late else {"delay": 1}
        for key, weights in zip(TIMES, ({"lag": 1}, delay), strict=True):
            value, width = fit.estimate(**weights)
            found = _around(value, math.hypot(width, STEP / 4), WIDE_TIME, "add a slalom or steps")
            yield key, found._replace(value=max(found.value, 0.0), low=max(found.low, 0.0))
    for key, signal in PLACES.items():
        if signal in model.signals:
            yield key, _around(*fit.estimate(**{key: 1}), WIDE_PLACE * car.wheelbase, vary)


def _turns_one_way(model: Prediction) -> bool:
    return abs(model.acceleration.mean()) > ONE_WAY * np.abs(model.acceleration).mean()


def _around(value: float, width: float, wide: float = math.inf, cure: str = "") -> Estimate:
    return Estimate(value, value - width, value + width, cure * (width > wide))


def _sampled(delay: Estimate, command: Series) -> Estimate:
    """Widen a dead time for a table, whose commands may have been sent at any time since a row."""
    wait = float(np.median(np.diff(command.time))) / 2
    doubt = "log the command more often" if wait > WIDE_TIME else delay.doubt
    return delay._replace(high=delay.high + wait, doubt=doubt)


def _tyre_stiffness(car: Vehicle, axle: int, effective: float) -> float:
    """Give the tyres' own stiffness (N/rad) that, with the car's suspension, makes an axle's."""
    budget, mass = car.budgets[axle], car.axle_masses[axle]
    slip = mass / effective - (sum(budget) - budget.tyres)
    return mass / max(slip, 0.1 * budget.tyres if car.axles[axle] else 0.0)


def _understeer(fit: Fit) -> Estimate:
    masses, values = fit.model.car.axle_masses, fit.values
    front, rear = masses[0] / math.exp(values["front"]), masses[1] / math.exp(values["rear"])
    return _around(front - rear, fit.estimate(rear=rear - front, balance=-front)[1])


def _node_parameters(
    fit: Fit, estimates: Mapping[str, Estimate], stated: Mapping[str, float]
) -> dict[str, Any]:
    """Give the sensors' places, and the signals to believe. A place that fits stays as stated."""
    parameters: dict[str, Any] = dict(stated)
    for key in PLACES:
        place = stated.get(key, parameters.get("base_link_offset", 0.0))
        found = estimates.get(key)
        parameters[key] = round(found.value, 3) if found and not found.holds(place) else place
    believed = ["vy"] * ("vy" in fit.model.signals) + ["yaw_rate"] * (fit.model.turning != "yaw")
    return parameters | {"measured_states": ",".join(believed) or "none"}


def _latencies(fit: Fit) -> Iterator[str]:
    """Name each signal that is clearly out of step with the steering."""
    model = fit.model
    steering = "steer" if "steer" in model.signals else "the wheels"
    latencies = {model.turning: "gyro_lag", "vy": "latency_vy", "drift": "latency_pose"}
    for signal, name in latencies.items():
        value, width = fit.estimate(**{name: 1, "latency_steer": -1})
        if signal in model.signals and abs(value) > NOTABLE_LATENCY + width:
            yield (
                f"{NAMES[signal]} runs {abs(value):.3f} +- {width:.3f} s "
                f"{'behind' if value > 0 else 'ahead of'} {steering}. That is not in steer_delay, "
                "and the controller does not allow for it: mend the signal's stamps or its filter"
            )
    value, width = fit.estimate(skew=1)
    if abs(value) > NOTABLE_LATENCY + width:
        yield f"yaw runs {value:+.3f} s behind x and y, or is the course and not the body's heading"


def _further_notes(fit: Fit) -> Iterator[str]:
    """Tell of what was fitted along the way and is not written, if it is clearly off."""
    model, car = fit.model, fit.model.car
    if any(car.axles):
        yield "the stiffnesses are the tyres' own; the suspension block's effect comes on top"
    if abs(surprise := fit.surprise("inertia_scale")) > NOTABLE_SURPRISE:
        way = "larger" if surprise > 0 else "smaller"
        yield f"the car responds as if yaw_inertia were {way}; it is left as given"
    if _turns_one_way(model):
        yield (
            "the drive turns one way only. If its bends are steeply banked, as on an oval, the "
            "car understeers more and its tyres are softer than the intervals allow"
        )
    if (peak := np.percentile(np.abs(model.acceleration), 99) / GRAVITY) > car.friction:
        yield f"the car corners at {peak:.2f} g, which is above its friction; that is left as given"
