"""Noticing that something behind the adapter changes its commands.

Autoware's gate, Nav2's collision monitor and a joystick's multiplexer can each slow or hold the
car. A controller that did not know would take them for a hill or a weak motor.
"""

from __future__ import annotations

import math
from collections import deque

TRANSIT = 0.5  # s that a command may take to reach the drive, through a smoother too
SETTLING = 0.5  # s after the last changed command, in which the car still responds to it


class Override:
    """Compares the speed or the acceleration that reaches the drive with those that were sent."""

    def __init__(self, tolerance: float) -> None:
        self.active = False
        self._tolerance, self._changed = tolerance, -math.inf
        self._sent: deque[tuple[float, float]] = deque()

    def on_sent(self, value: float, now: float) -> None:
        """Take a command that the adapter sends, at a time (s)."""
        self._sent.append((now, value))
        while self._sent[0][0] < now - TRANSIT:
            self._sent.popleft()

    def on_applied(self, value: float, now: float) -> None:
        """Take a command that reaches the drive. `active` keeps its value until the next."""
        recent = [sent for then, sent in self._sent if then >= now - TRANSIT]
        if (
            not recent
            or not min(recent) - self._tolerance <= value <= max(recent) + self._tolerance
        ):
            self._changed = now
        self.active = now - self._changed <= SETTLING
