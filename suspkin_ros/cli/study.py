"""`suspkin study`: how often this car leaves this lane, over ranges of what is uncertain."""

from __future__ import annotations

import argparse
import os
import shlex
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from suspkin_ros.cli.flags import Number
from suspkin_ros.cli.outputs import add_output_folder, text_table
from suspkin_ros.common.folders import RUN_FILES
from suspkin_ros.common.guard import claim, discard
from suspkin_ros.common.notes import note
from suspkin_ros.reports.run import save_run
from suspkin_ros.studies.laps.cluster import on_cluster
from suspkin_ros.studies.laps.journal import Journal, check_journal
from suspkin_ros.studies.laps.record import CROSSED, FAILED
from suspkin_ros.studies.laps.results import FILES, REPORT, Results
from suspkin_ros.studies.laps.study import MAX_LAPS, Study, read_study
from suspkin_ros.studies.laps.workers import on_cores

JOURNAL = "journal.jsonl"
MAX_WORKERS = 512


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("study", help="a YAML file of the car, the path and the ranges")
    add_output_folder(parser, "runs/study")
    parser.add_argument("--restart", action="store_true", help="discard the folder's earlier laps")
    add = parser.add_mutually_exclusive_group().add_argument
    workers, lap = (Number.within(1, most, kind=int) for most in (MAX_WORKERS, MAX_LAPS))
    add(
        "--workers",
        metavar="N",
        action=workers,
        help="processes on this machine; default: its cores",
    )
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, to drive the laps there")
    add("--lap", metavar="N", action=lap, help="drive only this lap, with its report in DIR/lap_N")


def run(arguments: argparse.Namespace) -> int:
    """Drive the laps that are left, and report. The status is 1 if one could not be simulated."""
    folder, study = arguments.output, read_study(arguments.study)
    notes = list(arguments.notes)  # those on the study, so that resuming leaves no trace in it
    if arguments.lap:
        check_journal(folder / JOURNAL, study)
        return _repeat(study, arguments.lap, folder / f"lap_{arguments.lap}")
    claim(JOURNAL, *FILES, within=folder)
    journal = Journal(folder / JOURNAL, study, arguments.restart)
    discard(*FILES, within=folder)  # after an interruption, they would pass for this run's
    _drive(study, journal, arguments)
    results = Results(study, journal.records, partial(_command, arguments))
    tables = [text_table(rows) for rows in results.tables()]
    results.save(folder, notes)
    print("\n".join(results.verdict()), *tables, "\n".join(results.advice()), sep="\n\n")
    print(f"Report: {folder / REPORT}")
    return 1 if results.counts[FAILED] else 0


def _drive(study: Study, journal: Journal, arguments: argparse.Namespace) -> None:
    left = [lap for lap in study.laps if lap not in journal.records]
    if done := len(study.laps) - len(left):
        note(f"{arguments.output}: {done} of {len(study.laps)} laps are done already")
    if arguments.scheduler:
        records = on_cluster(study, left, arguments.scheduler)
    else:
        records = on_cores(study, left, arguments.workers or len(os.sched_getaffinity(0)))
    crossed = sum(record.outcome == CROSSED for record in journal.records.values())
    pace = 0.1 if os.isatty(2) else 60.0  # s between updates: a log file gets few
    timing: dict[str, Any] = dict.fromkeys(("delay", "mininterval", "maxinterval"), pace)
    bar = tqdm(total=len(study.laps), initial=done, unit="lap", miniters=1, **timing)
    with bar, closing(records):
        for record in records:
            journal.add(record)
            crossed += record.outcome == CROSSED
            bar.set_postfix(crossed=crossed, refresh=False)
            bar.update()


def _repeat(study: Study, lap: int, folder: Path) -> int:
    claim(*RUN_FILES, within=folder)
    result = study.drive(lap)
    print(result.text())
    print(f"Report: {save_run(result, folder, f'Lap {lap} of the study')}")
    return 0 if result.succeeded else 1


def _command(arguments: argparse.Namespace, lap: int) -> str:
    words = ["suspkin", "study", arguments.study, "--lap", lap, "-o", arguments.output]
    return shlex.join(map(str, words))
