"""`suspkin laptime`: a lap or an event at the car's own limit, without a controller."""

from __future__ import annotations

import argparse

from suspkin_ros.cli.driving import add_path_arguments, file_names, read_path
from suspkin_ros.cli.flags import Number
from suspkin_ros.cli.outputs import add_output_folder, text_table
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import shipped, write_json
from suspkin_ros.common.guard import claim
from suspkin_ros.reports import laptime as report
from suspkin_ros.studies.laptime.limit_lap import FASTEST, LimitLap, load_car
from suspkin_ros.studies.laptime.sweeps import KeySweep

FILES = ("summary.json", "line.csv", "report.html")
SLOWEST = 0.1  # m/s: far below any speed at which a lap is timed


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
    speed = Number.within(SLOWEST, FASTEST)
    add("--max-speed", metavar="M/S", action=speed, default=FASTEST, help="default: the car's own")
    add(
        "--sweep",
        metavar="KEY=LOW:HIGH:N",
        nargs="+",
        action="extend",
        default=[],
        help="also time N values of a key; each key is swept alone",
    )
    add_output_folder(parser, "runs/laptime")


def run(arguments: argparse.Namespace) -> None:
    """Work out the lap and its sweeps, print them and save them."""
    car = load_car(arguments.vehicle)
    path, event = read_path(arguments, car)
    sweeps = [KeySweep(text, car) for text in arguments.sweep]
    if len({sweep.key for sweep in sweeps}) < len(sweeps):
        raise SuspkinError("--sweep names a key twice")
    claim(*FILES, within=arguments.output)
    lap = LimitLap(car, path, event, arguments.objective == "racing", arguments.max_speed)
    summary = lap.summary() | {"sweeps": {sweep.key: sweep.run(lap) for sweep in sweeps}}
    about = file_names(arguments)
    print(*report.answer(summary), sep="\n")
    for key, sweep in summary["sweeps"].items():
        print("", text_table(report.sweep_rows(key, sweep, lap.time)), sep="\n")
    figures, line, page = (arguments.output / name for name in FILES)
    lap.as_path().save(line)
    report.write_report(page, lap.lap, summary, about, arguments.notes)
    write_json(figures, summary | about)
    print(f"Report: {page}")
