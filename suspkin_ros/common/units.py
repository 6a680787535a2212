"""The units that a table's heading may name, spelt as `column_name` leaves them."""

from __future__ import annotations

import math

GRAVITY = 9.81  # m/s^2
POUND_FORCE = 4.4482216  # N
LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}  # m
LENGTH_WORDS = {  # each with its key in LENGTHS
    **{unit: unit for unit in LENGTHS},
    **{
        f"{prefix}{stem}": unit
        for prefix, unit in (("", "m"), ("centi", "cm"), ("milli", "mm"))
        for stem in ("meter", "metre", "meters", "metres")
    },
    **{"inch": "in", "inches": "in", "foot": "ft", "feet": "ft"},
}
SUFFIXES: dict[str, dict[str, float]] = {  # SI unit: its like, with their sizes in it
    "": {"none": 1.0, "percent": 0.01},
    "Pa": {"pa": 1.0, "kpa": 1e3, "bar": 1e5, "psi": POUND_FORCE / LENGTHS["in"] ** 2},
    "s": {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    "m": {word: LENGTHS[unit] for word, unit in LENGTH_WORDS.items()} | {"km": 1e3},
    "m^2": {"m2": 1.0, "m_2": 1.0},
    "m/s": {
        **dict.fromkeys(("m_s", "m_s_1", "mps"), 1.0),
        **dict.fromkeys(("km_h", "kmh", "kph", "kmph"), 1 / 3.6),
        **dict.fromkeys(("knots", "kn", "kt"), 1852 / 3600),
        **{f"{length}_s": LENGTHS[length] for length in ("cm", "mm", "ft")},
        "mph": 0.44704,
    },
    "m/s^2": {"m_s2": 1.0, "m_s_2": 1.0, "g": GRAVITY},
    "rad": {"rad": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180},
    "rad/s": {"rad_s": 1.0, "deg_s": math.pi / 180},
    "N": {"n": 1.0, "kn": 1e3, **dict.fromkeys(("lbf", "lb", "lbs"), POUND_FORCE)},
    "N m": {
        **{"n_m": 1.0, "nm": 1.0, "n_mm": 1e-3, "nmm": 1e-3},
        **dict.fromkeys(("lbf_ft", "lb_ft", "ft_lbf", "ft_lb"), POUND_FORCE * LENGTHS["ft"]),
    },
}
UNIT_WORDS = {unit for sizes in SUFFIXES.values() for unit in sizes}
