"""The line that the controller tracks: a path's curve, made drivable, with the room beside it."""

from __future__ import annotations

import numpy as np

from suspkin_ros.control.edges import SIDES, own_widths, places_on, resample, road_edges
from suspkin_ros.control.line import Line
from suspkin_ros.control.polyline import around
from suspkin_ros.control.reference import ReferencePath
from suspkin_ros.vehicle.parameters import Vehicle


def guide_line(
    path: ReferencePath, vehicle: Vehicle, corridor_left: float, corridor_right: float
) -> Line:
    """Give the line for the rear axle, sampled at a tenth of the wheelbase or less."""
    centre, corridor = path._centre, (corridor_left, corridor_right)
    parameters, spacing = centre.evenly(vehicle.wheelbase / 10)
    points, tangents = centre.at(parameters), centre.tangents(parameters)
    if path._bounds is None and all(edge is None for edge in path._edges):
        left, right = own_widths(path, corridor, parameters)
    else:
        left, right = (
            side * edge.cast(points, tangents, places_on(edge, points, tangents))[0]
            for side, edge in zip(SIDES, road_edges(path, corridor))
        )
    speeds = np.full(len(points), np.inf)
    if path.speed is not None:
        squares = np.minimum(around(path.speed, path.closed), 1e4) ** 2
        speeds = np.sqrt(resample(squares, centre.parameters, parameters))
    heading = np.unwrap(np.angle(tangents))
    curvature = np.gradient(heading, spacing)
    left = np.minimum(left, 0.8 / np.maximum(curvature, 1e-9))
    right = np.minimum(right, 0.8 / np.maximum(-curvature, 1e-9))
    columns = (points.real, points.imag, heading, curvature, left, right, speeds)
    count = len(points) - path.closed
    return Line(spacing, path.closed, *(np.array(column[:count]) for column in columns))
