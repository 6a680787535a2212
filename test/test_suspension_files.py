"""Hardpoint files, sweep files and the lookup."""

import math
import pickle

import numpy as np
import pytest
from linkages import corner, example, example_file, map_points, saved, spin_axis, suspension
from scipy.interpolate import RegularGridInterpolator

from suspkin_ros import Suspension, SuspkinError, Sweep
from suspkin_ros.kinematics.axle import corner_alignments, load_axle

HEADER = "wheel_travel,steer_rack_dy,camber,toe,track_change,caster,valid"


@pytest.fixture(scope="module")
def front():
    return load_axle(example_file("sedan_front"), steered=True)


@pytest.fixture(scope="module")
def beam():
    return load_axle(example_file("twist_beam"), steered=False)


def table(folder, *rows, header=HEADER):
    (folder / "sweep.csv").write_text("\n".join([header, *rows]))
    return Sweep.load(folder / "sweep.csv")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lca__knuckle": None}, "missing lca.knuckle"),
        ({"lca__knuckel": [0, 0, 0]}, "in lca: unknown key 'knuckel'; did you mean 'knuckle'"),
        ({"type": "mcpherson"}, "did you mean 'macpherson'"),
        ({"strut__top": [1, 2]}, r"strut.top must be \[x, y, z\]"),
        ({"strut__top": [1, "two", 3]}, "strut.top must be a finite number"),
        ({"strut__top": [-4, 630, 400]}, "strut.top and strut.bottom coincide"),
        ({"lca__knuckle": [325, 385, 180]}, "chassis_rear and lca.knuckle are collinear"),
        ({"tie_rod__knuckle": [-20, 661.5, 506]}, "tie_rod.knuckle are collinear"),
        ({"tie_rod__rack": [-48, 585, 830]}, "tie_rod.rack to tie_rod.knuckle has a lever of only"),
        ({"units": None}, "probably in millimetres; write 'units: mm'"),
        ({"wheel__static_radius": 0.315}, "static_radius .* probably in metres"),
        ({"side": "right"}, "not on the right"),
        ({"lca__knuckle": [8, -738, 182]}, "lca.knuckle is across the car"),
        ({"strut__top": [-48, 585, -200]}, "strut.top is below lca.knuckle"),
        ({"wheel__spin_axis": [0, 1, 0]}, "not both"),
        ({"bushings": {"lca.knuckle": 5000}}, "unknown key 'lca.knuckle'"),
        ({"bushings": {"strut.top": -5}}, "strut.top must be at least 20 N/mm"),
        ({"bushings": {"strut.top": {"radial": 500}}}, "missing bushings.strut.top.axial"),
        ({"spring": {"lca": [0, 600, 190]}}, "missing spring.chassis"),
        ({"travel_range": [10, 50]}, "around 0"),
    ],
)
def test_a_bad_hardpoint_file_is_refused_by_name(changes, message):
    with pytest.raises(SuspkinError, match=f"^design.yaml: .*{message}"):
        corner(example("sedan_front", **changes))


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("formula_student_front", {"rocker": None}, "missing rocker.pivot, rocker.axis_point"),
        ("formula_student_front", {"uca__knuckle": [0, 540, 50]}, "uca.knuckle is below"),
        ("formula_student_front", {"spring_damper": None}, "drive nothing"),
        ("formula_student_front", {"rod__uca": [0, 500, 300]}, "rod.lca and rod.uca"),
        (
            "sedan_rear",
            {"links__upper_aft": {"chassis": [215, 455, 415], "knuckle": [45, 680, 432]}},
            "singular.*check links.upper_fore.knuckle, .*links.upper_aft.chassis$",
        ),
        ("twist_beam", {"beam__shear_center": [255, 570, 328]}, "must lie at y = 0"),
    ],
)
def test_an_incomplete_mechanism_is_refused(name, changes, message):
    with pytest.raises(SuspkinError, match=message):
        corner(example(name, **changes))


def test_units_exponents_and_either_spin_axis_give_the_same_sweep(tmp_path, front):
    document = example("sedan_front", travel_range=None, rack_range=None, bushings=None)
    inches = map_points(document, lambda _, point: point / 25.4) | {"units": "in"}
    inches["wheel"] = {
        "center": inches["wheel"]["center"],
        "static_radius": 315 / 25.4,
        "spin_axis": (-3 * spin_axis(document)).tolist(),
    }
    result = suspension(inches).sweep(0.045, 0.036).at(0.045, 0.036)
    assert dict(result) == pytest.approx({key: front.at(0.045, 0.036)[key] for key in result})

    text = example_file("sedan_front").read_text().replace("rack: 1800", "rack: 18e2")
    assert "18e2" in text
    (tmp_path / "windows.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_axle(tmp_path / "windows.yaml", steered=False).at(0.0) == front.at(0.0)


def test_a_model_car_sweeps_like_its_full_size_original(tmp_path):
    document = example("sedan_front", travel_range=None, rack_range=None, bushings=None)
    small = map_points(document, lambda _, point: point / 10)
    small["wheel"]["static_radius"] /= 10
    load_axle(saved(tmp_path, small), steered=True).save(tmp_path / "small.csv")
    sweep = Sweep.load(tmp_path / "small.csv")
    toes = [sweep.at(0.0, rack).toe for rack in sweep.racks[[0, -1]]]
    assert toes[1] - toes[0] > 2 * 0.58
    original = suspension(document).sweep(0.0, 10 * sweep.racks[0]).columns["toe"]
    assert toes[0] == pytest.approx(original.item())


@pytest.mark.parametrize(
    ("travels", "racks", "message"),
    [
        (np.linspace(0, 0.1, 2000), np.linspace(0, 0.1, 2000), "limit of 1,100,000 poses"),
        ([-80, 80], 0.0, "millimetres"),
        ([math.nan], 0.0, "finite"),
        (0.0, [], "one or more"),
    ],
)
def test_a_bad_grid_is_refused(travels, racks, message):
    with pytest.raises(SuspkinError, match=message):
        Suspension.load(example_file("sedan_front")).sweep(travels, racks)


@pytest.mark.parametrize("name", ["sedan_front", "twist_beam"])
def test_a_sweep_survives_its_file_with_rows_in_any_order(tmp_path, name):
    sweep = Suspension.load(example_file(name)).sweep([-0.03, 0.0, 0.05, 0.9], [0.0, 0.02])
    sweep.save(tmp_path / "sweep.csv")
    header, *rows = (tmp_path / "sweep.csv").read_text().splitlines()
    assert header.startswith(HEADER) and rows[-1].startswith("0.9,0.02,,,,,0")
    for again in (table(tmp_path, *rows[::-1], header=header), pickle.loads(pickle.dumps(sweep))):
        assert list(again.columns) == list(sweep.columns)
        for column, values in sweep.columns.items():
            np.testing.assert_allclose(again.columns[column], values, rtol=1e-8)


@pytest.mark.parametrize("name", ["T28_mp_sweep_3d", "T29_ta_sweep_3d", "T30_5link_sweep_3d"])
def test_vdsim_sweeps_give_back_their_rows(data, name):
    sweep = Sweep.load(data / f"vdsim/{name}.csv")
    for travel, rack, *values, _ in np.loadtxt(
        data / f"vdsim/{name}.csv", delimiter=",", skiprows=1
    ):
        result = sweep.at(travel, rack)
        assert result.valid and list(result.values()) == pytest.approx(values, abs=1e-9)


def test_a_spreadsheet_s_sweep_reads_like_a_clean_one(tmp_path):
    header = "Front axle;;\n\n" + HEADER.upper().replace(",", ";") + ";Remarks"
    sweep = table(
        tmp_path, "0;0;0,01;0;0;0;1;checked", ";;;;;;", "0,02;0;0,03;0;0;0;1", header=header
    )
    assert sweep.at(0.01).camber == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["0,0,-1.2,0,0,0,1", "0.02,0,-1.5,0,0,0,1"], "camber .* degrees"),
        (["0,0,0,0,0,0,1", "0.01,0,-0.3,0,0,0,1"], "camber gain .* degrees"),
        (["0,0,0,0,0,0,1", "20,0,0,0,0,0,1"], "wheel_travel .* millimetres"),
        (["0,0,0,0,0,0,1", "0.02,0,,0,0,0,1"], "line 3: a valid row needs a number in camber"),
        (["0,0,0,0,0,0,1", "0,0,0.1,0,0,0,1"], "line 2: this pose is given again"),
        (["0,0,0,0,0,0,1", "0.02,0.01,0,0,0,0,1"], "do not fill a grid"),
        (["0,0,0,0,0,0,2"], "valid must be 1 or 0"),
        (["0,0,,,,,0"], "no valid row"),
    ],
)
def test_a_bad_sweep_file_is_refused_with_the_cause(tmp_path, rows, message):
    with pytest.raises(SuspkinError, match=message):
        table(tmp_path, *rows)


def test_the_lookup_agrees_with_scipy_in_every_column(front, beam):
    layered = Suspension.load(example_file("twist_beam")).sweep([-0.07, 0.01, 0.07], [-0.1, 0.1])
    rear = load_axle(example_file("sedan_rear"), steered=False)
    for sweep in (front, rear, beam, layered):
        values = np.stack(list(sweep.columns.values()), axis=-1)
        axes = [sweep.travels, sweep.racks, sweep.travels][: values.ndim - 1]
        peer = RegularGridInterpolator([axis for axis in axes if len(axis) > 1], values.squeeze())
        for pose in np.random.default_rng(0).uniform(-0.06, 0.06, (20, 3)):
            pose[1] *= len(sweep.racks) > 1
            result = sweep.at(pose[0], pose[1], "left", pose[2])
            expected = peer([pose[i] for i, axis in enumerate(axes) if len(axis) > 1])[0]
            assert result.valid and not result.clamped
            np.testing.assert_allclose(list(result.values()), expected, rtol=1e-9, atol=1e-18)
            fast = [result.camber, result.toe, result.track_change, result.caster]
            np.testing.assert_allclose(fast, expected[:4], rtol=1e-9, atol=1e-18)


def test_the_same_bump_on_both_sides_gives_mirror_images(front, beam):
    travels = {"rear_right": 0.04, "front_left": 0.03, "rear_left": 0.04, "front_right": 0.03}
    wheels = corner_alignments(front, beam, travels, 0.0)
    assert wheels["front_left"] == wheels["front_right"] != wheels["rear_left"]
    assert wheels["rear_left"] == wheels["rear_right"]


def test_the_rack_turns_the_front_wheels_one_way_and_a_twist_beam_gets_both_travels(front, beam):
    travels = {"front_left": 0.0, "front_right": 0.0, "rear_left": 0.04, "rear_right": -0.02}
    wheels = corner_alignments(front, beam, travels, 0.02)
    assert wheels["front_left"].toe > 0.1 and wheels["front_right"].toe < -0.1
    assert wheels["rear_left"] == beam.at(0.04, opposite_travel=-0.02) != beam.at(0.04)
    assert list(corner_alignments(None, beam, {"front_left": 0, "rear_right": 0}, 0)) == [
        "rear_right"
    ]


def test_a_lookup_outside_the_grid_is_clamped_and_flagged(front):
    edge, beyond = front.at(0.09, -0.072), front.at(0.2, -math.inf)
    assert edge.valid and not edge.clamped
    assert beyond == edge and beyond.clamped and not beyond.valid
    assert front.at(math.nan) == front.at(0.0) and not front.at(math.nan).valid
    with pytest.raises(SuspkinError, match="side"):
        front.at(0.0, side="Links")


def test_a_lookup_beside_an_invalid_row_holds_the_nearest_solved_values(tmp_path):
    rows = ["0,0,0.01,0,0,0,1", "0.01,0,0.02,0,0,0,1", "0.02,0,,,,,0", "0.03,0,0,0,0,0,0"]
    sweep = table(tmp_path, *rows, ",,,,,,0")
    assert sweep.at(0.01).valid
    for travel in (0.012, 0.02, 0.027, 0.5):
        assert not sweep.at(travel).valid and sweep.at(travel).camber == 0.02
    assert not hasattr(sweep.at(0.0), "kpi")


def test_damper_length_gives_back_the_travel(front, beam):
    for sweep, rack in ((front, 0.03), (beam, 0.0)):
        length = sweep.at(0.033, rack, "right").damper_length
        assert sweep.travel_at(length, rack, "right") == pytest.approx(0.033, abs=2e-6)
    assert front.travel_at(0.0) == 0.09
