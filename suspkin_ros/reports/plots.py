"""The look that the plots share."""

from __future__ import annotations

import base64
import io
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.files import FileName, replacing
from suspkin_ros.reports.colours import COLOURS, GRID

WIDTH, DPI = 9.8, 110  # inches and dots per inch: a figure is then about as wide as a page
FORMATS = ("png", "svg", "pdf", "jpg")


def panels(rows: int, columns: int = 1, height: float = 3.2, **options: Any) -> tuple[Figure, Any]:
    """Give a page-wide figure and its axes as a flat array; `height` is a row's, in inches."""
    figure = Figure(figsize=(WIDTH, rows * height), constrained_layout=True)
    axes = np.ravel(figure.subplots(rows, columns, **options))
    for axis in axes:
        axis.set_prop_cycle(color=COLOURS)
        axis.grid(color=GRID, linewidth=0.8)
        axis.set_axisbelow(True)
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def image_format(file: FileName) -> str:
    """Give the format that a file's name asks for."""
    suffix = Path(file).suffix.lower().lstrip(".") or "png"
    if suffix not in FORMATS:
        raise SuspkinError(f"{file}: " + unknown("image format", suffix, FORMATS))
    return suffix


def save_figure(figure: Figure, file: FileName) -> None:
    """Write an image atomically."""
    with replacing(file) as draft:
        figure.savefig(draft, format=image_format(file), dpi=DPI)


def picture(figure: Figure, description: str) -> str:
    """Give a figure as a part of a page: an embedded PNG."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DPI)
    data = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">'


def legend_above(axis: Axes, columns: int = 6) -> None:
    """Put the legend over the axes' top right corner, clear of the curves."""
    axis.legend(
        loc="lower right", bbox_to_anchor=(1, 0.98), ncol=columns, frameon=False, fontsize=9,
        borderaxespad=0, columnspacing=1.2,
    )  # fmt: skip


def literal(text: str) -> str:
    """Give a user's text as a label that matplotlib neither reads as mathematics nor hides."""
    text = text.encode(errors="replace").decode()  # a file's name need not be valid text
    return ("\N{ZERO WIDTH SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")
