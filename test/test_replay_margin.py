"""`suspkin replay` on a drive by others: the margin that it would earn, and where that fails."""

import json
from dataclasses import replace

import numpy as np
import pytest
from recordings import read_csv, simulated_drive, suspkin, write_csv

from suspkin_ros import Vehicle, VehicleState
from suspkin_ros.common.files import shipped
from suspkin_ros.control.settings import ControllerSettings
from suspkin_ros.studies.identify.report import load_known
from suspkin_ros.studies.replay.safety import MarginCheck, Step

CAR = replace(Vehicle.load(shipped("sedan.yaml")), suspension=None, steer_delay=0.1)
NAMES = ("time", "x", "y", "yaw", "speed", "vy", "yaw_rate")


@pytest.fixture(scope="module")
def drive():
    return simulated_drive(CAR, 30, sensor_noise=1)


def checked(drive, steering="steer", age=0.0):
    names = NAMES + ("steer",) * (steering == "steer")
    states = [VehicleState(*row) for row in np.transpose([drive[name] for name in names]).tolist()]
    check = MarginCheck(CAR, ControllerSettings())
    check.play(states, drive[steering], age)
    return check, Step(*np.transpose(check.steps))


@pytest.mark.parametrize("steering", ["steer", "steer_command"])
def test_a_car_that_is_as_its_file_says_is_predicted_to_the_millimetre(steering):
    check, steps = checked(simulated_drive(CAR, 15, saturating_tyres=True), steering)
    assert np.median(steps.error) < 0.002 and np.median(steps.kinematic_error) > 0.03
    assert not check.moments and not check.findings
    assert check.horizon == pytest.approx(
        0.35 + CAR.steer_delay + CAR.steer_time_constant, abs=0.03
    )


def test_late_odometry_earns_a_wider_margin(drive):
    (_, prompt), (_, late) = checked(drive), checked(drive, age=0.3)
    assert late.error.mean() > 1.2 * prompt.error.mean() and late.margin[-1] > prompt.margin[-1]


@pytest.mark.parametrize(("duration", "cause"), [(0.01, "position leaps"), (0.5, "did not turn")])
def test_a_sideways_shift_is_found_with_its_time_size_and_cause(drive, duration, cause):
    shift = 0.5 * np.clip((drive["time"] - 25) / duration, 0, 1)
    way, speed = 1j * np.exp(1j * drive["yaw"][500]), np.gradient(shift, drive["time"])
    moved = {"x": drive["x"] + shift * way.real, "y": drive["y"] + shift * way.imag}
    check, _ = checked(drive | moved | {"vy": drive["vy"] + speed * (duration > 0.1)})
    ((worst, _, found),) = check.moments
    assert 25 < worst.time < 26 and worst.error == pytest.approx(0.5, abs=0.15) and cause in found


def test_a_vy_from_another_point_is_named_and_not_learnt_as_low_grip(drive):
    (_, right), (check, wrong) = (
        checked(drive | {"vy": drive["vy"] + lever * drive["yaw_rate"]}) for lever in (0, 2.5)
    )
    assert any(text.startswith("vy contradicts") for text in check.findings)
    assert wrong.margin[-200:].mean() < 1.5 * right.margin[-200:].mean()


def test_a_gap_and_a_clock_that_starts_again_are_no_errors(drive):
    columns = {name: np.delete(column, np.s_[200:240]) for name, column in drive.items()}
    columns["time"][400:] -= 15
    check, steps = checked(columns)
    assert not check.moments and len(steps.time) > 500


def test_a_csv_log_gives_the_answer_its_table_and_both_commands(drive, tmp_path, capsys):
    log = write_csv(tmp_path / "log.csv", {name: column[:160] for name, column in drive.items()})
    CAR.save(tmp_path / "car.yaml")
    words = "replay", log, "--vehicle", tmp_path / "car.yaml", "-o", tmp_path / "out"
    status, text = suspkin(capsys, *words)
    table, run = (read_csv(tmp_path / "out" / name) for name in ("margin.csv", "run.csv"))
    figures = json.loads((tmp_path / "out/summary.json").read_text())["margin_check"]
    answer = f"averaged {table['margin'].mean():.2f} m, and covered the prediction"
    assert status == 0 and answer in text and "It cannot show" in text
    assert answer in (tmp_path / "out/report.html").read_text()
    assert figures["error_rms"] == pytest.approx(np.sqrt(np.mean(table["error"] ** 2)))
    assert run["recorded_steer_command"] == pytest.approx(drive["steer_command"][:160])

    _, text = suspkin(capsys, *words, "--map", "steer=none", "--map", "steer_command=none")
    assert "The margin was not tried" in text and not (tmp_path / "out/margin.csv").exists()
    assert "times as fast as speed" in suspkin(capsys, *words, "--map", "speed=speed*3.6")[1]


def test_a_real_headings_glitch_does_not_throw_the_speed_off(data, tmp_path, capsys):
    columns = read_csv(data / "logs/av21/putnam.csv")
    log = write_csv(tmp_path / "log.csv", {name: one[:1100] for name, one in columns.items()})
    known = load_known(data / "logs/av21/known.yaml")
    known.save(tmp_path / "car.yaml")
    places = "--base-link-offset", -0.9, "--velocity-offset", 2.2
    words = "replay", log, "--vehicle", tmp_path / "car.yaml", *places, "-o", tmp_path / "out"
    status, text = suspkin(capsys, *words)
    steps = read_csv(tmp_path / "out/margin.csv")
    after = steps["time"] > 14  # the heading has swung round by 13 s
    assert status == 0 and "heading turns faster" in text
    assert after.sum() > 200 and (steps["error"] < steps["margin"])[after].all()
