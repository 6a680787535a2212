"""What a simulated laser sees: boxes, and the walls of an occupancy map."""

from __future__ import annotations

import cmath
import math
from functools import cached_property

import numpy as np

from suspkin_ros.simulation.boxes import read_boxes
from suspkin_ros.track.clearance import body_gaps
from suspkin_ros.track.folds import Edge
from suspkin_ros.track.occupancy import OccupancyMap
from suspkin_ros.track.polyline import Polyline, to_xy
from suspkin_ros.vehicle.parameters import Vehicle
from suspkin_ros.vehicle.state import VehicleState

BEAMS = 1080  # round the whole circle, counterclockwise from straight behind
BEAM_STEP = math.tau / BEAMS  # rad


class Scene:
    """The solid things round a car. Its laser stands on the rear axle, and has no noise."""

    def __init__(self, boxes: str = "", grid: OccupancyMap | None = None) -> None:
        self.boxes, self.grid = read_boxes(boxes), grid

    def ranges(self, pose: VehicleState, reach: float) -> np.ndarray:
        """Give each beam's distance (m) to what it meets; infinite if that is beyond `reach`."""
        # In these coordinates the laser is at the origin, and its first beam lies along x.
        starts, ends = (self._sides - complex(pose.x, pose.y)) * cmath.rect(1, math.pi - pose.yaw)
        # A side that faces the laser runs clockwise about it, and lies across a few of the beams.
        spans = (starts * ends.conj()).imag
        seen = (spans > 0) & (np.abs(starts) < reach + np.abs(ends - starts))
        starts, ends, spans = starts[seen], ends[seen], spans[seen]
        first, last = (np.ceil(np.angle(side) / BEAM_STEP).astype(int) for side in (ends, starts))
        counts = (last - first) % BEAMS
        side = np.repeat(np.arange(len(counts)), counts)
        beams = (first - np.cumsum(counts) + counts)[side] + np.arange(len(side))
        across = ((starts - ends)[side] * np.exp(-1j * BEAM_STEP * beams)).imag
        ranges = np.full(BEAMS, np.inf)
        np.minimum.at(ranges, beams % BEAMS, spans[side] / np.maximum(across, 1e-12))
        return np.where(ranges <= reach, ranges, np.inf)

    def box_gaps(self, car: Vehicle, axles: np.ndarray, headings: np.ndarray) -> np.ndarray:
        """Give the body's distance (m) to each box at each pose, a row a box; negative is in it."""
        gaps = np.empty((len(self.boxes), len(axles)))
        for row, corners in zip(gaps, self.boxes, strict=True):
            # With a point every half width of the car, it cannot straddle a thin box unnoticed.
            outline = Polyline(corners, True)
            along = np.union1d(
                outline.arc_lengths[:-1], np.arange(0, outline.length, car.width / 2)
            )
            outline = Polyline(outline.at(along), True)
            row[:] = body_gaps(Edge(outline, outline), 1.0, None, car, axles, headings)
        return gaps

    @cached_property
    def _sides(self) -> np.ndarray:
        """The start and the end of every straight surface, as two rows. Its left is solid."""
        sides = [np.array([corners, np.roll(corners, -1)]) for corners in self.boxes]
        return np.hstack([*sides, self.grid.sides() if self.grid else np.zeros((2, 0))])


def scan_points(ranges: np.ndarray, pose: VehicleState) -> np.ndarray:
    """Give the returns of `Scene.ranges` as points (n, 2), seen from a pose."""
    beams = np.flatnonzero(np.isfinite(ranges))
    rays = np.exp(1j * (pose.yaw - math.pi + BEAM_STEP * beams))
    return to_xy(complex(pose.x, pose.y) + ranges[beams] * rays)
