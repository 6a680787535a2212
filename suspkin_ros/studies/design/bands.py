"""The ranges that a design's figures keep to: its targets, and those that are added to them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from suspkin_ros.kinematics.quantities import QUANTITIES
from suspkin_ros.studies.design.design import Design
from suspkin_ros.studies.design.names import Figure

INSET = 0.005  # notable changes: a figure is aimed this far inside its band, to survive rounding
LOCK_KEPT = 0.95  # of today's lock: any move of a steering point changes it a little
MIN_TRANSMISSION = 0.06  # the linkage is then four times as highly geared as at design
# The figures that shape how a car rides and steers, with the change, in each one's printed unit,
# that a driver would hardly notice. Camber is not here: it moves only if it is varied itself.
NEAR = {
    **{"toe": 0.1, "caster": 0.5, "kpi": 0.5, "scrub_radius": 5.0, "trail": 5.0},
    **{"camber_gain": 0.005, "bump_steer": 0.002, "roll_center_height": 10.0},
    **{"toe_per_fy": 0.02, "toe_per_fx": 0.02, "ackermann_at_20_deg": 10.0},
    **dict.fromkeys(("anti_dive", "anti_lift_driving", "anti_lift_braking", "anti_squat"), 5.0),
    **{"ride_travel": 5.0, "damping_ratio": 0.05, "understeer": 0.25},
}
NEAR_SHARE = {  # the same, as a share of today's value, for figures that scale with the car
    **{"motion_ratio": 0.05, "steer_per_rack": 0.05, "ride_frequency": 0.05},
    **{"roll_gradient": 0.1, "rack_force_gradient": 0.1},
}


@dataclass(frozen=True, eq=False)
class Band:
    """The range, in SI, that a figure or a whole curve should keep to."""

    figure: Figure
    low: float
    high: float
    defined: np.ndarray  # which of the curve's points have a value today

    @classmethod
    def on(cls, design: Design, figure: Figure, low: float, high: float) -> Band:
        """Make a band. One narrower than the figure's last printed digit is widened to that."""
        digit = 10.0**-figure.quantity.decimals / figure.quantity.factor
        more = max(digit - (high - low), 0.0) / 2
        return cls(figure, low - more, high + more, np.isfinite(design.measure(figure)))

    @property
    def inset(self) -> float:
        """How far inside the band to aim, in notable changes."""
        return min(INSET, (self.high - self.low) / self.figure.quantity.notable / 4)

    def values(self, design: Design) -> np.ndarray:
        """Give the values that the band judges."""
        return design.measure(self.figure)[self.defined]

    def margins(self, design: Design) -> np.ndarray:
        """Give how far each value lies inside each finite edge, in notable changes."""
        values = self.values(design)
        inside = (values - self.low, self.low), (self.high - values, self.high)
        edges = [margins for margins, edge in inside if math.isfinite(edge)]
        return np.hstack(edges) / self.figure.quantity.notable

    def met(self, design: Design) -> bool:
        """Whether every value is inside."""
        return bool((self.margins(design) >= 0).all())

    def widened(self, design: Design) -> Band:
        """Give the narrowest band that holds both this one and a design's values."""
        values, inset = self.values(design), self.inset * self.figure.quantity.notable
        low, high = min(self.low, values.min() - inset), max(self.high, values.max() + inset)
        return Band(self.figure, low, high, self.defined)


def linkage_limits(design: Design, targeted: Collection[Figure]) -> Iterator[Band]:
    """Keep each linkage clear of dead points, and its lock unless a target says otherwise."""
    for axle in design.suspensions:
        transmission = Figure(axle, "extremes", "transmission", QUANTITIES["transmission"])
        lowest = min(MIN_TRANSMISSION, np.nanmin(design.measure(transmission)) / 2)
        yield Band.on(design, transmission, lowest, math.inf)
        lock = Figure(axle, "", "lock", QUANTITIES["lock"])
        if axle != "rear" and lock not in targeted and (today := design.measure(lock)[0]) > 0:
            yield Band.on(design, lock, LOCK_KEPT * today, math.inf)


def near_today(design: Design, exempt: Collection[Figure]) -> Iterator[Band]:
    """Hold each figure of NEAR and NEAR_SHARE about today's value."""
    for figure in design.figures():
        [today] = design.measure(figure).tolist()
        if figure not in exempt and math.isfinite(today):
            reach = NEAR.get(figure.key, 0.0) / figure.quantity.factor
            if reach := reach or NEAR_SHARE.get(figure.key, 0.0) * abs(today):
                yield Band.on(design, figure, today - reach, today + reach)
