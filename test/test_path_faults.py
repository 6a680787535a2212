"""Paths as planners, recorders and people really write them."""

import numpy as np
import pytest

from suspkin_ros import ReferencePath, SuspkinError, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.common.notes import listening
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.track.road import Road

SEDAN, SMALL = (Vehicle.load(shipped(f"{name}.yaml")) for name in ("sedan", "f1tenth"))


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, **options):
        if not isinstance(content, str):
            content = "x,y\n" + "".join(f"{p.real:.9f},{p.imag:.9f}\n" for p in content)
        (tmp_path / "path.csv").write_text(content)
        with listening() as notes:
            return ReferencePath.load(tmp_path / "path.csv", **options), "\n".join(notes)

    return write_and_load


def along(path, car):
    """Give the line, and the body's clearances to the left and right along it."""
    line = reference_line(path.with_corridor(1.75, 1.75), car)
    return line, np.array(Road(path, 1.75, 1.75).clearances(car, line.x, line.y, line.heading))


@pytest.mark.parametrize("car", [SEDAN, SMALL], ids=["sedan", "small"])
@pytest.mark.parametrize("spacing", [0.05, 0.5, 2.0])
@pytest.mark.parametrize("aside", [0.1j, 0.9j, -0.3 + 0.3j, 0.3 + 0.1j])
def test_kinked_ends_bend_neither_the_start_nor_the_verdict(load, car, spacing, aside):
    straight, way = np.arange(0, 40, spacing), np.exp(2j)
    points = way * np.r_[aside, straight, straight[-1] - aside]
    path, notes = load(points)
    line, clearances = along(path, car)
    assert Road(path).start_pose(car) == pytest.approx(
        (points[0].real, points[0].imag, 2), abs=0.02
    )
    assert complex(line.x[-1], line.y[-1]) == pytest.approx(points[-1], abs=1e-6)
    assert line.heading[-1] == pytest.approx(2, abs=0.02)
    assert clearances.min() > 1.5 - car.width / 2
    assert "kink at its start and end" in notes


def test_a_kink_is_seen_through_jitter(load):
    noise = np.random.default_rng(0).normal(0, 0.01, (400, 2)) @ [1, 1j]
    path, _ = load(np.r_[0.3j, 0.05 * np.arange(400) + noise])
    assert Road(path).start_pose(SMALL) == pytest.approx((0, 0.3, 0), abs=0.03)


def test_a_short_bend_at_an_end_is_no_kink(load):
    bend = 1j - 1j * np.exp(1j * np.linspace(-0.6, 0, 7))
    path, notes = load(np.r_[bend, 0.1 * np.arange(1, 40)])
    assert Road(path).start_pose(SMALL)[2] == pytest.approx(-0.6, abs=0.03)
    assert "kink" not in notes


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("width", [4.0, 5.9, 6.1, 9.0, 20.0])
def test_legs_that_lie_close_together_each_keep_their_own_width(closed, width):
    half = np.r_[np.arange(0, 30, 0.5), 30 + 6j - 6j * np.exp(1j * np.linspace(0, np.pi, 38))[:-1]]
    points = np.r_[half, 30 + 12j - (half if closed else half[:60])]
    path = ReferencePath.from_arrays(points.real, points.imag, (width, 3), closed=closed)
    left, _ = along(path, SEDAN)[1]
    assert left == pytest.approx(width - SEDAN.width / 2, abs=0.1)
    assert Road(path).clearances(SEDAN, 15, width, 0)[0] < 0 or width > 6


@pytest.mark.parametrize(
    ("cell", "slope", "turned"), [(0.05, 0.2, 0), (0.25, 0.6, 0.4), (0.5, 0.07, 0), (1.0, 0.45, 2)]
)
def test_stairs_on_a_grid_are_the_diagonal_that_they_stand_for(load, cell, slope, turned):
    points = cell * np.round(np.arange(0, 60 / cell) * (1 + 1j * slope)) * np.exp(1j * turned)
    path, notes = load(np.r_[points[0] - 0.3 * cell, points])
    line, clearances = along(path, SEDAN)
    assert line.heading == pytest.approx(turned + np.arctan(slope), abs=0.05)
    assert clearances.min() > 0.7
    assert f"grid of {cell:g} m" in notes


@pytest.mark.parametrize("spacing", [0.3, 1.0, 3.0])
@pytest.mark.parametrize("order", [[1, 0], [2, 1, 0], [3, 0, 1, 2], [4, 3, 2, 1, 0]])
@pytest.mark.parametrize("at", [1, 20])
def test_a_few_points_out_of_order_are_sorted_and_no_cusp(load, spacing, order, at):
    clean = 30 * np.exp(1j * np.arange(40) * spacing / 30)
    points = clean.copy()
    points[at : at + len(order)] = clean[at + np.array(order)]
    path, notes = load(points)
    assert path == load(clean)[0]
    assert f"line {at + 2}:" in notes and "out of order" in notes


@pytest.mark.parametrize(
    "header",
    [
        "X,Y,WidthLeft,WidthRight,MaxSpeed",
        "posX,posY,LEFTWIDTH,RIGHTWIDTH,target_velocity",
        "x_ref_m,y_ref_m,d_left,d_right,v_max (m/s)",
        "Easting,Northing,Lane width left,Lane width right,Speed limit",
        "pose.position.x,pose.position.y,width_l,width_r,longitudinal_velocity_mps",
    ],
)
def test_headings_that_are_nearly_ours_are_read(load, header):
    path, notes = load(f"{header}\n0,0,1,2,3\n9,0,1,2,3\n")
    assert path == ReferencePath.from_arrays([0, 9], [0, 0], (1, 2), 3) and not notes


def test_columns_that_are_not_read_are_named_and_so_are_the_defaults(load):
    _, notes = load("x,y,links,rechts,tempo\n0,0,1,2,3\n9,0,1,2,3\n")
    assert "read x, y, and left out links, rechts, tempo" in notes
    assert "corridor_left and corridor_right" in notes


@pytest.mark.parametrize("header", ["", "t,east,north,tempo\n", "t,y,x,width_left\n"])
@pytest.mark.parametrize("columns", ["_,x,y,speed", ["", "x", "y", "v (m/s)"]])
def test_the_columns_can_be_named(load, header, columns):
    path, _ = load(f"{header}7,0,1,3\n8,9,1,3\n", columns=columns)
    assert path == ReferencePath.from_arrays([0, 9], [1, 1], speeds=3)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (None, "3 columns and no header.*--columns x,y,speed"),
        ("x,y,sped", "did you mean 'speed'"),
        ("x,y,speed,_", "4 columns are named, and it has 3"),
        ("x,_,speed", "no columns are named x and y"),
    ],
)
def test_columns_without_good_names_are_refused(load, columns, cause):
    with pytest.raises(SuspkinError, match=cause):
        load("0,1,3\n9,1,3\n", columns=columns)


@pytest.mark.parametrize("place", [11.5 + 48.1j, -33.9 + 151.2j, 0.2 + 0.84j])
@pytest.mark.parametrize(("count", "step"), [(2, 1e-3), (300, 1e-7), (300, 5e-5), (2000, 5e-4)])
def test_degrees_are_refused_at_any_sampling(load, place, count, step):
    with pytest.raises(SuspkinError, match="latitude and longitude"):
        load(place + step * np.arange(count) * np.exp(1j))


@pytest.mark.parametrize(
    "text",
    ["x,y,speed\nft,ft,km/h\n0,0,36\n100,0,36\n", "x_ft;y;v\n[ft];-;m/s\n\n0;0;10\n100;0;10\n"],
)
def test_a_row_of_units_is_read(load, text):
    path, _ = load(text)
    assert (path.x[1], path.speed[1]) == pytest.approx((30.48, 10))


def test_without_a_header_a_damaged_first_row_is_no_title(load):
    assert load("Lap 3\n0,0,\n9,1,\n")[0].y.tolist() == [0, 1]
    with pytest.raises(SuspkinError, match="line 2, column x: 'n/a' is not a number"):
        load("Lap 3\nn/a,0\n5,0\n9,1\n")


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_that_could_separate_thousands_is_refused(load, mark):
    doubt = f"line 3, column x: '1{mark}250' may be 1.25 or 1250"
    for first in (9, 975):
        with pytest.raises(SuspkinError, match=doubt):
            load(f"x;y\n{first};0\n1{mark}250;0\n")
    assert load(f"x;y\n975;0{mark}5\n1{mark}250;0\n")[0].x[1] == 1.25


def test_a_cone_map_is_no_path_and_no_bounds():
    for files in (["cones.csv"], ["track.csv", "cones_skid_pad.csv"]):
        with pytest.raises(SuspkinError, match=rf"{files[-1]}: .*cone map.*suspkin import"):
            ReferencePath.load(*map(shipped, files))


def test_a_tiny_path_is_read_if_its_headings_say_metres(load):
    assert load("x_m,y_m\n20,45\n20.1,45\n")[0].x.tolist() == [20, 20.1]


@pytest.mark.parametrize(
    ("name", "car"),
    [
        ("first_point_aside", SMALL),
        ("u_turn", SMALL),
        ("staircase", SEDAN),
        ("points_out_of_order", SEDAN),
    ],
)
def test_public_faulty_paths_are_driven_inside_the_road(data, name, car):
    path = ReferencePath.load(data / "faults" / f"path_{name}.csv")
    run = simulate(car, path, {"max_speed": 10, "corridor_left": 1.75, "corridor_right": 1.75})
    assert run.summary()["finished"] and run.summary()["min_clearance"] > 0.3
    assert (run.columns()["x"][0], run.columns()["y"][0]) == pytest.approx((path.x[0], path.y[0]))


def test_public_files_with_other_headings_are_read_or_refused(data):
    path = ReferencePath.load(data / "faults" / "path_camel_case.csv")
    assert (path.width_left[0], path.width_right[0], path.speed[0]) == (1, 1, 2)
    assert ReferencePath.load(data / "faults" / "path_no_header.csv", columns="x,y,speed").closed
    with pytest.raises(SuspkinError, match="latitude and longitude"):
        ReferencePath.load(data / "faults" / "path_degrees.csv")


@pytest.mark.parametrize("side", [1, -1])
def test_a_short_path_that_is_joined_from_far_aside_is_driven(side):
    points = np.r_[1.9j, 15j - 15j * np.exp(1j * np.linspace(0, 0.4, 25))]
    path = ReferencePath.from_arrays(points.real, side * points.imag)
    summary = simulate(SEDAN, path, {"corridor_left": 3.5, "corridor_right": 3.5}).summary()
    assert summary["finished"] and not summary["violations"] and summary["distance"] < 9
