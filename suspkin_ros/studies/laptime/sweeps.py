"""The lap over a range of one key of the vehicle file, or of one hardpoint's offset."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.studies.inputs import unknown_name
from suspkin_ros.studies.laps import variation
from suspkin_ros.studies.laptime.limit_lap import LimitLap
from suspkin_ros.track.events import lay_out
from suspkin_ros.vehicle.chassis import AXLES
from suspkin_ros.vehicle.parameters import Vehicle

MAX_VALUES = 200  # of one sweep: each takes up to a few seconds
BLOCK = "suspension."


class KeySweep:
    """The cars that `KEY=LOW:HIGH:N` asks for. Making it checks them all."""

    def __init__(self, text: str, car: Vehicle) -> None:
        self.key, _, numbers = text.partition("=")
        with naming(f"--sweep {text}"):
            if numbers.count(":") != 2:
                raise SuspkinError("write KEY=LOW:HIGH:N, as in mass=200:240:5")
            low, high, count = map(number, numbers.split(":"), ("LOW", "HIGH", "N"))
            if not (count.is_integer() and 2 <= count <= MAX_VALUES):
                raise SuspkinError(f"N must be a whole number from 2 to {MAX_VALUES}")
            plain = variation.vehicle_names(car)
            known = [*plain, *_nested_keys(car), *variation.design_variables(car)]
            if self.key not in known:
                raise SuspkinError(unknown_name(self.key, known))
        self.values: list[float] = np.linspace(low, high, int(count)).tolist()
        self._cars, self._needs_line = [], self.key in plain
        for value in self.values:
            with naming(f"--sweep {self.key} at {value:g}"):
                self._cars.append(other := _changed(car, self.key, value))
                other.effective_stiffness  # noqa: B018 - a bad suspension is refused here

    def run(self, first: LimitLap) -> dict[str, list[float]]:
        """Give the `values`, with each one's `time` (s) and `energy` (J).

        A change of suspension keeps the `first` lap's line. To first order that costs no time,
        and its small effect is then not lost in the line solver's tolerance.
        """
        laps, line, event = [], None if self._needs_line else first.line, first.event
        # A path that was laid out among cones starts where this car is staged. A user's path stays.
        staged = event and lay_out(event.cones, first.car, event.name).path == first.path
        for value, car in zip(self.values, self._cars, strict=True):
            with naming(f"--sweep {self.key} at {value:g}"):
                event = lay_out(event.cones, car, event.name) if event and staged else event
                path = event.path if event else first.path
                lap = replace(first, car=car, path=path, event=event, line=line)
            laps.append((lap.time, lap.energy))
        times, energies = np.transpose(laps).tolist()
        return {"values": self.values, "time": times, "energy": energies}


def _nested_keys(car: Vehicle) -> list[str]:
    """List the numbers of the `suspension` block, by their dotted names."""
    if not car.suspension:
        return []
    keys = variation.number_keys(type(car.suspension))
    for axle, rates in zip(AXLES, car.suspension.rates, strict=False):
        keys += [f"{axle}_axle.{name}" for name in variation.number_keys(type(rates))]
    return [BLOCK + key for key in keys]


def _changed(car: Vehicle, key: str, value: float) -> Vehicle:
    if not (car.suspension and key.startswith(BLOCK)):
        return variation.varied(car, {key: value})
    axle, _, name = key.removeprefix(BLOCK).rpartition("_axle.")
    change: dict[str, Any] = {name: value}
    if axle:
        return variation.on_the_same_tyres(car.with_axle(axle, **change), car)
    return replace(car, suspension=replace(car.suspension, **change))
