"""The vehicle file that `identify` starts from, and all that it prints and writes."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import yaml

from suspkin_ros.common.documents import number, read_document
from suspkin_ros.common.files import FileName, write_text
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.reports.identification import save_fit_page
from suspkin_ros.studies.identify.findings import KEYS, STIFFNESSES, TIMES, Estimate, Findings
from suspkin_ros.studies.identify.prediction import SCORED
from suspkin_ros.vehicle.parameters import GRAVITY, Vehicle, from_document, to_document

TYPICAL_STIFFNESS = 130.0, 160.0  # N/rad per kg on the front and the rear axle: mild understeer
TYPICAL_LAG = 0.15  # s: slower than most steering, which is the safe side
UNITS = {
    key: one.unit for key, one in (Vehicle.declarations() | InputSettings.declarations()).items()
}


def load_known(file: FileName) -> Vehicle:
    """Read a vehicle file that may lack what is to be found. Typical values stand in for that."""
    document = read_document(file)
    mass, front, rear = (
        number(document.get(key, 1), f"{file}: {key}")
        for key in ("mass", "cg_to_front_axle", "cg_to_rear_axle")
    )
    masses = np.array([rear, front]) * mass / (front + rear or 1)
    typical = dict(zip(STIFFNESSES, (masses * TYPICAL_STIFFNESS).tolist(), strict=True))
    return from_document(typical | {"steer_time_constant": TYPICAL_LAG} | document, file)


def output_files(vehicle_file: Path) -> tuple[Path, Path, Path]:
    """Give the vehicle file, the node's parameter file and the page."""
    parameters = vehicle_file.with_name(f"{vehicle_file.stem}_params.yaml")
    return vehicle_file, parameters, vehicle_file.with_suffix(".html")


def summary(findings: Findings) -> str:
    """Give the answer, the estimates and the notes, as lines of text."""
    rows = (f"  {key:26} {value:>8}  {rest}" for key, (value, rest) in _rows(findings).items())
    return "\n".join([_answer(findings), *rows, _basis(findings), *_notes(findings)])


def write_outputs(file: Path, findings: Findings, inputs: Mapping[str, str]) -> None:
    """Write the three files. `inputs` names the `log`, the `vehicle` and the signals' sources."""
    _, parameter_file, page = output_files(file)
    rows, origin = _rows(findings), f"# Identified from {json.dumps(inputs['log'])}."
    remarks = _basis(findings), *_notes(findings)
    lines = [origin, *("# " + line for text in remarks for line in textwrap.wrap(text, 98))]
    given = {key: one for key, one in to_document(findings.car, file).items() if key not in KEYS}
    lines.append(yaml.safe_dump(given, sort_keys=False, allow_unicode=True))
    lines += [f"{key}: {rows[key][0]}  # {rows[key][1]}" for key in KEYS]
    write_text(file, "\n".join(lines) + "\n")

    values = {"vehicle_file": str(file.resolve()), **findings.parameters}
    sections = {"/**": {"ros__parameters": values}}
    write_text(parameter_file, f"{origin}\n{yaml.safe_dump(sections, sort_keys=False)}")

    model = findings.fit.model
    predicted = model.predict(findings.fit.values)
    traces = {
        name: (model.times[name], model.measured[name], predicted[name]) for name in predicted
    }
    answer = _answer(findings), _basis(findings)
    save_fit_page(page, answer, inputs, rows, findings.notes, traces)


def _answer(findings: Findings) -> str:
    value, low, high = _rounded(findings.understeer, math.degrees(GRAVITY))
    wide = sum(bool(estimate.doubt) for estimate in findings.estimates.values())
    return (
        f"The car's understeer is {value} deg/g ({low} to {high}), and its wheels turn "
        f"{findings.car.steer_gain:.2f} times as far as logged; "
        + (f"{wide} of {len(findings.estimates)} values have" if wide else "no value has")
        + " a wide interval."
    )


def _basis(findings: Findings) -> str:
    model = findings.fit.model
    return (
        f"Fitted to {SCORED * len(model.starts):.0f} s at {model.speed.min():.1f} to "
        f"{model.speed.max():.1f} m/s and up to {np.abs(model.acceleration).max():.1f} m/s^2. The "
        f"model explains {findings.fit.explained(model.turning):.1%} of the car's turning."
    )


def _notes(findings: Findings) -> Iterator[str]:
    return (f"Note: {note}" for note in findings.notes)


def _rows(findings: Findings) -> dict[str, tuple[str, str]]:
    """Give each key's value, and what is to be said of it."""
    rows = {}
    for key in dict.fromkeys((*KEYS, *findings.estimates)):
        if estimate := findings.estimates.get(key):
            value, low, high = _rounded(estimate)
            wide = f"; WIDE: {estimate.doubt}" if estimate.doubt else ""
            rows[key] = value, f"{low} to {high} {UNITS[key]}".rstrip() + f" (95 %){wide}"
        elif key in TIMES:
            reason = "NOT fitted, but given or assumed: that takes a steer_command"
            rows[key] = f"{getattr(findings.car, key):g}", f"s; {reason}"
    return rows


def _rounded(estimate: Estimate, factor: float = 1.0) -> list[str]:
    """Give the value and the interval's ends, to the second digit of its shorter side."""
    value, low, high = (factor * one for one in estimate[:3])
    digits = 1 - math.floor(math.log10(min(value - low, high - value) or high - low or 1))
    return [f"{round(one, digits) + 0.0:.{max(digits, 0)}f}" for one in (value, low, high)]
