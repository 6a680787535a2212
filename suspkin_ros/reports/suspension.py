"""The kinematics and compliance page, for one design or several overlaid."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from suspkin_ros.common.files import FileName
from suspkin_ros.kinematics.analysis import Analysis, Curves
from suspkin_ros.kinematics.compliance import LOADS
from suspkin_ros.kinematics.quantities import FIGURES, GROUPS, QUANTITIES, figure_rows
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.colours import COLOURS, GREEN
from suspkin_ros.reports.linkage import linkage_view

# Target bands in SI, by test (empty at design) and quantity.
Bands = Mapping[tuple[str, str], tuple[float, float]]

DESIGN_BAND = 0.04  # share of a plot's width, for a band that holds at design height only
_MAIN_FIGURES = ("camber_gain", "bump_steer", "roll_center_height")
_TRAVEL_CURVES = (
    *("camber", "toe", "camber_gain", "bump_steer", "roll_center_height", "track_change"),
    *("wheelbase_change", "motion_ratio", "spring_motion_ratio", "caster", "kpi", "scrub_radius"),
    *("trail", "anti_dive", "anti_lift_driving", "anti_lift_braking", "anti_squat"),
)
_STEERING_CURVES = ("steer_rack_dy", "camber", "caster", "scrub_radius", "trail", "ackermann")
_TESTS = {  # title, explanation, the input, and what is plotted over it
    "travel": (
        "Parallel travel",
        "Both wheels rise together, with the rack centred.",
        "wheel_travel",
        _TRAVEL_CURVES,
    ),
    "roll": (
        "Roll",
        "The wheels move by equal and opposite amounts. At positive roll this is the outer wheel, "
        "so rising toe-in is roll understeer at the rear and roll oversteer at the front.",
        "roll",
        ("toe", "ground_camber"),
    ),
    "steering": (
        "Steering",
        "The rack moves at design height. At positive steer this is the inner wheel.",
        "steer",
        _STEERING_CURVES,
    ),
}
_COMPLIANCE = (
    "Static equilibrium on the bushings at design height, with the same load at both contact "
    "patches. The outer wheel of a turn has a negative outboard force; braking is a negative "
    "forward force."
)


def write_suspension_report(
    file: FileName,
    designs: Mapping[str, Analysis],
    inputs: Mapping[str, str],
    faults: Sequence[str],
    notes: Sequence[str],
) -> None:
    """Write the page for designs by label; `notes` say what was assumed or left out."""
    answer = page.answer(*faults, _summary(designs), " ".join(notes), ok=False if faults else None)
    parts = [answer, page.inputs(inputs), *suspension_parts(designs, {})]
    charts.write_page(file, "Kinematics and compliance", parts)


def _summary(designs: Mapping[str, Analysis]) -> str:
    """Give one design's main figures, or the figure in which several differ most notably."""

    def text(name: str, design: Analysis) -> str:
        return f"{QUANTITIES[name].text(design.figures[name])} {QUANTITIES[name].unit}".strip()

    if len(designs) == 1:
        ((label, design),) = designs.items()
        camber, steer, height = (text(name, design) for name in _MAIN_FIGURES)
        return (
            f"In bump, {label} gains {camber} of camber and {steer} of toe-in. "
            f"Its roll centre's height is {height}."
        )
    spreads = {
        name: np.ptp([design.figures[name] for design in designs.values()]) / quantity.notable
        for name, quantity in FIGURES.items()
        if "view_center" not in name  # an instant centre leaps as the arms pass through parallel
        and all(np.isfinite(design.figures.get(name, np.nan)) for design in designs.values())
    }
    name = max(spreads, key=spreads.__getitem__)
    values = {label: text(name, design) for label, design in designs.items()}
    if len(set(values.values())) == 1:
        return "The designs agree in the figures that all of them have at design height."
    listed = ", ".join(f"{value} for {label}" for label, value in values.items())
    return f"The designs differ most in {FIGURES[name].label.lower()}: {listed}."


def suspension_parts(designs: Mapping[str, Analysis], bands: Bands, axle: str = "") -> list[str]:
    """Give the page's sections. `axle` tells two sets of them on one page apart."""
    figures = [design.figures for design in designs.values()]
    groups = {title: figure_rows(figures, group) for title, group in GROUPS.items()}

    def section(title: str, text: str, content: str) -> list[str]:
        heading = f"{axle.capitalize()}: {title.lower()}" if axle else title
        return [page.heading(heading), page.paragraph(text), content]

    parts = section(
        "Linkage",
        "Drag to turn it. Filled points are on the chassis or the rack, and the thin slanted line "
        "is the steering axis. A travel in red is beyond the travel range.",
        linkage_view({label: design.corner for label, design in designs.items()}, axle),
    )
    parts += section(
        "Figures at design",
        "Everything is for the left corner. Bump, toe-in and a wheel leaning outboard are "
        "positive. A blank cell or a missing curve is a metric that the design does not have.",
        page.grid(page.table([[title, *designs], *rows]) for title, rows in groups.items() if rows),
    )
    for test, (title, text, along, plotted) in _TESTS.items():
        curves = {label: getattr(design, test) for label, design in designs.items()}
        targeted = [name for place, name in bands if place == test]
        plots = [
            _plot(f"{axle}{test}-{name}", curves, along, name, _marks(bands, test, name))
            for name in dict.fromkeys([*targeted, *plotted])
        ]
        if any(plots):
            parts += section(title, text, page.grid(filter(None, plots)))
    loaded = {load: {k: v.loads.get(load, {}) for k, v in designs.items()} for load in LOADS}
    plots = [
        _plot(f"{axle}{load}-{name}", curves, load, name, [])
        for name in ("toe_change", "camber_change")
        for load, curves in loaded.items()
    ]
    if any(plots):
        parts += section("Compliance", _COMPLIANCE, page.grid(plots))
    tables = page.grid(_hardpoint_table(label, design) for label, design in designs.items())
    return parts + section("Hardpoints", "Of the left corner, in millimetres.", tables)


def _hardpoint_table(label: str, design: Analysis) -> str:
    points = design.corner.hardpoints.points
    rows = [[name, *(f"{1e3 * v:.1f}" for v in p.position[:, 0])] for name, p in points.items()]
    return page.table([[label, "x", "y", "z"], *rows])


def _marks(bands: Bands, test: str, name: str) -> list[tuple[float, float, float]]:
    """Give a plot's bands: low, high, and the share of the plot's width that each covers."""
    widths = {test: 1.0, "": DESIGN_BAND} if test == "travel" else {test: 1.0}
    return [
        (*bands[place, name], width) for place, width in widths.items() if (place, name) in bands
    ]


def _plot(
    element: str,
    designs: Mapping[str, Curves],
    x: str,
    y: str,
    bands: list[tuple[float, float, float]],
) -> str:
    """Overlay the designs' curves of `y` over `x`; empty if none has one."""
    along, up = QUANTITIES[x], QUANTITIES[y]
    traces = [
        charts.line(curves[x] * along.factor, curves[y] * up.factor, label, color=colour)
        for (label, curves), colour in zip(designs.items(), COLOURS, strict=False)
        if y in curves
    ]
    if not traces:
        return ""
    values = [curves[y] for curves in designs.values() if y in curves]
    bottom, top = up.axis_range(np.hstack([*values, *(band[:2] for band in bands)]))
    inputs = np.hstack([trace["x"] for trace in traces])
    shapes = [
        {
            **{"type": "rect", "layer": "below", "fillcolor": GREEN, "opacity": 0.25},
            **{"x0": width * np.nanmin(inputs), "x1": width * np.nanmax(inputs)},
            **{"y0": max(low * up.factor, bottom), "y1": min(high * up.factor, top)},
            "line": {"width": 0},
        }
        for low, high, width in bands
    ]
    layout = {
        "title": {"text": up.heading},
        "xaxis": charts.axis(along.heading, hoverformat=".1f"),
        "yaxis": {"range": [bottom, top], "hoverformat": f".{up.decimals}f"},
        "legend": {"x": 0, "xanchor": "left", "y": -0.3, "yanchor": "top"},
        "showlegend": len(designs) > 1,
        "hovermode": "x unified",
        "shapes": shapes,
    }
    return charts.chart(element, traces, layout, height=270 + 25 * len(designs))
