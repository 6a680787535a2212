"""`suspkin laptime`: a lap or an event at the car's own limit, without a controller."""

from __future__ import annotations

import argparse
from pathlib import Path

from suspkin_ros.cli.driving import add_path_arguments, read_path
from suspkin_ros.cli.outputs import add_output_folder, text_table
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped, write_json
from suspkin_ros.common.guard import claim
from suspkin_ros.common.notes import listening
from suspkin_ros.reports import laptime as report
from suspkin_ros.studies.laptime.limit_lap import FASTEST, LimitLap, load_car
from suspkin_ros.studies.laptime.sweeps import KeySweep

FILES = ("summary.json", "line.csv", "report.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--vehicle", metavar="YAML", default=shipped("sedan.yaml"), help="default: the sedan")
    add_path_arguments(parser)
    add(
        "--objective",
        choices=("racing", "tracking"),
        default="racing",
        help="the fastest line (default), or the path itself",
    )
    add("--max-speed", metavar="M/S", type=float, default=FASTEST, help="default: the car's own")
    add(
        "--sweep",
        metavar="KEY=LOW:HIGH:N",
        nargs="+",
        action="extend",
        default=[],
        help="also time N values of a key; each key is swept alone",
    )
    add_output_folder(parser, "runs/laptime")


def run(arguments: argparse.Namespace) -> int:
    """Work out the lap and its sweeps, print them and save them."""
    if not 0 < arguments.max_speed <= FASTEST:
        raise SuspkinError(f"--max-speed must be above 0 and at most {FASTEST:g} m/s")
    with listening() as notes:
        car = load_car(arguments.vehicle)
        path, event = read_path(arguments, car)
        sweeps = [KeySweep(text, car) for text in arguments.sweep]
        if len({sweep.key for sweep in sweeps}) < len(sweeps):
            raise SuspkinError("--sweep names a key twice")
        claim(*FILES, within=arguments.output)
        lap = LimitLap(car, path, event, arguments.objective == "racing", arguments.max_speed)
        summary = lap.summary() | {"sweeps": {sweep.key: sweep.run(lap) for sweep in sweeps}}
    files = {name: getattr(arguments, name) for name in ("vehicle", "path", "bounds")}
    about = {name: Path(file).name for name, file in files.items() if file}
    print(*report.answer(summary), sep="\n")
    for key, sweep in summary["sweeps"].items():
        print("", text_table(report.sweep_rows(key, sweep, lap.time)), sep="\n")
    figures, line, page = (arguments.output / name for name in FILES)
    lap.as_path().save(line)
    report.write_report(page, lap.lap, summary, about, notes)
    write_json(figures, summary | about)
    print(f"Report: {page}")
    return 0
