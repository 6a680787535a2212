"""Files written by the first release (commit 507a508), and programs written against it, still work.

Never write the files in released/ again. `run` is a recorded lockstep `closed-loop` of vehicle.yaml
along path.csv; only the folder names were taken out of its parameters.yaml.
"""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from recordings import read_csv, suspkin

from suspkin_ros import (
    Controller,
    Plan,
    ReferencePath,
    Status,
    Suspension,
    SuspkinError,
    Sweep,
    Vehicle,
    VehicleState,
)

STORED = Path(__file__).parent / "released"


@pytest.fixture(scope="module")
def car():
    return Vehicle.load(STORED / "vehicle.yaml")


def assert_has_the_stored_runs_names(folder, but=()):
    for read, name in (
        (read_csv, "run.csv"),
        (lambda file: json.loads(file.read_text()), "summary.json"),
    ):
        missing = read(STORED / "run" / name).keys() - read(folder / name).keys()
        assert not [key for key in missing if not key.startswith(but)]


@pytest.mark.parametrize(("hardpoints", "name"), [("sedan_front", "front"), ("twist_beam",) * 2])
def test_stored_hardpoints_give_the_stored_sweep(hardpoints, name):
    stored = Sweep.load(STORED / f"{name}.csv")
    assert stored.columns.keys() >= read_csv(STORED / f"{name}.csv").keys() - {
        "wheel_travel",
        "steer_rack_dy",
        "opposite_travel",
        "valid",
    }
    again = Suspension.load(STORED / f"{hardpoints}.yaml").sweep(stored.travels, stored.racks)
    for column, values in stored.columns.items():
        assert again.columns[column] == pytest.approx(values, rel=1e-6, abs=1e-9), column


def test_a_stored_sweep_gives_the_released_lookup():
    sweep = Sweep.load(STORED / "front.csv")
    wheel = sweep.at(travel=0.03, rack=0.01, side="right", opposite_travel=None)
    assert (wheel.camber, wheel.toe) == pytest.approx((-0.0016947958, -0.083868663))
    assert wheel.valid and not wheel.clamped
    assert sweep.travel_at(wheel.damper_length, rack=0.01, side="right") == pytest.approx(0.03)


def test_a_stored_vehicle_is_the_same_car_and_saves_whole(car, tmp_path):
    car.save(tmp_path / "car.yaml")
    for one in (car, Vehicle.load(tmp_path / "car.yaml")):
        assert one.effective_stiffness == pytest.approx((87669.334, 91239.684))
        assert (one.wheelbase, one.understeer_gradient) == pytest.approx((2.72, 0.0031193197))
        assert one.front_sweep.at(0.0).valid and one.rear_sweep.at(0.0).valid


def test_a_stored_path_has_its_points_widths_and_speeds(tmp_path):
    stored = ReferencePath.load(STORED / "path.csv", bounds=None, closed=None)
    stored.save(tmp_path / "path.csv")
    for path in (stored, ReferencePath.load(tmp_path / "path.csv")):
        assert list(path.x) == [0, 1, 2, 3, 4] and path.y[-1] == 0.16 and not path.closed
        assert {*zip(path.width_left, path.width_right, path.speed, strict=True)} == {(2, 1.5, 3)}


def test_a_stored_bag_replays_with_its_parameters_to_the_stored_run(tmp_path, capsys, monkeypatch):
    pytest.importorskip("rosbags", reason="needs the `bags` extra")
    monkeypatch.chdir(STORED)
    status, text = suspkin(
        capsys, "replay", "run/bag", "--params-file", "run/parameters.yaml", "-o", tmp_path
    )
    assert status == 0, text
    stored, again = read_csv(STORED / "run/run.csv"), read_csv(tmp_path / "run.csv")
    for name in ("x", "y", "speed", "clearance_left", "front_left_toe", "rear_right_camber"):
        assert again[name] == pytest.approx(stored[name], abs=1e-5), name
    assert_has_the_stored_runs_names(tmp_path, but="step_time")


def test_a_simulation_of_the_stored_files_writes_the_released_columns_and_keys(tmp_path, capsys):
    files = "--vehicle", STORED / "vehicle.yaml", "--path", STORED / "path.csv"
    status, text = suspkin(capsys, "simulate", *files, "-o", tmp_path)
    assert status == 0, text
    assert_has_the_stored_runs_names(tmp_path)


@pytest.mark.parametrize("margin", ["mact_online", "mact", "fixed", "none", "tube", "adaptive"])
def test_a_released_program_steers_back_to_the_lane_with_each_margin(car, margin):
    lane = ReferencePath.from_arrays([0, 200], [0, 0], widths=(3.0, 3.0), speeds=None, closed=None)
    controller = Controller(vehicle=car, path=lane, margin=margin, max_speed=12)
    plan = controller.step(state=VehicleState(0.0, 10.0, 0.5, 0.0, 10.0, 0.0, 0.0, 0.0, 0.0))
    assert isinstance(plan, Plan) and plan.status is Status.DRIVING and isinstance(plan.reason, str)
    assert plan.steer < 0 < plan.acceleration and plan.speed > 10
    names = "time x y yaw speed acceleration steer curvature margin_left margin_right"
    assert np.isfinite([getattr(plan.trajectory, name) for name in names.split()]).all()


def test_a_released_program_configures_stops_and_resumes(car):
    edges = np.array([[0, 2.0], [200, 2]]), np.array([[0, -3.0], [200, -3]])
    lane = ReferencePath.from_arrays([0, 200], [0, 0]).with_edges(*edges)
    controller, state = Controller(car), VehicleState(time=0.0, x=9.0, y=0.0, yaw=0.0, vx=5.0)
    assert controller.step(state).status is Status.FAULT
    controller.set_path(lane)
    controller.reset()
    controller.configure(max_speed=5)
    assert controller.step(VehicleState(**asdict(state) | {"time": 0.05})).status is Status.DRIVING
    corridor = controller.corridor()
    assert corridor["left"][:, 1] == pytest.approx(2) and corridor["right"][:, 1] == pytest.approx(
        -3
    )
    assert corridor["tightened_left"][0, 1] < 2 and corridor["tightened_right"][0, 1] > -3
    stop = controller.brake(time=0.1, reason="a test")
    assert stop.status is Status.FAULT and stop.acceleration < 0
    with pytest.raises(SuspkinError, match="max_speed"):
        controller.configure(max_speed=-1)
    assert controller.settings.max_speed == 5 and controller.vehicle == car


def test_the_statuses_keep_their_numbers_and_the_error_its_base():
    names = "DRIVING", "DEGRADED", "FAULT", "ARRIVED", "HOLDING", "BLOCKED"
    assert [Status[name] for name in names] == list(range(6))
    assert issubclass(SuspkinError, ValueError)
