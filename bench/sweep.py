"""Cost of a sweep and of a lookup, each beside SciPy's way of doing it, in process CPU time.

python bench/sweep.py
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import yaml
from scipy.interpolate import RegularGridInterpolator
from scipy.optimize import least_squares

from suspkin_ros import Suspension, Sweep
from suspkin_ros.common.files import shipped
from suspkin_ros.kinematics.axle import CORNERS, corner_alignments, load_axle
from suspkin_ros.kinematics.sweep_file import ALIGNMENT

FRONT, REAR = shipped("suspensions/sedan_front.yaml"), shipped("suspensions/sedan_rear.yaml")
TRAVEL, RACK = 0.08, 0.06  # m, each way


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Give the least CPU time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def sweep_to_file(hardpoints: Path, size: int, output: Path) -> None:
    """Do all that `suspkin sweep` does: read, solve, measure and write."""
    grid = np.linspace(-1.0, 1.0, size)
    Suspension.load(hardpoints).sweep(TRAVEL * grid, RACK * grid).save(output)


def scipy_pose(document: dict, travel: float, rack: float) -> float:
    """Solve one MacPherson pose from design with `least_squares`; give the track change."""
    centre = np.array(document["wheel"]["center"]) / 1e3
    front, rear, ball, top, bottom, inner, outer = (
        np.array(point) / 1e3 - centre
        for part in ("lca", "strut", "tie_rod")
        for point in document[part].values()
    )
    moving, fixed = np.array([ball, ball, outer, bottom, top]), np.array([front, rear, inner])
    lengths = np.linalg.norm(moving[:3] - fixed, axis=1)
    fixed[2, 1] += rack

    def residuals(unknowns: np.ndarray) -> np.ndarray:
        x, y, a, b, c = unknowns.tolist()
        skew = np.array([[0.0, -c, b], [c, 0.0, -a], [-b, a, 0.0]])  # of a Gibbs vector
        change = (skew + skew @ skew) * (2.0 / (1.0 + a * a + b * b + c * c))
        points = moving + moving @ change.T + (x, y, travel)
        u, v = (points[3:] - top).tolist()
        miss = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2]
        return np.concatenate([np.linalg.norm(points[:3] - fixed, axis=1) - lengths, miss])

    return float(least_squares(residuals, np.zeros(5), method="lm").x[1])


def compare_sweeps(rigid: Path, output: Path) -> None:
    """Print the cost of a pose on a 301 x 301 grid."""
    document = yaml.safe_load(rigid.read_text())
    poses = np.random.default_rng(0).uniform(-1, 1, (200, 2)) * (TRAVEL, RACK)
    peer = seconds(lambda: [scipy_pose(document, *pose) for pose in poses]) / len(poses)
    ours = Suspension.load(rigid).sweep(TRAVEL, RACK).columns["track_change"].item()
    difference = abs(ours - scipy_pose(document, TRAVEL, RACK))
    print(f"least_squares (lm), one pose: {1e6 * peer:.0f} us; it differs by {difference:.0e} m")
    for label, file in (("rigid", rigid), ("with bushings", FRONT)):
        cost = seconds(lambda file=file: sweep_to_file(file, 301, output)) / 301**2
        print(f"301 x 301 with CSV, {label}: {1e6 * cost:.2f} us a pose, 1/{peer / cost:.0f}")


def compare_sizes(output: Path) -> None:
    """Print time and peak memory by size, each in a process of its own."""
    for size in (101, 317, 1001):
        command = [sys.executable, __file__, str(size), str(output)]
        cost, megabytes = json.loads(subprocess.check_output(command))
        print(
            f"{size**2:>9,} poses with bushings and CSV: {cost:.2f} s, "
            f"{1e6 * cost / size**2:.2f} us a pose, peak {megabytes:.0f} MB"
        )


def compare_lookups() -> None:
    """Print the cost of four wheels. SciPy gets all four columns of an axle in one call."""
    front, rear = load_axle(FRONT, steered=True), load_axle(REAR, steered=False)

    def interpolator(sweep: Sweep, *axes: np.ndarray) -> RegularGridInterpolator:
        values = np.stack([sweep.columns[name] for name in ALIGNMENT], axis=-1)
        return RegularGridInterpolator(axes, values.squeeze())

    peers = interpolator(front, front.travels, front.racks), interpolator(rear, rear.travels)
    samples = np.random.default_rng(0).uniform(-RACK, RACK, (2000, 5)).tolist()
    named = [(dict(zip(CORNERS, sample, strict=False)), sample[4]) for sample in samples]

    def ours() -> None:
        for travels, rack in named:
            corner_alignments(front, rear, travels, rack)

    def theirs() -> None:
        for a, b, c, d, rack in samples:
            peers[0]([(a, rack), (b, -rack)])
            peers[1]([(c,), (d,)])

    cost, peer = (seconds(work, 5) / len(samples) for work in (ours, theirs))
    print(
        f"four-wheel lookup: {1e6 * cost:.1f} us; RegularGridInterpolator {1e6 * peer:.1f} us, "
        f"{peer / cost:.1f} times as long"
    )


def main() -> None:
    """Run the three comparisons, or one size for `compare_sizes`."""
    if sys.argv[1:]:
        cost = seconds(lambda: sweep_to_file(FRONT, int(sys.argv[1]), Path(sys.argv[2])), 1)
        peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
        print([cost, int(peak) / 1024])
        return
    with tempfile.TemporaryDirectory() as folder:
        rigid, output = Path(folder, "rigid.yaml"), Path(folder, "sweep.csv")
        document = yaml.safe_load(FRONT.read_text())
        del document["bushings"]
        rigid.write_text(yaml.safe_dump(document, sort_keys=False))
        compare_sweeps(rigid, output)
        compare_lookups()
        compare_sizes(output)


if __name__ == "__main__":
    main()
