"""Paths with cusps: their legs, their lines and their road."""

import numpy as np
import pytest

from suspkin_ros import ReferencePath, SuspkinError, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.common.notes import listening
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.track.road import Road

CAR = Vehicle.load(shipped("sedan.yaml"))
HALF = CAR.width / 2


def three_point_turn(radius=5.5, count=12):
    """Give the points, yaws and directions of three arcs of 60 degrees."""
    turned = np.linspace(0, np.pi, 3 * count + 1)
    directions = np.r_[1, np.repeat([1, -1, 1], count)]
    chords = radius * np.diff(np.exp(1j * turned)) / 1j * directions[1:]
    return np.r_[0, np.cumsum(chords)], turned, directions


def through(points, *arguments, **options):
    points = np.asarray(points, complex)
    return ReferencePath.from_arrays(points.real, points.imag, *arguments, **options)


def directions_of(path):
    return [leg.direction for leg in path.legs]


@pytest.mark.parametrize(
    ("x", "speeds"),
    [
        ([0, 10, 4, 12], [1, 1, -1, 1]),  # the speed at which a point is reached
        ([0, 10, 4, 12], [1, -1, 1, 1]),  # or left
        ([0, 10, 10, 4, 4, 12], [1, 1, -1, -1, 1, 1]),
        ([0, 10, 7, 4, 12], [1, 0, -1, 0, 1]),
        ([0, 9, 10, 9, 7, 4, 12], [1, 0, 0, 0, -1, 0, 1]),
    ],
)
def test_every_way_to_sign_a_cusp_gives_the_same_legs(x, speeds):
    path = through(x, speeds=speeds)
    assert directions_of(path) == [1, -1, 1]
    assert [leg.x[[0, -1]].tolist() for _, leg in path.legs] == [[0, 10], [10, 4], [4, 12]]
    assert all((leg.speed == 1).all() for _, leg in path.legs)


def test_a_forward_path_is_its_own_one_leg():
    path = through([0, 5, 9], speeds=[0, 2, 0])
    assert path.legs[0].path is path and directions_of(path) == [1]


def test_left_is_the_cars_in_a_path_and_the_travels_in_a_leg():
    given, plain = through([0, -20], (3, 1), speeds=-1), through([0, -20], speeds=-1)
    for path in (given, plain):
        ((direction, leg),) = path.with_corridor(3, 1).legs
        line = reference_line(leg, CAR, direction)
        assert (line.left, line.right) == (pytest.approx(1), pytest.approx(3))
        road = Road(path, 3, 1)
        assert np.ravel(road.clearances(CAR, -9, 0, 0)) == pytest.approx([3 - HALF, 1 - HALF])
        assert road.start_pose(CAR)[2] == pytest.approx(0)


def test_a_path_without_cusps_has_the_same_line_whichever_way_the_car_faces():
    points = 30j * (1 - np.exp(1j * np.linspace(0, 1, 61)))
    points[0] += 0.4j  # a planner's kink, which is no heading
    inner, outer = (30j - r * 1j * np.exp(1j * np.linspace(-0.2, 1.2, 90)) for r in (27, 32))
    sides = [np.c_[edge.real, edge.imag] for edge in (inner, outer)]
    lines = []
    for way in (1, -1):
        ((direction, leg),) = through(points, speeds=way).with_edges(*sides[::way]).legs
        line = reference_line(leg, CAR, direction)
        lines.append([line.x, line.y, line.left, line.right])
    np.testing.assert_allclose(*lines, atol=0.02)
    assert (line.left[-1], line.right[-1]) == pytest.approx((3, 2), abs=0.01)


@pytest.mark.parametrize("start", [1, -1])
def test_yaws_give_the_directions_without_speeds_and_are_saved(tmp_path, start):
    points, yaws, _ = three_point_turn()
    through(points, yaw=yaws + np.pi * (start < 0)).save(tmp_path / "turn.csv")
    path = ReferencePath.load(tmp_path / "turn.csv")
    assert path.cusps == (12, 24) and directions_of(path) == [start, -start, start]
    assert all(leg.speed is None for _, leg in path.legs)


@pytest.mark.parametrize("yaws", [np.zeros(30), np.r_[np.zeros(29), 3.0], np.full(30, 1.5)])
def test_yaws_that_say_nothing_leave_a_path_heading_west_forward(yaws):
    path = through(-np.arange(30), yaw=yaws)
    assert directions_of(path) == [1] and path.speed is None


def test_cusps_are_found_from_the_shape_alone_and_that_is_said():
    with listening() as notes:
        path = through(three_point_turn()[0])
    assert path.cusps == (12, 24) and directions_of(path) == [1, -1, 1]
    assert "point 12" in notes[0] and "starts forward" in notes[0]


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_recording_that_stands_at_its_cusps_has_just_those(seed):
    random = np.random.default_rng(seed)
    points, _, directions = three_point_turn(count=200)
    rows = np.repeat(np.arange(601), np.where(np.arange(601) % 200, 1, 40))
    speeds = directions[rows] * (rows % 200 > 0) + random.normal(0, 0.01, len(rows))
    path = through(points[rows] + random.normal(0, 0.005, (len(rows), 2)) @ [1, 1j], speeds=speeds)
    cusps = (path.x + 1j * path.y)[list(path.cusps)]
    assert cusps == pytest.approx(points[[200, 400]], abs=0.03)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"speeds": 1}, "point 12: the path doubles back.*negative speeds"),
        ({"speeds": np.repeat([1, -1], [5, 30])}, "point 5: the speed changes sign"),
        ({"closed": True}, "a loop cannot change direction"),
    ],
)
def test_speeds_that_contradict_the_shape_are_refused(options, cause):
    with pytest.raises(SuspkinError, match=cause):
        through(three_point_turn()[0][:-2], **options)


def test_progress_adds_up_over_the_legs_and_the_nose_swings_wide_on_each():
    points, _, directions = three_point_turn()
    road = Road(through(points, (2.5, 2.5), directions))
    poses, yaws, _ = three_point_turn(count=100)
    tracker = road.progress()
    driven = [tracker.update(pose.real, pose.imag) for pose in poses]
    assert driven == pytest.approx(5.5 * yaws, abs=0.01)
    assert road.length == pytest.approx(5.5 * np.pi, abs=0.01)
    left, right = road.clearances(CAR, poses.real, poses.imag, yaws)
    inner, outer = 2.5 - HALF, 8 - np.hypot(5.5 + HALF, CAR.nose)
    assert (left[30], right[30]) == pytest.approx((inner, outer), abs=0.005)
    assert (left[180], right[180]) == pytest.approx((outer, inner), abs=0.005)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("kerb", [7.0, 6.0])
def test_a_turn_between_kerbs_is_judged_against_them_whichever_way_it_faces(kerb, order):
    points, yaws, directions = three_point_turn()
    kerbs = (np.array([[-20, y], [30, y]])[::order] for y in (kerb, -5))
    path = through(points, speeds=directions).with_edges(*kerbs)
    corners = np.array([-CAR.rear_overhang, CAR.nose])[:, None] + [1j * HALF, -1j * HALF]
    heights = (points[:, None] + np.exp(1j * yaws)[:, None] * corners.ravel()).imag
    left, right = Road(path).clearances(CAR, points.real, points.imag, yaws)
    assert left == pytest.approx(kerb - heights.max(axis=1))
    assert right == pytest.approx(5 + heights.min(axis=1))
    first = reference_line(path.legs[0].path, CAR)
    assert first.right[:5] == pytest.approx((5 + first.y[:5]) / np.cos(first.heading[:5]), abs=1e-3)


def test_a_manoeuvre_near_full_lock_is_driven_as_it_was_planned():
    radius = CAR.wheelbase / np.tan(CAR.max_steer) / 0.95
    points, _, directions = three_point_turn(radius)
    for direction, leg in through(points, (3, 3), directions).legs:
        line = reference_line(leg, CAR, direction)
        assert np.abs(line.curvature) == pytest.approx(1 / radius, rel=0.02)


@pytest.mark.parametrize(("name", "turned"), [("bay", 90), ("three_point_turn", 180)])
@pytest.mark.parametrize(("vehicle", "suffix"), [("sedan", ""), ("f1tenth", "_f1tenth")])
def test_the_shipped_manoeuvres_join_up_and_fit(name, turned, vehicle, suffix):
    car = Vehicle.load(shipped(f"{vehicle}.yaml"))
    path = ReferencePath.load(shipped(f"{name}{suffix}.csv"))
    lines = [(way, reference_line(leg, car, way)) for way, leg in path.legs]
    x, y, yaw = np.hstack([[one.x, one.y, one.heading + np.pi * (way < 0)] for way, one in lines])
    assert np.abs(np.diff(np.unwrap(yaw))).max() < np.radians(4)
    assert np.degrees(np.unwrap(yaw)[-1]) == pytest.approx(turned, abs=0.2)
    assert np.min(Road(path).clearances(car, x, y, yaw)) > 0.25 * car.width
