"""`identify` and `replay` on the logs of real cars.

    python bench/logs.py [$SUSPKIN_DATA/logs]

Each log is identified, and replayed with the parameters that this gives. Then the intervals of each
car's logs, and of their halves, are compared.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from suspkin_ros.bags.log import Series, read_log
from suspkin_ros.cli import main
from suspkin_ros.studies.identify.findings import Estimate, identify
from suspkin_ros.studies.identify.report import load_known


def replay(log: Path) -> None:
    """Print what the two commands give on a log."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        known = log.with_name("known.yaml")
        main(["identify", str(log), "--vehicle", str(known), "-o", f"{folder}/car.yaml"])
        main(["replay", str(log), "--params-file", f"{folder}/car_params.yaml", "-o", folder])
        found = json.loads(Path(folder, "summary.json").read_text())["margin_check"]
    print(
        f"{log.stem}: error {found['error_rms']:.3f} m RMS and {found['error_p99']:.3f} m at 99 %; "
        f"kinematic {found['kinematic_error_rms']:.3f} and {found['kinematic_error_p99']:.3f}; "
        f"margin {found['mean_margin']:.2f} m, exceeded in {found['exceeded']} of {found['steps']}"
    )
    for moment in found["moments"]:
        print(f"  {moment['steps']} at {moment['time']:.1f} s: {moment['cause']}")


def estimates(file: Path, first: float, last: float) -> dict[str, Estimate]:
    """Identify the part of a log between two shares of it."""
    log = read_log(file, {})
    rows = slice(*(round(share * len(log.signals["speed"].time)) for share in (first, last)))
    signals = {name: Series(time[rows], value[rows]) for name, (time, value) in log.signals.items()}
    car = load_known(file.with_name("known.yaml"))
    findings = identify(log._replace(signals=signals), car)
    return findings.estimates | {"understeer": findings.understeer}


def compare(parts: dict[str, dict[str, Estimate]]) -> None:
    """Print the intervals of several fits of one car, and whether each pair overlaps."""
    print(" against ".join(parts))
    for key in next(iter(parts.values())):
        found = [part[key] for part in parts.values() if key in part]
        agree = all(a.low <= b.high and b.low <= a.high for a, b in combinations(found, 2))
        texts = "".join(f"{f'{one.low:.3g} to {one.high:.3g}':26}" for one in found)
        print(f"  {key:26}{texts}{'' if len(found) < 2 else 'overlap' if agree else 'APART'}")


if __name__ == "__main__":
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(os.environ["SUSPKIN_DATA"], "logs")
    for car in sorted(root.iterdir()):
        logs = sorted(car.glob("*.csv"))
        for file in logs:
            replay(file)
        compare({file.stem: estimates(file, 0, 1) for file in logs})
        for file in logs:
            compare({f"{file.stem} {n + 1}/2": estimates(file, n / 2, n / 2 + 0.5) for n in (0, 1)})
