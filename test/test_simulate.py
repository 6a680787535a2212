"""The loop without ROS, its record, and the commands built on it."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from suspkin_ros import Controller, Plan, ReferencePath, Status, SuspkinError, Vehicle, VehicleState
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped, write_text
from suspkin_ros.common.folders import HELD, RUN, holding
from suspkin_ros.common.guard import guarding
from suspkin_ros.control.plan import Trajectory
from suspkin_ros.reports.comparison import equal_table
from suspkin_ros.reports.run import save_run
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.settings import SimulatorSettings, Start
from suspkin_ros.studies.compare import CANDIDATES, tune
from suspkin_ros.track.events import load_event
from suspkin_ros.track.road import Road

SEDAN = Vehicle.load(shipped("sedan.yaml"))
STRAIGHT = ReferencePath.from_arrays([0, 30], [0, 0])
ANGLES = np.linspace(0, math.tau, 200, endpoint=False)
CIRCLE = ReferencePath.from_arrays(30 * np.sin(ANGLES), 30 - 30 * np.cos(ANGLES), closed=True)


def plan(steer=0.0, status=Status.DRIVING, reason=""):
    return Plan(steer, 0.0, 1.0, status, reason, Trajectory(*np.full((10, 1), 0.05)))


@pytest.fixture
def bend(tmp_path):
    """A quarter circle whose reference hugs the outer edge."""
    file = tmp_path / "bend.csv"
    ReferencePath.from_arrays(CIRCLE.x[:50], CIRCLE.y[:50], (2.6, SEDAN.width / 2)).save(file)
    return str(file)


def test_the_summary_of_a_drive_made_up_by_hand():
    road = Road(ReferencePath.from_arrays([0, 100], [0, 0], (2.5, SEDAN.width / 2)))
    run = Run(SEDAN, road)
    for step, y in enumerate([0.2, -0.1, -0.05, 0.3, -0.02, 0.27]):
        run.add(VehicleState(step / 2, 10 + 5 * step, y, 0, 10), plan(0.01 * (step % 2)))
    run.add(VehicleState(3, math.nan, 0, 0, 10), plan())
    summary = run.summary()
    assert (summary["finished"], summary["violations"], len(run)) == (False, 2, 6)
    keys = "min_clearance", "given_away", "distance", "duration", "steering_activity"
    assert [summary[key] for key in keys] == pytest.approx([-0.1, 0.1, 25, 2.5, 0.02], abs=1e-6)
    assert not {"vy", "step_time", "front_left_toe"} & set(run.columns())
    assert "left the lane 2 times, by up to 0.100 m" in run.text()
    assert run.closest() == (pytest.approx(-0.1), "right", pytest.approx(15))


def test_reasons_that_differ_only_in_their_numbers_are_counted_together():
    run = Run(SEDAN, Road(STRAIGHT))
    outside = [f"the body is {step / 4:.2f} m outside lane_2" for step in range(50, 0, -1)]
    for reason in [*["slowed"] * 30, *outside, "", "-3 m/s is below 0", "-12 m/s is below 0"]:
        run.add(VehicleState(0, 0, 0, 0, 1), plan(reason=reason))
    assert run.reasons.most_common() == [
        ("the body is 0.25 to 12.50 m outside lane_2", 50),
        ("slowed", 30),
        ("-12 to -3 m/s is below 0", 2),
    ]


def test_laps_are_counted_and_timed_on_a_loop():
    run, time = Run(SEDAN, Road(CIRCLE), laps=2), 0.0
    while not run.done:
        angle = time / 3
        x, y = 30 * math.sin(angle), 30 - 30 * math.cos(angle)
        run.add(VehicleState(time, x, y, angle, 10), plan())
        time += 0.1
    assert run.summary()["lap_times"] == pytest.approx([3 * math.tau] * 2, abs=0.01)
    assert run.summary()["given_away"] is None


def test_a_run_of_one_sample_is_reported_and_one_of_none_is_refused(tmp_path):
    run = Run(SEDAN, Road(STRAIGHT), laps=None, about={"path": "<b>$x^$.csv"})
    with pytest.raises(SuspkinError, match="no samples"):
        save_run(run, tmp_path)
    run.add(VehicleState(1.8e9, 0, 0, 0, 0), plan(status=Status.FAULT, reason="a <script>"))
    page = save_run(run, tmp_path).read_text()
    assert "&lt;b&gt;$x^$.csv" in page
    assert "a <script>" not in page


def test_the_default_run_laps_from_rest_and_writes_its_folder(tmp_path, capsys):
    assert main(["simulate", "-o", str(tmp_path)]) == 0
    assert "inside the edges" in capsys.readouterr().out
    table = np.genfromtxt(tmp_path / "run.csv", delimiter=",", names=True)
    assert {"time", "x", "y", "yaw", "speed", "steer_command"} < set(table.dtype.names)
    assert np.isfinite(table[100:].tolist()).all()  # a plan's error comes once the car has moved
    assert 0 < np.nanmedian(table["plan_error"]) < table["margin_left"].min()
    nearer = np.minimum(table["clearance_left"], table["clearance_right"])
    assert np.median(np.abs(table["seen_clearance"] - nearer)) < 0.01
    assert table["speed"][0] == 0
    assert math.hypot(table["x"][-1] - table["x"][0], table["y"][-1] - table["y"][0]) < 1.5
    assert np.ptp(table["rear_left_camber"]) > 0.01
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["finished"]
    assert 0 < summary["min_clearance"] == pytest.approx(nearer.min())
    assert 'id="rear-camber"' in (tmp_path / "report.html").read_text()


def test_the_record_shows_the_latency_and_the_biases_that_the_sensors_have():
    faults = SimulatorSettings(odometry_latency=0.1, heading_bias=0.01, extra_steer_offset=-0.02)
    run = simulate(SEDAN, ReferencePath.from_arrays([0, 150], [0, 0]), None, faults)
    last = [run.columns()[name][-1] for name in ("state_age", "heading_bias", "steer_offset")]
    assert last == pytest.approx([0.1, 0.01, -0.02], rel=0.1)
    assert "0.100 s at most" in run.text() and "biases of -1.1" in run.text()


def test_columns_name_a_file_without_a_header_and_the_readers_notes_are_kept(tmp_path):
    rows = [(x, 0, 2) for x in (0, 1, 2, 3, 6, 5, 4, 7, 8, 9, 10)]
    np.savetxt(file := tmp_path / "log.csv", rows, delimiter=",")
    assert main(["simulate", "--path", str(file), "--columns=x,y,speed", "-o", str(tmp_path)]) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["top_speed"] == pytest.approx(2, abs=0.1)
    assert any("order" in text for name, text in summary["about"].items() if "note" in name)


def test_an_open_path_is_done_at_its_end_and_a_seed_repeats_the_run():
    noisy = SimulatorSettings(sensor_noise=1, seed=5)
    first, second = (simulate(SEDAN, STRAIGHT, None, noisy) for _ in range(2))
    assert first.succeeded
    assert first.columns()["x"][-1] == pytest.approx(30, abs=0.3)
    assert (first.columns()["steer_command"] == second.columns()["steer_command"]).all()


@pytest.mark.parametrize(
    ("settings", "simulator", "cause"),
    [
        ({"max_speed": 0}, {}, "no progress"),
        ({"corridor_left": 0.5, "corridor_right": 0.5}, {}, "m wide"),
        ({}, {"held_for": 99}, "no progress"),
    ],
)
def test_a_car_that_cannot_go_on_ends_the_run_and_says_why(settings, simulator, cause):
    run = simulate(SEDAN, CIRCLE, settings, SimulatorSettings(**simulator))
    assert not run.summary()["finished"]
    assert cause in run.verdict()


def test_a_spin_ends_the_run():
    slippery = SimulatorSettings(True, rear_stiffness_scale=0.1)
    assert simulate(SEDAN, CIRCLE, None, slippery, start=Start(20)).ended == "the car spun"


def test_leaving_the_lane_gives_exit_status_1(bend, tmp_path, capsys):
    assert main(["simulate", "--path", bend, "--margin", "none", "-o", str(tmp_path)]) == 1
    assert "left the lane" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--laps", "0"], "--laps"),
        (["--margin", "mcat"], "unknown margin"),
        (["--slope", "8"], "slope must be"),
        (["--vehicle", "gone.yaml"], "gone.yaml"),
        (["-o", __file__], "must be a folder"),
    ],
)
def test_a_bad_option_gives_one_line_and_no_files(words, cause, tmp_path, capsys):
    assert main(["simulate", "-o", str(tmp_path / "run"), *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_compare_sets_every_margin_side_by_side_at_equal_safety(bend, tmp_path, capsys):
    words = "--clearance", "0.05", "--margins", "fixed_dynamic", "mact", "none"
    assert main(["compare", "--path", bend, *words, "-o", str(tmp_path)]) == 0
    results, printed = json.loads((tmp_path / "results.json").read_text()), capsys.readouterr().out
    equal = json.loads((tmp_path / "equal_clearance.json").read_text())
    assert [name for name, run in results.items() if run["violations"]] == ["none"]
    assert equal["mact"]["given_away"] < results["mact"]["given_away"]
    assert equal["fixed_dynamic"]["given_away"] < equal["mact"]["given_away"]
    for name, run in results.items():
        assert f"{run['min_clearance']:.3f}" in printed
        assert json.loads((tmp_path / name / "summary.json").read_text()) == run
    for run in equal.values():
        assert run["min_clearance"] == pytest.approx(0.05, abs=0.002)
        assert f"{run['given_away']:.3f}" in printed
    best = min(equal, key=lambda name: equal[name]["given_away"])
    answer = f"{best} has the smallest unused width: {equal[best]['given_away']:.3f} m"
    assert answer in printed and answer in (tmp_path / "report.html").read_text()


def test_a_clearance_that_no_floor_gives_is_not_passed_off_as_reached():
    run = simulate(SEDAN, STRAIGHT)  # in mid-lane, so no floor would change it
    tuned = tune(lambda *_, **__: run, SEDAN, clearance=1.0)
    assert equal_table({"default": tuned})[1][1] == "not reached"


def test_handling_stages_an_event_for_the_user_s_car(tmp_path, monkeypatch):
    car = replace(Vehicle.load(shipped("formula_student.yaml")), front_overhang=1.6)
    car.save(tmp_path / "long.yaml")
    cones, paths = shipped("cones_acceleration.csv"), []

    def interrupted(_, path, *__, **___):
        paths.append(path)
        raise KeyboardInterrupt

    monkeypatch.setattr("suspkin_ros.cli.driving.simulate", interrupted)
    monkeypatch.setattr("suspkin_ros.cli.handling.study", lambda car, _, drive: drive(car))
    main(["handling", str(tmp_path / "long.yaml"), "--path", str(cones), "-o", str(tmp_path)])
    assert paths[0].x[0] == pytest.approx(load_event(cones, car).path.x[0])


@pytest.mark.slow
def test_handling_follows_a_moved_hardpoint_to_the_margin(bend, tmp_path):
    odd = tmp_path / "_$\\bad$ <i>.yaml"
    Vehicle.load(shipped("sedan_roll_steer.yaml")).save(odd)
    cars = [str(shipped("sedan.yaml")), str(odd)]
    assert main(["handling", *cars, "--path", bend, "-o", str(tmp_path)]) == 0
    plain, steered = json.loads((tmp_path / "results.json").read_text()).values()
    assert steered["budget"]["front"]["roll_steer"] > 5 * plain["budget"]["front"]["roll_steer"]
    assert steered["understeer_gradient_measured"] > 1.5 * plain["understeer_gradient_measured"]
    assert steered["characteristic_speed"] < plain["characteristic_speed"]
    assert steered["a2_fitted"] > plain["a2_fitted"]
    page = (tmp_path / "report.html").read_text()
    assert "front tie_rod.rack" in page
    assert "front tie_rod.knuckle" not in page
    assert "<i>" not in page
    more, less = (
        f"{math.degrees(9.81 * car['understeer_gradient']):.2f}" for car in (steered, plain)
    )
    assert f"more than sedan: {more} against {less} deg/g, mainly through its roll steer" in page


@pytest.mark.slow
def test_with_strong_roll_steer_knowing_the_suspension_gives_away_less_at_equal_safety():
    car, track = (
        Vehicle.load(shipped("sedan_roll_steer.yaml")),
        ReferencePath.load(shipped("track.csv")),
    )

    def lap(aware, floor):
        settings = {"suspension_aware": aware, "learn_tyres": False, "margin_floor": floor}
        return simulate(car, track, settings | CANDIDATES["fixed_dynamic"]).summary()

    aware = lap(True, 0.02)
    unaware = lap(False, 0.05)  # still less safe, and it already gives away more
    assert aware["min_clearance"] > max(unaware["min_clearance"], 0)
    assert aware["given_away"] < 0.8 * unaware["given_away"]


def test_a_takeover_starts_at_speed_beside_the_line_in_the_bend(bend, tmp_path):
    words = ["--start-speed=8", "--start-distance=15", "--start-offset=0.6", "--start-heading=.02"]
    assert main(["simulate", "--path", bend, *words, "-o", str(tmp_path)]) == 0
    first = np.genfromtxt(tmp_path / "run.csv", delimiter=",", names=True)[0]
    expected = 29.4 * math.sin(0.5), 30 - 29.4 * math.cos(0.5), 0.52, 8, 8 / 30
    names = "x", "y", "yaw", "speed", "yaw_rate"
    assert [first[name] for name in names] == pytest.approx(expected, abs=0.01)


def test_a_folder_in_use_is_refused_to_a_second_run(bend, tmp_path, capsys, monkeypatch):
    with holding(tmp_path / "run"):
        monkeypatch.delenv(HELD)  # as for another process
        assert main(["simulate", "--path", bend, "-o", str(tmp_path / "run")]) == 2
    assert "another run" in capsys.readouterr().err


@pytest.mark.parametrize("earlier_run", [True, False])
def test_a_run_replaces_an_earlier_run_s_files_and_no_others(bend, tmp_path, earlier_run):
    folder = tmp_path / "run"
    theirs = {"bag/bag.mcap": "", "bag/metadata.yaml": "", "alignment.csv": "front_left_camber"}
    users = {"notes.txt": "", "parameters.yaml": "max_speed: 3"}
    with guarding(RUN if earlier_run else "study"):
        for name, text in theirs.items():
            write_text(folder / name, text)
    for name, text in users.items():
        write_text(folder / name, text)
    assert main(["simulate", "--path", bend, "-o", str(folder)]) == 0
    left = {str(file.relative_to(folder)) for file in folder.rglob("?*.*")}
    assert left == {
        "run.csv",
        "summary.json",
        "report.html",
        *users,
        *({} if earlier_run else theirs),
    }


def test_a_drive_in_reverse_gains_progress_and_hugs_the_edge_on_the_car_s_own_side():
    back = ReferencePath.from_arrays([0, -15, -30], [0, 0, 0], (2.5, SEDAN.width / 2), -2.0)
    run = Run(SEDAN, Road(back))
    for step in range(10):
        run.add(VehicleState(step, -2 * step, 0.1, 0, -2), plan())
    keys = "distance", "top_speed", "given_away"
    assert [run.summary()[key] for key in keys] == pytest.approx([18, 2, 0.1], abs=1e-6)


def test_a_car_backs_into_a_bay_and_its_cusp_hugs_no_edge():
    run = simulate(SEDAN, ReferencePath.load(shipped("bay.csv")))
    assert run.succeeded and run.columns()["speed"].min() < -0.5
    assert run.summary()["given_away"] is None


def test_a_run_lists_each_finding_once_with_its_latest_figures():
    run, state = Run(SEDAN, Road(CIRCLE)), VehicleState(0, CIRCLE.x[0], CIRCLE.y[0], 0, 0)
    plan = Controller(SEDAN, CIRCLE).step(state)
    for findings in (("late by 0.1 s",), ("late by 0.25 s", "no yaw rate"), ()):
        run.add(state, replace(plan, findings=findings))
    assert run.summary()["findings"] == ["late by 0.25 s", "no yaw rate"]
    assert "late by 0.25 s" in run.text()
