"""The `.tir` file: lines of `NAME = value` in `[SECTIONS]`, with comments after `$` or `!`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import FileName, commented, open_text, write_text
from suspkin_ros.common.notes import note
from suspkin_ros.vehicle.tyres.magic_formula import PRESSURE_TERMS, Coefficients, Tyre

MAX_MEGABYTES = 1.0
REQUIRED = ("UNLOADED_RADIUS", "VERTICAL_STIFFNESS", "FNOMIN", "PCY1", "PDY1", "PKY1", "PKY2")
POSITIVE = (*REQUIRED[:4], "LFZO", "LCX", "LCY", "LKX", "LKY", "LMUX", "LMUY")
UNITS = {"LENGTH": "meter", "FORCE": "newton", "ANGLE": "radian", "TIME": "second"}
VERSION_6 = (60, 61, 62)  # values of FITTYP; lower ones mean version 5
ONLY_IN = {  # the coefficients that one version has and the other lacks
    5: ("PHY3", "PTY1", "PTY2", "LGAX", "LGAY", "LGAZ"),
    6: ("PKY4", "PKY5", "PKY6", "PKY7", "PEY5", "RBX3", "RBY4", "QDZ10", "QDZ11", "LKZC"),
}
PAC2002_NAMES = {  # version 6's name, which is used here, and PAC2002's for the same number
    **{"INFLPRES": "IP", "NOMPRES": "IP_NOM", "LKYC": "LKYG", "PFZ1": "QPFZ1"},
    **{"PPZ1": "QPZ1", "PPZ2": "QPZ2", "PPMX1": "QPX1"},
}
MAX_PRESSURE_RATIO = 4.0  # of the inflation pressure to the nominal: more means another unit
SLIP_STIFFNESS = 20.0  # per unit of load and slip ratio: that of a typical car tyre
LONGITUDINAL_SHAPE = 1.65  # Pacejka's typical value
LATERAL_PER_VERTICAL_STIFFNESS = 0.7  # of a typical carcass
TYPICAL_TRAIL = {"QBZ1": 8.0, "QCZ1": 1.2, "QDZ1": 0.1, "QEZ1": -1.0}  # a tenth of the radius
SECTIONS = {  # by the start of the names that they hold
    "DIMENSION": "UNLOADED",
    "TIRE_CONDITIONS": "IP",
    "OPERATING_CONDITIONS": "INFLPRES|NOMPRES",
    "INFLATION_PRESSURE_RANGE": "PRESM",
    "VERTICAL": "VERTICAL|FNOMIN|Q?PFZ",
    "STRUCTURAL": "LATERAL|PCFY",
    "SCALING_COEFFICIENTS": "L[A-Z]+$",
    "LONGITUDINAL_COEFFICIENTS": "[PR].X",
    "OVERTURNING_COEFFICIENTS": "Q[SP]X|PPMX",
    "LATERAL_COEFFICIENTS": "[PR].Y",
    "ROLLING_COEFFICIENTS": "QSY",
    "ALIGNING_COEFFICIENTS": "[QS].Z|PPZ",
}
_COEFFICIENT = re.compile(
    r"UNLOADED_RADIUS|VERTICAL_\w+|LATERAL_STIFFNESS|FNOMIN|INFLPRES|NOMPRES|PRESM(IN|AX)"
    r"|L[A-Z]{1,4}|([PQRS].[XYZ]|PCFY|PPMX)\d+"
)
_OWN_NAMES = {theirs: ours for ours, theirs in PAC2002_NAMES.items()}
_ENTRY = re.compile(r"\s*(\w+)\s*=([^$!]*)")


def read_tir(file: FileName) -> Tyre:
    """Read a file of PAC2002 or Magic Formula 5 or 6, and note what it lacks."""
    texts = _entries(file)
    with naming(file):
        _check_units(texts)
        version = _version(texts)
        foreign = ONLY_IN[5 if version == 6 else 6]
        names = [name for name in texts if _COEFFICIENT.fullmatch(name) and name not in foreign]
        values = Coefficients({name: number(texts[name], name) for name in names})
        _check_values(values)
    mirrored = (texts.get("TYRESIDE") == "RIGHT") != texts.get("USE_MODE", "").startswith("-")
    tyre, assumptions = completed(Tyre(values, mirrored, version))
    for assumption in assumptions:
        note(f"{file}: {assumption}")
    return tyre


def write_tir(file: FileName, tyre: Tyre, comments: Iterable[str] = ()) -> None:
    """Write a PAC2002 file, or one of Magic Formula 6.1 if the tyre is of that version."""
    lines = ["[MDI_HEADER]", "FILE_TYPE = 'tir'", "FILE_VERSION = 3.0", "FILE_FORMAT = 'ASCII'"]
    lines += commented(comments, "!").splitlines()
    lines += ["[UNITS]", *(f"{name} = '{unit}'" for name, unit in UNITS.items()), "MASS = 'kg'"]
    kind = "FITTYP = 61" if tyre.version == 6 else "PROPERTY_FILE_FORMAT = 'PAC2002'"
    side = "RIGHT" if tyre.mirrored else "LEFT"
    lines += ["[MODEL]", kind, "USE_MODE = 14", f"TYRESIDE = '{side}'"]
    renamed = {} if tyre.version == 6 else PAC2002_NAMES
    values = {renamed.get(name, name): value for name, value in tyre.coefficients.items()}
    for section, start in SECTIONS.items():
        if names := sorted(name for name in values if re.match(start, name)):
            lines += [f"[{section}]", *(f"{name} = {values[name]:.8g}" for name in names)]
    write_text(file, "\n".join(lines) + "\n")


def completed(tyre: Tyre) -> tuple[Tyre, list[str]]:
    """Fill in the parts of the formula that a tyre lacks, and say what was assumed.

    The weights of combined slip are those of a force that follows the direction of sliding, with
    each slip counted in units of its peak force over its stiffness: about a friction ellipse.
    """
    c, assumptions = tyre.coefficients, []
    load = c.FNOMIN * c.LFZO
    if not (c.PCX1 and c.PDX1 and c.PKX1):
        sign = 1.0 if c.PDY1 > 0 else -1.0
        grip = {"PDX1": sign * c.PDY1, "PDX2": sign * c.PDY2, "LMUX": c.LMUY}
        grip |= {"PPX3": c.PPY3, "PPX4": c.PPY4} if c.NOMPRES else {}
        tyre = tyre.changed({"PCX1": LONGITUDINAL_SHAPE, "PKX1": SLIP_STIFFNESS, **grip})
        assumptions.append("it has no longitudinal data; assumed the same grip as sideways")
    curves = tyre.at(load)
    x, y = abs(curves.kx / (curves.mux * load)), abs(curves.ky / (curves.muy * load))
    weights = {} if c.RBX1 and c.RCX1 else {"RBX1": y, "RBX2": x, "RCX1": 1.0}
    weights |= {} if c.RBY1 and c.RCY1 else {"RBY1": x, "RBY2": y, "RCY1": 1.0}
    if weights:
        tyre = tyre.changed(weights)
        assumptions.append("it lacks data on combined slip; assumed about a friction ellipse")
    if not (c.QDZ1 or c.QBZ1):
        tyre = tyre.changed(TYPICAL_TRAIL)
        assumptions.append("it has no aligning torque; assumed a trail of a tenth of the radius")
    if not (c.PTY1 and c.PTY2) and c.LATERAL_STIFFNESS <= 0:
        carcass = LATERAL_PER_VERTICAL_STIFFNESS * c.VERTICAL_STIFFNESS
        tyre = tyre.changed({"LATERAL_STIFFNESS": carcass})
        assumptions.append(
            f"it has no relaxation length; assumed {tyre.relaxation_length(load):.2f} m, "
            "from its stiffnesses"
        )
    return tyre, assumptions


def _entries(file: FileName) -> dict[str, str]:
    """Give each value that is not empty as text, in capitals and without quotes."""
    entries: dict[str, str] = {}
    with open_text(file, MAX_MEGABYTES, "replace") as stream:  # comments come in any encoding
        for line, text in enumerate(stream, 1):
            if (entry := _ENTRY.match(text.upper())) and (value := entry[2].strip("'\" \t\r\n")):
                name = _OWN_NAMES.get(entry[1], entry[1])
                if entries.setdefault(name, value) != value and _COEFFICIENT.fullmatch(name):
                    raise SuspkinError(f"{file}, line {line}: {entry[1]} is given twice")
    return entries


def _version(texts: dict[str, str]) -> int:
    """Give the Magic Formula's version that the file states."""
    stated = number(texts.get("FITTYP", 0), "FITTYP")
    if stated > VERSION_6[-1]:
        raise SuspkinError(f"FITTYP {stated:g} is not known; export it as Magic Formula 6.2")
    unstated = not stated and texts.get("PROPERTY_FILE_FORMAT") not in ("PAC2002", "MF_05")
    if unstated and any(number(texts.get(name, 0), name) for name in ("PKY5", "PKY6")):
        raise SuspkinError("it has PKY5 or PKY6 but no version; add FITTYP = 61, or 6 for MF 5.2")
    return 6 if stated in VERSION_6 else 5


def _check_values(values: Coefficients) -> None:
    if missing := [name for name in REQUIRED if not values.get(name)]:
        raise SuspkinError(f"missing {', '.join(missing)}; is it a Magic Formula file?")
    if wrong := [name for name in POSITIVE if values.get(name, 1.0) <= 0]:
        raise SuspkinError(f"{wrong[0]} must be positive, not {values[wrong[0]]:g}")
    if values.PKY1 * values.PKY2 * (values.PKY4 or 1.0) > 0:
        raise SuspkinError("PKY1 must be negative: in ISO axes the side force opposes the slip")
    if not values.INFLPRES:
        values.pop("INFLPRES", None)  # exporters write 0 for the nominal pressure
    elif any(map(values.get, PRESSURE_TERMS)) and not (
        values.NOMPRES / MAX_PRESSURE_RATIO < values.INFLPRES < values.NOMPRES * MAX_PRESSURE_RATIO
    ):
        raise SuspkinError(
            f"its inflation pressure is {values.INFLPRES:g} and its nominal pressure "
            f"{values.NOMPRES:g}; give both in one unit"
        )


def _check_units(texts: dict[str, str]) -> None:
    for name, unit in UNITS.items():
        given = texts.get(name, unit).lower().removesuffix("s").replace("metre", "meter")
        if given not in (unit, unit[0], unit[:3], ""):
            raise SuspkinError(f"{name} in [UNITS] must be '{unit}', not {texts[name].lower()!r}")
