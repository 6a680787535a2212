"""Which cones line the track, and in what order.

In the cones' Delaunay triangulation, a side that joins two colours is a gate, and the gates follow
one another along the track. A false cone makes its row zigzag, pinches a gate or breaks the run of
gates. So cones are left out or taken back, one or two at a time, while that lowers

    cost = sum |turn at each cone of a row| + CONE_COST (unused cones + 2 pinched gates + 3 ends).

Leaving out a cone of a bend, however sharp, saves no turning, so neither the track's width nor the
infield's matters.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, groupby

import numpy as np
from scipy.spatial import Delaunay, QhullError

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.track.points import turns
from suspkin_ros.track.polyline import to_xy

CONE_COST = np.radians(70)  # the zigzag of a cone 0.55 m out of line, midway between two others
WIDTHS = (1.0, 30.0)  # m: the range in which the usual width of a gate is believed
LONGEST_GATE = 3.5  # usual gates: enough to bridge a few missing cones
LONGEST_END_GATE = 1.5  # usual gates: longer ones fan out past an open end
PINCHED = 0.6  # of the usual gate: a narrower one is pinched
NEVER_PINCHED = 2.4  # m: a gate this wide is never pinched, since the rules allow 3 m
IN_LINE = 0.15  # m: a cone nearer than this to both edges of an infield belongs to both
SUSPECTS = 6  # cones tried at each step for their zigzag, and again near each open end
MAX_EFFORT = 30_000  # cones times changes: bounds the time spent on a map that is no track


@dataclass(frozen=True)
class Lane:
    """The longest run of gates among some of the cones."""

    believed: np.ndarray  # of each cone, whether it is among them
    gates: np.ndarray  # (n, 2) indices of the blue and the yellow cone, in driving order
    rows: tuple[np.ndarray, ...]  # indices of the blue and of the yellow cones, in driving order
    closed: bool
    pinched: np.ndarray  # those of `gates` that are too narrow
    cost: float  # rad


def find_lane(cones: np.ndarray, is_blue: np.ndarray) -> Lane:
    """Give the lane of least cost that small changes can reach."""
    lane = _lane(cones, is_blue, np.ones(len(cones), bool))
    for _ in range(MAX_EFFORT // len(cones)):
        suspects = _suspects(cones, lane)
        better = (
            _best_change(cones, is_blue, lane, combinations(suspects, 1))
            or _best_change(cones, is_blue, lane, np.argwhere(~lane.believed))
            or _best_change(cones, is_blue, lane, () if lane.closed else combinations(suspects, 2))
        )
        if better is None:
            break
        lane = better
    return lane


def _best_change(
    cones: np.ndarray, is_blue: np.ndarray, lane: Lane, changes: Iterable[Sequence[int]]
) -> Lane | None:
    """Try each set of cones the other way, left out or taken back. None if no cost is lower."""
    best = lane
    for change in changes:
        believed = lane.believed ^ np.isin(np.arange(len(cones)), change)
        with suppress(SuspkinError):
            best = min(best, _lane(cones, is_blue, believed), key=lambda item: item.cost)
    return None if best is lane else best


def _suspects(cones: np.ndarray, lane: Lane) -> list[int]:
    zigzags = np.concatenate([_zigzags(cones[row], lane.closed) for row in lane.rows])
    worst = np.argsort(-zigzags)[:SUSPECTS]
    suspects = [*np.concatenate(lane.rows)[worst[zigzags[worst] > CONE_COST / 2]]]
    suspects += [*lane.pinched[:SUSPECTS].flat]
    for gate in () if lane.closed else lane.gates[[0, -1]]:
        suspects += [*gate, *np.argsort(abs(cones - cones[gate].mean()))[:SUSPECTS]]
    return sorted(set(map(int, suspects)))


def _turns(before: np.ndarray, at: np.ndarray, after: np.ndarray) -> np.ndarray:
    return abs(np.angle((after - at) * (at - before).conj()))


def _zigzags(row: np.ndarray, closed: bool) -> np.ndarray:
    """Give the turning (rad) that a row would save without each of its cones."""
    padded = np.pad(row, 2, "wrap" if closed else "edge")
    a, b, c, d, e = (padded[shift : shift + len(row)] for shift in range(5))
    return _turns(a, b, c) + _turns(b, c, d) + _turns(c, d, e) - _turns(a, b, d) - _turns(b, d, e)


def _row(cones: np.ndarray, ends: np.ndarray, side: float, closed: bool) -> np.ndarray:
    """Give one side's cones in order, from its `ends` of the gates; `side` is 1 for the left.

    Across a narrow infield, gates also reach the cones of the far edge, which so come twice.
    """
    row = np.array([cone for cone, _ in groupby(ends.tolist())])
    row = row[:-1] if closed and len(row) > 1 else row
    while len(set(row)) < len(row):
        before, at, after = (cones[np.roll(row, shift)] for shift in (1, 0, -1))
        setback = side * ((at - before) * np.exp(-1j * np.angle(after - before))).imag
        setback[np.bincount(row)[row] == 1] = 0.0
        if setback.max() < IN_LINE:
            break
        row = np.delete(row, setback.argmax())
    return row


def _lane(cones: np.ndarray, is_blue: np.ndarray, believed: np.ndarray) -> Lane:
    index = np.flatnonzero(believed)
    run, usual = _longest_run(cones[index], is_blue[index])
    gates, closed = index[np.array(run)], run[0] == run[-1]
    rows = _row(cones, gates[:, 0], 1.0, closed), _row(cones, gates[:, 1], -1.0, closed)
    turning = sum(turns(cones[row], closed).sum() for row in rows)
    widths = abs(cones[gates[:, 0]] - cones[gates[:, 1]])
    pinched = gates[widths < min(PINCHED * usual, NEVER_PINCHED)]
    faults = len(cones) - len(np.unique(gates)) + 2 * len(pinched) + (0 if closed else 3 * 2)
    return Lane(believed, gates, rows, closed, pinched, turning + CONE_COST * faults)


def _longest_run(cones: np.ndarray, is_blue: np.ndarray) -> tuple[list[tuple[int, int]], float]:
    """Give the longest run of gates, and the usual gate (m). A loop repeats its first gate."""
    try:
        triangles = Delaunay(to_xy(cones - cones.mean())).simplices  # each is anticlockwise
    except QhullError as error:
        raise SuspkinError("the cones all lie on one line") from error
    sides = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1)
    first, second = is_blue[sides[..., 0]], is_blue[sides[..., 1]]
    pairs = np.stack([sides[first & ~second], sides[~first & second][:, ::-1]], axis=1)
    if len(pairs) == 0:
        raise SuspkinError("the cones do not line one track; is each side of one colour?")
    lengths = abs(cones[pairs[..., 0]] - cones[pairs[..., 1]])
    usual = float(np.median(lengths))
    if not WIDTHS[0] <= usual <= WIDTHS[1]:
        raise SuspkinError(f"the track would be about {usual:.3g} m wide; are x and y in metres?")
    pairs = pairs[lengths.max(axis=1) <= LONGEST_GATE * usual]
    following = {tuple(entry): tuple(exit_) for entry, exit_ in pairs.tolist()}
    runs = []
    for gate in [*sorted(following.keys() - following.values()), *following]:
        run = [gate]
        while run[-1] in following:
            run.append(following.pop(run[-1]))
        runs.append(run)
    run = max(runs, key=len)
    for end in () if run[0] == run[-1] else (0, -1):
        while len(run) > 2 and abs(np.subtract(*cones[list(run[end])])) > LONGEST_END_GATE * usual:
            run.pop(end)
    return run, usual
