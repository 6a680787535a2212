"""`ros2 launch closed_loop.launch.py`, wherever launch_ros is installed."""

import json
from pathlib import Path

import pytest

# The checkout's launch/ folder imports as a module, so `launch` itself would prove nothing.
pytest.importorskip("launch_ros", reason="needs launch_ros, which comes with ROS 2")
pytest.importorskip("ros2launch", reason="needs ros2launch, which comes with ROS 2")

from ros_driving import write_circle
from ros_support import ros as ros

FILE = Path(__file__).parents[1] / "launch" / "closed_loop.launch.py"


def launch(ros, **arguments):
    process = ros.run("ros2", "launch", FILE, *(f"{k}:={v}" for k, v in arguments.items()))
    return ros.wait(process), ros.output(process)


def test_it_laps_in_a_namespace_with_a_parameter_file_reports_and_shuts_down(ros):
    status, output = launch(
        ros,
        path=write_circle(ros.folder / "circle.csv", 25.0, 2.5),
        params_file=ros.parameter_file(max_speed=7),
        margin="mact",
        namespace="car1",
        lockstep="true",
        output=ros.folder,
    )
    assert status == 0 and output.count("process has finished cleanly") == 4, output
    summary = json.loads((ros.folder / "summary.json").read_text())
    assert summary["finished"] and summary["min_clearance"] > 0
    assert summary["top_speed"] == pytest.approx(7, abs=0.3)
    assert summary["about"]["margin"] == "mact" and (ros.folder / "report.html").exists()


def test_a_bad_argument_is_named_and_fails_the_launch(ros):
    status, output = launch(ros, margin="wide", output=ros.folder)
    assert status != 0 and "unknown margin 'wide'" in output and "Traceback" not in output
