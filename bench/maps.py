"""Time an occupancy map's way to a path against that path's racing line: python bench/maps.py.

The map is a made-up circuit of 2,000 by 2,000 cells, drawn as two lines in free space. Further
maps may be named, which start at the origin along x. Times are CPU seconds, the best of three.
"""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from suspkin_ros import Controller, ReferencePath, SuspkinError, Vehicle
from suspkin_ros.common.files import shipped

CELLS, CELL, HALF_WIDTH = 2000, 0.05, 1.1  # -, m, m
RACING = {"objective": "racing", "max_speed": 8.0, "max_lateral_acceleration": 8.0}


def write_map(file: Path, cells: int) -> Path:
    """Draw a winding circuit whose start is the origin."""
    angles = np.linspace(0, 2 * np.pi, 4000)
    radii = 36 + 7 * np.cos(5 * angles) + 3 * np.cos(8 * angles)
    middle = 1j * (radii[0] - radii * np.exp(1j * angles))
    normals = 1j * np.gradient(middle) / np.abs(np.gradient(middle))
    image = Image.new("L", (cells, cells), 255)
    for side in (1, -1):
        edge = (middle + side * HALF_WIDTH * normals + 50 + 4j) / CELL
        ImageDraw.Draw(image).line(list(zip(edge.real, cells - edge.imag, strict=True)), 0, 3)
    image.save(file.with_suffix(".png"))
    keys = f"resolution: {CELL}\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    file.write_text(f"image: {file.stem}.png\norigin: [-50, -4, 0]\n{keys}")
    return file


def best_time(work: Callable[[], object]) -> float:
    """Give the least CPU time of three calls, each of which may end in a refusal."""
    times = []
    for _ in range(3):
        began = time.process_time()
        with suppress(SuspkinError):
            work()
        times.append(time.process_time() - began)
    return min(times)


def line_time(file: Path) -> float:
    """Give the CPU time of the racing line on a map's path."""
    controller = Controller(Vehicle.load(shipped("f1tenth.yaml")), **RACING)
    path, began = ReferencePath.load(file), time.process_time()
    controller.prepare_path(path)
    return time.process_time() - began


def main() -> None:
    """Print a table."""
    print("| Map | To a path (s) | Its racing line (s) | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for file in [write_map(Path(folder, "circuit.yaml"), CELLS), *map(Path, sys.argv[1:])]:
            path = best_time(partial(ReferencePath.load, file))
            line = min(line_time(file) for _ in range(3))
            print(f"| {file.stem} | {path:.2f} | {line:.2f} | {path / line:.2f} |")
        huge = write_map(Path(folder, "huge.yaml"), 3 * CELLS)
        refusal = best_time(partial(ReferencePath.load, huge))
        print(f"A map of {3 * CELLS} by {3 * CELLS} cells is refused in {1e3 * refusal:.0f} ms.")


if __name__ == "__main__":
    main()
