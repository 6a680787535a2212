"""The package's one error, and wording for its commonest causes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches


class SuspkinError(ValueError):
    """Bad input. The message is one line that names the file, the place and the cause."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file or a place in front of the block's error."""
    try:
        yield
    except SuspkinError as error:
        raise SuspkinError(f"{place}: {error}") from error


@contextmanager
def accessing(file: object, verb: str) -> Iterator[None]:
    """Report the system's refusal to `read` or `write` a file. A closed pipe is no such error."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SuspkinError(f"{file}: cannot {verb} it: {error.strerror}") from error


def listed(names: Sequence[str], limit: int) -> str:
    """Join names for a message, up to a limit."""
    return ", ".join(names[:limit]) + (", ..." if len(names) > limit else "")


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """Say that `name` is no valid `what`, and offer the nearest choice or else all of them."""
    valid = list(choices)
    nearest = get_close_matches(str(name).lower(), valid, n=1, cutoff=0.75)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(valid)}"
    return f"unknown {what} {name!r}; {hint}"
