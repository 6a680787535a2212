"""What is kept of one lap."""

from __future__ import annotations

import math
import pickle
import threading
from functools import lru_cache
from typing import NamedTuple

from suspkin_ros.studies.laps.study import Study

INSIDE, CROSSED, INCOMPLETE, FAILED = OUTCOMES = ("inside", "crossed", "incomplete", "failed")
ATTEMPTS = 3  # A lap is given up once this many workers have died while driving it.

# Cars share compiled functions and their buffers, and a Dask worker may have several threads.
_ONE_LAP_AT_A_TIME = threading.Lock()


class Record(NamedTuple):
    """A lap is `incomplete` if it crossed no edge, but did not finish or broke an event's rule."""

    lap: int
    outcome: str
    clearance: float = math.nan  # m, the minimum
    distance: float = math.nan  # m along the path, at that minimum
    duration: float = math.nan  # s
    remark: str = ""


def recorded(pickled: bytes, lap: int) -> Record:
    """Drive a lap of the study that a worker was sent. Whatever goes wrong is the lap's result."""
    study = _unpickled(pickled)
    try:
        with _ONE_LAP_AT_A_TIME:
            run = study.drive(lap)
        summary, closest = run.summary(), run.closest()
        outcome = INSIDE if run.succeeded else CROSSED if summary["violations"] else INCOMPLETE
        clearance, distance = (closest.clearance, closest.distance) if closest else (math.nan,) * 2
        remark = "" if outcome == INSIDE else run.verdict()
        return Record(lap, outcome, clearance, distance, summary["duration"], remark)
    except Exception as error:
        return Record(lap, FAILED, remark=" ".join(f"{type(error).__name__}: {error}".split()))


@lru_cache(maxsize=1)
def _unpickled(study: bytes) -> Study:
    """Keep the study, so that the car that the controller believes is modelled only once."""
    return pickle.loads(study)


def lost(lap: int) -> Record:
    """Give the record of a lap whose workers kept dying."""
    return Record(lap, FAILED, remark="each worker that drove it died")
