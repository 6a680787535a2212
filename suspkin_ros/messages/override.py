"""Noticing that something behind the adapter changes its commands.

Autoware's gate, Nav2's collision monitor and a joystick's multiplexer can each slow, hold or steer
the car. A controller that did not know would take them for a hill, a weak motor or slow steering.
"""

from __future__ import annotations

import math
from collections import deque

TRANSIT = 0.5  # s that a command may take to reach the drive, through a smoother too
SETTLING = 0.5  # s after the last changed command, in which the car still responds to it
STEER_TOLERANCE = 0.005  # rad: a smaller change of the steering is rounding


class Override:
    """Compares the commands that reach the drive with those that were sent. Times are in seconds.

    A command is an effort, which is a speed or an acceleration, and a steering angle. `speed` says
    that the effort is being changed, and `steering` that someone else has taken the wheel. Both
    keep their values while no command reaches the drive.
    """

    def __init__(self, effort_tolerance: float) -> None:
        self.speed = self.steering = False
        self._tolerances = effort_tolerance, STEER_TOLERANCE
        self._changed = [-math.inf, -math.inf]  # when the effort and the steering last differed
        self._sent: deque[tuple[float, tuple[float, float]]] = deque()

    def on_sent(self, command: tuple[float, float], now: float) -> None:
        """Take a command that the adapter sends."""
        self._sent.append((now, command))
        while self._sent[0][0] < now - TRANSIT:
            self._sent.popleft()

    def on_applied(self, command: tuple[float, float], now: float) -> None:
        """Take a command that reaches the drive."""
        for part, tolerance in enumerate(self._tolerances):
            sent = [one[part] for then, one in self._sent if then >= now - TRANSIT]
            if not (sent and min(sent) - tolerance <= command[part] <= max(sent) + tolerance):
                self._changed[part] = now
        self.speed, steered = (now - changed <= SETTLING for changed in self._changed)
        # A controller in shadow plans from the other driver's steering, so the two soon agree.
        self.steering = steered or (self.steering and self.speed)
