"""`suspkin import` of a track from a ROS occupancy map or a Formula Student cone map."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from suspkin_ros.cli.outputs import require_kind
from suspkin_ros.common.errors import SuspkinError, naming
from suspkin_ros.common.files import shipped
from suspkin_ros.common.guard import claim
from suspkin_ros.track.cone_file import write_cones
from suspkin_ros.track.events import Event, cones_beside, load_event
from suspkin_ros.track.map_loop import NoLoopError
from suspkin_ros.track.occupancy import ORIGIN, OccupancyMap, pose_of
from suspkin_ros.track.polyline import Polyline
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle


def from_occupancy(arguments: argparse.Namespace) -> None:
    """Write the loop and a picture of it, or only a picture of why there is none."""
    from suspkin_ros.reports.occupancy import plot_map  # loads matplotlib

    start, picture = pose_of(arguments.start or ORIGIN, "--start"), _picture_of(arguments)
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
    print(f"A loop, {_dimensions(path)}")
    print(f"Wrote {arguments.output}; check it in {picture}")


def from_cones(arguments: argparse.Namespace) -> None:
    """Write the path, a picture of it and a copy of its cones, and say what was left out."""
    from suspkin_ros.reports.cones import plot_cones  # loads matplotlib

    picture = _picture_of(arguments)
    copy = cones_beside(arguments.output)
    is_copied = copy.resolve() != Path(arguments.file).resolve()
    claim(picture, *[copy] * is_copied)
    event = load_event(
        arguments.file, Vehicle.load(shipped("formula_student.yaml")), arguments.event
    )
    plot_cones(picture, event)
    event.path.save(arguments.output)
    if is_copied:
        write_cones(copy, event.cones)
    print(_description(event))
    for cone in event.left_out:
        print(f"Left out the cone at ({cone.real:.2f}, {cone.imag:.2f})")
    print(f"Wrote {arguments.output}, and its cones to {copy}; check it in {picture}")


def _description(event: Event) -> str:
    path = event.path
    kind = "An open track"
    if event.name:
        kind = (
            f"The {event.name.replace('_', ' ')} event, staged for the shipped Formula Student car"
        )
    elif path.closed:
        x, y = np.round([path.x[0], path.y[0]], 1) + 0.0  # never -0.0
        kind = f"A loop that starts at ({x}, {y})"
    return f"{kind}: {_dimensions(path)}"


def _picture_of(arguments: argparse.Namespace) -> Path:
    """Check the names of a path's file and of its picture, and give the latter."""
    require_kind(arguments.output, "a path", yaml=False)
    picture = Path(arguments.plot or Path(arguments.output).with_suffix(".png"))
    if picture.suffix.lower() != ".png" or picture == Path(arguments.output):
        raise SuspkinError(f"{picture}: the picture needs a name of its own that ends in .png")
    return picture


def _dimensions(path: ReferencePath) -> str:
    """Say how long and how wide a path with widths is."""
    length = Polyline(path.x + 1j * path.y, path.closed).length
    widths = np.asarray(path.width_left) + np.asarray(path.width_right)
    return f"{length:.0f} m long, {widths.min():.2f} to {widths.max():.2f} m wide"
