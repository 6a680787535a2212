"""The lap over a range of one key of the vehicle file, or of one hardpoint's offset."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.settings import Settings
from suspkin_ros.studies.inputs import unknown_name
from suspkin_ros.studies.laps.variation import (
    design_variables,
    on_the_same_tyres,
    varied,
    vehicle_names,
)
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
            self._of_the_car, nested = self.key in vehicle_names(car), _nested_keys(car)
            known = [*vehicle_names(car), *nested, *design_variables(car)]
            if self.key not in known:
                raise SuspkinError(unknown_name(self.key, known))
        self.values: list[float] = np.linspace(low, high, int(count)).tolist()
        self._cars = []
        for value in self.values:
            with naming(f"--sweep {self.key} at {value:g}"):
                self._cars.append(other := _changed(car, self.key, value))
                other.effective_stiffness  # noqa: B018 - a bad suspension is refused here

    def run(self, first: LimitLap) -> dict[str, list[float]]:
        """Give the `values`, with each one's `time` (s) and `energy` (J).

        A change of suspension keeps the `first` lap's line. To first order that costs no time,
        and its small effect is then not lost in the line solver's tolerance.
        """
        laps, line = [], None if self._of_the_car else first.lap.line
        for value, car in zip(self.values, self._cars, strict=True):
            path, event = first.path, first.event
            with naming(f"--sweep {self.key} at {value:g}"):
                if event and (car.nose, car.wheelbase) != (first.car.nose, first.car.wheelbase):
                    event = lay_out(event.cones, car, event.name)  # the staging moves
                    path = event.path
                lap = LimitLap(car, path, event, first.racing, first.max_speed, line)
            laps.append((lap.time, lap.energy))
        times, energies = np.transpose(laps).tolist()
        return {"values": self.values, "time": times, "energy": energies}


def _nested_keys(car: Vehicle) -> list[str]:
    """List the numbers of the `suspension` block, by their dotted names."""
    if not car.suspension:
        return []
    blocks: dict[str, Settings] = {BLOCK: car.suspension}
    for axle, rates in zip(AXLES, car.suspension.rates, strict=False):
        blocks[f"{BLOCK}{axle}_axle."] = rates
    return [
        prefix + name
        for prefix, block in blocks.items()
        for name, item in block.declarations().items()
        if item.kind is float
    ]


def _changed(car: Vehicle, key: str, value: float) -> Vehicle:
    if not (car.suspension and key.startswith(BLOCK)):
        return varied(car, {key: value})
    axle, _, name = key.removeprefix(BLOCK).rpartition("_axle.")
    change: dict[str, Any] = {name: value}
    if axle:
        return on_the_same_tyres(car.with_axle(axle, **change), car)
    return replace(car, suspension=replace(car.suspension, **change))
