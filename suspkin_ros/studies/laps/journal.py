"""The laps that are done, on disk, so that a study can resume.

The first line tells which study they belong to, and each further line is a lap's record in JSON.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import suspkin_ros
from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.files import write_text
from suspkin_ros.studies.laps.record import FAILED, Record
from suspkin_ros.studies.laps.study import Study


class Journal:
    """Holds every record of one study, even of laps beyond those that it now asks for."""

    def __init__(self, file: Path, study: Study, restart: bool = False) -> None:
        """Read what an earlier run left. Laps that failed in it are forgotten, to be tried anew."""
        self._file = file
        self.records: dict[int, Record] = {}
        for line in [] if restart else check_journal(file, study):
            with suppress(ValueError, TypeError):  # cut short by a crash
                if (record := Record(*json.loads(line))).outcome != FAILED:
                    self.records[record.lap] = record
        lines = [_identity(study), *map(json.dumps, self.records.values())]
        write_text(file, "\n".join(lines) + "\n")

    def add(self, record: Record) -> None:
        """Keep a record, safely on the disk."""
        self.records[record.lap] = record
        try:
            with open(self._file, "a", encoding="utf-8") as stream:
                print(json.dumps(record), file=stream, flush=True)
                os.fsync(stream)
        except OSError as error:
            raise SuspkinError(f"{self._file}: cannot write it: {error.strerror}") from error


def check_journal(file: Path, study: Study) -> list[str]:
    """Refuse a journal of another study; give the lines of its records."""
    try:
        identity, *lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
    except FileNotFoundError:
        return []
    except OSError as error:
        raise SuspkinError(f"{file}: cannot read it: {error.strerror}") from error
    if identity != _identity(study):
        raise SuspkinError(
            f"{file}: its laps are of another study, car, path or release; "
            "choose another folder, or discard them with --restart"
        )
    return lines


def _identity(study: Study) -> str:
    """Hash all that decides a lap's result: the study's keys, its files, and the program."""
    digest = sha256(json.dumps(study.document | {"laps": 0}, sort_keys=True).encode())
    files = (*study.sources, *Path(suspkin_ros.__file__).parent.rglob("*.py"))
    digest.update(b"".join(sorted(sha256(file.read_bytes()).digest() for file in files)))
    return json.dumps({"study": digest.hexdigest()})
