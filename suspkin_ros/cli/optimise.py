"""`suspkin optimise`: move hardpoints, rates and angles within boxes until targets are met."""

from __future__ import annotations

import argparse

from suspkin_ros.cli.outputs import add_output_folder, text_table
from suspkin_ros.common.guard import claim
from suspkin_ros.studies.design.goals import read_goals
from suspkin_ros.studies.design.outcome import Outcome, output_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("goals", help="a YAML file of the design, its boxes and its targets")
    add_output_folder(parser, "runs/optimise")


def run(arguments: argparse.Namespace) -> int:
    """Search, print and save; the status is 1 if a target is missed."""
    goals = read_goals(arguments.goals)
    files = output_files(goals, arguments.output).values()
    claim(*files)
    outcome = Outcome(goals)
    tables = [text_table(rows) for rows in outcome.tables()]
    print(*tables, "\n".join(outcome.verdict()), sep="\n\n")
    outcome.save(arguments.output, arguments.notes)
    print("Wrote", ", ".join(map(str, files)))
    return 1 if outcome.missed else 0
