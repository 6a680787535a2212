"""The wheel's centre, radius, camber and toe, from whatever a file says of them."""

from __future__ import annotations

import math
import re

import numpy as np

from suspkin_ros.common.units import LENGTH_WORDS, LENGTHS
from suspkin_ros.kinematics.importers.corners import CORNER_WORDS
from suspkin_ros.kinematics.importers.frame import Points
from suspkin_ros.kinematics.importers.source import Entry

ANGLE_SIGNS = "Assumed: static camber and toe are in degrees, top outboard and toe-in positive."
RADIUS_PER_HALF_TRACK = 0.4  # This guess suits anything from a Formula Student car to a van.
RADIUS_RATIOS = (0.6, 1.6)  # A length can be the radius if it is within these ratios of the guess.
STATED_RATIOS = (0.6, 3.2)  # A stated radius is trusted further, as on a narrow car with big tyres.
MAX_TILT = 10.0  # deg: a point that would tilt the wheel further is not what its name suggests
_PATTERNS = {
    "radius": r"((tire|tyre|wheel|static|loaded|rolling|unloaded)_)+radius",
    "diameter": r"(tire|tyre)_(outer_)?diameter",
    "camber_deg": r"(static_)?camber(_angle)?(_deg|_degrees)?",
    "toe_deg": r"(static_)?toe((_angle)?(_deg|_degrees)?|_in_(deg|degrees))",
    "half_track": r"half_track",
    "offset_x": r"longitudinal_offset",
    "offset_y": r"lateral_offset",
    "offset_z": r"vertical_offset",
}


class WheelSettings:
    """Those of a corner's settings that describe its wheel, and have just one value."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._used: set[str] = set()

    def get(self, key: str, units: str | None = None) -> float | None:
        """Give a setting as written or, given the file's `units`, in metres."""
        found = {}
        for entry in self._entries:
            words = [word for word in entry.name.split("_") if word not in CORNER_WORDS]
            own = words.pop() if units and words and words[-1] in LENGTH_WORDS else units
            if re.fullmatch(_PATTERNS[key], "_".join(words)):
                found[entry.values[0] * (LENGTHS[LENGTH_WORDS[own]] if own else 1.0)] = entry.name
        if len(found) != 1:
            return None
        self._used.update(found.values())
        return next(iter(found))

    def radius(self, units: str | None = None) -> float | None:
        """Give the tyre's radius, like `get`."""
        return self.get("radius", units) or (self.get("diameter", units) or 0.0) / 2 or None

    def centre(self, side: float) -> np.ndarray | None:
        """Give the wheel centre as OptimumKinematics states it, on the side of y's sign.

        The half track is that of the contact patch, which lies on z = 0 but for the offsets.
        """
        half_track, radius = self.get("half_track"), self.radius()
        if not (half_track and radius):
            return None
        x, y, z = (self.get(f"offset_{axis}") or 0.0 for axis in "xyz")
        camber = math.radians(self.get("camber_deg") or 0.0)
        y += half_track + radius * math.sin(camber)
        return np.array([x, math.copysign(y, side), z + radius * math.cos(camber)])

    def unused(self) -> list[str]:
        """Give the names of the settings that nothing has read."""
        return list(dict.fromkeys(e.name for e in self._entries if e.name not in self._used))


def find_radius(points: Points, settings: WheelSettings, units: str, notes: list[str]) -> float:
    """Give the static radius (m), from the best evidence whose size suits the car."""
    _, half_track, height = points["wheel.center"]
    guess = round(RADIUS_PER_HALF_TRACK * half_track, 3)
    contact = points.get("wheel.contact")
    if contact is not None and height > contact[2]:
        radius = height - contact[2]
        notes.append(f"The tyre radius is {1e3 * radius:.0f} mm, from the contact patch.")
        return float(radius)
    stated = settings.radius(units)
    if stated and STATED_RATIOS[0] < stated / guess < STATED_RATIOS[1]:
        notes.append(f"The tyre radius is {1e3 * stated:.0f} mm, as the file states it.")
        return stated
    if stated:
        notes.append(f"Left out: a tyre radius of {stated:g} m, which does not suit the car.")
    radius, reason = guess, "a guess from the track"
    if RADIUS_RATIOS[0] * guess < height < RADIUS_RATIOS[1] * guess:
        radius, reason = height, "the wheel centre's height"
    notes.append(
        f"Assumed: a tyre radius of {1e3 * radius:.0f} mm, {reason}. Scrub, trail, roll centre "
        "and compliance depend on it: give --wheel-radius-mm."
    )
    return float(radius)


def find_angles(points: Points, settings: WheelSettings, notes: list[str]) -> dict[str, float]:
    """Give `camber_deg` and `toe_deg`: as stated, or from the spindle or the contact patch."""
    keys = "camber_deg", "toe_deg"
    stated = {key: value for key in keys if (value := settings.get(key)) is not None}
    origin, implied = "", {}
    if "wheel.spindle" in points:
        x, y, z = points["wheel.center"] - points["wheel.spindle"]
        origin = "the spindle point"
        implied = {"camber_deg": -math.atan2(z, math.hypot(x, y)), "toe_deg": math.atan2(x, y)}
    elif "wheel.contact" in points:
        _, y, z = points["wheel.center"] - points["wheel.contact"]
        origin, implied = "the contact patch", {"camber_deg": math.atan2(y, z)}
    implied = {key: round(math.degrees(value), 6) + 0.0 for key, value in implied.items()}
    if any(abs(angle) > MAX_TILT for angle in implied.values()):
        implied = {}
    if stated:
        notes.append(ANGLE_SIGNS)
    for key in (key for key in keys if key not in stated):
        name = f"static {key.removesuffix('_deg')}"
        assumed = f"the {name} that {origin} gives" if key in implied else f"no {name}"
        notes.append(f"Assumed: {assumed}; set wheel.{key}.")
    return implied | stated
