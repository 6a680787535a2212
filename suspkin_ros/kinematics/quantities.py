"""How each metric is shown to people: its label, and its unit on a chassis engineer's desk."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

DEGREES = 180.0 / math.pi
# The least change that matters to a chassis engineer, by unit. No axis of a plot is shorter, and
# an optimiser weighs a miss of this size in one figure like a miss of this size in another.
NOTABLE = {
    **{"deg": 0.5, "mm": 5.0, "%": 10.0, "": 0.1, "mm/mm": 0.1, "deg/deg": 0.1, "deg/mm": 0.01},
    **{"deg/kN": 0.05, "deg/100 N m": 0.05, "mm/kN": 0.5},
}
AXIS_SPAN = 1.1  # An axis is this much longer than its values span, so curves clear the frame.
NOTABLE_DIGITS = 20  # In any other unit, this many steps of the last printed digit matter.


@dataclass(frozen=True)
class Quantity:
    """A label, a unit with its factor from SI, and the decimals that matter."""

    label: str
    unit: str = ""
    factor: float = 1.0
    decimals: int = 3
    scale: float | None = None  # a notable change in this unit, where it depends on the car

    @property
    def heading(self) -> str:
        """The label with its unit."""
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def suffix(self) -> str:
        """The unit as the end of a name in a file: `_deg_mm`."""
        return re.sub(r"\W+", "_", f" {self.unit}".rstrip().lower().replace("%", "percent"))

    @property
    def notable(self) -> float:
        """The least change that matters, in SI."""
        usual = NOTABLE.get(self.unit, NOTABLE_DIGITS * 10.0**-self.decimals)
        return (self.scale or usual) / self.factor

    def axis_range(self, values: ArrayLike) -> tuple[float, float]:
        """Give the ends, in this unit, of an axis that holds SI values and a notable change."""
        finite = np.ma.masked_invalid(values).compressed()
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        middle, half = (low + high) / 2, AXIS_SPAN * max(high - low, self.notable) / 2
        return (middle - half) * self.factor, (middle + half) * self.factor

    def text(self, value: float) -> str:
        """Give an SI value in this unit."""
        if math.isinf(value):
            return "infinite"
        return f"{round(value * self.factor, self.decimals) + 0.0:.{self.decimals}f}"


def _angle(label: str) -> Quantity:
    return Quantity(label, "deg", DEGREES)


def _length(label: str, decimals: int = 2) -> Quantity:
    return Quantity(label, "mm", 1e3, decimals)


def _share(label: str) -> Quantity:
    return Quantity(label, "%", 100.0, 1)


# The figures at the design position, by subject.
GROUPS = {
    "Alignment": {
        "camber": _angle("Camber"),
        "toe": _angle("Toe-in"),
        "caster": _angle("Caster"),
        "kpi": _angle("Kingpin inclination"),
        "scrub_radius": _length("Scrub radius"),
        "trail": _length("Trail"),
    },
    "Bump and roll": {
        "camber_gain": Quantity("Camber gain", "deg/mm", DEGREES / 1e3, 4),
        "bump_steer": Quantity("Bump steer, toe-in", "deg/mm", DEGREES / 1e3, 4),
        "track_gain": Quantity("Half-track gain", "mm/mm"),
        "roll_steer": Quantity("Roll steer, outer wheel toe-in", "deg/deg"),
        "roll_camber": Quantity("Roll camber, outer wheel to the ground", "deg/deg"),
    },
    "Centres": {
        "roll_center_height": _length("Roll centre height", 1),
        "front_view_center_y": _length("Front-view instant centre, y", 0),
        "front_view_center_z": _length("Front-view instant centre, height", 0),
        "side_view_center_x": _length("Side-view instant centre, ahead of the wheel", 0),
        "side_view_center_z": _length("Side-view instant centre, height", 0),
    },
    "Springs": {
        "damper_length": _length("Damper length"),
        "motion_ratio": Quantity("Damper motion ratio"),
        "spring_length": _length("Spring length"),
        "spring_motion_ratio": Quantity("Spring motion ratio"),
    },
    "Braking and driving": {
        "anti_dive": _share("Anti-dive"),
        "anti_lift_driving": _share("Anti-lift, driving"),
        "anti_lift_braking": _share("Anti-lift, braking"),
        "anti_squat": _share("Anti-squat"),
    },
    "Steering": {
        "steer_per_rack": Quantity("Left steer per rack travel", "deg/mm", DEGREES / 1e3),
        "lock": Quantity("Lock, virtual centre wheel", "deg", DEGREES, 1),
        "ackermann_at_20_deg": _share("Ackermann, inner wheel at 20 deg"),
        "ackermann_at_lock": _share("Ackermann at lock"),
    },
    "Compliance": {
        **{
            f"{angle}_per_{load}": Quantity(f"{label} per {cause}", unit, factor * DEGREES, 4)
            for load, cause, unit, factor in (
                ("fy", "outboard force", "deg/kN", 1e3),
                ("fx", "forward force", "deg/kN", 1e3),
                ("mz", "torque to the left", "deg/100 N m", 1e2),
            )
            for angle, label in (("toe", "Toe-in"), ("camber", "Camber"))
        },
        "lateral_compliance": Quantity("Patch shift per side force", "mm/kN", 1e6),
        "longitudinal_compliance": Quantity("Patch shift per braking force", "mm/kN", 1e6),
    },
}
FIGURES = {name: item for group in GROUPS.values() for name, item in group.items()}
# The figures, and the quantities that only the curves of the K&C tests have.
QUANTITIES = FIGURES | {
    "wheel_travel": _length("Wheel travel"),
    "steer_rack_dy": _length("Rack travel"),
    "opposite_travel": _length("Opposite wheel's travel"),
    "roll": _angle("Roll toward this wheel"),
    "steer": _angle("Left wheel's steer to the left"),
    "fy": Quantity("Outboard force", "kN", 1e-3),
    "fx": Quantity("Forward force", "kN", 1e-3),
    "mz": Quantity("Torque to the left", "N m"),
    "ground_camber": _angle("Camber to the ground"),
    "toe_change": _angle("Toe-in change"),
    "camber_change": _angle("Camber change"),
    "track_change": _length("Half-track change"),
    "wheelbase_change": _length("Wheel centre, forward"),
    "wheel_spin": _angle("Carrier spin, forward"),
    "bar_angle": _angle("Anti-roll bar lever"),
    "transmission": Quantity("Transmission: 1 at design, 0 at a dead point"),
    "ackermann": _share("Ackermann"),
}


def figure_rows(
    designs: list[dict[str, float]], quantities: dict[str, Quantity] = FIGURES
) -> list[list[str]]:
    """Give a row for each figure that any design has: its heading, then each design's value."""
    return [
        [item.heading, *(item.text(design[name]) if name in design else "" for design in designs)]
        for name, item in quantities.items()
        if any(name in figures for figures in designs)
    ]
