"""Which files a command may replace.

It never replaces one of its inputs. It replaces another file only if the user named that file as
an output, or if the same command wrote it and it has not changed since. For that, each folder keeps
a record of the files that were written there without being named.

Every reader calls `reading` and every writer calls `claim`, so the rule holds by itself. A command
also claims its unnamed outputs at its start, so that a refusal comes before any work or any write.
Outside `guarding`, as in a user's Python program, nothing is refused or recorded.
"""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from suspkin_ros.common.errors import SuspkinError

FileName = str | os.PathLike[str]
RECORD = ".suspkin"  # JSON: for each file's name, the command that wrote it and its digest
APPENDED = ".jsonl"  # such a file grows after it is written, so no digest is kept of it


@dataclass(eq=False)
class _Guard:
    command: str
    inputs: set[Path] = field(default_factory=set)
    outputs: dict[Path, bool] = field(default_factory=dict)  # whether the user named it
    written: set[Path] = field(default_factory=set)


_guards: list[_Guard] = []


@contextmanager
def guarding(command: str, named: Iterable[FileName] = ()) -> Iterator[set[Path]]:
    """Apply the rule within the block, and gather its inputs. The user has `named` some outputs."""
    _guards.append(guard := _Guard(command))
    try:
        for file in named:
            if _real(file) in guard.outputs:
                raise SuspkinError(f"{file}: it is named for two outputs")
            _refuse_unwritable(file)
            guard.outputs[_real(file)] = True
        yield guard.inputs
    finally:
        _guards.remove(guard)


def reading(file: FileName) -> None:
    """Mark a file as an input, unless the command has only just written it."""
    for guard in (guard for guard in _guards if _real(file) not in guard.written):
        _refuse_input(file, guard.outputs)
        guard.inputs.add(_real(file))


def claim(*files: FileName, within: FileName = "") -> None:
    """Mark files as outputs, or refuse them and name all that may not be replaced."""
    foreign = []
    for file in (Path(within, name) for name in files if _guards):
        guard = _guards[-1]
        _refuse_input(file, guard.inputs)
        if _real(file) not in guard.outputs and file.exists() and not _is_own(_real(file)):
            foreign.append(str(file))
        else:
            _refuse_unwritable(file)
            guard.outputs.setdefault(_real(file), False)
    if foreign:
        them = "them" if foreign[1:] else "it"
        raise SuspkinError(
            f"{', '.join(foreign)}: this command would replace {them}, but has no record of "
            f"writing that content; move or delete {them}, or choose another output"
        )


def discard(*files: FileName, within: FileName = "") -> None:
    """Remove those of the files that an earlier run wrote, since they would pass for this one's."""
    for file in (_real(Path(within, name)) for name in files if _guards):
        if file not in _guards[-1].inputs and _is_own(file):
            with suppress(OSError):
                file.unlink()
                if os.listdir(file.parent) == [RECORD]:
                    file.with_name(RECORD).unlink()


def remember(file: Path) -> None:
    """Record a file that has just been written. Without room for that, it counts as the user's."""
    for guard in _guards:
        guard.written.add(file)
    if _guards and not _guards[-1].outputs.get(file):
        with suppress(OSError), open(file.with_name(RECORD), "a+", encoding="utf-8") as stream:
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(stream, fcntl.LOCK_EX)
            record = _record(file) | {file.name: _entry(file)}
            stream.truncate(0)
            json.dump(record, stream, indent=0)


def _real(file: FileName) -> Path:
    return Path(os.path.realpath(file))


def _refuse_input(file: FileName, others: Iterable[Path]) -> None:
    if os.path.isfile(file) and any(other.exists() and other.samefile(file) for other in others):
        raise SuspkinError(f"{file}: it is the input; choose another name for the output")


def _refuse_unwritable(file: FileName) -> None:
    existing = next(place for place in (Path(file), *_real(file).parents) if os.path.exists(place))
    if existing.is_dir() == (existing == Path(file)):
        kind = "a folder" if existing.is_dir() else "no folder"
        raise SuspkinError(f"{file}: cannot write it: {existing} is {kind}")
    if not os.access(existing, os.W_OK):
        raise SuspkinError(f"{file}: cannot write it: permission denied")


def _is_own(file: Path) -> bool:
    with suppress(OSError):
        return (entry := _record(file).get(file.name)) is not None and entry == _entry(file)
    return False


def _record(file: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(file.with_name(RECORD).read_bytes()))
    return {}


def _entry(file: Path) -> str:
    digest = sha256()
    with open(file, "rb") as stream:
        while file.suffix != APPENDED and (block := stream.read(2**20)):
            digest.update(block)
    return f"{_guards[-1].command} {digest.hexdigest()}"
