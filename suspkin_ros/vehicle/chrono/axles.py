"""One axle of a Chrono vehicle: its hardpoints, its rates and its bodies."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.kinematics.hardpoints import document_of, point_names
from suspkin_ros.kinematics.importers.chrono import chrono_geometry
from suspkin_ros.vehicle.chrono.parts import Body, Part

# Each template's type, and the part to which Chrono joins a drop link.
TYPES = {
    "DoubleWishbone": ("double_wishbone", "lca"),
    "MacPhersonStrut": ("macpherson", "lca"),
    "MultiLink": ("five_link", "lower_fore"),
    "SemiTrailingArm": ("trailing_arm", "arm"),
}
UNSPRUNG = ("Spindle", "Upright", "Strut")  # the other parts swing, so half of each is unsprung
# Chrono's own stop at a spring's minimum and maximum length: compression (m) and force (N).
STOP_COMPRESSIONS = 0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06
STOP_FORCES = 0, 1e3, 2.5e3, 4.5e3, 7.5e3, 12.5e3, 125e3
MIRROR = np.array([1.0, -1.0, 1.0])


class ChronoAxle:
    """An entry of `Axles`. `tyre` is the tyre's body, at any place."""

    def __init__(self, entry: Part, tyre: Body) -> None:
        self._suspension = suspension = entry.linked("Suspension Input File")
        source = chrono_geometry(suspension.file, suspension.content)
        self.notes, self._angles = source.notes, source.angles
        self._type, bar_part = TYPES[suspension.value("Template")]
        found = {point.name: point.values for point in source.points}
        self._points = {
            ours: np.array(position)
            for theirs, position in found.items()
            for ours in source.names.get(theirs, "").split()
        }
        if missing := [theirs for theirs in source.names if theirs not in found]:
            raise SuspkinError(f"{suspension.file}: missing the location of {', '.join(missing)}")
        self._origin = entry.numbers("Suspension Location")
        self.centre = self._origin + self._points["wheel.center"]
        self.bodies: list[Body] = []  # of both sides
        self.rates: dict[str, Any] = {}
        self._add_masses(entry.linked("Left Wheel Input File").body(self.centre), tyre)
        self._add_spring(suspension["Spring"])
        self._add_damper(suspension["Shock"])
        if "Antirollbar Input File" in entry:
            place = entry.numbers("Antirollbar Location")
            self._add_bar(entry.linked("Antirollbar Input File"), place, bar_part)

    def document(self, radius: float, **ranges: tuple[float, float]) -> dict[str, Any]:
        """Give its hardpoint file, in Chrono's coordinates, for a loaded radius and ranges (m)."""
        required, optional = point_names(self._type)
        points = {name: self._points[name] for name in required | optional if name in self._points}
        wheel = {"static_radius": round(1e3 * radius, 1), **self._angles}
        ends = {name: [round(1e3 * end) for end in both] for name, both in ranges.items()}
        return document_of(self._type, points, wheel) | ends

    def _add_masses(self, wheel: Body, tyre: Body) -> None:
        spin = np.array([0.0, 1.0, 0.0])  # a wheel's inertia about its axle does not pitch the car
        spinning = [wheel, tyre, self._suspension["Spindle"].body(self.centre)]
        left = [Body(body.mass, self.centre, body.inertia * (1 - spin)) for body in spinning]
        unsprung = sum(body.mass for body in left)
        for name, content in self._suspension.content.items():
            if name != "Spindle" and isinstance(content, dict) and "Mass" in content:
                part = self._suspension[name]
                centre = self._origin + part.numbers("COM") if "COM" in part else self.centre
                left.append(part.body(centre))
                unsprung += left[-1].mass * (1.0 if name in UNSPRUNG else 0.5)
        self.bodies += [*left, *(body._replace(centre=body.centre * MIRROR) for body in left)]
        self.rates["unsprung_mass"] = unsprung
        self.rates["wheel_inertia"] = sum(body.inertia @ spin for body in spinning)

    def _add_spring(self, spring: Part) -> None:
        """Chrono's force is a function of the extension from the free length."""
        ends = [spring.numbers(key) for key in spring.content if key.startswith("Location ")]
        length = math.dist(*ends[:2])
        extension = length - spring.number("Free Length")
        preload = spring.number("Preload") if "Preload" in spring else 0.0
        if "Curve Data" in spring or "Spring Curve Data" in spring:
            x, y = spring.numbers("Curve Data", "Spring Curve Data", shape=(-1, 2)).T
            pull = np.interp(extension, x, y)
            self.rates["spring_curve"] = np.c_[extension - x, pull - y][::-1].tolist()
        else:
            self.rates["spring_rate"] = spring.number("Spring Coefficient")
            pull = self.rates["spring_rate"] * extension
        self.rates["spring_preload"] = preload - pull
        if "Minimum Length" in spring and "Maximum Length" in spring:
            self.rates["bump_stop_gap"] = length - spring.number("Minimum Length")
            self.rates["rebound_stop_gap"] = spring.number("Maximum Length") - length
            self.rates["stop_curve"] = np.c_[STOP_COMPRESSIONS, STOP_FORCES].tolist()
            self.notes.append("Assumed: Chrono's built-in stops at the spring's ends.")
        if "Damping Coefficient" in spring:
            self.notes.append("Left out: the spring's own damping, as Chrono 7 does.")

    def _add_damper(self, shock: Part) -> None:
        if "Curve Data" in shock or "Damping Curve Data" in shock:
            curve = shock.numbers("Curve Data", "Damping Curve Data", shape=(-1, 2))
            self.rates["damper_curve"] = (0.0 - curve[::-1]).tolist()
        else:
            self.rates["damper_rate"] = shock.number("Damping Coefficient")
        if "Spring Coefficient" in shock:
            self.notes.append("Left out: the shock's own spring rate, as Chrono 7 does.")
        if self._type == "macpherson":
            self.notes.append("Assumed: the shock acts along the strut, between the spring's ends.")

    def _add_bar(self, bar: Part, place: np.ndarray, part: str) -> None:
        """Its arms pivot about y, and a link rises from the end of each to the suspension."""
        if (template := bar.value("Template")) != "AntirollBarRSD":
            raise SuspkinError(f"{bar.file}: " + unknown("template", template, ["AntirollBarRSD"]))
        arm, pivot = bar["Arm"], place - self._origin
        along = np.array([0.0, arm.number("Length"), 0.0])
        end = pivot + along + [arm.number("Width"), 0.0, 0.0]
        self._points["bar.pivot"], self._points["drop_link.bar"] = pivot + along, end
        self._points[f"drop_link.{part}"] = end + np.array([0, 0, bar["Droplink"].number("Height")])
        self.rates["bar_rate"] = bar["RSD"].number("Spring Coefficient")
        self.bodies += [arm.body(place + side * along / 2) for side in (1, -1)]
        self.notes.append("Left out: the anti-roll bar's damping.")
