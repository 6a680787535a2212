"""`suspkin optimise` on a whole car: its handling, its rates and its lap."""

import csv
import json
import shutil

import numpy as np
import pytest
import yaml

from suspkin_ros import Vehicle
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped
from suspkin_ros.studies.design.goals import read_goals
from suspkin_ros.studies.design.lap import LapComparison
from suspkin_ros.studies.design.search import optimise

SEDAN = shipped("sedan.yaml")
RADIUS = 12.0  # m, of the skid pad
ROUND_THE_CIRCLE = {
    "vary": {"front.wheel.camber_deg": [-2, 2]},
    "minimise": "lap_time",
    "path": "circle.csv",
}


def goals_file(folder, vehicle=SEDAN, **goals):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    circle = RADIUS * np.c_[np.sin(angles), 1 - np.cos(angles)]
    np.savetxt(folder / "circle.csv", circle, delimiter=",", header="x,y", comments="")
    (folder / "goals.yaml").write_text(yaml.safe_dump({"vehicle": str(vehicle), **goals}))
    return str(folder / "goals.yaml")


def understeer(file, folder):
    """In deg/g, by the definition, from the table of a steady bend."""
    bend = ["--speed", "15", "--lateral-acceleration", "3", "-o", str(folder / "bend.csv")]
    assert main(["manoeuvre", "steady", str(file), *bend]) == 0
    [row] = csv.DictReader((folder / "bend.csv").read_text().splitlines())
    return np.degrees(float(row["steer"]) / 3 - Vehicle.load(file).wheelbase / 15**2) * 9.81


@pytest.mark.slow
def test_a_point_and_a_rate_meet_the_cars_targets_in_its_own_files(tmp_path):
    vary = {"front.tie_rod.rack.z_mm": [-20, 20], "rear.spring_rate_percent": [-50, 50]}
    targets = {"understeer_deg_g": [3, 3], "rear.ride_frequency_hz": [1.6, None]}
    assert Vehicle.load(SEDAN).figures()["rear_ride_frequency"] < 1.55
    out = tmp_path / "out"
    assert main(["optimise", goals_file(tmp_path, vary=vary, targets=targets), "-o", str(out)]) == 0
    assert understeer(out / "vehicle.yaml", tmp_path) == pytest.approx(3, abs=0.01)
    figures = Vehicle.load(out / "vehicle.yaml").figures()
    assert figures["rear_ride_frequency"] == pytest.approx(1.6, abs=0.01)
    lines = zip(*(f.read_text().splitlines() for f in (SEDAN, out / "vehicle.yaml")), strict=True)
    changed = [old.split(":")[0].strip() for old, new in lines if old != new]
    assert changed == ["front", "rear", "tyre", "tyre", "spring_rate"]
    assert (out / "rear.yaml").read_text() == shipped("suspensions/sedan_rear.yaml").read_text()


@pytest.mark.slow
def test_the_saloons_rack_goes_where_chrono_confirms_two_degrees_of_understeer(data, tmp_path):
    """Chrono's saloon, with its rack 24.14 mm lower, measured 1.89 deg/g; 0.4 deg/g is 6 mm."""
    saloon, car = data / "chrono_cars" / "saloon", tmp_path / "car.yaml"
    tyre = json.loads((saloon / "tmeasy.json").read_text())["Design"]
    options = {"tyre": saloon / "tyre.csv", "tyre-mass": tyre["Mass [kg]"]}
    options |= {"tyre-inertia": tyre["Inertia [kg.m2]"][1], "rolling-resistance": 0.015}
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert main(["import", str(saloon / "vehicle.json"), "-o", str(car), *flags]) == 0
    vary, targets = {"front.tie_rod.rack.z_mm": [-40, 40]}, {"understeer_deg_g": [2, 2]}
    file = goals_file(tmp_path, car, vary=vary, targets=targets)
    assert main(["optimise", file, "-o", str(tmp_path / "out")]) == 0
    before, after = (
        Vehicle.load(name).suspensions[0].points["tie_rod.rack"]
        for name in (car, tmp_path / "out" / "vehicle.yaml")
    )
    assert after - before == pytest.approx([0, 0, -0.026], abs=0.006)


@pytest.mark.slow
def test_camber_for_the_limiting_axle_gains_time_in_both_kinds_of_lap(tmp_path, capsys):
    file = goals_file(tmp_path, **ROUND_THE_CIRCLE, free="all")
    assert main(["optimise", file, "-o", str(tmp_path / "out")]) == 0
    text, car = capsys.readouterr().out, Vehicle.load(tmp_path / "out" / "vehicle.yaml")
    assert np.degrees(car.suspensions[0].figures()["camber"]) == pytest.approx(-2.5)
    after = next(line for line in text.splitlines() if line.startswith("Quasi")).split()[-1]
    speed = np.sqrt(car.whole_car.limit.lateral_acceleration * RADIUS)
    assert float(after) == pytest.approx(2 * np.pi * RADIUS / speed, rel=0.01)
    assert "the closed loop confirms it" in text


def test_a_gain_is_not_confirmed_by_a_car_that_leaves_the_lane(tmp_path):
    too_narrow = {"corridor_left": 0.5, "corridor_right": 0.5}
    controller = {"objective": "tracking", "period": 0.25, **too_narrow}
    goals = read_goals(goals_file(tmp_path, **ROUND_THE_CIRCLE, controller=controller))
    better = goals.design.moved(dict.fromkeys(goals.boxes, -0.02))
    assert "cannot confirm" in LapComparison(goals.lap, goals.design, better).verdict()
    assert "no faster" in LapComparison(goals.lap, better, goals.design).verdict()


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ([9.90, 9.91, 9.89], "confirms it with 1.00%, above its scatter of 0.40%"),
        ([9.90, 9.99, 9.96], "gain of 0.50% is within its scatter of 1.10%"),
        ([10.1, 10.1, 10.1], "loses 1.00%"),
    ],
)
def test_only_a_gain_above_the_scatter_is_confirmed(tmp_path, after, words):
    goals = read_goals(goals_file(tmp_path, **ROUND_THE_CIRCLE))
    laps = LapComparison(goals.lap, goals.design, goals.design)
    laps.times, laps.driven = [10.0, 9.9], list(zip([10.0, 10.01, 9.99], after, strict=True))
    assert words in laps.verdict() and laps.confirmed == ("confirms" in words)


@pytest.mark.slow
def test_the_lap_buys_its_gain_with_bump_steer_only_if_that_is_freed(tmp_path):
    car, vary = shipped("formula_student.yaml"), {"rear.tie_rod.rack.z_mm": [-6, 6]}
    changes = []
    for free in (["understeer_deg_g"], "all"):
        goals = read_goals(
            goals_file(tmp_path, car, **ROUND_THE_CIRCLE | {"vary": vary}, free=free)
        )
        designs = goals.design, goals.design.moved(optimise(goals).offsets)
        before, after = (each.suspensions["rear"].figures()["bump_steer"] for each in designs)
        changes.append(abs(np.degrees(after - before)) / 1e3)
    assert changes[0] <= 0.002 < changes[1]


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        ({"vary": {"tie_rod.rack.z_mm": [0, 1]}}, "choose from front, rear"),
        ({"vary": {"front.bar_rate_percent": [-150, 0]}}, "bar_rate must be from 0"),
        ({"minimise": "lap_time"}, "minimise needs 'path:'"),
        ({"minimise": "mass", "path": "circle.csv"}, "can only be lap_time"),
        ({"minimise": "lap_time", "path": str(shipped("three_point_turn.csv"))}, "not reverse"),
        ({"vehicle": shipped("f1tenth.yaml")}, "no suspension block"),
    ],
)
def test_bad_goals_for_a_car_are_named(tmp_path, capsys, goals, message):
    file = goals_file(tmp_path, **{"vary": {"front.wheel.toe_deg": [0, 1]}} | goals)
    assert main(["optimise", file, "-o", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err


def test_a_car_in_the_output_folder_is_not_overwritten(tmp_path, capsys):
    shutil.copytree(SEDAN.parent, tmp_path / "out")
    car = shutil.copy(SEDAN, tmp_path / "out" / "vehicle.yaml")
    goals = {"vary": {"front.wheel.toe_deg": [0, 1]}, "targets": {"front.toe_deg": [0.5, 1]}}
    assert main(["optimise", goals_file(tmp_path, car, **goals), "-o", str(tmp_path / "out")]) == 2
    assert "it is the input" in capsys.readouterr().err and car.read_text() == SEDAN.read_text()
