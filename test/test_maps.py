"""Occupancy maps: the map server's reading, and loops and walls on maps whose truth is known."""

import json
import math
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image
from scipy.spatial import cKDTree

from suspkin_ros import ReferencePath, SuspkinError, Vehicle
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped
from suspkin_ros.common.notes import listening
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.studies.laps.study import read_study
from suspkin_ros.track.occupancy import OccupancyMap
from suspkin_ros.track.polyline import Polyline, to_xy
from suspkin_ros.track.road import Road

HALL = shipped("hall.yaml")
KEYS = {"resolution": 0.1, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65}


def write_map(folder, pixels, image="map.png", **keys):
    Image.fromarray(pixels).save(folder / image)
    document = KEYS | {"image": image, "free_thresh": 0.196} | keys
    (folder / "map.yaml").write_text(yaml.safe_dump(document))
    return folder / "map.yaml"


def random_circuit(seed, style):
    """A wavy ring at a random scale, place and angle: its map, its middle and its half width."""
    random = np.random.default_rng(seed)
    angles = np.linspace(0, math.tau, 1500, endpoint=False)
    waves = sum(random.uniform(0, 14) * np.sin(k * angles + random.uniform(0, 6)) for k in (2, 3))
    middle, half = 150 + 150j + (90 + waves) * np.exp(1j * angles), random.uniform(10, 18)
    cells = np.add.outer(1j * np.arange(300), np.arange(300)) + 0.5 + 0.5j
    away = cKDTree(to_xy(middle)).query(to_xy(cells.ravel()))[0].reshape(cells.shape)
    free, bearing = away < half, np.angle(cells - 150 - 150j)
    if style in ("lines", "dashes"):
        free |= (away > half + 1.5) | ((style == "dashes") & (bearing * 20 % 1 < 0.5))
    if style == "slam":  # rays through both walls, a side room, and specks
        free |= (bearing * 3 % 1 < 0.04) | (
            (abs(bearing - 2) < 0.15) & (abs(cells - 150 - 150j) > 90)
        )
        free &= (random.random(free.shape) > 0.01) | (away < 0.6 * half)
    origin, cell = complex(*random.uniform(-500, 500, 2)), 10 ** random.uniform(-1.5, 0)
    grid = OccupancyMap(free, cell, origin, random.uniform(-3, 3))
    return grid, grid.to_world(middle), half * cell


def pose_on(line, index=0):
    return line[index].real, line[index].imag, np.angle(line[index + 1] - line[index])


def lane_points(path):
    """Points all across the lane, also between the path's own."""
    curve, shares = path.curve, np.linspace(-0.98, 0.98, 15)
    along = np.linspace(0, curve.parameters[-1], 4 * len(path.x))
    left, right = (
        np.interp(along, curve.parameters[: len(w)], w) for w in (path.width_left, path.width_right)
    )
    across = np.outer(shares.clip(0), left) + np.outer(shares.clip(None, 0), right)
    return (curve.at(along) + 1j * curve.tangents(along) * across).ravel()


def assert_within_walls(path, grid):
    points = lane_points(path)
    beyond = to_xy(points[~grid.is_free(points)])
    assert (cKDTree(to_xy(grid.walls)).query(beyond)[0] < grid.cell).all()


@pytest.mark.parametrize("style", ["solid", "lines", "dashes", "slam"])
@pytest.mark.parametrize("seed", range(2))
def test_the_loop_is_the_circuit_s_middle_and_its_lane_is_free(seed, style):
    grid, middle, half = random_circuit(seed, style)
    middle = middle[:: (-1) ** seed]
    path = ReferencePath.from_map(grid, pose_on(middle))
    points = path.x + 1j * path.y
    astray = cKDTree(to_xy(middle)).query(to_xy(points))[0]
    assert np.median(astray) < (0.15 * half if style == "slam" else 0.5 * grid.cell)
    assert Polyline(points, True).length == pytest.approx(Polyline(middle, True).length, rel=0.04)
    assert abs(points[0] - middle[0]) < half / 2
    assert ((points[1] - points[0]) / (middle[1] - middle[0])).real > 0
    if style != "slam":
        assert np.median(path.width_left + path.width_right) == pytest.approx(2 * half, rel=0.1)
    assert path.closed and path.cell == grid.cell
    assert_within_walls(path, grid)


@pytest.mark.parametrize(
    ("keys", "free"),
    [
        ({}, [206, 254, 255]),
        ({"free_thresh": 0.25}, [192, 205, 206, 254, 255]),
        ({"negate": 1}, [0, 1, 49]),
        ({"negate": True, "mode": "Scale"}, [0, 1, 49, 50]),
        ({"mode": "raw"}, [0]),
    ],
)
@pytest.mark.parametrize(("image", "scale"), [("m.pgm", 1), ("m.png", 1), ("m.png", 257)])
def test_greys_are_free_as_in_the_map_server(tmp_path, keys, free, image, scale):
    greys = np.array([0, 1, 49, 50, 51, 100, 191, 192, 205, 206, 254, 255])
    pixels = (scale * greys[None]).astype(np.uint8 if scale == 1 else np.uint16)
    with listening() as notes:
        grid = OccupancyMap.load(write_map(tmp_path, pixels, image, **keys))
    assert greys[grid.free[0]].tolist() == free
    assert bool(notes) == (205 in free)


def test_the_first_row_is_the_top_the_origin_turns_it_and_what_is_transparent_is_unknown(tmp_path):
    pixels = np.full((2, 3, 4), 255, np.uint8)
    pixels[0, 2, :3], pixels[1, 0, 3] = 0, 254
    grid = OccupancyMap.load(write_map(tmp_path, pixels, origin=[10, 20, math.pi / 2]))
    black, transparent, white, beyond = 9.85 + 20.25j, 9.95 + 20.05j, 9.85 + 20.05j, 10.05 + 20.15j
    assert grid.is_free(np.array([black, transparent, white, beyond])).tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"origin": [0, 0]}, "origin must be three numbers"),
        ({"resolution": 0}, "resolution must be"),
        ({"mode": "binary"}, "unknown mode"),
        ({"negate": "no thanks"}, "negate must be"),
        ({"image": "lost.pgm"}, "cannot read its image .*lost.pgm: No such file"),
        ({"image": "map.yaml"}, "no whole PNG"),
        ({"image": "huge.pgm"}, "more than the limit of 25,000,000 cells"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, change, cause):
    file = write_map(tmp_path, np.zeros((2, 2), np.uint8))
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | change))
    (tmp_path / "huge.pgm").write_bytes(b"P5 6000 6000 255 ")  # its header alone must refuse it
    with pytest.raises(SuspkinError, match=f"map.yaml: .*{cause}"):
        ReferencePath.load(file)


def test_a_start_in_a_wall_or_a_side_room_and_a_blocked_track_are_refused():
    with pytest.raises(SuspkinError, match=r"hall.yaml: the start \(0, 2\) is in a wall"):
        ReferencePath.load(HALL, start=(0, 2, 0))
    with pytest.raises(SuspkinError, match="is not on a loop"):
        ReferencePath.load(HALL, start=(3.4, -2.5, 0))
    for yaw, cause in ((1.57, "points across the track"), (180, "must be in radians")):
        with pytest.raises(SuspkinError, match=cause):
            ReferencePath.load(HALL, start=(0, 0, yaw))
    free = OccupancyMap.load(HALL).free.copy()
    free[150, :100] = False
    with pytest.raises(SuspkinError, match="holds no loop"):  # though one goes round the pillar
        ReferencePath.from_map(OccupancyMap(free, 0.05, -7 - 3.5j), (-4.5, 4.6, 1.6))


def test_a_map_bounds_a_sparse_path_at_its_narrowest_and_a_reversing_one_by_the_car_s_sides(
    tmp_path,
):
    pixels = np.zeros((40, 200), np.uint8)
    pixels[5:35] = 254  # free from y = 0.5 to 3.5
    pixels[10, 73] = 0  # a post, from y = 2.9
    bounds, file = write_map(tmp_path, pixels), tmp_path / "path.csv"
    file.write_text("x,y\n3,1.5\n6,1.5\n9,1.5\n12,1.5\n15,1.5\n")
    path = ReferencePath.load(file, bounds)
    assert path.x.tolist() == [3, 6, 9, 12, 15] and path.width_right == pytest.approx(1, abs=0.01)
    assert path.width_left == pytest.approx([2, 1.4, 1.4, 2, 2], abs=0.05)
    file.write_text("x,y,speed\n15,1.5,-1\n12,1.5,-1\n")
    assert ReferencePath.load(file, bounds).width_left == pytest.approx(2, abs=0.01)
    file.write_text("x,y\n3,2.95\n15,2.95\n")
    with pytest.raises(SuspkinError, match=r"meets a wall or unknown space at \(7.3\d, 2.95\)"):
        ReferencePath.load(file, bounds)


SMALL_CAR = Vehicle.load(shipped("f1tenth.yaml"))
AISLE = OccupancyMap(np.ones((40, 400), bool), 0.05, -1j)  # free within 1 m of y = 0


def room_at(path, x):
    """Give the room to the car's left and right at a place on y = 0: the line's, and the road's."""
    direction, leg = path.legs[0]
    line = reference_line(leg, SMALL_CAR, direction)
    at = abs(line.x - x).argmin()
    judged = np.ravel(Road(path).clearances(SMALL_CAR, x, 0, 0)) + SMALL_CAR.width / 2
    return [*(line.left[at], line.right[at])[::direction], *judged]


@pytest.mark.parametrize(
    ("x", "speeds"),
    [([2, 18], 1), ([18, 2], -1), ([2, 18, 10], [1, 1, -1])],
    ids=["forward", "backward", "with a cusp"],
)
def test_walls_narrow_widths_and_edge_points_and_widen_neither(x, speeds):
    path = ReferencePath.from_arrays(x, np.zeros(len(x)), (0.4, 3.0), speeds).between_walls(AISLE)
    assert room_at(path, 6) == pytest.approx([0.4, 1.0] * 2, abs=0.01)
    edged = path.with_edges([[0, 0.7], [20, 0.7]], [[0, -0.6], [8, -0.6], [10, -2], [20, -2]])
    assert room_at(edged, 6) == pytest.approx([0.7, 0.6] * 2, abs=0.01)
    assert room_at(edged, 14) == pytest.approx([0.7, 1.0] * 2, abs=0.01)


def test_a_saved_path_s_walls_narrow_a_bounds_centre_line(tmp_path):
    ReferencePath.from_arrays([2, 18], [0, 0]).between_walls(AISLE).save(tmp_path / "path.csv")
    (tmp_path / "bounds.csv").write_text("x,y,width_left,width_right\n0,0,0.5,3\n20,0,0.5,3\n")
    path = ReferencePath.load(tmp_path / "path.csv", tmp_path / "bounds.csv")
    assert room_at(path, 6) == pytest.approx([0.5, 1.0] * 2, abs=0.01)


def test_edge_points_beyond_the_walls_leave_a_loop_s_road_as_it_was():
    grid, middle, half = random_circuit(0, "solid")
    path = ReferencePath.from_map(grid, pose_on(middle))
    normals = 1j * np.exp(1j * np.angle(np.roll(middle, -1) - middle))
    edged = path.with_edges(*(to_xy(middle + side * 1.3 * half * normals) for side in (1, -1)))
    poses = middle.real, middle.imag, np.angle(-1j * normals)
    expected, found = (Road(one).clearances(SMALL_CAR, *poses) for one in (path, edged))
    np.testing.assert_allclose(found, expected, atol=grid.cell / 2)


def test_an_imported_map_is_the_same_path_and_its_picture_spares_the_map_s_image(tmp_path):
    for name in ("hall.yaml", "hall.png"):
        shutil.copy(shipped(name), tmp_path)
    command = ["import", str(tmp_path / "hall.yaml"), "-o", str(tmp_path / "hall.csv"), "--start"]
    assert main([*command, "0", "2", "0"]) == 2
    assert (tmp_path / "hall_loop.png").exists() and not (tmp_path / "hall.csv").exists()
    assert main([*command, "-4.2", "8.5", "-2"]) == 0
    assert (tmp_path / "hall.png").read_bytes() == shipped("hall.png").read_bytes()
    saved = ReferencePath.load(tmp_path / "hall.csv")
    found = ReferencePath.load(HALL, start=(-4.2, 8.5, -2))
    assert saved.closed and saved.cell == 0.05
    assert saved.width_left == pytest.approx(found.width_left, abs=1e-6)


@pytest.mark.parametrize("words", [["import"], ["laptime", "--path"], ["simulate", "--bounds"]])
def test_a_map_s_image_in_the_place_of_its_yaml_is_explained(tmp_path, capsys, words):
    assert main([*words, str(shipped("hall.png")), "-o", str(tmp_path / "out.csv")]) == 2
    assert "hall.png: an image has no scale; give the map's YAML" in capsys.readouterr().err


def test_a_study_takes_a_map_and_varies_the_car_s_troubles(tmp_path):
    study = {"vehicle": str(shipped("f1tenth.yaml")), "path": str(HALL), "start": [5, 0, 3.1]}
    study["vary"] = {"extra_steer_delay": [0, 0.1], "yaw_rate_scale": [0, 1]}
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    read = read_study(tmp_path / "study.yaml")
    assert read.path.x[1] < read.path.x[0] == pytest.approx(5, abs=0.2)
    assert "hall.png" in [file.name for file in read.sources]
