"""The minimum-time line and the quasi-steady lap, against answers found in other ways."""

from dataclasses import replace

import casadi as ca
import numpy as np
import pytest

from suspkin_ros import ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.planning import racing
from suspkin_ros.planning.lap import QuasiSteadyLap
from suspkin_ros.planning.racing import minimum_time_line
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.planning.speed import Limits
from suspkin_ros.track import banded
from suspkin_ros.track.road import Road

SEDAN, SMALL = (Vehicle.load(shipped(f"{name}.yaml")) for name in ("sedan", "f1tenth"))
# No load shifts, and each axle does its share, so that the grip is one circle.
POINT_MASS = replace(
    SEDAN,
    cg_to_front_axle=1.0,
    cg_to_rear_axle=1.0,
    cornering_stiffness_front=1e7,
    cornering_stiffness_rear=1e7,
    front_overhang=0.0,
    rear_overhang=0.0,
    max_steer_rate=50.0,
    steer_time_constant=0.0,
    cg_height=0.005,
    front_brake_share=0.5,
    front_drive_share=0.5,
    max_deceleration=20.0,
    suspension=None,
)
GRIP = POINT_MASS.friction * 9.81
TRACK = ReferencePath.load(shipped("track.csv"))


def through(points, *arguments, **options):
    points = np.asarray(points, complex)
    return ReferencePath.from_arrays(points.real, points.imag, *arguments, **options)


def centre(path, car=SEDAN):
    return reference_line(path.with_corridor(1.75, 1.75), car)


class Racer:
    """A car with its top speed, lateral limit and share of the grip."""

    def __init__(self, car, *limits):
        self.car, self.limits = car, Limits.of(car, *limits)

    def lap_time(self, line):
        return QuasiSteadyLap(self.car, line, self.limits).time


def race(path, racer, margin=0.05):
    car = racer.car
    return minimum_time_line(centre(path, car), car, racer.limits, lambda a: margin + 0 * a)


def clearance(path, line, racer):
    """Give the least clearance, with the body turned by the rear tyres' slip."""
    car = racer.car
    speeds = QuasiSteadyLap(car, line, racer.limits).speeds
    slip = car.axle_masses[1] * speeds**2 * line.curvature / car.effective_stiffness[1]
    return np.min(Road(path).clearances(car, line.x, line.y, line.heading + slip))


def optimal_control(line, room, top_speed):
    """Give a point mass's least lap time, by the trapezoidal rule in road coordinates and IPOPT."""
    every = 10
    bend, count = line.curvature[::every], len(line.x[::every])
    steps = np.diff(np.arange(0, len(line.x), every), append=len(line.x)) * line.spacing
    problem = ca.Opti()
    offset, angle, speed, a_x, a_y = (problem.variable(count) for _ in range(5))
    pace = (1 - offset * bend) / (speed * ca.cos(angle))
    rates = speed * ca.sin(angle) * pace, a_y / speed * pace - bend, a_x * pace
    following = [*range(1, count), 0]
    for state, rate in zip((offset, angle, speed), rates, strict=True):
        problem.subject_to(state[following] - state == steps * (rate + rate[following]) / 2)
    problem.subject_to(a_x**2 + a_y**2 <= GRIP**2)
    problem.subject_to(-a_x <= GRIP - a_y**2 / GRIP)  # the reserve that braking keeps in a bend
    problem.subject_to(a_x <= POINT_MASS.max_acceleration)
    problem.subject_to(problem.bounded(-room, offset, room))
    problem.subject_to(problem.bounded(1, speed, top_speed))
    problem.minimize(ca.dot(steps, pace + pace[following]) / 2)
    problem.set_initial(speed, 10)
    problem.solver("ipopt", {"print_time": False}, {"print_level": 0, "sb": "yes"})
    return problem.solve().value(problem.f)


def test_a_straight_takes_the_time_of_steady_driving():
    line = centre(through([0, 400]))
    expected = 400 / 20 + 20 / (2 * SEDAN.max_acceleration)
    assert Racer(SEDAN, 20, 4, 0.9, 3.0).lap_time(line) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("allowed", "used"), [(4.0, 4.0), (30.0, 0.8 * GRIP)])
def test_a_ring_is_lapped_along_its_inner_edge_at_the_lateral_limit(allowed, used):
    ring = through(30 * np.exp(1j * np.linspace(0, 2 * np.pi, 200)), (4, 4))
    racer, radius = Racer(POINT_MASS, 50, allowed, 0.8), 26.05 + POINT_MASS.width / 2
    line = race(ring, racer)
    assert np.hypot(line.x, line.y) == pytest.approx(radius, abs=0.02)
    assert racer.lap_time(line) == pytest.approx(2 * np.pi * np.sqrt(radius / used), rel=2e-3)


def test_the_lap_time_is_that_of_optimal_control():
    path = ReferencePath.from_arrays(TRACK.x, TRACK.y, (4, 4), closed=True)
    racer = Racer(POINT_MASS, 30, 30, 1.0)
    least = optimal_control(centre(path, POINT_MASS), 4 - POINT_MASS.width / 2, 30)
    fastest = racer.lap_time(race(path, racer, 0.0))
    assert fastest == pytest.approx(least, rel=0.015)  # the line also pays for jerk


@pytest.mark.slow
@pytest.mark.parametrize("closed", [True, False])
def test_the_line_keeps_its_margin_and_a_smaller_one_is_faster(closed):
    path = ReferencePath.load(shipped("track.csv"), closed=closed)
    racer = Racer(SEDAN, 30, 20, 0.9)
    lines = [centre(path)]
    for margin in (0.4, 0.05):
        lines.append(line := race(path, racer, margin))
        assert clearance(path, line, racer) == pytest.approx(margin, abs=0.01)
        assert not line.notes
    assert (np.diff([racer.lap_time(line) for line in lines]) < 0).all()
    if not closed:
        assert line.heading[[0, -1]] == pytest.approx(lines[0].heading[[0, -1]], abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("top_speed", [0.0, 2.0, 30.0])
def test_the_steering_is_smooth_at_any_speed(top_speed):
    line = race(TRACK, Racer(SEDAN, top_speed, 20, 0.9))
    travel = [np.abs(np.diff(one.curvature)).sum() for one in (line, centre(TRACK))]
    assert travel[0] < 1.3 * travel[1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_random_track_gives_a_faster_line_on_the_road(seed):
    random = np.random.default_rng(seed)
    car = (SEDAN, SMALL)[seed % 2]
    angles = np.linspace(0, 2 * np.pi, 240)[:, None]
    waves = random.uniform(0, 0.12, 3) * np.cos([2, 3, 5] * angles + random.uniform(0, 6, 3))
    points = 25 * car.wheelbase * (1 + waves.sum(axis=1)) * np.exp(1j * angles[:, 0])
    path = through(points[: 240 if seed < 4 else 150], car.width * random.uniform(1, 3, 2))
    racer = Racer(car, random.uniform(8, 30), random.uniform(4, 12), 0.9)
    line = race(path, racer)
    assert racer.lap_time(line) < racer.lap_time(centre(path, car))
    assert clearance(path, line, racer) > 0.03


def test_in_reverse_the_nose_swings_behind_the_rear_axle():
    bend = np.r_[np.arange(-20, 0), 12j - 12j * np.exp(1j * np.linspace(0, np.pi / 2, 20))]
    path = through(np.r_[bend, bend[-1] + 1j * np.arange(1, 20)], (2.0, 1.8), speeds=-5)
    ((direction, leg),) = path.legs
    line = reference_line(leg, SEDAN, direction)
    racer = Racer(SEDAN, 20, 1, 0.9)
    line = minimum_time_line(line, SEDAN, racer.limits, lambda a_y: 0.1 + 0 * a_y, direction)
    sides = np.min(Road(path).clearances(SEDAN, line.x, line.y, line.heading + np.pi), axis=1)
    assert sides == pytest.approx(0.11, abs=0.02)


@pytest.mark.parametrize(
    ("module", "name", "value", "said"),
    [
        (racing, "ROUNDS", 1, "cap of 1 rounds"),
        (banded, "GAP_TOLERANCE", 0.0, "cap of iterations"),
        (racing, "JERK_COST", -1e9, "LAPACK"),
    ],
)
def test_a_solver_that_cannot_finish_says_so_and_gives_no_worse_a_line(
    monkeypatch, module, name, value, said
):
    monkeypatch.setattr(module, name, value)
    racer = Racer(SEDAN, 30, 20, 0.9)
    line = race(TRACK, racer, 0.3)
    assert len(line.notes) == 1 and said in line.notes[0]
    assert clearance(TRACK, line, racer) > min(clearance(TRACK, centre(TRACK), racer) - 0.01, 0)


def test_spikes_in_the_widths_change_nothing():
    bend = np.r_[np.arange(-8, 0, 0.1), 1j - 1j * np.exp(1j * np.arange(0, np.pi / 2, 0.1))]
    points, racer = np.r_[bend, 1 + 1j * np.arange(1, 8, 0.1)], Racer(SMALL, 8, 9, 0.9)
    widths = np.full(len(points), 0.8)
    clean = race(through(points, (0.8, widths)), racer)
    widths[[82, 85, 86, 120]] = 30
    spiked = race(through(points, (0.8, widths)), racer)
    assert not spiked.notes
    assert racer.lap_time(spiked) == pytest.approx(racer.lap_time(clean), rel=0.01)


def test_a_hairpin_may_take_more_of_the_lock_than_is_usual():
    radius = SEDAN.wheelbase / np.tan(SEDAN.max_steer) / 0.93
    turn = radius * (1j - 1j * np.exp(1j * np.linspace(0, np.pi, 40)))
    straight = np.arange(1, 20, 0.5)
    path = through(np.r_[-straight[::-1], turn, turn[-1] - straight], (1.1, 2.2))
    racer = Racer(SEDAN, 10, 4, 0.9)
    assert clearance(path, race(path, racer), racer) > 0
