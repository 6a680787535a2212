"""The reference line and the road, against shapes with known answers."""

import numpy as np
import pytest

from suspkin_ros import ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.track.road import Road

CAR = Vehicle.load(shipped("sedan.yaml"))
HALF = CAR.width / 2
LOCK = np.tan(CAR.max_steer) / CAR.wheelbase


def through(points, *arguments, **options):
    points = np.asarray(points, complex)
    return ReferencePath.from_arrays(points.real, points.imag, *arguments, **options)


def line_of(path):
    return reference_line(path.with_corridor(1.75, 1.75), CAR)


def arc(radius, spacing, turns=1.0):
    count = round(2 * np.pi * radius * turns / spacing)
    return radius * np.exp(2j * np.pi * np.linspace(0, turns, count + 1))


def xy(points):
    return np.column_stack([points.real, points.imag])


def clearances(path, line):
    return np.array(Road(path, 1.75, 1.75).clearances(CAR, line.x, line.y, line.heading))


def eight(spacing=1.0):
    angle = np.linspace(0, 2 * np.pi, round(330 / spacing))
    return 60 * np.sin(angle) + 20j * np.sin(2 * angle), angle


@pytest.mark.parametrize(("radius", "spacing"), [(8, 0.25), (8, 0.02), (30, 5.0)])
def test_a_clean_loop_is_kept_to_a_millimetre(radius, spacing):
    line = line_of(through(arc(radius, spacing), (2.5, HALF)))
    assert line.closed and line.spacing <= CAR.wheelbase / 10
    assert line.length == pytest.approx(2 * np.pi * radius, abs=0.002)
    assert np.hypot(line.x, line.y) == pytest.approx(radius, abs=1e-3)
    assert line.curvature == pytest.approx(1 / radius, rel=0.01)
    assert line.left == pytest.approx(2.5, abs=1e-3)
    assert line.right == pytest.approx(HALF, abs=1e-3)


@pytest.mark.parametrize("spacing", [0.005, 0.05, 0.25, 1.0, 5.0])
def test_jitter_heading_west_becomes_no_curvature_and_moves_no_edge(spacing):
    x = -np.arange(0, 300, spacing)
    points = x + np.random.default_rng(1).normal(0, 0.01, (len(x), 2)) @ [1, 1j]
    line = line_of(through(points))
    assert np.ptp(line.heading) < 0.03
    assert line.curvature.std() < 6e-4
    assert abs(line.curvature).max() < 5e-3
    assert np.mean(line.y - line.left) == pytest.approx(-1.75, abs=0.004)
    assert complex(line.x[-1], line.y[-1]) == pytest.approx(points[-1], abs=1e-9)


def test_three_laps_of_a_circle_are_three_laps():
    path = through(arc(15, 1.0, turns=3), closed=False)
    line, tracker = line_of(path), Road(path).progress()
    assert line.heading[-1] - line.heading[0] == pytest.approx(6 * np.pi, abs=1e-3)
    driven = [tracker.update(x, y) for x, y in zip(line.x, line.y, strict=True)]
    assert driven == pytest.approx(line.spacing * np.arange(len(driven)), abs=0.01)
    assert clearances(path, line)[0] == pytest.approx(1.75 - HALF, abs=0.002)


@pytest.mark.parametrize("length", [0.05, 2.0, 500.0])
def test_two_points_are_a_line(length):
    line = line_of(through([1j, length + 1j]))
    assert line.length == pytest.approx(length)
    assert line.y == pytest.approx(1.0)


def test_a_straight_of_two_points_stays_straight_before_a_finely_drawn_bend():
    bend = 100 + 15j - 1j * arc(15, 0.5, turns=0.25)
    line = line_of(through([0, *bend]))
    assert abs(line.y[line.x < 99]).max() < 0.005


def test_a_stop_survives_resampling_and_speed_is_interpolated_by_its_square():
    line = line_of(through([0, 10.1, 30], speeds=[10, 0, 10]))
    assert np.flatnonzero(line.speed_limit == 0).tolist() == [abs(line.x - 10.1).argmin()]
    before = line.x < 9.8
    assert line.speed_limit[before] ** 2 == pytest.approx(100 * (1 - line.x[before] / 10.1))


@pytest.mark.parametrize("jitter", [0.0, 0.01])
def test_overlapping_windows_agree_up_to_their_ends(jitter):
    road = arc(20, 0.5)
    road = road + np.random.default_rng(2).normal(0, jitter, (len(road), 2)) @ [1, 1j]
    for start in range(0, 60, 7):
        line = line_of(through(road[start : start + 31]))
        assert np.hypot(line.x, line.y) == pytest.approx(20, abs=1e-4 + 4 * jitter)
        assert line.curvature == pytest.approx(0.05, abs=2e-4 + jitter)


@pytest.mark.parametrize(
    ("points", "closed"),
    [
        ([0, 60, 60 + 30j], False),
        ([0, 60, 70 - 10j, 70 - 40j], False),
        ([0, 80, 80 + 9j, 9j], False),
        ([30, 60, 60 + 60j, 60j, 0], True),
    ],
)
def test_corners_are_eased_locally_and_inside_the_road(points, closed):
    path = through(points, (3.5, 3.5), closed=closed)
    line = line_of(path)
    assert abs(line.curvature).max() < 0.92 * LOCK
    assert clearances(path, line).min() > 0.1
    assert abs(line.y[:15]).max() < 1e-3
    assert closed or complex(line.x[-1], line.y[-1]) == pytest.approx(points[-1])


def test_the_room_is_measured_again_from_an_eased_line_and_its_stop_is_kept():
    line = line_of(through([0, 38, 40, 40 + 40j], (3, 3), [5, 0, 5, 5]))
    normals = 1j * np.exp(1j * line.heading)
    inner = line.x + 1j * line.y + line.left * normals
    on_edge = np.minimum(abs(inner.imag - 3), abs(inner.real - 37))
    assert np.quantile(on_edge, 0.98) < 0.003
    assert line.x[line.speed_limit == 0] == pytest.approx([38], abs=0.7)


def test_a_grid_path_becomes_drivable():
    steps = np.repeat([1, 1 + 1j, 1, 1 + 1j, 1j], [300, 1, 300, 200, 300]) * 0.05
    path = through(np.cumsum(steps), (2.5, 2.5))
    line = line_of(path)
    assert abs(line.curvature).max() < 0.92 * LOCK
    assert abs(line.curvature[line.x < 20]).max() < 0.02
    assert clearances(path, line).min() > 0.1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("span", [slice(None), slice(45, 70)])
def test_room_is_measured_to_edges_of_any_length_and_direction(order, span):
    unit = arc(1, 0.01, turns=0.25)
    left, right = (xy(radius * unit[span][::order]) for radius in (29.5, 33))
    line = line_of(through(30 * unit[30:120]).with_edges(left, right))
    assert line.left == pytest.approx(0.5, abs=0.002)
    assert line.right == pytest.approx(3.0, abs=0.002)


@pytest.mark.parametrize("order", [1, -1])
def test_a_figure_of_eight_keeps_to_its_own_branch_of_the_bounds(tmp_path, order):
    points, angle = eight()
    widths = 2.5 + 0.5 * np.cos(angle)  # 3 m on one branch of the crossing, 2 m on the other
    through(points[::order], (widths[::order], widths[::order])).save(tmp_path / "bounds.csv")
    through(points).save(tmp_path / "line.csv")
    path = ReferencePath.load(tmp_path / "line.csv", tmp_path / "bounds.csv")
    line = line_of(path)
    crossing = np.hypot(line.x, line.y) < 4
    expected = np.where(np.cos(line.heading[crossing]) > 0, 3.0, 2.0)
    assert line.left[crossing] == pytest.approx(expected, abs=0.01)
    assert clearances(path, line)[1][crossing] == pytest.approx(expected - HALF, abs=0.05)


@pytest.mark.parametrize("radius", [8.0, 11.0, 12.5])
def test_clearance_on_a_ring_is_that_of_the_inner_side_and_the_outer_corner(radius):
    poses = arc(radius, 0.7, turns=2)
    road = Road(through(arc(10, 0.5), (2.5, 3.0)))
    left, right = road.clearances(CAR, poses.real, poses.imag, np.angle(1j * poses))
    assert left == pytest.approx(radius - HALF - 7.5, abs=0.002)
    assert right == pytest.approx(13 - np.hypot(radius + HALF, CAR.nose), abs=0.002)


@pytest.mark.parametrize("gap", [0.5, -0.2])
def test_inside_a_sharp_corner_the_road_is_the_union_of_its_cross_sections(gap):
    road = Road(through([0, 40, 40 + 40j], (3, 3)))
    heading = np.exp(0.25j * np.pi)
    axle = 37 + 3j - 1j * heading * (HALF + gap) - 1.3 * heading
    (left,), _ = road.clearances(CAR, [axle.real], [axle.imag], [np.pi / 4])
    assert left == pytest.approx(gap, abs=0.002)


def test_the_start_pose_moves_the_body_clear_of_a_near_edge():
    x, y, yaw = Road(through([0, 50], (3, 0.2))).start_pose(CAR)
    assert (x, yaw) == (0, 0)
    assert 0.1 < y - HALF + 0.2 < 0.4


@pytest.mark.parametrize("seed", range(30))
def test_any_accepted_path_gives_a_finite_line_that_keeps_its_stops(seed):
    random = np.random.default_rng(seed)
    count, step = random.choice([2, 3, 5, 9, 20]), random.choice([0.1, 0.5, 3])
    turns = np.clip(random.normal(0, random.choice([0.02, 0.3]), count), -1, 1)
    points = 5e6 + np.cumsum(step * random.uniform(0.2, 2, count) * np.exp(1j * np.cumsum(turns)))
    speeds = random.choice([0, 3, np.inf], count)
    line = line_of(through(points, (random.uniform(0, 3, count), 2), speeds))
    assert np.isfinite([line.x, line.y, line.heading, line.curvature, line.left, line.right]).all()
    assert line.speed_limit.min() == 0 or speeds.min() > 0
    assert complex(line.x[-1], line.y[-1]) == pytest.approx(points[-1], abs=1e-6)
