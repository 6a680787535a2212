"""The lag of a drive that takes only a speed.

Such a drive accelerates by (commanded speed - speed) / lag, so the command that gives an
acceleration a is speed + lag a. Recursive least squares finds 1 / lag, apart for braking and for
driving, since many motors brake far more keenly. A drive that takes the acceleration confirms
whatever lag is assumed.
"""

from __future__ import annotations

SHORTEST, LONGEST = 0.02, 1.0  # s: from a model car's brake to a lorry's cruise control
EVIDENCE = (0.02, 5.0)  # (m/s^2)^2 s: at first one gentle step, and at most a second of braking


class SpeedDrive:
    """`leads` holds the lag (s) in braking and in driving."""

    def __init__(self, lag: float) -> None:
        lag = max(lag, SHORTEST)  # without any lead, a car at rest would be given no speed
        self.leads, self._evidence = (lag, lag), [EVIDENCE[0]] * 2

    def learn(self, gap: float, achieved: float, slope: float, duration: float) -> None:
        """Take a command's mean lead over the speed (m/s), and the acceleration that it gave.

        All three are in the direction of travel.
        """
        driving = int(gap > 0)
        lead = self.leads[driving]
        asked = gap / lead
        # An acceleration that only balances the slope cannot be told from it.
        if not (news := min(asked**2, (asked + slope) ** 2) * duration):
            return
        total = self._evidence[driving] + news
        self._evidence[driving] = min(total, EVIDENCE[1])
        bandwidth = (1 + news / total * ((achieved - slope) / asked - 1)) / lead
        lead = max(1 / max(bandwidth, 1 / LONGEST), SHORTEST)
        self.leads = (self.leads[0], lead) if driving else (lead, self.leads[1])
