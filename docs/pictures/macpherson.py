"""Draw macpherson.png, a strut's named points: python docs/pictures/macpherson.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from suspkin_ros import Suspension
from suspkin_ros.common.files import shipped
from suspkin_ros.reports.colours import BLUE, GREY, INK
from suspkin_ros.reports.linkage import PART_COLOURS, THIN_PARTS, outline

HERE = Path(__file__).resolve().parent
VIEW = np.array([[-0.6, -0.8, 0.0], [0.34, -0.25, 0.91]])  # from behind, the left and above


def draw_points(suspension: Suspension) -> None:
    """Draw the left corner, with its points' names in two columns. Squares are fixed points."""
    axis = Figure(figsize=(6, 4.4)).add_subplot(aspect="equal")
    axis.set_axis_off()
    for part, line in outline(suspension.corner, suspension.analyse().design).items():
        width = 0.8 if part in THIN_PARTS else 2.5
        axis.plot(*VIEW @ line[:, :, 0].T, color=PART_COLOURS.get(part, BLUE), linewidth=width)
    places = {name: VIEW @ point for name, point in suspension.points.items()}
    columns = np.array_split(sorted(places, key=lambda name: places[name][0]), 2)
    for names, x, align in zip(columns, (-0.02, 1.02), ("right", "left"), strict=True):
        heights = np.linspace(0.0, 1.0, len(names) + 2)[1:-1]
        for name, y in zip(sorted(names, key=lambda name: places[name][1]), heights, strict=True):
            fixed = suspension.corner.hardpoints.points[name].body < 0
            axis.plot(*places[name], "s" if fixed else "o", color=INK, mfc="white", ms=5)
            leader = {"arrowstyle": "-", "color": "#c5cbd3", "relpos": (float(x < 0), 0.5)}
            style = {"ha": align, "va": "center", "arrowprops": leader, "zorder": 1}
            axis.annotate(name, places[name], (x, y), textcoords="axes fraction", **style)
    for name, end in zip(("forward", "left", "up"), 50 * VIEW.T, strict=True):
        style = {"ha": "right", "color": GREY, "arrowprops": {"arrowstyle": "<-", "color": GREY}}
        axis.annotate(name, (1.3, -0.1), end, "axes fraction", "offset points", **style)
    axis.figure.savefig(file := HERE / f"{suspension.document['type']}.png", bbox_inches="tight")
    Image.open(file).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(file)


if __name__ == "__main__":
    draw_points(Suspension.load(shipped("suspensions/sedan_front.yaml")))
