"""Which of a path's points carry its shape, and which only its faults."""

from __future__ import annotations

import numpy as np

from suspkin_ros.track.polyline import arc_lengths_of, around

KNOT_GAP = 0.2  # m: points closer together than this add jitter, not shape
FINE_GAP = 0.05  # m: the shortest move that is more than a standing car's noise
ROUNDED_GAP = 0.95  # share of a gap that counts as all of it: rounding must drop no point
CORNER = np.radians(60)  # a sharper turn at one point is a corner between straights
KINK_POINTS, KINK_LENGTH = 4, 3.0  # -, m from an end, within which a lone turn is a kink
KINK_RATIO = 4.0  # by which it is sharper than the turns around it
# The least such turn, between points this far apart. The wider gap sees a kink through jitter.
LEAST_KINKS = {FINE_GAP: np.radians(2), KNOT_GAP: np.radians(20)}
SMOOTH_POINTS = 5  # after a kink, that show how the path goes on
CELLS = (0.01, 1.0)  # m: the sizes of the grids that planners search
LEAST_STAIR = np.radians(5)  # stairs turn by more than this, to both sides
OFF_GRID = 0.03  # of a cell, which rounding may explain


def thin(points: np.ndarray, closed: bool, gap: float = KNOT_GAP) -> np.ndarray:
    """Give the indices of points at least `gap` (m) apart, an open path's ends among them."""
    values, least = points.tolist(), ROUNDED_GAP * gap
    kept, last = [0], values[0]
    for index, point in enumerate(values):
        if abs(point - last) >= least:
            kept.append(index)
            last = point
    end = 0 if closed else len(values) - 1
    while len(kept) > 1 and abs(values[kept[-1]] - values[end]) < least:
        kept.pop()
    return np.array(kept if closed else [*kept, end])


def turns(points: np.ndarray, closed: bool) -> np.ndarray:
    """Give the angle turned at each point (rad, unsigned); 0 at an open path's ends."""
    chords = np.diff(around(points, closed))
    angles = np.abs(np.angle(chords * np.roll(chords, 1).conj()))
    return angles if closed else np.concatenate([[0.0], angles[1:], [0.0]])


def without_kinks(points: np.ndarray, leeway: float) -> np.ndarray:
    """Move the points before a kink at either end into line, if by no more than `leeway` (m).

    A planner joins the car, and the goal, to its own path by such a kink, which is no heading.
    """
    for gap, least in LEAST_KINKS.items():
        for _ in ("start", "end"):
            points = _without_first_kink(points, leeway, gap, least)[::-1]
    return points.copy()


def grid_cell(points: np.ndarray) -> float:
    """Give the size (m) of the grid on which a path's points make stairs, or else zero."""
    steps = np.diff(points[KINK_POINTS:-KINK_POINTS])  # the start and the goal may be off the grid
    turned = np.angle(steps[1:] * steps[:-1].conj())
    if min(turned.max(initial=0), -turned.min(initial=0)) < LEAST_STAIR:
        return 0.0
    shortest = steps[np.abs(steps).argmin()]
    for axis in (1.0, np.exp(1j * np.angle(shortest))):  # the grid may be in another frame
        parts = np.abs((steps / axis).view(float))
        cell = parts[parts > CELLS[0] / 2].min(initial=np.inf)
        on_grid = np.abs(parts / cell - np.rint(parts / cell)).max() < OFF_GRID
        if on_grid and cell <= (1 + OFF_GRID) * CELLS[1]:
            return float(cell)
    return 0.0


def _without_first_kink(points: np.ndarray, leeway: float, gap: float, least: float) -> np.ndarray:
    head = points[: np.searchsorted(arc_lengths_of(points), 4 * KINK_LENGTH) + 2 * SMOOTH_POINTS]
    kept = thin(head, False, gap)
    chords = np.diff(points[kept])
    turned = np.angle(chords[1:] * chords[:-1].conj())  # at kept[1:]
    for at in range(min(KINK_POINTS, len(turned) - SMOOTH_POINTS))[::-1]:
        same_way = np.maximum(turned[:at] * np.sign(turned[at]), 0.0)  # these make it a bend
        others = np.r_[same_way, np.abs(turned[at + 2 : at + 1 + SMOOTH_POINTS])]
        if abs(turned[at]) < KINK_RATIO * others.max() + least:
            continue
        if abs(turned[at + 1]) * KINK_RATIO > abs(turned[at]) and turned[at + 1] * turned[at] > 0:
            at += 1  # thinning has split the turn between two points
        joint, way = kept[at + 1], chords[at + 1] / abs(chords[at + 1])
        local = (points[:joint] - points[joint]) / way
        if np.abs(local).max() <= KINK_LENGTH and np.abs(local.imag).max() <= leeway:
            behind = np.linspace(min(local[0].real, 0.0), 0.0, joint, endpoint=False)
            return np.concatenate([points[joint] + way * behind, points[joint:]])
    return points
