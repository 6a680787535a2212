"""The room to each side of a line, and the speed allowed, at samples along it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

SIDES = (1.0, -1.0)  # left, right
# The width of a side that has no edge. It is finite, so that it passes through all the geometry
# and the MPC like any other width, and far beyond the widest road that a path may state.
UNKNOWN = 1000.0  # m


class Corridor(NamedTuple):
    """The room along a line. A source of edges narrows it, and never widens it."""

    left: np.ndarray  # m along the normal to the left edge; negative if the line is beyond it
    right: np.ndarray  # m along the normal to the right edge
    speed: np.ndarray  # m/s; infinite where there is no limit

    @classmethod
    def open(cls, count: int) -> Corridor:
        """Give a corridor of `count` samples that nothing has narrowed."""
        return cls(np.full(count, UNKNOWN), np.full(count, UNKNOWN), np.full(count, np.inf))

    def narrow(self, places: np.ndarray, offsets: np.ndarray, left: np.ndarray) -> None:
        """Exclude points at fractional indices and leftward offsets (m); `left` is their side."""
        lower(self.left, places[left], offsets[left])
        lower(self.right, places[~left], -offsets[~left])


def known(room: Any) -> Any:
    """Tell whether a width or a clearance (m) was measured to an edge."""
    return room < UNKNOWN / 2


def lower(samples: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    """Lower the sample nearest each fractional index to its value, so that none is missed."""
    np.minimum.at(samples, np.rint(places).astype(np.intp), values)


def resample(values: np.ndarray, at: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Interpolate, but keep each local minimum, such as a stop, at the nearest wanted place."""
    result = np.interp(wanted, at, values)
    padded = np.concatenate([values[:1], values, values[-1:]])
    before, after = padded[:-2], padded[2:]
    lows = (values <= np.minimum(before, after)) & (values < np.maximum(before, after))
    lower(result, np.interp(at[lows], wanted, np.arange(len(wanted))), values[lows])
    return result
