"""`suspkin sweep`, `lookup`, `analyse` and `import`, as a user runs them."""

import json

import numpy as np
import pytest
import yaml
from linkages import EXAMPLES, example, example_file, saved, suspension

from suspkin_ros import Suspension, Sweep
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped

ADAMS_NAMES = {
    "wheel_center": "wheel.center",
    **{
        f"{arm}_{theirs}": f"{arm}.{ours}"
        for arm in ("lca", "uca")
        for theirs, ours in (
            ("front", "chassis_front"),
            ("rear", "chassis_rear"),
            ("outer", "knuckle"),
        )
    },
    "tierod_inner": "tie_rod.rack",
    "tierod_outer": "tie_rod.knuckle",
    "top_mount": "strut.top",
    "strut_lwr_mount": "strut.bottom",
    "prod_outer": "rod.lca",
    "prod_to_bellcrank": "rod.rocker",
    "bellcrank_pivot": "rocker.pivot",
    "bellcrank_pivot_orient": "rocker.axis_point",
    "shock_to_bellcrank": "spring_damper.rocker",
    "shock_to_chassis": "spring_damper.chassis",
}


@pytest.fixture
def suspkin(capsys):
    def run(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr()

    return run


def adams_points(document):
    places = {name: ours.split(".") for name, ours in ADAMS_NAMES.items()}
    return {n: document[a][b] for n, (a, b) in places.items() if b in document.get(a, {})}


def assert_same_kinematics(file, document):
    result = Suspension.load(file).sweep(0.02, 0.01).at(0.02, 0.01)
    links = {key: document[key] for key in document.keys() - {"bushings", "bar", "drop_link"}}
    expected = suspension(links).sweep(0.02, 0.01).at(0.02, 0.01)
    assert dict(result) == pytest.approx(dict(expected), abs=1e-7)


def test_sweep_warns_of_poses_out_of_reach_and_lookup_flags_them(suspkin, tmp_path):
    csv, plot = tmp_path / "new/front.csv", tmp_path / "front.png"
    grid = ["--travel-mm", -900, 0, 4, "--rack-mm", 10, 10, 1]
    output = suspkin("sweep", example_file("sedan_front"), "-o", csv, *grid, "--plot", plot)
    assert "out of reach" in output.err and plot.read_bytes().startswith(b"\x89PNG")
    found = json.loads(
        suspkin("lookup", csv, "--travel-mm", 0, "--rack-mm", -10, "--side", "right", "--json").out
    )
    assert found["valid"] and found["toe"] == Sweep.load(csv).at(0.0, 0.01).toe > 0.05
    assert "outside the sweep" in suspkin("lookup", csv, "--travel-mm", 50).err


@pytest.mark.parametrize(
    ("grid", "message"),
    [("0 10 0", "at least 1"), ("0 10 1", "equal if N is 1"), ("0 10 1e12", "above the limit")],
)
def test_sweep_refuses_a_bad_grid_and_writes_nothing(suspkin, tmp_path, grid, message):
    words = ["sweep", example_file("sedan_front"), "-o", tmp_path / "a.csv", "--travel-mm"]
    assert message in suspkin(*words, *grid.split(), status=2).err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["sweep", "analyse", "import"])
def test_the_input_is_never_overwritten(suspkin, tmp_path, command):
    file = saved(tmp_path, example("sedan_front"))
    (link := tmp_path / ("a.yaml" if command == "import" else "a.csv")).symlink_to(file)
    assert "it is the input" in suspkin(command, file, "-o", link, status=2).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sweep front.yaml -o sweep.xlsx", "a sweep; end its name in .csv"),
        ("sweep front.yaml -o rear.yaml", "a sweep; end its name in .csv"),
        ("import cones.csv -o rear.yaml", "a path; end its name in .csv"),
        ("import cad.csv -o cones.csv", "a hardpoint file; end its name in .yaml"),
        ("identify log.csv --vehicle rear.yaml -o rear.yaml", "it is the input"),
        ("reproduce -o rear.yaml", "must be a folder"),
        ("import cones.csv -o a.csv --units mm", "--units does not apply to a cone map"),
        ("import cad.csv -o a.yaml --plot a.png", "--plot does not apply to hardpoints"),
        ("import cad.csv -o a.yaml --units m", "probably in millimetres; give --units mm"),
        ("import cad.csv -o a.yaml --map a:lca.knuckle", "expected THEIRS=OURS"),
        ("import cad.csv -o a.yaml --map a=lca.knuckle,b=strut.top", "spaces between pairs"),
    ],
)
def test_a_mistaken_option_is_named_and_changes_no_file(
    suspkin, tmp_path, monkeypatch, words, message
):
    monkeypatch.chdir(tmp_path)
    rows = [f"{n},{x},{y},{z}" for n, (x, y, z) in adams_points(example("sedan_front")).items()]
    files = {
        "cad.csv": "\n".join(["name,x,y,z", *rows]),
        "cones.csv": shipped("cones.csv").read_text(),
        **{f"{axle}.yaml": example_file(f"sedan_{axle}").read_text() for axle in ("front", "rear")},
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert message in suspkin(*words.split(), status=2).err
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == files


def test_sweep_warns_of_a_grid_in_metres(suspkin, tmp_path):
    words = ["sweep", example_file("sedan_front"), "-o", tmp_path / "a.csv", "--travel-mm"]
    assert "not metres" in suspkin(*words, -0.08, 0.08, 3).err
    assert not suspkin(*words, -80, 80, 3).err


def test_analyse_gives_each_design_the_figures_that_it_has(suspkin):
    output = suspkin(
        "analyse", *map(example_file, EXAMPLES), "--vehicle", shipped("sedan.yaml"), "--json"
    )
    figures = json.loads(output.out)
    assert list(figures) == list(EXAMPLES)
    assert 0 < figures["sedan_front"]["anti_dive"] < 0.5
    assert 0.3 < figures["sedan_front"]["ackermann_at_lock"] < 1
    assert "anti_dive" not in figures["sedan_rear"] and "caster" not in figures["twist_beam"]


@pytest.mark.parametrize("name", ["sedan_front", "formula_student_front"])
def test_an_adams_subsystem_imports_to_the_same_suspension(suspkin, tmp_path, name):
    document = example(name)
    points, wheel = adams_points(document) | {"drive_shaft_inr": [0, 200, 300]}, document["wheel"]
    lines = [
        *("$--- UNITS", "[UNITS]", " LENGTH = 'inch'", "[HARDPOINT]"),
        "{hardpoint_name symmetry x_value y_value z_value}",
        *(
            f" '{point:24}' 'left/right'  {-x / 25.4} {-y / 25.4} {z / 25.4}"
            for point, (x, y, z) in points.items()
        ),
        *("[PARAMETER]", "{parameter_name symmetry type value}"),
        f" 'camber_angle ' 'left/right' 'real' {wheel['camber_deg']}",
        f" 'toe_angle    ' 'left/right' 'real' {wheel['toe_deg']}",
    ]
    (tmp_path / "front.sub").write_text("\n".join(lines))
    notes = suspkin("import", tmp_path / "front.sub", "-o", tmp_path / "front.yaml").out
    assert_same_kinematics(tmp_path / "front.yaml", document)
    assert "Left out: drive_shaft_inr" in notes and "the wheel centre's height" in notes


def test_an_adams_table_of_both_sides_has_its_units_and_axes_inferred(suspkin, tmp_path):
    document = example("sedan_front", wheel__camber_deg=0, wheel__toe_deg=0)
    rows = [
        f"hp{side}_{name};{-x};{sign * y};{z + (name == 'top_mount' and side == 'r')}"
        for name, (x, y, z) in adams_points(document).items()
        for side, sign in (("r", 1), ("l", -1))
    ]
    (tmp_path / "t.csv").write_text("\n".join(["Front axle", ";loc_x;loc_y;loc_z", *rows]))
    notes = suspkin("import", tmp_path / "t.csv", "-o", tmp_path / "t.yaml").out
    assert_same_kinematics(tmp_path / "t.yaml", document)
    assert "Assumed: millimetres" in notes and "rear,right,up" in notes
    assert "not the mirror of this one at top_mount" in notes


def test_a_wishbone_that_lacks_a_point_is_not_taken_for_a_strut(suspkin, tmp_path):
    points = adams_points(example("sedan_front")) | {
        "uca_front": [9, 400, 500],
        "uca_rear": [-99, 400, 500],
    }
    rows = [f"{name},{x},{y},{z}" for name, (x, y, z) in points.items()]
    (tmp_path / "t.csv").write_text("\n".join(["name,x,y,z", *rows]))
    error = suspkin("import", tmp_path / "t.csv", "-o", tmp_path / "t.yaml", status=2).err
    assert "double_wishbone, which lacks uca.knuckle" in error


def test_vdsim_s_table_imports_to_its_own_hardpoint_file(suspkin, tmp_path, data):
    suspkin("import", data / "vdsim/adams_dw_sample.csv", "-o", tmp_path / "dw.yaml")
    document = yaml.safe_load((data / "vdsim/dw_front_sports.yaml").read_text())
    del document["spring_damper"]
    assert_same_kinematics(tmp_path / "dw.yaml", document)


@pytest.mark.parametrize(
    ("name", "kind", "damper"),
    [
        ("HMMWV_DoubleWishboneFront", "double_wishbone", (0.007, 0.045, 0.37)),
        ("HMMWV_DoubleWishboneFront_bushings", "double_wishbone", (0.007, 0.045, 0.37)),
        ("MacPhersonStrut", "macpherson", (0.04097493, 0.0682915, 0.3305464)),
        ("Sedan_MultiLink", "five_link", (0.01, 0.041, 0.477)),
        ("van_SemiTrailingArm", "trailing_arm", (0.0, 0.08, 0.4)),
    ],
)
def test_every_chrono_suspension_imports_and_sweeps(suspkin, tmp_path, data, name, kind, damper):
    file = tmp_path / "chrono.yaml"
    notes = suspkin("import", data / f"chrono/{name}.json", "-o", file).out
    assert f"make a {kind}" in notes and ("bushing data" in notes) == ("bushings" in name)
    assert not suspkin("sweep", file, "-o", tmp_path / "chrono.csv").err
    design = Sweep.load(tmp_path / "chrono.csv").at(0.0)
    assert design.damper_length == pytest.approx(np.linalg.norm(damper))
    assert 0.3 < design.motion_ratio < 1.1
