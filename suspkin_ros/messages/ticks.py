"""Gathering the messages of several topics that bear one stamp."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

BACKLOG = 100  # ticks held before the oldest goes without its missing messages
LEAD = 3 * BACKLOG  # ticks by which a lockstep simulator may be ahead of the recorder


class Ticks:
    """Calls `release(stamp, messages by topic)` once for each stamp of the leading topic, in order.

    A tick goes when it has every `expected` topic, or when a later one has. A topic becomes
    expected once it has been seen in a tick.
    """

    def __init__(
        self, leader: str, expected: set[str], release: Callable[[int, dict[str, Any]], None]
    ) -> None:
        self.released: int | None = None  # the last stamp
        self._leader, self._expected, self._release = leader, {leader, *expected}, release
        self._open: dict[int, dict[str, Any]] = {}
        self._led = 0

    def add(self, topic: str, stamp: int, message: Any) -> None:
        """Take a message. A second one with the same stamp is dropped."""
        if topic == self._leader:
            if stamp < self._led:
                self.flush()
                self.released = None
            self._led = stamp
        if self.released is not None and stamp <= self.released:
            return
        tick = self._open.setdefault(stamp, {})
        tick.setdefault(topic, message)
        if self._leader in tick:
            self._expected |= tick.keys()
        if tick.keys() >= self._expected:
            self.flush(stamp)
        elif len(self._open) > BACKLOG:
            self.flush(min(self._open))

    def flush(self, until: int | None = None) -> None:
        """Release the ticks up to a stamp, or all of them."""
        for stamp in sorted(one for one in self._open if until is None or one <= until):
            if self._leader in (tick := self._open.pop(stamp)):
                self.released = stamp
                self._release(stamp, tick)
