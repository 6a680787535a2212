"""`suspkin import` of a Formula Student cone map."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from suspkin_ros.cli.import_map import dimensions, picture_of
from suspkin_ros.common.files import shipped
from suspkin_ros.common.guard import claim
from suspkin_ros.track.cone_file import write_cones
from suspkin_ros.track.events import Event, cones_beside, load_event
from suspkin_ros.vehicle.parameters import Vehicle


def run(arguments: argparse.Namespace) -> None:
    """Write the path, a picture of it and a copy of its cones, and say what was left out."""
    from suspkin_ros.reports.cones import plot_cones  # loads matplotlib

    picture = picture_of(arguments)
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
    return f"{kind}: {dimensions(path)}"
