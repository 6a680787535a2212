"""A curve in a vehicle file: pairs of numbers that are joined by straight lines."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from suspkin_ros.common.compiled import maths_of
from suspkin_ros.common.documents import number
from suspkin_ros.common.errors import SuspkinError

MAX_CURVE_POINTS = 100
Curve = tuple[tuple[float, float], ...]


def along_curve(curve: Curve, x: Any) -> Any:
    """Follow straight lines through the curve's points, and on beyond its ends."""
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(curve)]
    y = curve[0][1] + slopes[0] * (x - curve[0][0])
    for (knot, _), (before, after) in zip(curve[1:-1], pairwise(slopes), strict=True):
        y += (after - before) * maths_of(x).fmax(x - knot, 0)
    return y


def checked_curve(pairs: Any, name: str, rising: bool = True) -> Curve:
    """Check a file's pairs. Their first numbers must rise, and if `rising` their second too."""
    if not (
        isinstance(pairs, list | tuple)
        and 2 <= len(pairs) <= MAX_CURVE_POINTS
        and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs)
    ):
        raise SuspkinError(f"{name} must be 2 to {MAX_CURVE_POINTS} pairs, as in [[0, 0], [1, 9]]")
    curve = tuple((number(x, name), number(y, name)) for x, y in pairs)
    if any(x1 <= x0 or (rising and y1 < y0) for (x0, y0), (x1, y1) in pairwise(curve)):
        which = "both numbers" if rising else "the first number"
        raise SuspkinError(f"{which} of {name} must rise from each pair to the next")
    return curve
