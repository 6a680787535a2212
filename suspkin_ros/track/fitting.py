"""The smooth curve that a path's points stand for, whatever car is to drive it."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from suspkin_ros.track.banded import OWN, Chain, curvatures, derivative_rows
from suspkin_ros.track.curve import Curve, subdivide
from suspkin_ros.track.points import CORNER, KNOT_GAP, grid_cell, thin, turns, without_kinks
from suspkin_ros.track.polyline import arc_lengths_of, around

LEAST_KNOTS = 4  # of a short path, whose headings at its ends need a cubic
MAX_BULGE = 1.0  # m: a segment from which a spline would stray further is straight
LONG_SEGMENT = 3.0  # times its neighbour's length: it was drawn as a straight, not sampled
# A long segment is kept straight up to a bend only if its far end turns by less than this many
# times the turn at its near end, plus this angle (rad).
FAR_TURN_RATIO, FAR_TURN = 4.0, 0.1
CURVATURE_NOISE = 2e-4  # 1/m RMS that jitter may leave behind: 0.08 m/s^2 at 20 m/s
MAX_JITTER = 0.05  # m RMS: anything larger is taken for shape
LEAST_JITTER_POINTS = 8  # fewer give no three fifth differences to take a median of
JITTER_POINTS = 61  # over which jitter is estimated, so that a corner cannot sway the median
SHAPE_SIGMAS, SHAPE_FLOOR = 4.0, 5e-4  # -, m: a point moved further than this was shape
SHAPE_POINTS = 9  # around a point of shape, at which the smoothing is relaxed
RELAXATION, RELAXATIONS = 8.0, 8  # the smoothing's weight falls by this factor, at most so often
END_BLEND = 20.0  # m over which the curve is bent to end on the last point
KINK_CURVATURE = 0.05  # 1/m of the S that takes the place of a kink: a quarter of a saloon's lock


class FittedCurve(Curve):
    """The curve of a user's points: straights stay straight and jitter is taken out."""

    def __init__(self, points: np.ndarray, closed: bool, gap: float, leeway: float) -> None:
        """Thin the points to `gap` (m). An open end up to `leeway` (m) aside is a kink."""
        ends, cell = points[[0, -1]], grid_cell(points)
        if leeway and not closed:
            points = without_kinks(points, leeway)
        raw = arc_lengths_of(around(points, closed))
        kept = thin(points, closed, gap if closed else min(gap, raw[-1] / LEAST_KNOTS))
        places = np.append(raw[kept], raw[-1]) if closed else raw[kept]
        index = np.arange(len(places))
        filled = subdivide(index, _pieces(points[kept], closed))
        given = np.interp(filled, index, around(points[kept], closed))
        fitted = _without_jitter(given[:-1] if closed else given, closed, cell / np.sqrt(12))
        if not closed:
            fitted = _ending_at(fitted, points[-1], END_BLEND)
            for end in ends[::-1]:  # the last point, then with the order reversed, the first
                kink = np.abs(np.array([points[0], points[-1]]) - end).min()
                least = LEAST_KNOTS * abs(fitted[-1] - fitted[-2])
                reach = max(np.sqrt(6 * kink / KINK_CURVATURE), least)
                fitted = (_ending_at(fitted, end, reach) if kink else fitted)[::-1].copy()
        super().__init__(fitted, closed)
        # The parameter of each of the user's points, with a loop's first again at its end.
        self.parameters = np.interp(raw, np.interp(filled, index, places), self.knots)
        self._offsets = ((given - around(fitted, closed)) / self.tangents(self.knots)).imag

    def offsets(self, parameters: np.ndarray) -> np.ndarray:
        """Give how far the user's points lie to the left of the curve (m)."""
        return np.interp(parameters, self.knots, self._offsets)


def _pieces(points: np.ndarray, closed: bool) -> np.ndarray:
    """Say into how many pieces to cut each segment, so that straights stay straight."""
    lengths = np.abs(np.diff(around(points, closed)))
    angles = around(turns(points, closed), closed)
    sharpest = np.maximum(angles[:-1], angles[1:])
    straight = (sharpest > CORNER) | (lengths * sharpest / 8 > MAX_BULGE)
    gaps = np.where(straight, KNOT_GAP, lengths)
    for shift, near, far in ((1, angles[:-1], angles[1:]), (-1, angles[1:], angles[:-1])):
        # A long segment that meets a finely drawn bend, which turns more in far less distance.
        neighbour = np.roll(lengths, shift)
        meets = (lengths > LONG_SEGMENT * neighbour) & (np.roll(near, shift) > near)
        meets[0 if shift == 1 else -1] &= closed
        meets &= far < FAR_TURN_RATIO * near + FAR_TURN
        gaps = np.where(meets, np.minimum(gaps, neighbour), gaps)
    return np.maximum(np.floor(lengths / gaps), 1)


def _without_jitter(given: np.ndarray, closed: bool, least: float) -> np.ndarray:
    """Smooth by as much as the points' own jitter calls for, and clean points not at all.

    This minimises the squared offsets plus l^6 times the squared rate of curvature, which costs
    an arc nothing, so a path keeps its curvature up to its ends. Jitter of RMS s at spacing h
    leaves a curvature of 0.24 s sqrt(h) / l^2.5, which sets l. A grid gives s a `least`.
    """
    if len(given) < LEAST_JITTER_POINTS:
        return given
    curvature, tangents, gaps = curvatures(given, closed)
    third = derivative_rows(gaps, closed)[1]
    jitter = np.maximum(_jitter(curvature, gaps, third, closed), least)
    reach = (0.24 * jitter * np.sqrt(gaps) / CURVATURE_NOISE) ** 0.4
    reach[reach < gaps / 3] = 0.0
    if not reach.any():
        return given
    chain = Chain(len(given))
    rows = np.stack([np.broadcast_to(OWN, third.shape), third])
    weights = np.stack([gaps, gaps * reach**6])
    for _ in range(RELAXATIONS):
        factor = chain.factorise(rows, weights)
        pull = -weights[1] * chain.apply(third, given - given[0])
        shift_x, shift_y = (
            chain.solve(factor, chain.gather(third[None], part[None]))
            for part in (pull.real, pull.imag)
        )
        points = given + shift_x + 1j * shift_y
        # Smoothing x and y apart shrinks bends; one Newton step along the normals undoes that.
        curvature, tangents, lengths = curvatures(points, closed)
        offsets = ((given - points) / tangents).imag
        wanted = np.stack([offsets, (curvature - np.roll(curvature, -1)) / lengths])
        step = chain.solve(factor, chain.gather(rows, weights * wanted))
        points = points + 1j * tangents * step
        excess = np.abs(offsets - step) / (SHAPE_SIGMAS * jitter + SHAPE_FLOOR)
        excess[[0, -1]] *= closed  # one point at an end is no shape
        if excess.max() < 1:
            break
        nearby = maximum_filter1d(excess, SHAPE_POINTS, mode="wrap" if closed else "nearest")
        weights[1, nearby > 1] /= RELAXATION
    return points


def _ending_at(points: np.ndarray, end: complex, reach: float) -> np.ndarray:
    """Shift the last `reach` (m) of a chain onto `end`, by an S that leaves its heading alone."""
    along = arc_lengths_of(points)
    share = np.maximum(1 - (along[-1] - along) / min(along[-1], reach), 0.0)
    return points + (end - points[-1]) * share**2 * (3 - 2 * share)


def _jitter(curvature: np.ndarray, gaps: np.ndarray, third: np.ndarray, closed: bool) -> np.ndarray:
    """Estimate the RMS jitter near each point from fifth differences, in which shape is faint.

    White noise of RMS s gives a fifth difference of RMS sqrt(252) s, which is 0.888 of the sum of
    its third differences' (4 sqrt(20) s), and a median size of 0.6745 of its RMS.
    """
    rate = (np.roll(curvature, -1) - curvature) / gaps
    sizes = np.linalg.norm(third, axis=1)
    fifth = np.roll(rate, 1) - 2 * rate + np.roll(rate, -1)
    gain = 0.888 * (np.roll(sizes, 1) + 2 * sizes + np.roll(sizes, -1))
    inner = slice(None) if closed else slice(2, -3)
    samples = np.abs(fifth[inner]) / gain[inner] / 0.6745
    if len(samples) <= JITTER_POINTS:
        return np.full(len(gaps), min(np.median(samples), MAX_JITTER))
    local = median_filter(samples, JITTER_POINTS, mode="wrap" if closed else "mirror")
    return np.minimum(local if closed else np.pad(local, (2, 3), "edge"), MAX_JITTER)
