"""Interactive charts, as parts of a page that works offline.

Traces and layouts are plain dictionaries in plotly.js's own terms, and may hold NumPy arrays.
Plotly's Python package only supplies the script, so any release from 5.4 (plotly.js 2.6) will do.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from suspkin_ros.common.files import FileName
from suspkin_ros.common.notes import note
from suspkin_ros.reports import page
from suspkin_ros.reports.colours import COLOURS, GRID, INK

DECIMALS = 6  # of an array's values: finer than a screen, and a third of the file's size

_AXIS = {"gridcolor": GRID, "zerolinecolor": "#c5cbd3", "automargin": True}
_LOOK = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    "title": {"x": 0.02, "font": {"size": 14}},
    "colorway": COLOURS,
    "margin": {"l": 50, "r": 30, "t": 40, "b": 40},
    "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
    "hoverlabel": {"namelength": -1},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}
_CONFIG = {"responsive": True, "displaylogo": False, "modeBarButtons": [["toImage"]]}
_NO_PLOTLY = "the charts need Plotly: apt install python3-plotly, or pip install plotly"


def chart(
    name: str,
    traces: Sequence[Mapping[str, Any]],
    layout: Mapping[str, Any],
    height: int = 320,
    **config: Any,
) -> str:
    """Give a chart of a height in pixels. `name` is its element's id, for scripts that follow."""
    layout = {"template": {"layout": _LOOK}, **layout}
    arguments = _json([name, traces, layout, _CONFIG | config])
    return (
        f'<div id="{escape(name)}" style="height: {height}px"></div>'
        f"<script>drawing.push(Plotly.newPlot(...{arguments}))</script>"
    )


def line(x: Any, y: Any, name: str = "", **style: Any) -> dict[str, Any]:
    """Give the trace of a curve, with the `color`, `width` and so on of its line."""
    return {"x": x, "y": y, "name": literal(name), "mode": "lines", "line": style}


def axis(title: str, **options: Any) -> dict[str, Any]:
    """Give an axis of a layout."""
    return {"title": {"text": literal(title)}, **options}


def script(code: str, **constants: Any) -> str:
    """Give JavaScript that runs once the charts above it are drawn, with data as constants."""
    declared = "".join(f"const {name} = {_json(value)};\n" for name, value in constants.items())
    return (
        f"<script>drawing.push(Promise.all(drawing).then(() => {{\n{declared}{code}\n}}))</script>"
    )


def literal(text: str) -> str:
    """Give a user's text as a label in which Plotly finds no markup."""
    return escape(text, quote=False)


def write_page(file: FileName, title: str, parts: Iterable[str]) -> None:
    """Write a page with charts. Without Plotly, which rosdep cannot install, keep its text."""
    try:
        from plotly.offline import get_plotlyjs

        library = f"<script>{get_plotlyjs()}</script>"
    except ImportError:
        note(f"{file}: {_NO_PLOTLY}")
        library = page.paragraph(f"Left out: {_NO_PLOTLY}.")
    page.write_page(file, title, [library, "<script>var drawing = []</script>", *parts])


def _json(value: Any) -> str:
    """Give a value as JavaScript that cannot end its script element. NaN leaves a gap in a line."""
    text = json.dumps(
        value, separators=(",", ":"), default=lambda array: np.round(array, DECIMALS).tolist()
    )
    return text.replace("<", "\\u003c")
