"""The judge of a drive among cones: its time, its stop, and the cones that it touched.

It goes by the cones and the timing lines alone, not by the path or its edges.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from suspkin_ros.track.cones import CONE_RADIUS
from suspkin_ros.track.events import RULES, Event
from suspkin_ros.track.polyline import arc_lengths_of
from suspkin_ros.vehicle.parameters import Vehicle

TIMING_HALF_WIDTH = 4.0  # m to each side of the track's middle, over which a line is crossed
STANDING = 0.1  # m/s
MAX_LISTED = 3


@dataclass(frozen=True)
class EventResult:
    """The `event` of `summary.json`. A figure that the car did not get as far as is None."""

    name: str
    time: float | None  # s, as the rules count it, without penalties
    lap_times: list[float]  # s
    stop_distance: float | None  # m from the finish line to the nose
    cone_clearance: float  # m from the body to the nearest cone's base
    cones_touched: list[list[float]]  # x and y of each
    cones_left_out: int  # of the edges
    faults: list[str]  # each is a clause for the verdict

    def figures(self) -> list[tuple[str, str]]:
        """Give the main figures as labels and text."""
        cones = f"{len(self.cones_touched)} touched, the nearest at {self.cone_clearance:.3f} m"
        if self.cones_left_out:
            cones += f", counting {self.cones_left_out} that were left out of the edges"
        rows = []
        if self.time is not None:
            kind = ", the mean of the second and fourth laps" * (self.name == "skid_pad")
            rows.append((self.name.replace("_", " "), f"{self.time:.3f} s{kind}"))
        if len(self.lap_times) > 1:
            rows.append(("timed laps", ", ".join(f"{lap:.2f} s" for lap in self.lap_times)))
        if self.stop_distance is not None:
            rows.append(("stop", f"{self.stop_distance:.1f} m after the finish line"))
        return [*rows, ("cones", cones)]


def judge_event(event: Event, car: Vehicle, run: Mapping[str, np.ndarray]) -> EventResult:
    """Judge a run's columns `time`, `speed`, and the rear axle's `x`, `y` and `yaw`."""
    axle, heading = run["x"] + 1j * run["y"], np.exp(1j * run["yaw"])
    cones = np.unique(event.all_cones)
    gaps = np.array([_gap((cone - axle) / heading, car) for cone in cones])
    touched = [[cone.real, cone.imag] for cone in cones[gaps < 0].tolist()]
    faults = []
    if touched:
        places = ", ".join(f"({x:.1f}, {y:.1f})" for x, y in touched[:MAX_LISTED])
        faults.append(f"touched {len(touched)} of the cones, such as at {places}")
    time, laps, stop = None, np.zeros(0), None
    if event.name:
        nose, needed = axle + heading * car.nose, RULES[event.name].laps
        crossings, samples = timing_crossings(event, nose), np.arange(len(nose))
        laps = np.diff(np.interp(crossings, samples, run["time"]))
        if len(laps) == needed:
            time = event_total(event, laps)
            driven = arc_lengths_of(axle)
            stop = float(driven[-1] - np.interp(crossings[-1], samples, driven))
            if stop > event.stop or abs(run["speed"][-1]) > STANDING:
                faults.append(f"did not stop within {event.stop:.0f} m of the finish")
        else:
            faults.append(f"crossed a timing line {len(crossings)} times, not {needed + 1}")
    clearance, left_out = float(gaps.min()), len(event.left_out)
    return EventResult(event.name, time, laps.tolist(), stop, clearance, touched, left_out, faults)


def timing_crossings(event: Event, nose: np.ndarray) -> np.ndarray:
    """Give the indices, with their fractions, at which the nose starts and ends the timed laps."""
    crossings = np.sort(np.concatenate([_crossings(nose, *at) for at in event.timing_lines]))
    # On a short loop the stop may cross the line again. A lap too many is a late stop.
    return crossings[: RULES[event.name].laps + 1]


def event_total(event: Event, laps: np.ndarray) -> float:
    """Combine a figure of each lap, such as its time, as the event's rules do."""
    return float(laps[1::2].mean() if event.name == "skid_pad" else laps.sum())


def _gap(cone: np.ndarray, car: Vehicle) -> float:
    """Give the least distance from the body to a cone's base, from its places in the car's axes."""
    along = np.maximum(cone.real - car.nose, -car.rear_overhang - cone.real)
    across = abs(cone.imag) - car.width / 2
    return float(np.hypot(np.maximum(along, 0), np.maximum(across, 0)).min() - CONE_RADIUS)


def _crossings(nose: np.ndarray, middle: complex, forward: complex) -> np.ndarray:
    """Give the indices, with their fractions, at which the nose goes forward over a line."""
    local = (nose - middle) / forward
    before, after = local.real[:-1], local.real[1:]
    index = np.flatnonzero((before < 0) & (after >= 0) & (abs(local.imag[1:]) < TIMING_HALF_WIDTH))
    return index + before[index] / (before[index] - after[index])
