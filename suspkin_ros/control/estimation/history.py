"""The commands that were given, of which a delayed steering has yet to see the latest."""

from __future__ import annotations

import math
from collections import deque

MEMORY = 3.0  # s: longer than the longest dead time plus the longest gap that is bridged


class History:
    """A command over time. Each value holds until the next; the first holds for ever before."""

    def __init__(self, value: float) -> None:
        self.latest, self.time = value, -math.inf
        self._entries = deque([(-math.inf, value)])

    def add(self, time: float, value: float) -> None:
        """Record the command given at `time`."""
        self.latest, self.time = value, time
        self._entries.append((time, value))
        while self._entries[1][0] < time - MEMORY:
            self._entries.popleft()

    def mean(self, start: float, end: float) -> float:
        """Give the mean command between two times."""
        total, until = 0.0, end
        for time, value in reversed(self._entries):
            if time <= start:
                break
            if time < until:
                total, until = total + value * (until - time), time
        return (total + value * (until - start)) / (end - start) if end > start else value

    def last(self, start: float, end: float) -> tuple[float, float]:
        """Give the last command before `end`, and when it began, or `start` if that is later."""
        time, value = next(entry for entry in reversed(self._entries) if entry[0] < end)
        return value, max(time, start)

    def pending(self, time: float, delay: float, count: int) -> list[float]:
        """Give the commands of the last `delay` seconds in `count` equal parts, then the latest."""
        edges = [time - delay * (1 - part / count) for part in range(count + 1)] if count else []
        return [*map(self.mean, edges, edges[1:]), self.latest]
