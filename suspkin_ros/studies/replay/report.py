"""What a replay prints and writes."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from suspkin_ros.common.files import write_csv
from suspkin_ros.common.guard import discard
from suspkin_ros.reports import charts, page
from suspkin_ros.reports.colours import BLUE, GREY, ORANGE, RED
from suspkin_ros.reports.run import MAX_SAMPLES, save_run
from suspkin_ros.reports.run_map import closest_of_each_stretch
from suspkin_ros.simulation.run import Run
from suspkin_ros.studies.replay.safety import MarginCheck, Step

TABLE = "margin.csv"
SHOWN_MOMENTS = 3  # on the page before the rest are folded away
LIMITS = (
    "This tests the prediction and the margin on that drive. It cannot show how the steering "
    "follows this controller, whether the closed loop is stable, a pose that is steadily wrong, "
    "or harder driving."
)
UNCHECKED = "The margin was not tried: that takes steer or steer_command, and a car that moves."
MOMENT_HEADER = "Time (s)", "Steps", "Error (m)", "Margin (m)", "Likely cause"


def save(folder: Path, run: Run, check: MarginCheck | None, comparison: str) -> Path:
    """Write the run's files and the check's table, and give the page's location."""
    sentences = _sentences(check, comparison)
    if not check:
        discard(folder / TABLE)
        return save_run(run, folder, "Replay", page.answer(*sentences))
    write_csv(folder / TABLE, Step._fields, check.steps, digits=8)
    answer = page.answer(*sentences, ok=not check.moments) + _evidence(check)
    return save_run(run, folder, "Replay", answer, margin_check=_figures(check))


def lines(check: MarginCheck | None, comparison: str) -> list[str]:
    """Give the answer, each moment at which the margin was exceeded, and what supports it."""
    answer, *rest = _sentences(check, comparison)
    moment = "  at {0} s: error {2} m, margin {3} m, steps {1}; {4}"
    return [answer, *(moment.format(*row) for row in (_rows(check) if check else ())), *rest]


def _figures(check: MarginCheck) -> dict[str, Any]:
    """Give the check's entry in `summary.json`."""
    steps = Step(*np.transpose(check.steps))
    errors = {"error": steps.error, "kinematic_error": steps.kinematic_error}
    return {
        "steps": len(check.steps),
        "exceeded": sum(moment.steps for moment in check.moments),
        "horizon": check.horizon,
        "mean_margin": float(np.mean(steps.margin)),
        **{f"{name}_rms": float(np.sqrt(np.mean(np.square(one)))) for name, one in errors.items()},
        **{f"{name}_p99": float(np.percentile(one, 99)) for name, one in errors.items()},
        "moments": [
            {**moment.worst._asdict(), "steps": moment.steps, "cause": moment.cause}
            for moment in check.moments
        ],
        "findings": list(check.findings),
    }


def _sentences(check: MarginCheck | None, comparison: str) -> list[str]:
    """Give the answer, and then what supports and limits it."""
    if not check:
        return [comparison or UNCHECKED]
    found, risk = _figures(check), check.settings.margin_risk
    count, total, moments = found["exceeded"], found["steps"], len(check.moments)
    outcome = f"covered the prediction's error in all {total:,} steps"
    if count:
        outcome = (
            f"been exceeded in {count:,} of {total:,} steps ({100 * count / total:.2g} %, where "
            f"margin_risk allows {100 * risk:.2g} %), at {moments} moment{'s' * (moments > 1)}"
        )
    return [
        f"The margin would have averaged {found['mean_margin']:.2f} m, and {outcome}.",
        f"Over {check.horizon:.2f} s, the prediction's error is {found['error_rms']:.3f} m RMS, "
        f"and a kinematic bicycle's is {found['kinematic_error_rms']:.3f} m.",
        *(f"The controller found: {finding}" for finding in check.findings),
        *filter(None, [comparison]),
        LIMITS,
    ]


def _evidence(check: MarginCheck) -> str:
    """Give the errors against the margin, and the moments at which they exceeded it."""
    steps = np.array(check.steps)
    spare = np.array([step.margin - step.error for step in check.steps])
    shown = Step(*steps[closest_of_each_stretch(spare, MAX_SAMPLES)].T)
    curve = partial(charts.line, shown.time, width=1)
    traces = [
        curve(shown.kinematic_error, "kinematic bicycle's error", color=GREY),
        curve(shown.error, "prediction's error", color=BLUE),
        curve(shown.margin, "margin", color=ORANGE),
    ]
    if worst := [moment.worst for moment in check.moments]:
        points = {"x": [one.time for one in worst], "y": [one.error for one in worst]}
        traces.append({**points, "name": "exceeded", "mode": "markers", "marker": {"color": RED}})
    layout = {"xaxis": charts.axis("time (s)"), "yaxis": charts.axis("sideways (m)")}
    parts = [charts.chart("margin-check", traces, layout, 280)]
    if rows := _rows(check):
        table = page.table([MOMENT_HEADER, *rows])
        parts += [page.folded("The moments", table) if len(rows) > SHOWN_MOMENTS else table]
    return "".join([*parts, page.heading("The commands, with a margin not yet learnt")])


def _rows(check: MarginCheck) -> list[tuple[str, int, str, str, str]]:
    return [
        (f"{worst.time:.2f}", steps, f"{worst.error:.3f}", f"{worst.margin:.3f}", cause)
        for worst, steps, cause in check.moments
    ]
