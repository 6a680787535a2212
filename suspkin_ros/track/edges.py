"""The edges of the drivable surface, from a path's widths, a bounds file or edge polylines.

Each side has the first of: given points, a bounds file's edge, the path's own widths, and the
corridor setting. A map's walls narrow whichever that is.
"""

from __future__ import annotations

import numpy as np

from suspkin_ros.track.cleaning import SAME_POINT
from suspkin_ros.track.corridor import SIDES, UNKNOWN, known, lower, resample
from suspkin_ros.track.curve import subdivide
from suspkin_ros.track.folds import Edge, offset_edge, run_off, unfold
from suspkin_ros.track.points import FINE_GAP
from suspkin_ros.track.polyline import Polyline, arc_lengths_of, around
from suspkin_ros.track.reference import ReferencePath

SAG = 4e-4  # m by which an edge's segments may cut its bends
LONGEST_SEGMENT = 2.0  # m, so that widths that change along a straight are drawn
PROBES = np.array([0.1, 0.29, 0.47, 0.71, 0.9])  # of a line; uneven, to miss a symmetric crossing
FAIR_RATIO, FAIR_DISTANCE = 4.0, 2.0  # -, m: a probe that fits worse than the best by more is lost
STRIDES = (0.75, 4.0)  # m between the places followed along an edge
STRIDE_PER_DISTANCE = 1.5  # the stride over the edge's distance: a far edge shows nothing finer
TIP = 5 * SAG  # m by which a vertex must jut in to be more than the edge's own faceting
CLOSING_GAP = 1.5  # of an edge's longest segment: a wider gap between its ends leaves it open
VOTES = 15  # places at which an edge's direction is compared with a line's
# A nearer vote weighs more, softened by this quantile of the distances plus this length (m).
NEAR_SHARE, NEAR_FLOOR = 0.25, 1.0


def room_along(path: ReferencePath, parameters: np.ndarray) -> list[np.ndarray]:
    """Give the room (m) to the left and right of a leg's curve, from whatever bounds it."""
    if path.bounds is None and all(edge is None for edge in path.edges):
        return _widths(path, parameters)
    points, tangents = path.curve.at(parameters), path.curve.tangents(parameters)
    return [
        room_to_edge(edge, side, points, tangents, places_on(edge.line, points, tangents))
        for side, edge in zip(SIDES, road_edges(path), strict=True)
    ]


def _widths(path: ReferencePath, parameters: np.ndarray) -> list[np.ndarray]:
    """Give the room to the left and right of the path's curve that its own widths leave (m).

    A manoeuvre crosses the road, so its legs reach to whichever given edge lies to each side.
    """
    sides = zip(SIDES, (path.width_left, path.width_right), path.corridor, strict=True)
    room = [_room(path, side, widths, parameters, default) for side, widths, default in sides]
    if path.whole and (given := list(filter(None, given_edges(path.whole)))):
        points, normals = path.curve.at(parameters), 1j * path.curve.tangents(parameters)
        for index, (side, walls) in enumerate(zip(SIDES, path.walls, strict=True)):
            hits, nearest = np.abs([edge.survey(points, side * normals) for edge in given]).min(0)
            room[index] = np.minimum(hits, room[index] + nearest * (len(given) == 2))
            if walls is not None:
                room[index] = np.minimum(room[index], _room(path, side, walls, parameters))
    return room


def _room(
    path: ReferencePath,
    side: float,
    widths: np.ndarray | None,
    parameters: np.ndarray,
    default: float | None = None,
) -> np.ndarray:
    """Give the room (m) to one side of the path's curve, from widths at the path's points."""
    if widths is None:
        return np.full(len(parameters), UNKNOWN if default is None else default)
    resampled = resample(around(widths, path.closed), path.curve.parameters, parameters)
    return side * path.curve.offsets(parameters) + resampled


def given_edges(path: ReferencePath) -> list[Polyline | None]:
    """Give the left and the right edge that came with a path, in their own directions."""
    given = [edge if edge is None else _as_polyline(edge, path.closed) for edge in path.edges]
    if path.bounds is None:
        return given
    bounds = [edge.outline for edge in road_edges(path.bounds)]
    curve = path.legs[0].path.curve
    knots = np.linspace(0, curve.knots[-1], VOTES)
    centre = Polyline(path.bounds.x + 1j * path.bounds.y, False)
    if _opposed(centre, curve.at(knots), path.direction * curve.tangents(knots)):
        bounds = [edge.reversed() for edge in bounds[::-1]]
    return [edge or bound for edge, bound in zip(given, bounds, strict=True)]


def road_edges(path: ReferencePath) -> list[Edge]:
    """Give the left and the right edge of one leg, each running its way and along all of it."""
    curve = path.curve
    coarse = np.array(_widths(path, curve.knots))
    widest = coarse.max(initial=0.0, where=known(coarse))
    parameters = fine_parameters(path, widest)
    points, tangents = curve.at(parameters), curve.tangents(parameters)
    widths = _widths(path, parameters)
    edges = []
    for side, width, edge, walls in zip(SIDES, widths, given_edges(path), path.walls, strict=True):
        if edge and _opposed(edge, points, tangents):
            edge = edge.reversed()
        if edge and not edge.closed:
            edge = _complete(edge, points, tangents, path.closed)
        if not edge:
            edges.append(offset_edge(points, tangents, side * width, widest, path.closed))
        elif walls is None:
            edges.append(Edge(edge, edge))
        else:
            edges.append(_within_walls(path, side, Edge(edge, edge), walls))
    return edges


def _within_walls(path: ReferencePath, side: float, edge: Edge, walls: np.ndarray) -> Edge:
    """Give the nearer of a given edge and a map's wall, all along one side of a leg."""
    parameters = path.curve.evenly(FINE_GAP)[0]
    points, tangents = path.curve.at(parameters), path.curve.tangents(parameters)
    room = room_to_edge(edge, side, points, tangents, places_on(edge.line, points, tangents))
    room = np.minimum(room, _room(path, side, walls, parameters))
    return offset_edge(points, tangents, side * room, np.abs(room).max(), path.closed)


def fine_parameters(path: ReferencePath, width: float) -> np.ndarray:
    """Give parameters close enough together to draw the curve, and edges `width` from it."""
    curve = path.curve
    bends = np.abs(curve.at(curve.knots, 2))
    bends = np.maximum(bends[1:], bends[:-1])
    gaps = np.diff(curve.knots)
    pieces = gaps * np.sqrt(bends * (1 + bends * width) / (8 * SAG))
    parameters = subdivide(curve.knots, np.ceil(np.maximum(pieces, gaps / LONGEST_SEGMENT)))
    for widths in (path.width_left, path.width_right):
        if widths is not None and len(widths) > len(curve.knots):  # a step between two knots
            steps = np.flatnonzero(np.abs(np.diff(widths, 2)) > SAG) + 1
            parameters = np.union1d(parameters, curve.parameters[steps])
    return parameters


def places_on(edge: Polyline, points: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    """Give the arc length on `edge` beside each point of a line, keeping to one branch of each."""
    along = arc_lengths_of(points)
    probes = np.searchsorted(along, along[-1] * PROBES)
    matches = list(map(edge.match, points[probes], tangents[probes], edge.length * PROBES))
    # The best match may be another branch where it crosses this one; a middling one is not.
    costs = np.array([cost for _, cost in matches])
    good = np.flatnonzero(costs <= FAIR_RATIO * costs.min() + FAIR_DISTANCE)
    chosen = good[np.argsort(costs[good])[len(good) // 2]]
    seed, (arc_length, cost) = probes[chosen], matches[chosen]
    stride = np.clip(STRIDE_PER_DISTANCE * cost, *STRIDES)
    picks = np.searchsorted(along, np.arange(0, along[-1], stride))
    picks = np.union1d(picks, [seed, len(points) - 1])
    behind = edge.follow(points[picks[picks <= seed]][::-1], arc_length)[::-1]
    ahead = edge.follow(points[picks[picks > seed]], behind[-1])
    return np.interp(along, along[picks], np.concatenate([behind, ahead]))


def room_to_edge(
    edge: Edge, side: float, points: np.ndarray, tangents: np.ndarray, arc_lengths: np.ndarray
) -> np.ndarray:
    """Give the distance along each normal of a line to its left (1) or right (-1) edge (m).

    A tip of the edge that juts in between two normals counts for the nearer of them.
    """
    line, setbacks = edge.line, edge.setback(arc_lengths)
    offsets, arc_lengths = line.cast(points, tangents, arc_lengths)
    room, index = side * offsets, np.arange(len(points))
    if line.closed:
        arc_lengths = np.unwrap(arc_lengths, period=line.length)
    arc_lengths = np.maximum.accumulate(arc_lengths)
    first, last = line.segment(arc_lengths[[0, -1]])
    laps, vertices = np.divmod(np.arange(first + 1, last + 1), len(line.lengths))
    place = np.interp(laps * line.length + line.arc_lengths[vertices], arc_lengths, index)
    local = line.points[vertices] - np.interp(place, index, points)
    local /= np.interp(place, index, tangents)
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    between = np.abs(local.real) <= np.abs(points[after] - points[before])
    tips = between & (side * local.imag < np.minimum(room[before], room[after]) - TIP)
    lower(room, place[tips], side * local.imag[tips])
    return room + setbacks


def _as_polyline(points: np.ndarray, closed: bool) -> Polyline:
    """Join a user's edge; beside a loop, it closes if its ends are near each other."""
    ends, gaps = abs(points[-1] - points[0]), np.abs(np.diff(points))
    near = ends <= (CLOSING_GAP * gaps.max() if closed else SAME_POINT)
    return Polyline(points, bool(near and len(points) > 3))


def _opposed(edge: Polyline, points: np.ndarray, tangents: np.ndarray) -> bool:
    """Tell whether an edge runs against a line, by the places where they are nearest."""
    picks = np.linspace(0, len(points) - 1, VOTES).astype(int)
    distances = np.abs(edge.feet(points[picks, None])[1])
    agreement = (edge.tangents[distances.argmin(axis=1)] / tangents[picks]).real
    nearest = distances.min(axis=1)
    softening = np.quantile(nearest, NEAR_SHARE) + NEAR_FLOOR
    return bool(np.sum(agreement / (nearest + softening) ** 2) < 0)


def _complete(
    edge: Polyline, points: np.ndarray, tangents: np.ndarray, closed: bool
) -> Polyline | None:
    """Carry an edge on to the path's ends, at the distance from the path at which it stopped."""
    found, arc_lengths = edge.cast(points, tangents, places_on(edge, points, tangents))
    beside = np.flatnonzero(
        (arc_lengths >= -SAME_POINT) & (arc_lengths <= edge.length + SAME_POINT)
    )
    if len(beside) == 0:
        return None
    first, last = beside[0], beside[-1]
    before = points[:first] + 1j * tangents[:first] * found[first]
    after = points[last + 1 :] + 1j * tangents[last + 1 :] * found[last]
    before = unfold(before, tangents[:first], abs(found[first]), False)[0]
    after = unfold(after, tangents[last + 1 :], abs(found[last]), False)[0]
    return run_off(np.concatenate([before, edge.points, after]), tangents, closed)
