"""Pairing two topics of one tick by stamp, whichever of them arrives first."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from suspkin_ros.messages.clock import SECOND

MEMORY = 128  # partner values kept
MAX_SKEW = SECOND // 2  # ns by which one topic may run ahead of the other


class Pairing:
    """Calls `release(message, value)` for each leading message, in order, with its partner's value.

    While the two topics share their stamps, a message waits for its partner. Otherwise it goes at
    once with the latest value, or with None if there is none from the last `lifetime` seconds.
    """

    def __init__(
        self, release: Callable[[Any, float | None], None], lifetime: float = math.inf
    ) -> None:
        self.in_step = False  # the last message had a partner with its stamp
        self.waiting: deque[tuple[int, Any]] = deque()
        self._release, self._lifetime = release, lifetime * SECOND
        self._values: dict[int, float | None] = {}
        self._released: int | None = None
        self._age = 0  # ns since a value came, by the leading topic's clock

    def lead(self, stamp: int, message: Any) -> None:
        """Take a leading message."""
        if self.waiting and stamp == self.waiting[-1][0]:
            return
        if self.waiting and not 0 <= stamp - self.waiting[0][0] <= MAX_SKEW:
            self.flush()
        self.waiting.append((stamp, message))
        self._release_ready()

    def partner(self, stamp: int, value: float | None) -> None:
        """Take a value of the other topic."""
        self._values.pop(stamp, None)
        self._values[stamp], self._age = value, 0
        if len(self._values) > MEMORY:
            del self._values[next(iter(self._values))]
        self.in_step |= stamp == self._released
        self._release_ready()

    def flush(self) -> None:
        """Stop waiting."""
        while self.waiting:
            self._release_first()

    def discard(self) -> None:
        """Drop the messages that wait, for a newer one: their partner is too late to wait for."""
        if self.waiting:
            self.waiting.clear()
            self.in_step = False

    def _release_ready(self) -> None:
        while self.waiting:
            stamp = self.waiting[0][0]
            overtaken = 0 < next(reversed(self._values), stamp) - stamp <= MAX_SKEW
            if self.in_step and stamp not in self._values and not overtaken:
                return
            self._release_first()

    def _release_first(self) -> None:
        stamp, message = self.waiting.popleft()
        if self._released is not None:
            self._age += min(max(stamp - self._released, 0), MAX_SKEW)
        self._released, self.in_step = stamp, stamp in self._values
        latest = next(reversed(self._values.values()), None)
        self._release(
            message, self._values.get(stamp, latest if self._age <= self._lifetime else None)
        )
