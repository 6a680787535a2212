"""Reading with clear errors and size limits, and writing that loses nothing."""

from __future__ import annotations

import csv
import json
import os
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TextIO

from suspkin_ros.common.errors import SuspkinError, accessing
from suspkin_ros.common.guard import FileName, claim, reading, remember

STREAMS = ("/dev/std", "/dev/fd/")  # even where the shell has led them into a file
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would run such a cell


def shipped(name: str) -> Path:
    """Give the location of a file in the package's `config` folder."""
    return Path(str(files("suspkin_ros") / "config" / name))


@contextmanager
def open_text(file: FileName, max_megabytes: float, errors: str = "strict") -> Iterator[TextIO]:
    """Open a UTF-8 text file, refusing one above the size limit before reading it."""
    reading(file)
    with accessing(file, "read"), open(file, encoding="utf-8-sig", errors=errors) as stream:
        if (size := os.path.getsize(file) / 1e6) > max_megabytes:
            raise SuspkinError(f"{file}: {size:.1f} MB is above the limit of {max_megabytes:g} MB")
        try:
            yield stream
        except UnicodeDecodeError as error:
            raise SuspkinError(f"{file}: it is not UTF-8 text; save it as UTF-8") from error


@contextmanager
def replacing(file: FileName) -> Iterator[Path]:
    """Give a temporary name to write to, which replaces `file` only if the block succeeds.

    The temporary name keeps the suffix, so that writers which go by it still work. A replaced
    file keeps its mode. A pipe or a device is written to, and not replaced.
    """
    claim(file)
    target = Path(os.path.realpath(file))
    is_stream = os.fspath(file).startswith(STREAMS) or (target.exists() and not target.is_file())
    with accessing(file, "write"):
        if is_stream:
            with open(file, "ab") as stream, NamedTemporaryFile(suffix=target.suffix) as copy:
                yield Path(copy.name)
                shutil.copyfileobj(copy, stream)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.getpid()}.{target.name}")
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
        remember(target)


def write_text(file: FileName, text: str) -> None:
    """Write a UTF-8 text file atomically."""
    with replacing(file) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")  # a file's name may be no text


def commented(texts: Iterable[str], mark: str) -> str:
    """Give texts as lines of comment, from which no character in them can break out."""
    printable = ("".join(filter(str.isprintable, text)) for text in texts)
    return "".join(f"{mark} {line}\n" for text in printable for line in textwrap.wrap(text, 98))


def write_json(file: FileName, content: Any) -> None:
    """Write a JSON file atomically."""
    write_text(file, json.dumps(content, indent=2, default=str) + "\n")


def write_csv(
    file: FileName, header: Iterable[str], rows: Iterable[Iterable[object]], digits: int = 10
) -> None:
    """Write a table atomically, with floats to `digits` significant digits and None as empty.

    Text that a spreadsheet would take for a formula gets a leading apostrophe, so pass numbers as
    numbers.
    """

    def cell(value: object) -> object:
        if isinstance(value, str):
            return "'" + value if value.lstrip(" ").startswith(FORMULA_STARTS) else value
        return f"{value:.{digits}g}" if isinstance(value, float) else value

    with replacing(file) as draft, open(draft, "w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(cell, header))
        writer.writerows(map(cell, row) for row in rows)
