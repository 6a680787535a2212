"""The whole loop as processes: `suspkin closed-loop`, and nodes that are killed mid-lap."""

import json
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from ros_support import ros as ros

# isort: split
from nav_msgs.msg import Odometry
from ros_driving import PATIENT, write_circle

from suspkin_ros.cli import main
from suspkin_ros.common.files import write_text
from suspkin_ros.common.folders import RUN
from suspkin_ros.common.guard import guarding
from suspkin_ros.nodes.loop import ALIGNMENT, CONTROLLER, SIMULATOR


def closed_loop(ros, *options):
    patient = "--params-file", ros.parameter_file(odometry_timeout=PATIENT["odometry_timeout"])
    return ros.run(sys.executable, "-m", "suspkin_ros", "closed-loop", *patient, *options)


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def table(folder):
    return np.genfromtxt(folder / "run.csv", delimiter=",", names=True)


@pytest.mark.slow
def test_two_lockstep_runs_at_once_give_the_commands_of_simulate(ros):
    """One has noisy sensors. The other is the four-wheel car, with late odometry."""
    (road := ros.folder / "road.csv").write_text(
        "x,y,width_left,width_right\n0,0,2,2\n12,0,2,2\n24,3,2,2\n"
    )
    cases = {
        "noisy": ["--sensor-noise=0.5", "--crossfall=0.02"],
        "late": ["--plant=four_wheel", "--odometry-latency=0.1", "--odometry-jitter=0.06"],
    }
    options = {name: [*words, f"--path={road}"] for name, words in cases.items()}
    runs = {
        name: closed_loop(ros, *options[name], "--lockstep", "-o", ros.folder / name)
        for name in cases
    }
    for name, run in runs.items():
        folder, plain = ros.folder / name, ros.folder / "plain"
        assert main(["simulate", *options[name], "-o", str(plain)]) == 0
        assert ros.wait(run) == 0 and "inside the edges" in ros.output(run), ros.output(run)
        assert "ERROR" not in ros.output(run)
        assert 'id="track"' in (folder / "report.html").read_text()
        tolerance = 1e-6 if name == "noisy" else 0.01  # /clock can come after its odometry
        for column in ("time", "x", "steer_command", "heading_bias", "front_left_camber"):
            found, expected = table(folder)[column][:100], table(plain)[column][:100]
            np.testing.assert_allclose(found, expected, atol=tolerance, err_msg=f"{name} {column}")
    assert 0.1 < np.median(table(ros.folder / "late")["state_age"]) < 0.16


@pytest.mark.slow
def test_a_bag_that_cannot_be_written_does_not_cost_the_run(ros):
    pytest.importorskip("rosbags", reason="needs the `bags` extra")
    (road := ros.folder / "road.csv").write_text("x,y\n0,0\n4,0\n")
    odom = ros.collect(Odometry, "odom")
    run = closed_loop(ros, "--path", road, "--record", "-o", ros.folder)
    ros.until(lambda: odom)
    (ros.folder / "bag").write_text("in the way")
    assert ros.wait(run) == 2 and "the rest of the run is saved" in ros.output(run)
    assert summary(ros.folder)["finished"]


@pytest.mark.parametrize("moment", ["numpy", "Starting"])
def test_ctrl_c_while_starting_is_quiet(ros, moment):
    run = closed_loop(ros, "-o", ros.folder)
    maps = Path(f"/proc/{run.pid}/maps")
    ros.until(lambda: moment in maps.read_text() + ros.output(run))
    run.send_signal(signal.SIGINT)
    assert ros.wait(run) == 130 and "Traceback" not in ros.output(run)


@pytest.mark.slow
def test_in_real_time_the_car_arrives_and_no_earlier_run_s_bag_is_left(ros):
    with guarding(RUN):
        for name in ("summary.json", "bag/bag.mcap", "bag/metadata.yaml"):
            write_text(ros.folder / name, "")
    (road := ros.folder / "road.csv").write_text("x,y,colour\n0,0,1\n8,0,1\n")
    run = closed_loop(ros, "--path", road, "-o", ros.folder)
    assert ros.wait(run) == 0, ros.output(run)
    assert table(ros.folder)["x"][[0, -1]] == pytest.approx([0, 8], abs=0.5)
    assert not (ros.folder / "bag").exists()
    assert "left out colour" in summary(ros.folder)["about"]["note 1"]


@pytest.mark.slow
def test_ctrl_c_ends_every_node_and_keeps_the_record(ros):
    odom = ros.collect(Odometry, "odom")
    run = closed_loop(ros, "--lockstep", "--laps", 0, "-o", ros.folder)
    ros.until(lambda: odom and odom[-1].twist.twist.linear.x > 5)
    run.send_signal(signal.SIGINT)
    assert ros.wait(run) == 130
    assert "Traceback" not in ros.output(run)
    assert summary(ros.folder)["distance"] > 1
    ros.until(lambda: ros.node.get_node_names() == ["probe"])


@pytest.mark.slow
def test_each_node_can_be_killed_and_restarted_mid_lap(ros):
    radius, width = 30.0, 2.5
    parameters = {
        "path_file": write_circle(ros.folder / "circle.csv", radius, width),
        "max_speed": 6,
        "use_sim_time": True,
        "lockstep": True,
        "lockstep_timeout": 1,
    }
    odom = ros.collect(Odometry, "odom")
    nodes = {name: ros.start(name, **parameters) for name in (ALIGNMENT, CONTROLLER, SIMULATOR)}

    def speed():
        return odom[-1].twist.twist.linear.x if odom else 0.0

    def drives_on():
        seen = len(odom)
        ros.until(lambda: len(odom) > seen + 40 and speed() > 5.5)

    drives_on()
    for name, noticed in (
        (ALIGNMENT, lambda: ros.says(SIMULATOR, "no answer on wheel_alignment")),
        (CONTROLLER, lambda: speed() == 0),
        (SIMULATOR, lambda: ros.says(CONTROLLER, "late")),
    ):
        nodes[name].kill()
        ros.wait(nodes[name])
        ros.until(noticed)
        nodes[name] = ros.start(name, **parameters)
        drives_on()
        ros.until(lambda: ros.says(SIMULATOR, "following") and ros.says(CONTROLLER, "driving"))
    places = np.array([(one.pose.pose.position.x, one.pose.pose.position.y) for one in odom])
    assert np.abs(np.hypot(*(places - [0, radius]).T) - radius).max() < width - 1.2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--path", "absent.csv"], "absent.csv: cannot read"),
        (["--laps", "-1"], "laps must be"),
        (["--params-file", "own.yaml"], "own.yaml: max_speed must be"),
    ],
)
def test_bad_input_is_refused_before_any_node_starts(tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.yaml").write_text("mact_mpc_node:\n  ros__parameters:\n    max_speed: -1\n")
    assert main(["closed-loop", *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_without_rclpy_the_error_says_what_to_do(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert main(["closed-loop"]) == 2
    assert "'ros' extra" in capsys.readouterr().err
