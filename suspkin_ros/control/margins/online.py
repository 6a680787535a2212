"""The margin that sizes itself: MACT's law gives its shape, and the plans' errors its size.

    bound  = q_floor + q_gain v^2 |kappa|        which a share `MISSES` of the errors pass
    margin = bound ln(risk) / ln(MISSES)         with the heading's uncertainty added to its floor

The bound is tracked as adaptive conformal prediction tracks a quantile: each score moves it by

    ln q += rate share (miss - MISSES)

where `share` is that term's part of the bound, so a straight teaches the floor and a bend the
gain. A lap has too few scores to show a small risk, so the tail is taken to be exponential. An
error that comes near the margin widens it at once.
"""

from __future__ import annotations

import math

from suspkin_ros.control.estimation.estimate import Estimate
from suspkin_ros.control.estimation.plan_errors import LARGE_ERROR, RESPONSE_TIME, PlanError
from suspkin_ros.control.margins.base import Margin, Tightening, chosen
from suspkin_ros.control.scaling import SALOON_WHEELBASE
from suspkin_ros.control.settings import ControllerSettings

MISSES = 0.1  # a share that a few seconds of driving can measure
FIRST_BOUND = Tightening(floor=0.05, gain=0.015)  # m, s^2: covers a data sheet that is far off
LEAST_BOUND = Tightening(floor=0.002, gain=0.0003)  # m, s^2: lower ones could not rise in time
LARGEST_BOUND = Tightening(floor=LARGE_ERROR * SALOON_WHEELBASE, gain=0.2)  # m, s^2
LEAST_FLOOR = 0.01  # m by which the MPC itself may cut its corridor
FIRST_RATE = 3.0  # 1/s: with no miss, the bound halves in its first 3 s
LAST_RATE = 0.2  # 1/s: in the end it remembers about a minute
SETTLING = 8.0  # s of evidence that halve the rate
EXCITING_SPEED = 3.0  # wheelbases a second: at lower speeds, small errors prove less
SMALL_ERROR = 0.12  # of the bound: an error below this is rare once the bound has settled
SHRINK_GAIN = 3.0  # times as fast, that the bound shrinks on such errors
NEAR_MISS = 0.6  # of the margin: a larger error widens it until it is this share


class MactOnline(Margin):
    """Starts wide, and shrinks with evidence."""

    starts_wide = True
    trusted_usage = 1.0  # it measures what saturation does

    def configure(self, settings: ControllerSettings) -> None:
        self.least = Tightening(
            floor=chosen(settings.margin_floor, self.scaled(LEAST_FLOOR)),
            gain=chosen(settings.margin_gain, 0.0),
        )
        self._tail = math.log(settings.margin_risk) / math.log(MISSES)
        self._sigmas = settings.risk_sigmas

    def reset(self) -> None:
        self._bound = [self.scaled(first) for first in FIRST_BOUND]
        self._smooth = list(self._bound)
        self._evidence = [0.0, 0.0]  # s

    @property
    def usual(self) -> Tightening:
        size = math.sqrt(self.scaled(1.0))  # a small car that races errs by more of its length
        return Tightening(*map(max, self.least, (size * usual for usual in FIRST_BOUND)))

    @property
    def straight_error(self) -> float:
        return self._smooth[0]

    def learn(self, score: PlanError) -> None:
        terms = self._bound[0], self._bound[1] * score.demand
        bound = sum(terms)
        missed = score.error > bound
        wide = self._bound[0] > self.scaled(FIRST_BOUND.floor)  # which may be what keeps it slow
        excitation = (
            1.0 if missed or wide else min(score.speed / (EXCITING_SPEED * self.car.wheelbase), 1.0)
        )
        short = max(score.error / (NEAR_MISS * self._tail * bound), 1.0) if missed else 1.0
        step = missed - MISSES * (SHRINK_GAIN if score.error < SMALL_ERROR * bound else 1.0)
        follow = score.duration / RESPONSE_TIME  # the car could not follow a quicker margin
        for index, term in enumerate(terms):
            share = term / bound
            evidence = score.duration * share * excitation
            rate = LAST_RATE + FIRST_RATE / (1 + self._evidence[index] / SETTLING)
            self._evidence[index] += evidence
            value = self._bound[index] * math.exp(rate * evidence * step)
            value *= short**share
            value = min(value, self.scaled(LARGEST_BOUND[index]))
            self._bound[index] = value = max(value, self.scaled(LEAST_BOUND[index]))
            self._smooth[index] += follow * (value - self._smooth[index])

    def tighten(self, estimate: Estimate) -> Tightening:
        floor, gain = self._smooth
        floor = math.hypot(self._tail * floor, self._sigmas * estimate.nose_sigma)
        floor += self.scaled(LEAST_FLOOR)
        return Tightening(max(floor, self.least.floor), max(self._tail * gain, self.least.gain))
