"""The `suspension` block of a vehicle file, with the files that it names."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from suspkin_ros.common.documents import YAML_SUFFIXES
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.notes import note
from suspkin_ros.common.settings import Settings, setting
from suspkin_ros.kinematics.axle import AXLES
from suspkin_ros.kinematics.suspension import Suspension
from suspkin_ros.kinematics.sweep import Sweep
from suspkin_ros.vehicle.aero_map import AeroMap
from suspkin_ros.vehicle.keys import changed_keys, checked_keys
from suspkin_ros.vehicle.rates import AxleSettings
from suspkin_ros.vehicle.tyres.magic_formula import Tyre
from suspkin_ros.vehicle.tyres.tir import read_tir

IN_MEMORY = "memory:"  # begins the name of a suspension that is in no file
RATES = ("front_axle", "rear_axle")
FILES = (*AXLES, "aero_map")  # the keys that name a file
WHOLE_CAR_KEYS = (*AXLES, *RATES, "roll_inertia", "pitch_inertia")
FIRST_ORDER_KEYS = ("roll_gradient", "camber_stiffness_ratio", "pneumatic_trail")


class Geometry:
    """An axle's sweep, and the hardpoints that gave it unless it came from a CSV."""

    def __init__(self, source: Suspension | Sweep, steered: bool) -> None:
        self._source, self._steered = source, steered
        self.suspension = source if isinstance(source, Suspension) else None

    @cached_property
    def sweep(self) -> Sweep:
        """Over the default grid."""
        if isinstance(self._source, Sweep):
            return self._source
        return self._source.sweep(racks=None if self._steered else 0.0)

    @property
    def half_track(self) -> float | None:
        """The wheel centre's distance (m) from the centre plane, if there are hardpoints."""
        return abs(float(self.suspension.points["wheel.center"][1])) if self.suspension else None


@dataclass(frozen=True)
class SuspensionSettings(Settings):
    """The keys of the block. With `front_axle` and `rear_axle` it describes a whole car."""

    front: str = setting("", "Front sweep CSV or hardpoint YAML, relative to the vehicle file")
    rear: str = setting("", "Rear sweep CSV or hardpoint YAML, relative to the vehicle file")
    roll_gradient: float = setting(
        0.008,
        "Without rates: body roll per lateral acceleration; 0.008 is 4.5 deg/g",
        "rad/(m/s^2)",
        0,
        0.04,
    )
    roll_time_constant: float = setting(0.1, "Lag of the single-track car's roll", "s", 0.02, 2)
    track: float | None = setting(
        None,
        "Between an axle's wheel centres; unset, the hardpoints' or 0.86 of the width",
        "m",
        0.01,
        5,
    )
    camber_stiffness_ratio: float = setting(
        0.08, "Without rates: the tyres' camber stiffness over their cornering stiffness", "", 0, 1
    )
    pneumatic_trail: float = setting(
        0.03, "Without rates: lever of the side force behind the contact patch", "m", 0, 0.2
    )
    roll_inertia: float | None = setting(None, "Of the sprung mass", "kg m^2", 1e-5, 1e7)
    pitch_inertia: float | None = setting(None, "Of the sprung mass", "kg m^2", 1e-5, 1e7)
    rack_per_turn: float | None = setting(
        None, "Rack travel per turn of the hand wheel", "m", 0.001, 2
    )
    aero_map: str = setting("", "Of a whole car: a table of downforce and drag by ride height")
    front_axle: AxleSettings | None = None
    rear_axle: AxleSettings | None = None
    # What has been read, by axle and file. Copies share it and pickles carry it.
    loaded: dict[tuple[str, str], Any] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        missing = [name for name in WHOLE_CAR_KEYS if not getattr(self, name)]
        if missing and (self.front_axle or self.rear_axle or self.aero_map):
            raise SuspkinError(f"a whole car's suspension needs {', '.join(missing)}")

    @classmethod
    def from_block(cls, block: Any, folder: Path) -> SuspensionSettings:
        """Check the block of a vehicle file in `folder`."""
        if not isinstance(block, dict):
            raise SuspkinError("suspension must hold indented keys, such as 'front: front.yaml'")
        axles = {key: _axle_settings(block[key], key, folder) for key in RATES if key in block}
        settings = checked_keys(cls, block | axles, "suspension key", RATES)
        if not (settings.front or settings.rear):
            raise SuspkinError("suspension names neither a front nor a rear file")
        if axles and (unused := [name for name in FIRST_ORDER_KEYS if name in block]):
            note(f"left out {', '.join(unused)}, which the whole car's rates and tyres now give")
        files: dict[str, Any] = {
            name: _found(folder, file) for name in FILES if (file := getattr(settings, name))
        }
        return replace(settings, **files)

    def to_block(self, folder: Path) -> dict[str, Any]:
        """Give the keys that are not at their defaults, for a vehicle file in `folder`."""
        block, folder = changed_keys(self), folder.resolve()
        for name, rates in zip(AXLES, self.rates, strict=False):
            tyre = os.path.relpath(rates.tyre, folder)
            block[f"{name}_axle"] = changed_keys(rates) | {"tyre": tyre}
        return block | {
            name: os.path.relpath(block[name], folder) for name in FILES if name in block
        }

    def holding(self, axle: str, suspension: Suspension) -> SuspensionSettings:
        """Give a copy with an axle's hardpoints from memory."""
        name = IN_MEMORY + sha256(repr(suspension.document).encode()).hexdigest()
        loaded = {
            key: item for key, item in self.loaded.items() if key != (axle, getattr(self, axle))
        }
        loaded[axle, name] = Geometry(suspension, axle == "front")
        changes: dict[str, Any] = {axle: name, "loaded": loaded}
        return replace(self, **changes)

    @property
    def rates(self) -> tuple[AxleSettings, ...]:
        """Those of the front and the rear axle; none unless this is a whole car."""
        return (self.front_axle, self.rear_axle) if self.front_axle and self.rear_axle else ()

    def geometry(self, axle: str) -> Geometry | None:
        """Give the `front` or the `rear` axle's geometry, if the block names it."""
        file = getattr(self, axle)
        kind = Suspension if Path(file).suffix.lower() in YAML_SUFFIXES else Sweep
        return self._read(axle, file, lambda file: Geometry(kind.load(file), axle == "front"))

    def tyre(self, rates: AxleSettings) -> Tyre:
        """Give an axle's tyre, as its file has it."""
        return self._read("tyre", rates.tyre, read_tir)

    def aero(self) -> AeroMap | None:
        """Give the aero map, if the block names one."""
        return self._read("aero", self.aero_map, AeroMap.read)

    def _read(self, role: str, file: str, read: Callable[[str], Any]) -> Any:
        """Read a file only once. Give None if no file is named."""
        if file and (role, file) not in self.loaded:
            self.loaded[role, file] = read(file)
        return self.loaded.get((role, file))


def _axle_settings(block: Any, key: str, folder: Path) -> AxleSettings:
    if not isinstance(block, dict):
        raise SuspkinError(f"{key} must hold indented keys, such as 'spring_rate: 30000'")
    with naming(key):
        settings = checked_keys(AxleSettings, block, "key")
    return replace(settings, tyre=_found(folder, settings.tyre))


def _found(folder: Path, file: str) -> str:
    return os.path.realpath(folder / file.replace("\\", "/"))
