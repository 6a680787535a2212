"""Obstacles, unknown edges and lanes seen only ahead, judged by plain geometry."""

import math
from dataclasses import replace

import numpy as np
import pytest
from rig import SEDAN, SMALL, drive, winding

from suspkin_ros import Controller, ReferencePath, Status, SuspkinError, VehicleState
from suspkin_ros.common.files import shipped
from suspkin_ros.control import guidance
from suspkin_ros.planning.bridge import bridged
from suspkin_ros.planning.line import WALL_GAP
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.planning.sections import Sections, abreast
from suspkin_ros.track.road import Road

FLOOR = ReferencePath.from_arrays([0, 14], [0, 0])
BRISK = {"max_speed": 4, "max_lateral_acceleration": 7, "speed": 4}


def box(middle, size=0.3):
    side = np.linspace(-0.5, 0.5, 16)
    return middle + size * np.r_[side + 0.5j, side - 0.5j, 0.5 + 1j * side, -0.5 + 1j * side]


def walls(*heights):
    return np.concatenate([np.arange(-2, 17, 0.03) + 1j * height for height in heights])


def xy(points):
    return np.column_stack([np.real(points), np.imag(points)])


def among(points, car=SMALL, path=FLOOR, seconds=3, radius=0.0, resend=None, **options):
    """Drive among `points(time)`. Give the drive, and the body's least distance to a point."""
    gaps, random = [], np.random.default_rng(0)

    def step(controller, state):
        now = points(state.time)
        local = (now - complex(state.x, state.y)) * np.exp(-1j * state.yaw)
        nearest = local.real.clip(-car.rear_overhang, car.nose)
        nearest = nearest + 1j * local.imag.clip(-car.width / 2, car.width / 2)
        gaps.append(abs(local - nearest).min(initial=math.inf))
        controller.set_path(resend(state) if resend else path)
        controller.set_obstacles(xy(now) + random.normal(0, 0.005, 2), radius)
        return controller.step(state)

    return drive(car, path, seconds, step=step, **options), min(gaps)


@pytest.mark.parametrize("seed", range(4))
def test_a_box_is_passed_at_speed_on_the_side_that_has_room(seed):
    random, side = np.random.default_rng(seed), (-1) ** seed
    middle = random.uniform(5, 6) + 1j * random.uniform(-0.1, 0.1)
    run, gap = among(lambda _: np.r_[box(middle), walls(side, -0.5 * side)], **BRISK)
    assert gap > WALL_GAP and run["vx"].min() > 3
    assert (
        side * np.interp(middle.real, run["x"], run["y"]) > 0.2
        and abs(run["y"][-1]) < abs(run["y"]).max() / 4
    )


def test_a_box_dead_ahead_keeps_its_side_while_the_path_is_sent_anew():
    def resend(state):
        return ReferencePath.from_arrays([state.x - 1, state.x + 14], [0, 0])

    run, gap = among(lambda _: box(6), resend=resend, **BRISK)
    assert gap > WALL_GAP and min(run["y"].max(), -run["y"].min()) < 0.03


def test_a_saloon_goes_round_a_point_by_its_radius_inside_the_lane():
    path = ReferencePath.from_arrays(*winding((40, 0), (70, 0.015)), (4.5, 1.5))
    point = complex(path.x[120], path.y[120])
    run, gap = among(lambda _: np.array([point]), SEDAN, path, 8, 0.8, speed=10, max_speed=10)
    assert gap > 0.8 and run.clearance > 0 and run.distance > 70


@pytest.mark.parametrize(("point", "radius"), [(3 + 1.7j, 2.0), (6, 1.0)])
def test_a_large_radius_is_kept_from_a_point_far_aside_or_beyond_the_goal(point, radius):
    path = ReferencePath.from_arrays([0, 5], [0, 0])
    run, gap = among(lambda _: np.array([point]), path=path, radius=radius, max_speed=3)
    assert gap > radius and run["x"][-1] > 3


def test_a_reversing_car_goes_round_a_box():
    path = ReferencePath.from_arrays([0, -5], [0, 0], speeds=-1)
    run, gap = among(lambda _: box(-2 + 0.1j), path=path, seconds=7)
    assert gap > WALL_GAP and run["x"][-1] == pytest.approx(-5, abs=0.05)


def test_without_room_the_car_waits_straight_and_then_goes_on():
    run, gap = among(
        lambda t: np.r_[walls(0.45, -0.45), box(5)[: 99 * (t < 3)]], seconds=4, **BRISK
    )
    waiting = (run["time"] > 2.4) & (run["time"] < 2.95)
    assert set(run["status"][waiting]) == {Status.BLOCKED} and not run["vx"][waiting].any()
    assert gap > 0.2 and abs(run["y"]).max() < 0.02 and run["vx"][-1] > 3


def test_a_slower_car_is_followed_at_its_speed():
    run, gap = among(lambda t: np.r_[walls(0.45, -0.45), box(4 + 1.5 * t)], seconds=5, **BRISK)
    assert gap > 0.2 and run["vx"][-30:] == pytest.approx(1.5, abs=0.15)


def test_a_detour_is_given_up_when_its_obstacle_goes():
    run, _ = among(lambda t: box(8, 0.6)[: 99 * (t < 0.2)], **BRISK)
    assert abs(run["y"]).max() < 0.1


def test_a_car_parked_against_a_wall_drives_off_and_arrives_before_another():
    ahead = 4.2 + SMALL.nose + 1j * np.linspace(-1, 1, 50)
    path = ReferencePath.from_arrays([0, 4], [0, 0])
    points = np.r_[walls(-SMALL.width / 2 - 0.04)[:150], ahead]
    run, gap = among(lambda _: points, path=path, seconds=5, max_speed=2)
    assert gap > 0.02 and run["x"][-1] == pytest.approx(4, abs=0.05)


def test_a_point_at_a_crossing_counts_for_both_passes():
    angles = np.linspace(0, 2 * np.pi, 300)
    path = ReferencePath.from_arrays(50 * np.cos(angles), 25 * np.sin(2 * angles))
    sections = Sections(reference_line(path, SEDAN), SEDAN)
    places, offsets = abreast(sections.columns, sections.spacing, np.array([1j]), 3.0)
    assert places.sum() / len(sections) == pytest.approx(1, abs=0.01)
    assert abs(offsets) == pytest.approx([math.sqrt(0.5)] * 2, abs=0.005)


@pytest.mark.parametrize(
    ("points", "radius", "cause"),
    [([1, 2, 3], 0, "shape"), ([["a", 1]], 0, "numbers"), ([[1, 2]], -1, "radius")],
)
def test_bad_obstacles_are_refused_by_their_cause(points, radius, cause):
    with pytest.raises(SuspkinError, match=cause):
        Controller(SMALL).set_obstacles(points, radius)


def test_any_points_give_a_finite_plan():
    random = np.random.default_rng(1)
    angles = np.linspace(0, 2 * np.pi, 30)
    loop = ReferencePath.from_arrays(np.sin(angles), 1 - np.cos(angles), (0.5, 0.5))
    controller = Controller(SMALL)
    for step in range(120):
        controller.set_path([FLOOR, loop, ReferencePath.from_arrays([0, 0.05], [0, 0])][step // 40])
        points = random.normal(0, random.choice([0.3, 3, 1e200]), (random.choice([0, 1, 30]), 2))
        controller.set_obstacles(np.r_[points, [[np.nan, np.inf]]], random.choice([0, 0.1, 50]))
        state = VehicleState(2.0 * step, *random.normal(0, 0.2, 3), random.choice([0, 1, 9]))
        assert np.isfinite(controller.step(state).trajectory).all()


def test_only_a_known_edge_gives_a_clearance():
    controller = Controller(SMALL, FLOOR)
    assert math.isnan(controller.step(VehicleState(0, 1, 0, 0, 1)).telemetry.clearance)
    assert not len(controller.corridor()["left"]) and not len(Road(FLOOR).edges()[0])
    controller.configure(corridor_right=0.5)
    plan = controller.step(VehicleState(0.05, 1.05, 0, 0, 1))
    assert plan.telemetry.clearance == pytest.approx(0.5 - SMALL.width / 2, abs=0.005)
    left, right = Road(FLOOR, None, 0.5).clearances(SMALL, 1, 0, 0)
    assert np.isnan(left) and right == pytest.approx(0.5 - SMALL.width / 2)


def test_edges_given_one_side_at_a_time_are_both_kept():
    path = FLOOR.with_edges([[0, 1], [14, 1]], None).with_edges(None, [[0, -2], [14, -2]])
    assert np.ravel(Road(path).clearances(SMALL, 5, 0, 0)) + SMALL.width / 2 == pytest.approx(
        [1, 2]
    )


def test_a_racing_car_keeps_a_cell_and_a_gap_from_a_maps_walls():
    path = ReferencePath.load(shipped("hall.yaml"))
    run = drive(SMALL, path, 7, objective="racing", max_speed=6, max_lateral_acceleration=6)
    assert path.cell + WALL_GAP / 2 < run.clearance < 0.4


def test_a_live_setting_makes_no_line_until_the_path_is_prepared_again(monkeypatch):
    made, make = [], guidance.reference_line
    monkeypatch.setattr(guidance, "reference_line", lambda *given: made.append(1) or make(*given))
    controller = Controller(SMALL, FLOOR)
    controller.configure(max_speed=1, corridor_left=1, margin_floor=0.1)
    controller.set_path(replace(FLOOR))
    assert controller.step(VehicleState(0, 1, 0, 0, 3)).acceleration < 0 and len(made) == 1
    controller.prepare_path(FLOOR)
    controller.set_path(FLOOR)
    assert len(made) == 2


@pytest.mark.parametrize(("width", "status"), [(2.2, Status.BLOCKED), (4.0, Status.ARRIVED)])
def test_a_bus_stops_before_a_corner_unless_it_fits(width, status):
    bus = replace(SEDAN, cg_to_front_axle=3, cg_to_rear_axle=3, front_overhang=2.5, width=2.5)
    path = ReferencePath.from_arrays([0, 35, 35], [0, 0, 25], (width, width))
    run = drive(replace(bus, yaw_inertia=12000), path, 18, speed=5, max_speed=6)
    assert run.plans[-1].status is status and run.clearance > 0 and run.distance > 15


@pytest.mark.parametrize("start", [5.05, 9.0])
def test_a_new_path_that_turns_off_is_not_drawn_toward_the_old(start):
    angles = np.linspace(0, 1.5, 40)
    turn = ReferencePath.from_arrays(start + 8 * np.sin(angles), 8 * (1 - np.cos(angles)))
    before = reference_line(ReferencePath.from_arrays([0, 60], [0, 0]), SEDAN)
    line = bridged(reference_line(turn, SEDAN), before, 5.0, SEDAN)
    radii = np.hypot(line.x - start, line.y - 8)[line.x > start]
    assert abs(radii - 8).max() < (0.01 if start < 6 else SEDAN.width / 4)


def in_sight(first, misplaced=0.0):
    """Drive a winding lane whose gates, 0.8 m apart, are seen from `first` to 3.5 m ahead."""
    x, y = winding((20, 0), (25, 0.08), (20, -0.1), (25, 0.07), (30, 0))
    middle = (x + 1j * y) / 5
    normals = 1j * np.gradient(middle) / abs(np.gradient(middle))

    def step(controller, state):
        here = abs(middle - complex(state.x, state.y)).argmin()
        gates = np.arange(math.ceil(max(here + 10 * first, 0) / 8) * 8, here + 35, 8)
        left, right = (middle[gates] + 0.35 * side * normals[gates] for side in (1, -1))
        left[2] -= misplaced * normals[gates[2]] * (round(state.time / 0.05) == 50)
        path = ReferencePath.from_arrays(*xy((left + right) / 2).T)
        controller.set_path(path.with_edges(xy(left), xy(right)))
        return controller.step(state)

    lane = ReferencePath.from_arrays(middle.real, middle.imag, (0.35, 0.35))
    return drive(SMALL, lane, 4, step=step, max_speed=6, max_lateral_acceleration=7)


@pytest.mark.slow
def test_a_lane_that_begins_at_the_next_gate_is_driven_as_one_that_begins_behind():
    behind, ahead, jolted = in_sight(-1), in_sight(0.4), in_sight(0.4, misplaced=0.3)
    assert ahead.distance > 0.95 * behind.distance and min(ahead.clearance, jolted.clearance) > 0
    calm, after = (
        [plan.trajectory.margin_left[0] for plan in run.plans] for run in (ahead, jolted)
    )
    assert np.mean(after[55:]) < 1.5 * np.mean(calm[55:])
