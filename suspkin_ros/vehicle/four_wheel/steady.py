"""Steady running: the states whose rates are all zero, by Newton's method.

The unknowns are the state, the rack's travel and the traction. The speed is one more equation,
and the last sets the bend: by its lateral acceleration, or by the tyres' mean slip angle, which
keeps growing through the limit where the acceleration turns back. A share of the yaw rate is
added to that slip, since a slow car reaches its lock with hardly any.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from suspkin_ros.vehicle.four_wheel.equations import (
    FORWARD,
    SIZE,
    SLIP_ANGLES,
    SLIP_RATIOS,
    TRAVELS,
    Controls,
    Equations,
    Instant,
)

RACK, TRACTION = SIZE, SIZE + 1  # among the unknowns
SPEED, YAW_RATE = SIZE, SIZE + 2  # among the values of `Equations.linearised`
TOLERANCE = 1e-6  # of the last correction to any unknown, in SI; the error left is about its square
MAX_ITERATIONS = 40
MAX_TURN = 0.05  # rad of slip in one iteration
MAX_SPIN = 0.015  # of slip ratio in one iteration: from near the peak, a full step would overshoot
MAX_RISE = 0.2  # of the range of travel, in one iteration
FIRST_SLIP = 0.15  # of the slip angle at which a linear tyre would reach its grip
SLIP_GROWTH = 1.35  # from one bend's slip to the next, since the curve flattens toward the limit
MAX_SLIP = 0.7  # rad: beyond any tyre's peak
REFINEMENTS = 4  # halvings of the last step toward the limit
Test = Callable[[Instant], bool]
_OUTWARD = np.array([-1.0, 1.0, -1.0, 1.0]) / 4  # the mean slip angle in a left bend


def unknowns_of(instant: Instant) -> np.ndarray:
    """Give the state, the rack's travel and the traction."""
    return np.r_[instant.state, instant.controls.rack, instant.controls.traction]


class Trimmer:
    """Finds a car's steady states at one speed (m/s), under all `controls` but the first two.

    `travel` (m) is the range of the wheels' travel, which sizes the steps.
    """

    def __init__(
        self, equations: Equations, travel: float, speed: float, controls: Controls
    ) -> None:
        self._equations, self._speed, self._controls = equations, speed, controls
        self._reach = np.full(SIZE + 2, np.inf)
        self._reach[TRAVELS], self._reach[SLIP_ANGLES] = MAX_RISE * travel, MAX_TURN
        self._reach[SLIP_RATIOS] = MAX_SPIN
        self._slip_per_yaw_rate = 0.0  # s

    def straight(self, state: np.ndarray) -> Instant | None:
        """Give straight running, from a state near it."""
        guess = np.r_[state, 0.0, self._controls.traction]
        guess[FORWARD] = self._speed
        return self.bend(guess, 0.0)

    def bend(self, guess: np.ndarray, lateral_acceleration: float) -> Instant | None:
        """Give the left bend with this acceleration (m/s^2), from unknowns near it."""
        return self._solve(guess, 0.0, 1.0, lateral_acceleration / self._speed)

    def to_limit(
        self, straight: Instant, peak_slip: float, lock: float, holds: Test
    ) -> list[Instant]:
        """Give bends of rising acceleration, up to the greatest for which `holds` is true.

        `peak_slip` (rad) is the tyres' grip over their stiffness, which sizes the steps. The
        curvature at the steering's `lock` (1/m) counts as much.
        """
        self._slip_per_yaw_rate = peak_slip / (lock * self._speed)
        trims = [straight]
        slip = FIRST_SLIP * peak_slip
        while slip < MAX_SLIP and (trim := self._harder(trims, slip, holds)):
            trims.append(trim)
            slip = slip * SLIP_GROWTH + FIRST_SLIP * peak_slip
        # The limit lies within a step of the last bend: close in on it from both sides.
        above, below = slip, self._slip(trims[max(len(trims) - 2, 0)])
        for _ in range(REFINEMENTS):
            best = self._slip(trims[-1])
            if trim := self._harder(trims, (best + above) / 2, holds):
                trims, below = [*trims, trim], best
            elif trim := self._harder(trims, (best + below) / 2, holds):
                trims, above = [*trims[:-1], trim], best
            else:
                above, below = (best + above) / 2, (best + below) / 2
        return trims

    def _harder(self, trims: list[Instant], slip: float, holds: Test) -> Instant | None:
        """Give the bend at a mean slip angle, if it holds and is harder than the last."""
        guess = unknowns_of(trims[-1])
        if len(trims) > 1:
            before, last = map(self._slip, trims[-2:])
            guess += (guess - unknowns_of(trims[-2])) * (slip - last) / (last - before)
        trim = self._solve(guess, 1.0, self._slip_per_yaw_rate, slip)
        if not trim or not holds(trim):
            return None
        return trim if trim.lateral_acceleration > trims[-1].lateral_acceleration else None

    def _slip(self, trim: Instant) -> float:
        return float(_OUTWARD @ trim.state[SLIP_ANGLES] + self._slip_per_yaw_rate * trim.motion[2])

    def _controlled(self, unknowns: np.ndarray) -> Controls:
        return Controls(unknowns[RACK], unknowns[TRACTION], *self._controls[2:])

    @np.errstate(all="ignore")
    def _solve(
        self, unknowns: np.ndarray, per_slip: float, per_yaw_rate: float, target: float
    ) -> Instant | None:
        """Give the steady state in which a sum of the mean slip and the yaw rate meets a target."""
        by_slip = np.zeros(SIZE + 2)
        by_slip[SLIP_ANGLES] = per_slip * _OUTWARD
        for _ in range(MAX_ITERATIONS):
            values, slopes = self._equations.linearised(unknowns[:SIZE], self._controlled(unknowns))
            bend = by_slip @ unknowns + per_yaw_rate * values[YAW_RATE]
            errors = np.r_[values[:SIZE], values[SPEED] - self._speed, bend - target]
            matrix = np.vstack([slopes[: SPEED + 1], by_slip + per_yaw_rate * slopes[YAW_RATE]])
            try:
                step = np.linalg.solve(matrix, -errors)
            except np.linalg.LinAlgError:
                return None
            if not np.isfinite(size := abs(step).max()):
                return None
            unknowns = unknowns + step / max(1.0, (abs(step) / self._reach).max())
            if size < TOLERANCE:
                return self._equations.instant(unknowns[:SIZE], self._controlled(unknowns))
        return None
