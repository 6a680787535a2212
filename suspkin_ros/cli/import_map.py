"""`suspkin import` of a ROS occupancy map."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.guard import claim
from suspkin_ros.track.map_loop import NoLoopError
from suspkin_ros.track.occupancy import ORIGIN, OccupancyMap, pose_of
from suspkin_ros.track.polyline import Polyline
from suspkin_ros.track.reference import ReferencePath


def run(arguments: argparse.Namespace) -> None:
    """Write the loop and a picture of it, or only a picture of why there is none."""
    from suspkin_ros.reports.occupancy import plot_map  # loads matplotlib

    start, picture = pose_of(arguments.start or ORIGIN, "--start"), picture_of(arguments)
    grid = OccupancyMap.load(arguments.file)
    if not arguments.plot and grid.image and picture.resolve() == grid.image.resolve():
        picture = picture.with_stem(f"{picture.stem}_loop")
    claim(picture)
    with naming(arguments.file):
        try:
            path = ReferencePath.from_map(grid, start)
        except NoLoopError as error:
            plot_map(picture, grid, start, error)
            raise SuspkinError(f"{error} (see {picture})") from error
    plot_map(picture, grid, start, path)
    path.save(arguments.output)
    print(f"A loop, {dimensions(path)}")
    print(f"Wrote {arguments.output}; check it in {picture}")


def picture_of(arguments: argparse.Namespace) -> Path:
    """Check the names of a path's file and of its picture, and give the latter."""
    require_kind(arguments.output, "a path", yaml=False)
    picture = Path(arguments.plot or Path(arguments.output).with_suffix(".png"))
    if picture.suffix.lower() != ".png" or picture == Path(arguments.output):
        raise SuspkinError(f"{picture}: the picture needs a name of its own that ends in .png")
    return picture


def dimensions(path: ReferencePath) -> str:
    """Say how long and how wide a path with widths is."""
    length = Polyline(path.x + 1j * path.y, path.closed).length
    widths = np.asarray(path.width_left) + np.asarray(path.width_right)
    return f"{length:.0f} m long, {widths.min():.2f} to {widths.max():.2f} m wide"
