"""Which of the controller's limits set a run's pace, though the user never chose them."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from suspkin_ros.control.settings import ControllerSettings

NAMED_SHARE = 0.1  # of a run's steps: a limit that binds less often is not worth naming


def default_limits(run: Mapping[str, np.ndarray], chosen: Collection[str]) -> dict[str, float]:
    """Give the share of the steps spent at each default limit. `chosen` names the user's own."""
    speed, shares = np.abs(run["speed"]), {}
    measured = (  # each with the share of its limit within which the controller holds it
        ("max_speed", speed, 0.01),
        ("max_lateral_acceleration", speed * np.abs(run.get("yaw_rate", 0.0)), 0.1),
    )
    for name, values, band in measured:
        excess = values / ControllerSettings.declarations()[name].default - 1
        share = float(np.mean(np.abs(excess) < band))
        # A car that is more often beyond a default than at it was given another limit.
        if name not in chosen and share > max(NAMED_SHARE, np.mean(excess > band)):
            shares[name] = share
    return shares
