"""An axle in three dimensions, which turns under the mouse and moves with sliders.

The left corner is solved on a grid of its two inputs. In the page, `linkage.js` interpolates that
grid for both wheels, stands them on the ground as `suspkin motion` does, and draws them.
"""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np

from suspkin_ros.kinematics.corner import Corner
from suspkin_ros.kinematics.linkage import CARRIER, Point
from suspkin_ros.kinematics.metrics import Wheel, steering_axis
from suspkin_ros.kinematics.motion import SIDES
from suspkin_ros.kinematics.solver import Solution
from suspkin_ros.kinematics.springs import follower, spring_outline
from suspkin_ros.kinematics.vectors import across
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.colours import BLUE, COLOURS, GREEN, GREY, INK, ORANGE, PURPLE, RED

# The readings are interpolated through six nodes of each input, because toe bends sharply near a
# dead point. The drawing needs less: a straight line between every third node.
STEPS = 36  # of the grid, from design to each end of an input
STENCIL, STRIDE = 6, 3
TRAVEL_REACH = 2  # times the travel range, which full heave and full roll take together
RIM_POINTS = 25
PART_COLOURS = {
    **dict.fromkeys(("tie_rod", "toe_link"), ORANGE),
    **dict.fromkeys(("strut", "spring_damper", "spring"), GREEN),
    **dict.fromkeys(("rod", "rocker", "beam"), PURPLE),
    **{"knuckle": INK, "wheel": GREY, "steering axis": RED},
}
THIN_PARTS = ("wheel", "steering axis", "spring_damper bracket", "spring bracket", "rod bracket")
_VIEWS = {"Oblique": [25, 20], "Behind": [0, 0], "Left": [90, 0], "Above": [0, 90]}  # deg
_STYLE = """<style>
.linkage { display: grid; grid-template-columns: minmax(0, 1fr) 25rem; gap: 1rem; font-size: 14px }
.linkage svg { width: 100%; font-size: 12px; cursor: grab; user-select: none; touch-action: pan-y }
.slider { display: grid; grid-template-columns: 1fr 8rem 4.5rem; gap: 6px; margin: 4px 0 }
.linkage td, .linkage th { padding: .1rem .6rem .1rem 0; line-height: 1.3 }
.linkage table { width: 100%; table-layout: fixed }
.beyond { color: #d1342f }
</style>"""


def linkage_view(corners: Mapping[str, Corner], axle: str = "") -> str:
    """Give an axle's drawing beside its controls. Several designs are each drawn in one colour."""
    several = len(corners) > 1
    axles = [_axle(it, COLOURS[n] if several else None) for n, it in enumerate(corners.values())]
    designs = [(f"{n + 1}: {label}", COLOURS[n]) for n, label in enumerate(corners) if several]
    views = " ".join(f'<button value="{angles}">{name}</button>' for name, angles in _VIEWS.items())
    boxes = "".join(
        f'<label style="color: {colour}"><input type="checkbox" checked> {escape(label)}</label>'
        for label, colour in [("Both sides", INK), ("Names", INK), *designs]
    )
    sides = [f"{n + 1}: " * several + side for n in range(len(corners)) for side in SIDES]
    header = ["Wheel", "Travel (mm)", "Camber to ground (deg)", "Toe-in (deg)"]
    readings = page.table([header, *([side, "", "", ""] for side in sides)])
    code = files(__package__).joinpath("linkage.js").read_text(encoding="utf-8")
    return (
        f'{_STYLE}<div class="linkage" id="{axle}linkage"><svg viewBox="0 0 800 400"></svg>'
        f"<div>{_sliders(axles)}{readings}<p>{views}</p>{boxes}</div></div>"
        + charts.script(code, axles=axles, element=f"{axle}linkage")
    )


def outline(corner: Corner, solution: Solution) -> dict[str, np.ndarray]:
    """Give a line through each part of the left corner: (points, 3, poses), in metres."""
    hardpoints, linkage, pose = corner.hardpoints, corner.linkage, solution.pose
    parts = linkage.outline | spring_outline(hardpoints.points, linkage)
    lines = {name: [position(corner, solution, p) for p in part] for name, part in parts.items()}
    first, second = across(hardpoints.spin_axis)
    lines["wheel"] = [
        pose.centres[CARRIER]
        + hardpoints.radius * pose.direction(CARRIER, first * np.cos(a) + second * np.sin(a))
        for a in np.linspace(0.0, 2 * np.pi, RIM_POINTS)
    ]
    if linkage.steerable:
        point, axis = steering_axis(solution)
        heights = pose.centres[CARRIER][2] + hardpoints.radius * np.array([[-1.0], [1.0]])
        lines["steering axis"] = [point + axis * (z - point[2]) / axis[2] for z in heights]
    return {name: np.array(line) for name, line in lines.items()}


def position(corner: Corner, solution: Solution, point: Point) -> np.ndarray:
    """Give a point's positions, (3, poses), whichever part carries it."""
    still = 0.0 * solution.pose.state  # NaN in a pose that was not solved, which hides the point
    if point.body == CARRIER and point.name.startswith(("spring", "rod.")):
        return follower(point, corner.hardpoints.points, corner.linkage)(solution.pose, still)[0]
    return solution.pose.point(point) + still[:3]


@np.errstate(all="ignore")
def _axle(corner: Corner, colour: str | None) -> dict[str, Any]:
    """Give what the script needs, in mm. The shape's points are the named ones, then the parts'."""
    hardpoints, travel_range = corner.hardpoints, corner.default_travels()[[0, -1]]
    travels = _grid(TRAVEL_REACH * abs(travel_range).max())
    rack = abs(corner.default_racks()).max()
    seconds = travels if corner.linkage.coupled else _grid(rack)  # the other wheel, or the rack
    solution = corner.solver.solve(
        np.reshape(np.meshgrid(travels, seconds, indexing="ij"), (2, -1))
    )

    def table(points: np.ndarray, stride: int, count: int) -> dict[str, Any]:
        cells = points.reshape(-1, 3, len(travels), len(seconds)).transpose(2, 3, 0, 1)
        grids = {"travels": 1e3 * travels[::stride], "seconds": 1e3 * seconds[::stride]}
        return {**grids, "points": cells[::stride, ::stride], "count": count}

    named = [position(corner, solution, point) for point in hardpoints.points.values()]
    lines = outline(corner, solution)
    ends = np.cumsum([len(named), *map(len, lines.values())])
    spin = Wheel.of(hardpoints, solution.pose).axis
    design = Wheel.of(hardpoints, corner.solver.solve(np.zeros((2, 1))).pose)
    return {
        "coupled": corner.linkage.coupled,
        "range": 1e3 * travel_range,
        "rack": 1e3 * rack,
        "radius": 1e3 * hardpoints.radius,
        "patch": 1e3 * design.patch[:, 0],
        "wheel": table(np.array([1e3 * solution.pose.centres[CARRIER], spin]), 1, STENCIL),
        "shape": table((1e3 * np.vstack([named, *lines.values()])).round(1), STRIDE, 2),
        "names": list(hardpoints.points),
        "fixed": [point.body < 0 for point in hardpoints.points.values()],
        "colour": colour or INK,
        "parts": [
            {
                **{"start": start, "end": end, "stroke": colour or PART_COLOURS.get(part, BLUE)},
                "stroke-width": 1 if part in THIN_PARTS else 3,
            }
            for part, start, end in zip(lines, ends, ends[1:], strict=False)
        ],
    }


def _grid(end: float) -> np.ndarray:
    """Give even steps through zero, with the nodes that a stencil needs beyond each end."""
    return np.unique(end / STEPS * np.arange(-STEPS - STRIDE, STEPS + STRIDE + 1))


def _sliders(axles: list[dict[str, Any]]) -> str:
    """Give each input a slider over its range, and a field in which any value can be typed."""
    low, high = np.sort(np.hstack([axle["range"] for axle in axles]))[[0, -1]]
    roll = np.degrees(min(-low, high) / max(axle["patch"][1] for axle in axles))
    rack = max(axle["rack"] for axle in axles)
    ranges = {
        "heave": ("Heave, wheels up (mm)", low, high),
        "roll": ("Roll, left side up (deg)", -roll, roll),
        "rack": ("Rack, to the left (mm)", -rack, rack),
    }
    sliders = []
    for name, (label, start, end) in ranges.items():
        both = f'value="0" aria-label="{label}" {"disabled" * int(start == end)}'
        sliders.append(
            f'<div class="slider">{label}'
            f'<input type="range" min="{start:.1f}" max="{end:.1f}" step="0.1" {both}>'
            f'<input type="number" name="{name}" step="any" {both}></div>'
        )
    return "".join(sliders)
