"""The study file: a car, a path, and the ranges from which each lap's conditions are drawn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from suspkin_ros.common.documents import read_document
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.common.guard import guarding
from suspkin_ros.common.settings import Settings, setting
from suspkin_ros.control.controller import Controller
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.settings import SimulatorSettings, Start
from suspkin_ros.simulation.simulator import Simulator
from suspkin_ros.studies import inputs
from suspkin_ros.studies.design.names import AXES
from suspkin_ros.studies.laps.variation import (
    PERCENT,
    design_variables,
    only,
    plain_names,
    uniform,
    varied,
)
from suspkin_ros.track.events import RULES, Event
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle

KEYS = ("vehicle", "path", "bounds", "start", "controller", "simulator", "vary")
MAX_LAPS, MAX_RANGES = 100_000, 100
SEEDS = 2**31  # of the simulator's noise
Ranges = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class StudySettings(Settings):
    """The plain keys of a study file."""

    laps: int = setting(100, "How many laps to drive, each from the start", "", 1, MAX_LAPS)
    seed: int = setting(0, "Seed of all random draws", "", 0, SEEDS - 1)
    hardpoint_tolerance_mm: float = setting(0.0, "Tolerance on each coordinate", "mm", 0, 10)
    event: str | None = setting(
        None, "Event on a cone map; unset, told by its shape", kind=str, choices=tuple(RULES)
    )


@dataclass(frozen=True)
class Study:
    """All that a lap needs, in memory: a worker that is sent this reads no file."""

    document: dict[str, Any]  # the study file's content
    settings: StudySettings
    files: dict[str, Path]  # that the study file names, by key
    sources: set[Path]  # every file that was read for the car and the path
    vehicle: Vehicle  # as the controller believes it on every lap
    path: ReferencePath
    event: Event | None
    controller: dict[str, Any]
    simulator: dict[str, Any]  # its settings and the start's, where they do not vary
    stated: Ranges  # under `vary`
    tolerances: Ranges  # of the hardpoints' other coordinates

    @cached_property
    def ranges(self) -> Ranges:
        """All that is drawn for each lap."""
        return self.stated | self.tolerances

    @property
    def laps(self) -> range:
        """The laps' numbers."""
        return range(1, self.settings.laps + 1)

    def draw(self, lap: int, name: str) -> float:
        """Give a lap's value in one range."""
        low, high = self.ranges[name]
        return low + (high - low) * uniform(self.settings.seed, lap, name)

    def conditions(self, draws: dict[str, Any]) -> tuple[Vehicle, SimulatorSettings, Start]:
        """Give the true car, the simulator's settings and the start for some draws."""
        values = self.simulator | draws
        simulator = SimulatorSettings(**only(SimulatorSettings, values))
        return varied(self.vehicle, draws), simulator, Start(**only(Start, values))

    def drive(self, lap: int) -> Run:
        """Drive one lap."""
        draws = {name: self.draw(lap, name) for name in self.ranges}
        draws["seed"] = int(SEEDS * uniform(self.settings.seed, lap, "seed"))
        car, simulator, start = self.conditions(draws)
        about = {key: file.name for key, file in self.files.items()} | {"lap": lap}
        return simulate(
            self.vehicle,
            self.path,
            self.controller,
            simulator,
            true_vehicle=car,
            start=start,
            about=about | self.controller | self.simulator | draws,
            event=self.event,
        )


def read_study(file: FileName) -> Study:
    """Read a study file, and the files that it names relative to itself."""
    document = read_document(file)
    with naming(file), guarding("study") as sources:
        inputs.check_keys(document, [*KEYS, *StudySettings.declarations()])
        if missing := [key for key in ("vehicle", "path") if key not in document]:
            raise SuspkinError(f"missing '{missing[0]}:', which names a file")
        settings = StudySettings(**only(StudySettings, document))
        files = inputs.named_files(document, file)
        vehicle = Vehicle.load(files["vehicle"])
        options = {"bounds": files.get("bounds"), "start": document.get("start")}
        path, event = inputs.path_and_event(vehicle, files["path"], settings.event, **options)
        controller, simulator = (inputs.block(document, key) for key in ("controller", "simulator"))
        ControllerSettings.from_mapping(controller, "controller setting")
        stated = inputs.ranges(document, "vary", MAX_RANGES)
        built = _tolerances(vehicle, settings.hardpoint_tolerance_mm, stated)
        loaded = files, sources, vehicle, path, event
        study = Study(document, settings, *loaded, controller, simulator, stated, built)
        _check_names(study)
        _check_values(study)
    return study


def _tolerances(vehicle: Vehicle, reach: float, stated: Ranges) -> Ranges:
    if not reach:
        return {}
    if not any(vehicle.suspensions):
        raise SuspkinError("hardpoint_tolerance_mm needs a vehicle that names hardpoint files")
    coordinates = [name for name, item in design_variables(vehicle).items() if item.key in AXES]
    return {name: (-reach, reach) for name in coordinates if name not in stated}


def _check_names(study: Study) -> None:
    if "seed" in study.simulator:
        raise SuspkinError("in simulator: each lap has its own seed; give the study's instead")
    fixed = [*SimulatorSettings.declarations(), *Start.declarations()]
    inputs.check_keys(study.simulator, fixed, "simulator setting")
    known = plain_names(study.vehicle)
    if study.stated.keys() - known:
        known += design_variables(study.vehicle)
    for name in study.stated:
        if name not in known:
            raise SuspkinError(f"in vary: {inputs.unknown_name(name, known)}")
        if name in study.simulator or name + PERCENT in study.ranges:
            raise SuspkinError(f"in vary: {name} is given twice")
        if "damper" in name and study.conditions({})[1].plant == "single_track":
            raise SuspkinError(
                f"in vary: {name} has no effect, since the single_track car has no dampers; "
                "set 'plant: four_wheel' under simulator"
            )


def _check_values(study: Study) -> None:
    """Refuse now what would fail on many laps: the car itself, or either end of a range."""
    Controller(study.vehicle, study.path, **study.controller)
    Simulator(*study.conditions({})[:2])
    for name, ends in study.stated.items():
        for end in ends:
            try:
                study.conditions({name: end})
            except SuspkinError as error:
                raise SuspkinError(f"in vary: with {name} at {end:g}, {error}") from error
