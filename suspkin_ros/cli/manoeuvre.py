"""`suspkin manoeuvre`: the whole car in steady bends, or following a steering input."""

from __future__ import annotations

import argparse

from suspkin_ros.cli.flags import Number, flag_of
from suspkin_ros.cli.outputs import require_kind, text_table
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import write_csv
from suspkin_ros.kinematics.quantities import figure_rows
from suspkin_ros.simulation.following import follow, read_inputs
from suspkin_ros.vehicle.forces.drive import motor_limit
from suspkin_ros.vehicle.four_wheel.figures import CAR_FIGURES
from suspkin_ros.vehicle.parameters import Vehicle

MAX_BENDS = 1000
OPTIONS = {"steady": ("speed", "lateral_acceleration"), "follow": ("input",)}  # the first is needed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("kind", choices=OPTIONS, help="left bends, or a steering input")
    parser.add_argument("car", help="vehicle YAML file of a whole car")
    parser.add_argument("-o", "--output", required=True, metavar="CSV", help="the table to write")
    parser.add_argument("--speed", action=Number, metavar="V", help="steady: in m/s")
    parser.add_argument(
        "--lateral-acceleration",
        action=Number,
        nargs="+",
        metavar="A",
        help="steady: in m/s^2, one row each (default: from straight running to the limit)",
    )
    parser.add_argument("--input", metavar="CSV", help="follow: the columns time, speed and steer")


def run(arguments: argparse.Namespace) -> None:
    """Write a row for each bend, or for each row of the input."""
    for kind, names in OPTIONS.items():
        for name in names:
            flag, given = flag_of(name), getattr(arguments, name) is not None
            if given and kind != arguments.kind:
                raise SuspkinError(f"{flag} does not apply to manoeuvre {arguments.kind}")
            if not given and (kind, name) == (arguments.kind, names[0]):
                raise SuspkinError(f"manoeuvre {kind} needs {flag}")
    require_kind(arguments.output, "a table", yaml=False)
    vehicle = Vehicle.load(arguments.car)
    if arguments.kind == "steady":
        rows = _steady(vehicle, arguments)
    else:
        rows = follow(vehicle, *read_inputs(arguments.input, vehicle))
    write_csv(arguments.output, rows[0], (row.values() for row in rows), digits=7)
    print(f"Wrote {arguments.output}")


def _steady(vehicle: Vehicle, arguments: argparse.Namespace) -> list[dict[str, float]]:
    car, speed = vehicle.require_whole_car(), arguments.speed
    wanted = arguments.lateral_acceleration or []
    if len(wanted) > MAX_BENDS:
        raise SuspkinError(f"{len(wanted)} bends are above the limit of {MAX_BENDS}")
    bends = car.bends(speed, wanted or None)
    rows = [car.readings(bend) | {"stable": int(car.is_stable(bend))} for bend in bends]
    if not wanted:
        print(text_table(figure_rows([vehicle.figures()], CAR_FIGURES)))
        print(f"At {speed:g} m/s the limit is {bends[-1].lateral_acceleration:.2f} m/s^2.")
    if unstable := [row["lateral_acceleration"] for row in rows if not row["stable"]]:
        print(f"With the steering held, the car is unstable from {min(unstable):.2f} m/s^2.")
    most = motor_limit(vehicle, speed)
    if weak := [bend.lateral_acceleration for bend in bends if bend.controls.traction > most]:
        print(f"The motor cannot hold this speed from {min(weak):.2f} m/s^2.")
    return rows
