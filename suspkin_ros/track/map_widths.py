"""The room between a line and an occupancy map's walls.

The width to one side is the diameter of the largest free circle that touches the line there. With
the line's point at the origin and y toward that side, it is the least

    (x^2 + y^2) / y

over the walls' points. That is the distance to a wall that runs beside the line. Unlike a ray, a
circle cannot slip between two cones, through a door or past a wall's tip.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.track.cleaning import MAX_WIDTH
from suspkin_ros.track.corridor import SIDES
from suspkin_ros.track.curve import subdivide
from suspkin_ros.track.fitting import FittedCurve
from suspkin_ros.track.occupancy import OccupancyMap
from suspkin_ros.track.polyline import to_xy

LEFTWARD = np.array(SIDES)[:, None]  # the sign of each row of widths
WIDTH_STEP = 5  # cells between widths: a tip midway, 10 cells aside, is then missed by under one
TOUCHING = 1e-6  # m: a circle that would shrink by less than this has found its wall


def widths_to_walls(grid: OccupancyMap, curve: FittedCurve) -> np.ndarray:
    """Give the widths (m) to the left and right of each point of a curve, as two rows.

    A side room or an open hall adds no more than the lane's usual width, and the inside of a bend
    ends at its centre, but neither cuts into the distance to the nearest wall. Points that are far
    apart take the narrowest place between them.
    """
    pieces = np.ceil(np.diff(curve.parameters) / (WIDTH_STEP * grid.cell)).clip(1).astype(int)
    parameters = subdivide(curve.parameters, pieces)
    _refuse_walls(grid, curve.at(subdivide(parameters, np.full(pieces.sum(), 2 * WIDTH_STEP))))
    points, tangents = curve.at(parameters), curve.tangents(parameters)
    walls, curvatures = cKDTree(to_xy(grid.walls)), (curve.at(parameters, 2) / tangents).imag
    widths = np.array([_free_circles(walls, points, 1j * side * tangents) for side in SIDES])
    useful = 1 / np.maximum(LEFTWARD * curvatures, 1 / np.median(widths.sum(axis=0)))
    widths = np.minimum(widths, np.maximum(useful, walls.query(to_xy(points))[0]))
    own = np.r_[0, np.cumsum(pieces)]
    result = widths[:, own]
    widths[:, own] = np.inf
    between = np.minimum.reduceat(widths, own[:-1], axis=1)
    result[:, 1:] = np.minimum(result[:, 1:], between)
    result[:, :-1] = np.minimum(result[:, :-1], between)
    if curve.closed:
        result[:, 0] = result[:, [0, -1]].min(axis=1)
    return np.clip(result - LEFTWARD * curve.offsets(curve.parameters), 0.0, MAX_WIDTH)


def _refuse_walls(grid: OccupancyMap, points: np.ndarray) -> None:
    if len(hits := points[~grid.is_free(points)]):
        raise SuspkinError(
            f"the path meets a wall or unknown space at ({hits[0].real:.2f}, {hits[0].imag:.2f})"
        )


def _free_circles(walls: cKDTree, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Shrink each circle onto the wall point that is nearest its centre, until none is inside."""
    diameters, shrinking = np.full(len(points), MAX_WIDTH), np.arange(len(points))
    while len(shrinking):
        centres = points[shrinking] + normals[shrinking] * diameters[shrinking] / 2
        distances, nearest = walls.query(to_xy(centres))
        inside = distances < diameters[shrinking] / 2 - TOUCHING
        shrinking, wall = shrinking[inside], walls.data[nearest[inside]] @ [1, 1j]
        local = (wall - points[shrinking]) / normals[shrinking]
        diameters[shrinking] = np.abs(local) ** 2 / local.real
    return diameters
