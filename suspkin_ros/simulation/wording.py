"""A run's summary and columns in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

STEERING_COLUMNS = ("steer_delay", "steer_time_constant", "max_steer_rate")
LISTED_LAPS = 10  # about one line of them


def faults(summary: Mapping[str, Any]) -> list[str]:
    """Give a clause for each way in which the drive broke a rule."""
    found = []
    if count := summary["violations"]:
        times = "once" if count == 1 else f"{count} times"
        found.append(f"left the lane {times}, by up to {-summary['min_clearance']:.3f} m")
    if touched := summary.get("boxes_touched"):
        found.append(f"touched box {' and '.join(map(str, touched))}")
    return found + summary.get("event", {}).get("faults", [])


def verdict(summary: Mapping[str, Any]) -> str:
    """Say in one sentence how the run went. What is not known is not claimed."""
    drive = f"{summary['distance']:.0f} m in {summary['duration']:.1f} s"
    outcome = f"Finished {drive}"
    if not summary["finished"]:
        outcome = f"Did not finish ({summary['ended'] or 'stopped early'}): {drive}"
    if broken := faults(summary):
        return "; ".join([outcome, *broken]) + "."
    known = summary["known_edges"]
    if not known:
        return f"{outcome}; no edges are known."
    return f"{outcome}, inside the {'edges' if len(known) == 2 else f'{known[0]} edge'}."


def figures(summary: Mapping[str, Any], run: Mapping[str, np.ndarray]) -> list[tuple[str, str]]:
    """Give labels and text: how the car drove, and then what the controller saw and learnt."""
    rows = []
    if laps := summary["lap_times"]:
        rows.append(("lap times", ", ".join(f"{lap:.2f} s" for lap in laps[:LISTED_LAPS])))
    if (minimum := summary["min_clearance"]) is not None:
        mean = summary["mean_clearance"]
        rows.append(("clearance", f"{minimum:.3f} m minimum, {mean:.3f} m on average"))
    if (unused := summary["given_away"]) is not None:
        rows.append(("unused width", f"{unused:.3f} m, where the reference hugs an edge"))
    if "box_clearance" in summary:
        rows.append(("boxes", f"{summary['box_clearance']:.3f} m minimum clearance"))
    for name, share in summary["default_limits"].items():
        rows.append(("pace", f"set by the default {name} for {share:.0%} of the time"))
    steps = ", ".join(f"{count} {name}" for name, count in summary["status_steps"].items())
    rows.append(("margin", f"{summary['mean_margin']:.3f} m on average"))
    rows.append(("top speed", f"{summary['top_speed']:.1f} m/s"))
    rows.append(("steps", steps))
    for label, name, unit in (("off line", "lateral_error", "m"), ("latency", "state_age", "s")):
        if name in run and (most := np.nanmax(size := np.abs(run[name]))):
            mean = np.nanmean(size)
            rows.append((label, f"{mean:.3f} {unit} on average, {most:.3f} {unit} at most"))
    if "steer_offset" in run:
        biases = np.degrees([_last(run["steer_offset"]), _last(run["heading_bias"])])
        steering, heading = biases.round(2) + 0.0  # adding zero takes the sign from -0
        if steering or heading:
            text = f"biases of {steering:g} deg in steering, {heading:g} in heading"
            rows.append(("learnt", text))
    if run.keys() >= set(STEERING_COLUMNS):
        delay, lag, rate = (_last(run[name]) for name in STEERING_COLUMNS)
        rows.append(("steering", f"dead time {delay:.2f} s, lag {lag:.2f} s, {rate:.2f} rad/s"))
    if "step_time_median" in summary:
        median, worst = 1e3 * summary["step_time_median"], 1e3 * summary["step_time_p99"]
        rows.append(("step time", f"{median:.2f} ms median, {worst:.2f} ms 99th percentile"))
    return rows


def _last(column: np.ndarray) -> float:
    """Give the last value that was known: a recorded step may lack its telemetry."""
    return float(column[~np.isnan(column)][-1])
