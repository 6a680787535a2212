"""The loop through a start pose on an occupancy map.

A loop goes round an infield: a group of walls that is further from all others than its own parts
are from each other. Joining the walls gap by gap, narrowest first (single linkage), gives every
such group, with the gap that then ends it, which is its loop's narrowest passage. So cones, dashes
and specks join the wall that they stand nearest, at any scale. The loop that is taken passes the
start, and has the largest product of that gap and its infield's size.

Its line is the Voronoi boundary between the infield and the rest: the circumcentres of the Delaunay
triangles that touch both. Side rooms and rays hardly move it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.track.occupancy import OccupancyMap, surface
from suspkin_ros.track.polyline import arc_lengths_of, around, to_xy

MAX_WALL_POINTS = 500_000
MAX_INFIELDS = 50  # that are tried: each takes a pass over all the triangles
NARROWEST = 3.0  # cells: a narrower gap may be closed, as each wall is known only to a cell
JOGGLE = 1e-3  # cells: Qhull takes many times as long on points that lie exactly in line
ACROSS = 0.2  # a smaller cosine between the start and the loop, about 80 degrees, is no direction
OUTSIDE = 1  # the label of the wall that surrounds the free space
SMOOTHING = 0.8  # of the distance to the walls: the Gaussian's sigma, which rounds off kinks
POINTS_PER_RADIUS = 8  # along the line, in a distance like that to the walls


class NoLoopError(SuspkinError):
    """A map gives no loop through the start. It holds what a picture needs to show why."""

    def __init__(
        self, message: str, reach: np.ndarray | None = None, elsewhere: np.ndarray | None = None
    ) -> None:
        super().__init__(message)
        self.reach = reach  # for each cell, whether it can be reached from the start
        self.elsewhere = elsewhere  # the points x + iy (m) of a loop that the start does not fit


class _Walls(NamedTuple):
    """The walls round a free region, on the grid."""

    points: np.ndarray  # on their surfaces
    labels: np.ndarray  # for each point, the number of its connected wall
    mesh: Delaunay  # of the points


def find_loop(grid: OccupancyMap, start: tuple[float, float, float]) -> np.ndarray:
    """Give the loop's middle as points x + iy (m), from beside the start and in its direction."""
    point, where = complex(*start[:2]), f"the start ({start[0]:g}, {start[1]:g})"
    if abs(start[2]) > 2 * np.pi + 0.1:
        raise SuspkinError(f"the start's yaw must be in radians, and is {start[2]:g}")
    if not grid.is_free(point):
        raise NoLoopError(f"{where} is in a wall, in unknown space or off the map")
    place = grid.to_grid(point)
    regions = ndimage.label(grid.free)[0]
    reach = regions == regions[int(place.imag), int(place.real)]
    walls = _walls_round(reach)
    own_radius, elsewhere = np.abs(walls.points - place).min(), None
    for infield, size in _infields(walls):
        centres, radii = _boundary(walls, infield, place)
        if size < 2 * np.median(radii):  # narrower than its track, it is a mere obstacle
            continue
        line = grid.to_world(_smoothed(centres, radii))
        if (np.abs(centres - place) - radii).min() < own_radius / 2:
            return _from_start(line, point, start[2])
        elsewhere = line if elsewhere is None else elsewhere
    if elsewhere is not None:
        raise NoLoopError(f"{where} is not on a loop, though there is one", reach, elsewhere)
    raise NoLoopError(f"the free space at {where} holds no loop: is the track blocked?", reach)


def _walls_round(region: np.ndarray) -> _Walls:
    rows, columns = ndimage.find_objects(region.view(np.uint8))[0]
    framed = np.pad(region[rows, columns], 1)
    row, column = surface(framed)
    if len(row) > MAX_WALL_POINTS:
        raise SuspkinError(f"its walls are longer than the limit of {MAX_WALL_POINTS:,} cells")
    cells = ndimage.label(~framed, np.ones((3, 3)))[0]
    labels = np.max([cells[row + i, column + j] for i in (0, 1) for j in (0, 1)], axis=0)
    points = column + columns.start + 1j * (row + rows.start)
    shifts = np.random.default_rng(0).uniform(-JOGGLE, JOGGLE, (len(points), 2))
    return _Walls(points, labels, Delaunay(to_xy(points) + shifts))


def _gaps(walls: _Walls) -> tuple[np.ndarray, np.ndarray]:
    """Give the pairs of neighbouring walls' labels and the gaps between them, narrowest first."""
    sides = walls.mesh.simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    sides = sides[np.diff(walls.labels[sides])[:, 0] != 0]
    gaps = np.abs(np.diff(walls.points[sides])[:, 0])
    order = np.argsort(gaps, kind="stable")
    pairs = np.sort(walls.labels[sides[order]])
    firsts = np.sort(np.unique(pairs @ [walls.labels.max() + 1, 1], return_index=True)[1])
    return pairs[firsts], gaps[order[firsts]]


def _infields(walls: _Walls) -> Iterator[tuple[np.ndarray, float]]:
    """Give each group of walls, best first: whether each point is in it, and its size (cells)."""
    (pairs, gaps), count = _gaps(walls), walls.labels.max() + 1
    boxes = np.full((count, 4), np.inf)  # the least x, y, -x and -y of each group
    np.minimum.at(boxes, walls.labels, np.hstack([to_xy(walls.points), -to_xy(walls.points)]))
    groups, found = DisjointSet(range(count)), []
    for joined, (pair, gap) in enumerate(zip(pairs.tolist(), gaps, strict=True)):
        if groups.connected(*pair):
            continue
        roots = [groups[label] for label in pair]
        for root in roots:
            size = np.hypot(*(boxes[root, :2] + boxes[root, 2:]))
            if NARROWEST <= gap <= size and not groups.connected(root, OUTSIDE):
                found.append((gap * size, size, joined, root))
        boxes[roots] = boxes[roots].min(axis=0)
        groups.merge(*pair)
    for _, size, joined, root in sorted(found, reverse=True)[:MAX_INFIELDS]:
        links = coo_matrix((np.ones(joined), tuple(pairs[:joined].T)), (count, count))
        group = connected_components(links, directed=False)[1]
        yield group[walls.labels] == group[root], size


def _boundary(walls: _Walls, infield: np.ndarray, near: complex) -> tuple[np.ndarray, np.ndarray]:
    """Give the centres and radii of the circles that touch the infield and the rest, in order.

    Where they form several rings, this is the ring that comes nearest to the place `near`.
    """
    inside = infield[walls.mesh.simplices]
    mixed = np.flatnonzero(inside.any(axis=1) & ~inside.all(axis=1))
    first, second, third = walls.points[walls.mesh.simplices[mixed]].T
    ratio = (third - first) / (second - first)
    centres = first + (second - first) * (ratio - np.abs(ratio) ** 2) / (2j * ratio.imag)
    radii = np.abs(centres - first)
    # Each of these triangles has two sides that cross the track, and a neighbour beyond each.
    crossing = np.roll(inside[mixed], 1, axis=1) != np.roll(inside[mixed], -1, axis=1)
    beyond = np.searchsorted(mixed, walls.mesh.neighbors[mixed][crossing]).reshape(-1, 2).tolist()
    ring = [int(np.argmin(np.abs(centres - near) - radii))]
    following = beyond[ring[0]][0]
    while following != ring[0]:
        ring.append(following)
        following = sum(beyond[following]) - ring[-2]
    return centres[ring], radii[ring]


def _smoothed(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Round off a ring's kinks over its local radius, and space its points evenly.

    The filter is applied again to what it took away ("twicing"), so that bends hardly shrink.
    """
    centres, radii = around(centres, True), around(radii, True)
    in_radii = np.r_[0.0, np.cumsum(2 * np.abs(np.diff(centres)) / (radii[1:] + radii[:-1]))]
    points = _evenly(centres, in_radii, 1 / POINTS_PER_RADIUS)
    smooth = np.zeros_like(points)
    for _ in range(2):
        rest = points - smooth
        smooth += ndimage.gaussian_filter1d(rest, SMOOTHING * POINTS_PER_RADIUS, mode="wrap")
    smooth = around(smooth, True)
    return _evenly(smooth, arc_lengths_of(smooth), np.median(radii) / POINTS_PER_RADIUS)


def _evenly(ring: np.ndarray, along: np.ndarray, step: float) -> np.ndarray:
    """Give points about `step` apart in `along`, on a ring whose last point repeats its first."""
    places = np.linspace(0, along[-1], round(along[-1] / step), endpoint=False)
    return np.interp(places, along, ring)


def _from_start(ring: np.ndarray, start: complex, yaw: float) -> np.ndarray:
    ring = np.roll(ring, -np.abs(ring - start).argmin())
    along = np.cos(np.angle(ring[1] - ring[-1]) - yaw)
    if abs(along) < ACROSS:
        cause = f"the start's yaw of {yaw:g} rad points across the track, so it gives no direction"
        raise NoLoopError(cause, elsewhere=ring)
    return ring if along > 0 else np.roll(ring[::-1], 1)
