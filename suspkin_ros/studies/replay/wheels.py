"""Wheel travel, or damper length, from a recording to the wheel alignment."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import TextIO

from suspkin_ros.bags.recording import Event
from suspkin_ros.bags.signals import DAMPERS, TRAVELS
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.kinematics.axle import CORNERS
from suspkin_ros.kinematics.sweep import Alignment
from suspkin_ros.messages.aligner import QUANTITIES, Aligner
from suspkin_ros.messages.clock import SECOND
from suspkin_ros.messages.writers import fill_joints
from suspkin_ros.studies.replay.odometry import blank
from suspkin_ros.vehicle.parameters import Vehicle

COLUMNS = [(corner, name) for corner in CORNERS for name in (*QUANTITIES, "valid")]
KEPT = 500  # recent messages of a topic: half a second at 1 kHz
OUT_OF_REACH = 1e3  # m: a travel that any lookup flags


class Wheels:
    """Writes a CSV row for each message with a travel. Times in it count from `start` (ns).

    Without a rack signal, the rack is where the steering angle puts it.
    """

    def __init__(self, vehicle: Vehicle, has_rack: bool, table: TextIO) -> None:
        self.start = 0
        self.recent: deque[tuple[int, dict[str, Alignment]]] = deque(maxlen=KEPT)
        self._vehicle, self._has_rack, self._table = vehicle, has_rack, table
        self._aligner = Aligner(vehicle.front_sweep, vehicle.rear_sweep, self._write)
        self._rack: float | None = None
        self._lookups = self._invalid = self._held = 0
        print("time", *(f"{corner}_{name}" for corner, name in COLUMNS), sep=",", file=table)

    def take(self, event: Event) -> None:
        """Take whatever an event has of rack, steering, travels and damper lengths."""
        values, car, front = event.values, self._vehicle, self._vehicle.axles[0]
        rack = values.get("rack")
        if not self._has_rack and "steer" in values and front:
            rack = front.rack(car.steer_gain * values["steer"] + car.steer_offset)
        if rack is not None:
            self._rack = rack
            self._aligner.on_rack(fill_joints(blank(), event.stamp, {"rack": rack}))
        travels = {TRAVELS[name]: value for name, value in values.items() if name in TRAVELS}
        for name in (name for name in values if name in DAMPERS):
            travels[DAMPERS[name]] = self._travel(name, values[name])
        if travels:
            self._aligner.on_travel(fill_joints(blank(), event.stamp, travels))

    def flush(self) -> None:
        """Stop waiting for a rack with the stamp of the last travels."""
        self._aligner.pairing.flush()

    def notes(self) -> Iterator[str]:
        """Say what makes the alignment doubtful."""
        if self._rack is None and self._vehicle.axles[0]:
            yield "neither rack nor steer: the alignment is that of wheels pointing straight ahead"
        if self._invalid:
            share = f"{self._invalid} of {self._lookups}"
            yield f"{share} wheel poses lie outside the sweep; are travel and rack in metres?"
        if self._held:
            yield (
                f"{self._held} damper lengths lie outside the sweep and were held at its end; map "
                "the whole length between the mounts, in metres"
            )

    def _travel(self, signal: str, length: float) -> float:
        axle, _, side = DAMPERS[signal].partition("_")
        if (sweep := getattr(self._vehicle, f"{axle}_sweep")) is None:
            raise SuspkinError(f"{signal}: the vehicle file names no {axle} suspension")
        rack = self._rack if axle == "front" and self._rack and math.isfinite(self._rack) else 0.0
        travel = sweep.travel_at(length, rack, side)
        if travel <= sweep.travels[0] or travel >= sweep.travels[-1]:
            self._held += 1
            return math.copysign(OUT_OF_REACH, travel)
        return travel

    def _write(self, stamp: int, wheels: dict[str, Alignment]) -> None:
        self.recent.append((stamp, (self.recent[-1][1] if self.recent else {}) | wheels))
        self._lookups += len(wheels)
        self._invalid += sum(not wheel.valid for wheel in wheels.values())
        cells = (f"{getattr(wheels[c], name):.9g}" if c in wheels else "" for c, name in COLUMNS)
        self._table.write(f"{(stamp - self.start) / SECOND:.6f},{','.join(cells)}\n")
