"""The minimum-time line: where on the road to drive, for this car and its margin.

The unknowns are each knot's move n and the share u by which its squared speed b grows. With

    a_y = b curvature        a_x = (b_next - b) / 2 ds        jerk = v^3 curvature'

a round minimises the sum of ds / v, plus a small cost on jerk, with (a_x, a_y) inside the car's
g-g diagram, and within its top speed and steering rate. It starts from the speeds that the line
allows, so no error builds up.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from suspkin_ros.planning.line import Line, tightest
from suspkin_ros.planning.shaping import LOCK_USED, MOST_LOCK, Linearisation, Shaper
from suspkin_ros.planning.speed import Bends, Limits, cornering_speeds, creep_speed, fastest_speeds
from suspkin_ros.track.banded import Program, Term
from suspkin_ros.track.corridor import SIDES
from suspkin_ros.track.edges import road_edges
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.parameters import Vehicle

KNOTS, KNOT_SPACINGS = 1000, (0.5, 1.5)  # along a line, if within these wheelbases of each other
ROUNDS = 40  # at most; a line takes about ten
SMOOTHNESS = 1.5  # wheelbases over which a line turns in, however quick the steering
JERK_COST = 0.5  # s a second, for taking up all the grip within the car's response time
CORNERS = np.array([[-1.6, -0.3, -0.04, 0.04, 0.3, 1.6]]).T  # rad around the g-g diagram
SPEED_STEP = 0.3  # the largest u, for which a_y is still near linear
LEAST_GAIN = 1e-4  # of the lap time: a round that gains less halves the moves of the next
KNOT_COST = 100.0  # of the mean time between knots, well above the solver's tolerance
# Per wheelbase squared, and per share of a limit. The steering's reserves give way to the road.
CLEARANCE_PENALTY, LIMIT_PENALTY, RESERVE_PENALTY = 3e5, 1e5, 3e3

Margin = Callable[[np.ndarray], np.ndarray]  # m, for lateral accelerations in m/s^2


def minimum_time_line(
    line: Line, car: Vehicle, limits: Limits, margin: Margin, direction: int = 1
) -> Line:
    """Give the fastest line within a reference line's room, with the body `margin` inside it."""
    spacing = np.clip(line.length / KNOTS, *np.multiply(KNOT_SPACINGS, car.wheelbase))
    race = _Race(line, car, limits, margin, direction)
    return race.shaper.reshape(line.x + 1j * line.y, spacing, race.round, ROUNDS)


def _usable(room: np.ndarray, line: Line) -> np.ndarray:
    """Let the room widen by at most a metre per metre.

    No car could use a steeper bay, and the normals of a moved line could meet its edge twice.
    """
    laps = np.tile(room, 3)
    along = line.spacing * np.arange(len(laps))
    if not line.closed:
        laps[: len(room)] = laps[-len(room) :] = np.inf
    behind = np.minimum.accumulate(laps - along) + along
    ahead = np.minimum.accumulate((laps + along)[::-1])[::-1] - along
    return np.minimum(behind, ahead)[len(room) : -len(room)]


class _Race:
    """The rounds of one line."""

    def __init__(
        self, line: Line, car: Vehicle, limits: Limits, margin: Margin, direction: int
    ) -> None:
        widths = _usable(line.left, line), _usable(line.right, line)
        edges = road_edges(ReferencePath(line.x, line.y, line.closed, *widths))
        self.shaper = Shaper(line, edges, car, MOST_LOCK * tightest(car), direction)
        self._line, self._car, self._margin = line, car, margin
        self._limits = limits._replace(speed=max(limits.speed, creep_speed(car)))
        self._slip = car.axle_masses[1] / car.effective_stiffness[1] * (direction > 0)  # rad s^2/m
        self._time = np.inf  # s: the last round's, with the cost of its jerk

    def round(self, knots: Linearisation) -> Program:
        """Pose a round toward the least time."""
        car, count, spacing = self._car, len(knots.points), knots.gaps.mean()
        limit = self._speed_limit(knots)
        bends = Bends.of(car, knots.curvature, spacing, knots.closed)
        speeds = cornering_speeds(car, bends, self._limits, limit)
        speeds = fastest_speeds(car, bends, spacing, self._limits, speeds, knots.closed)
        times, squares, grip = knots.gaps / speeds, speeds**2, self._grip(speeds)
        jerk_scale = speeds**3 * self._response_time(speeds) / grip
        jerk_scale = np.maximum(jerk_scale, (SMOOTHNESS * car.wheelbase) ** 2)
        jerk = jerk_scale * knots.rate
        time = float(np.sum(times * (1 + JERK_COST * jerk**2)))
        if time > (1 - LEAST_GAIN) * self._time:
            self.shaper.trusted = self.shaper.moved / 2
        self._time = time
        weights = KNOT_COST * times / times.mean()
        growth = _paired(0 * knots.move_rows, np.ones(count))
        lateral = _paired(squares[:, None] * knots.curvature_rows, squares * knots.curvature)
        costs: list[Term] = [
            (growth, 0.0, 0.75 * weights),  # 1 / sqrt(1 + u) = 1 - u / 2 + 3 u^2 / 8
            (knots.heading_rows, 0.0, weights),
            (
                _paired(jerk_scale[:, None] * knots.rate_rows, 1.5 * jerk),
                -jerk,
                2 * JERK_COST * weights,
            ),
        ]
        most = np.minimum((limit / speeds) ** 2 - 1, SPEED_STEP)
        limits = self._road_limits(knots, squares * knots.curvature)
        limits += [(growth, most, LIMIT_PENALTY), (-growth, SPEED_STEP, LIMIT_PENALTY)]
        limits += self._grip_limits(knots, speeds, lateral, growth)
        limits.append(self._lock_limit(knots, squares, lateral))
        max_rate = self._max_rate(speeds)
        steering = _paired(knots.rate_rows, knots.rate / 2) / max_rate[:, None]
        limits += [
            (side * steering, 1 - side * knots.rate / max_rate, RESERVE_PENALTY) for side in SIDES
        ]
        linear = _paired(-knots.curvature[:, None] * knots.move_rows, np.full(count, -0.5))
        return Program(costs, limits, weights[:, None] * linear)

    def _lock_limit(self, knots: Linearisation, squares: np.ndarray, lateral: np.ndarray) -> Term:
        """Keep the steering angle, with the front tyres' slip, within the lock."""
        car, bend, compliance = self._car, abs(knots.curvature), sum(self._car.budgets[0])
        slope = car.wheelbase / (1 + (car.wheelbase * bend) ** 2)
        rows = _paired(slope[:, None] * knots.curvature_rows, 0 * bend) + compliance * lateral
        angle = np.arctan(car.wheelbase * bend) + compliance * squares * bend
        sides = np.sign(knots.curvature)[:, None]
        return sides * rows / car.lock, 1 - angle / car.lock, LIMIT_PENALTY

    def _grip_limits(
        self, knots: Linearisation, speeds: np.ndarray, lateral: np.ndarray, growth: np.ndarray
    ) -> list[Term]:
        """Keep (a_x, |a_y|) inside a polygon drawn in the g-g diagram, which changes with speed.

        `lateral` and `growth` are the rows of a_y and of u.
        """
        squares, grip = speeds**2, self._grip(speeds)
        here, ahead = squares / (2 * knots.gaps), np.roll(squares, -1) / (2 * knots.gaps)
        if not knots.closed:
            here[-1] = ahead[-1] = 0.0
        along = _paired(((ahead - here) * knots.curvature)[:, None] * knots.move_rows, -here, ahead)
        across = np.where(knots.curvature < 0, -1.0, 1.0)[:, None] * lateral
        now = ahead - here + 1j * squares * np.abs(knots.curvature)
        # The polygon is finest around each knot's own a_y, so that no corner draws the line to it.
        angles = np.arcsin(np.minimum(now.imag / grip, 1.0)) + CORNERS
        apart = 1e-3 * np.arange(len(CORNERS))[:, None]
        shares = np.sin(np.clip(angles, apart, np.pi / 2 - apart[::-1]))
        points, normals = self._sides(speeds, shares)
        faster, _ = self._sides(speeds * np.sqrt(1 + SPEED_STEP), shares)
        spare = ((points - now) * normals.conj()).real
        widening = ((faster - points) * normals.conj()).real / SPEED_STEP
        rows = normals.real[..., None] * along + normals.imag[..., None] * across
        rows = (rows - widening[..., None] * growth) / grip[:, None]
        return [(row, most, LIMIT_PENALTY) for row, most in zip(rows, spare / grip, strict=True)]

    def _sides(self, speeds: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give a point on each side of the polygon, and its outward normal, as a_x + j a_y.

        The tyres' sides have corners at `shares` of the greatest lateral acceleration.
        """
        limits, grip = self._limits, self._grip(speeds)
        envelope, turning = Envelope(self._car, speeds, limits.friction), grip * shares
        sides = [(1j * grip, 1j), (limits.driving(envelope), 1), (-limits.braking(envelope), -1)]
        for way, reach in ((1, envelope.traction), (-1, envelope.braking)):
            for first, last in pairwise(way * reach(turning) + 1j * turning):
                sides.append(((first + last) / 2, -1j * way * np.exp(1j * np.angle(last - first))))
        table = np.array([np.broadcast_arrays(*side, speeds) for side in sides])
        return table[:, 0], table[:, 1]

    def _grip(self, speeds: np.ndarray) -> np.ndarray:
        """Give the greatest lateral acceleration (m/s^2) at each speed."""
        tyres = Envelope(self._car, speeds, self._limits.friction).lateral
        return np.minimum(tyres, np.full(len(speeds), self._limits.lateral_acceleration))

    def _max_rate(self, speeds: np.ndarray) -> np.ndarray:
        """Give the change of curvature with distance (1/m^2) that the steering can follow."""
        return self._car.steer_gain * self._limits.steer_rate / (self._car.wheelbase * speeds)

    def _road_limits(self, knots: Linearisation, lateral: np.ndarray) -> list[Term]:
        """Keep the margin, with the nose turned into each bend by the rear tyres' slip."""
        penalty = CLEARANCE_PENALTY / self._car.wheelbase**2
        margin = self._margin(np.abs(lateral))
        limits = self.shaper.limits(knots, margin, penalty, self._slip * lateral)
        usual = LOCK_USED * tightest(self._car)
        return limits + knots.curvature_limits(usual, self._car.wheelbase**2, RESERVE_PENALTY)

    def _speed_limit(self, knots: Linearisation) -> np.ndarray:
        """Give the reference's speeds at the knots. An open line is entered and left at speed."""
        line, arc_lengths = self._line, self.shaper.arc_lengths
        within = knots.along % arc_lengths[-1] if line.closed else knots.along
        given = np.clip(line.speed_limit, creep_speed(self._car), self._limits.speed)
        return np.interp(within, arc_lengths[: len(given)], given)

    def _response_time(self, speeds: np.ndarray) -> np.ndarray:
        """Give the time (s) from a steering command to lateral acceleration."""
        car = self._car
        return car.steer_delay + car.steer_time_constant + speeds * car.cornering_compliance


def _paired(rows: np.ndarray, here: np.ndarray, ahead: np.ndarray | None = None) -> np.ndarray:
    """Add to rows for the moves the columns for u at the same knot and at the next."""
    return np.column_stack([rows, here, 0 * here if ahead is None else ahead])
