"""`suspkin optimise` and `suspkin sensitivity` on one suspension, as a user runs them."""

import csv
import shutil

import numpy as np
import pytest
import yaml
from linkages import example, example_file, saved
from scipy.optimize import brentq

from suspkin_ros import Suspension, Vehicle
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped

FRONT = example_file("formula_student_front")
CAR = shipped("formula_student.yaml")
DEG_MM = np.degrees(1e-3)


@pytest.fixture
def optimise(tmp_path, capsys):
    """Runs goals, and gives the suspension that was written and what was printed."""

    def run(vary, targets, status=0, suspension=FRONT, **more):
        goals = {"suspension": str(suspension), "vary": vary, "targets": targets, **more}
        file = saved(tmp_path, goals, "goals.yaml")
        assert main(["optimise", str(file), "-o", str(tmp_path / "out")]) == status
        result = tmp_path / "out" / "suspension.yaml"
        return Suspension.load(result) if status < 2 else None, "".join(capsys.readouterr())

    return run


def test_the_shipped_five_targets_are_met_inside_the_boxes(tmp_path):
    goals = shipped("goals/formula_student_front.yaml")
    assert main(["optimise", str(goals), "-o", str(tmp_path)]) == 0
    before, after = Suspension.load(FRONT), Suspension.load(tmp_path / "suspension.yaml")
    figures = after.figures(Vehicle.load(CAR))
    assert abs(figures["bump_steer"] * DEG_MM) <= 0.001
    assert -0.055 <= figures["camber_gain"] * DEG_MM <= -0.045
    assert 0.03 <= figures["roll_center_height"] <= 0.04
    assert 0.55 <= figures["ackermann_at_20_deg"] <= 0.7 and 0.25 <= figures["anti_dive"] <= 0.35
    boxes = yaml.safe_load(goals.read_text())["vary"]
    for name, point in after.points.items():
        for axis, offset in zip("xyz", 1e3 * (point - before.points[name]), strict=True):
            low, high = boxes.get(f"{name}.{axis}_mm", (0, 0))
            assert low - 1e-9 <= offset <= high + 1e-9
    assert (tmp_path / "report.html").read_text().count('"type":"rect"') == 4


def test_only_the_strongest_coordinate_moves_and_only_to_the_bands_edge(optimise):
    front = Suspension.load(FRONT)
    vary = {"tie_rod.rack.z_mm": [-40, 40], "lca.chassis_front": {"z_mm": [-40, 40]}}
    result, _ = optimise(vary, {"bump_steer_deg_mm": [0.02, 0.03]}, free="all")
    needed = brentq(
        lambda z: front.moved({"tie_rod.rack": (0, 0, z)}).figures()["bump_steer"] * DEG_MM - 0.02,
        -0.02,
        0.0,
    )
    offsets = {name: point - front.points[name] for name, point in result.points.items()}
    assert offsets.pop("tie_rod.rack") == pytest.approx([0, 0, needed], abs=5e-5)
    assert not np.any(list(offsets.values()))


def test_a_design_that_meets_its_targets_is_copied_unchanged(optimise, tmp_path):
    optimise({"tie_rod.rack.z": [-0.04, 0.04]}, {"roll_center_height": [0.05, None]})
    assert (tmp_path / "out" / "suspension.yaml").read_text() == FRONT.read_text()


@pytest.mark.parametrize(
    ("name", "point", "band"),
    [
        ("sedan_front", "tie_rod.rack", [-0.1, 0.3]),
        ("sedan_rear", "links.toe_link.chassis", [-0.1, 0.3]),
        ("semi_trailing_arm", "arm_pivot.chassis_inboard", [-0.1, 0.3]),
    ],
)
def test_a_band_can_hold_across_the_travel(optimise, name, point, band):
    vary = {f"{point}.{axis}_mm": [-80, 80] for axis in "xyz"} | {"wheel.toe_deg": [-0.5, 0.5]}
    result, _ = optimise(vary, {"travel.toe_deg": band}, suspension=example_file(name))
    before, after = (
        np.degrees(design.sweep(racks=0).columns["toe"])
        for design in (Suspension.load(example_file(name)), result)
    )
    assert np.ptp(before) > np.ptp(band)
    assert band[0] - 1e-3 <= after.min() and after.max() <= band[1] + 1e-3


def test_the_result_keeps_the_inputs_units_side_and_comments(optimise, tmp_path):
    file = tmp_path / "arm.yaml"
    file.write_text(
        "Type: trailing_arm\nunits: in  # from the drawing\nside: right\n"
        "wheel:\n  center: [0, -30, 12]\n  static_radius: 12\n  spin_axis: [0, -1, 0]\n"
        "Arm_Pivot:\n  chassis_inboard: [16, -12, 12]  # bracket A\n"
        "  chassis_outboard: [16, -24, 12]\n"
    )
    vary = {"arm_pivot.chassis_inboard.x_mm": [-100, 100], "wheel.camber_deg": [-2, 0]}
    targets = {"camber_gain_deg_mm": [-0.02, -0.02], "camber_deg": [-1.5, -1]}
    result, _ = optimise(vary, targets, suspension=file)
    assert result.figures()["camber_gain"] * DEG_MM == pytest.approx(-0.02, abs=5e-5)
    assert np.degrees(result.figures()["camber"]) == pytest.approx(-1, abs=0.01)
    text = (tmp_path / "out" / "suspension.yaml").read_text()
    assert text.startswith("Type: trailing_arm\nunits: in  # from the drawing\nside: right\n")
    assert "Arm_Pivot:\n  chassis_inboard: [14." in text and "# bracket A" in text


def test_an_impossible_target_gives_the_nearest_design_and_names_the_box(optimise):
    vary = {"lca.chassis_front.z_mm": [-10, 10], "lca.chassis_rear.z_mm": [-10, 0]}
    vary["rod.lca.y_mm"] = [0, 10]
    targets = {"roll_center_height_mm": [200, 220], "caster_deg": [6, 7]}
    result, text = optimise(vary, targets, status=1)
    assert result.document["lca"]["chassis_front"][2] == 132
    assert "Boxes that bind: lca.chassis_front.z_mm at +10, lca.chassis_rear.z_mm at +0." in text
    assert "caster_deg is 4.574, not 6 to 7. Nothing under vary changes it" in text


def test_targets_in_conflict_are_named(optimise):
    targets = {"bump_steer_deg_mm": [-0.001, 0.001], "roll_steer_deg_deg": [0.1, 0.2]}
    _, text = optimise({"tie_rod.rack.z_mm": [-40, 40]}, targets, status=1)
    assert "Missed: bump_steer_deg_mm" in text
    assert "1 of 2 targets: bump_steer_deg_mm was given up for roll_steer_deg_deg." in text
    assert "Boxes" not in text


def test_a_figure_without_a_target_stays_near_today_s_unless_it_is_freed(optimise):
    vary = {"uca.chassis_front.z_mm": [-40, 40], "uca.chassis_rear.z_mm": [-40, 40]}
    vary["tie_rod.rack.z_mm"] = [-40, 40]
    today, targets = Suspension.load(FRONT).figures(), {"camber_gain_deg_mm": [-0.07, -0.06]}
    for free, moves in (([], False), (["bump_steer_deg_mm"], True)):
        result, text = optimise(vary, targets, free=free)
        change = abs(result.figures()["bump_steer"] - today["bump_steer"]) * DEG_MM
        assert (change > 0.002) == moves
        assert "bump_steer_deg_mm" in text.partition("Also changed")[2]
        assert "Moved far from today's, to meet the targets: roll_center_height_mm" in text


@pytest.mark.parametrize(
    ("free", "message"),
    [(["castor_deg"], "did you mean 'caster_deg'"), (True, "a list of figures")],
)
def test_a_mistaken_free_figure_is_named(optimise, free, message):
    assert message in optimise({"wheel.toe_deg": [0, 1]}, {"toe_deg": [0, 1]}, 2, free=free)[1]


@pytest.mark.parametrize(
    ("vary", "targets"),
    [
        ({"tie_rod.knuckle.y_mm": [0, 100]}, {"ackermann_at_lock_percent": [400, None]}),
        ({"tie_rod.knuckle.x_mm": [0, 100]}, {"steer_per_rack_deg_mm": [None, 0.4]}),
    ],
)
def test_no_target_takes_the_travel_or_the_lock_away(optimise, vary, targets):
    result, text = optimise(vary, targets, status=1, vehicle=str(CAR))
    assert np.isfinite(result.sweep().columns["toe"]).all()
    assert result.figures()["lock"] >= 0.95 * Suspension.load(FRONT).figures()["lock"]
    assert "Kept, so that the linkage has its travel and lock" in text


@pytest.mark.parametrize(
    ("vary", "targets", "message"),
    [
        ({"tierod.rack.z_mm": [0, 1]}, {}, "did you mean 'tie_rod'"),
        ({"tie_rod.rack": [0, 1]}, {}, "incomplete; it could be tie_rod.rack.x_mm"),
        ({"tie_rod.rack.z": [-40, 40]}, {}, "of at most 1000 mm"),
        ({"tie_rod.rack.z_mm": [5, -5]}, {}, "5 is above -5"),
        ({"tie_rod.rack.z_mm": 5}, {}, "must be [low, high]"),
        ({"tie_rod.rack.z_mm": [0, 1], "tie_rod.rack.z": [0, 0]}, {}, "given twice"),
        ({"tie_rod.rack.z_mm": [0, 1]}, {}, "missing targets"),
        ({}, {"toe_deg": [0, 1]}, "missing vary"),
        ({"tie_rod.rack.z_mm": [0, 1]}, {"anti_dive_percent": [0, 1]}, "needs a 'vehicle:'"),
        ({"lca.knuckle.z_mm": [300, 310]}, {"toe_deg": [0, 1]}, "not coordinates"),
    ],
)
def test_bad_goals_are_named_and_write_nothing(optimise, tmp_path, vary, targets, message):
    _, text = optimise(vary, targets, status=2)
    assert message in text and "goals.yaml" in text and text.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_an_input_in_the_output_folder_is_not_overwritten(optimise, tmp_path):
    (tmp_path / "out").mkdir()
    file = shutil.copy(FRONT, tmp_path / "out" / "suspension.yaml")
    _, text = optimise({"wheel.toe_deg": [0, 1]}, {"toe_deg": [0, 1]}, 2, "out/suspension.yaml")
    assert "it is the input" in text and file.read_text() == FRONT.read_text()


def test_slopes_and_spreads_are_those_of_randomly_built_copies(tmp_path):
    document = example("sedan_front", rack_range=[0, 0])
    file, table = saved(tmp_path, document), tmp_path / "slopes.csv"
    assert main(["sensitivity", str(file), "--tolerance-mm", "0.5", "-o", str(table)]) == 0
    rows = {row["figure"]: row for row in csv.DictReader(table.read_text().splitlines())}
    design, random = Suspension(document), np.random.default_rng(0)
    x, _, z = design.points["strut.top"] - design.points["lca.knuckle"]
    slope = float(rows["caster_deg"]["per_strut.top.x_mm"])
    assert slope == pytest.approx(-z / (x * x + z * z) * DEG_MM, rel=1e-3)
    builds = [
        design.moved({name: random.uniform(-5e-4, 5e-4, 3) for name in design.points}).figures()
        for _ in range(150)
    ]
    for name, unit, factor in (("bump_steer", "deg_mm", DEG_MM), ("roll_center_height", "mm", 1e3)):
        errors = factor * (np.array([build[name] for build in builds]) - design.figures()[name])
        row = rows[f"{name}_{unit}"]
        assert errors.std() == pytest.approx(float(row["standard_deviation"]), rel=0.15)
        assert 0.3 < abs(errors).max() / float(row["worst_case"]) < 1
