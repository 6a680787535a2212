"""Stamps, and their age where they may or may not come from the node's own clock."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from suspkin_ros.common.notes import note

SECOND = 1_000_000_000  # stamps are whole nanoseconds, so that equal stamps compare equal
TIME_JUMP = SECOND // 4  # ns: a stamp further back than this means that time has started again
SAME_CLOCK = SECOND  # ns: a stamp that is this recent shows that the clocks are one
OTHER_CLOCK = 60 * SECOND  # ns: a greater age is no delay, but means that a clock has been set


def nanoseconds(stamp: Any) -> int:
    """Read a `builtin_interfaces/Time` or `Duration`."""
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


class StampAge:
    """Gives the time since a stamp (ns): by the clock, or a stated latency, or else zero.

    Once the clocks have agreed, a growing age is a delay, and not taken for another clock.
    """

    def __init__(self, clock: Callable[[], int] | None, latency: float | None) -> None:
        self._clock, self._latency = clock, latency
        self.measured: bool | None = None  # whether the last age came from the clock

    def __call__(self, stamp: int) -> int:
        if self._clock is None or self._latency is not None:
            return round((self._latency or 0.0) * SECOND)
        now = self._clock()
        age = round(now - stamp, -3)  # to microseconds: a bag offsets its log times by a few ns
        if abs(age) <= SAME_CLOCK:
            self.measured = True
        elif not (self.measured and 0 < age <= OTHER_CLOCK):
            if now and self.measured is not False:  # simulated time is zero until it is first sent
                note(
                    f"the odometry's stamps are {abs(age) / SECOND:.3g} s from the clock, so its "
                    "latency is taken as zero; set assumed_latency if it has any"
                )
            self.measured = False
        return max(age, 0) if self.measured else 0
