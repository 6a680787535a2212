"""`ros2 launch`, wherever launch_ros is installed."""

import json
from pathlib import Path

import pytest

# The checkout's launch/ folder imports as a module, so `launch` itself would prove nothing.
pytest.importorskip("launch_ros", reason="needs launch_ros, which comes with ROS 2")
pytest.importorskip("ros2launch", reason="needs ros2launch, which comes with ROS 2")

from rcl_interfaces.srv import GetParameters
from ros_driving import call, write_circle
from ros_support import ros as ros

from suspkin_ros.common.files import shipped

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


@pytest.mark.parametrize("name", ["replay", "twist", "nav2"])
def test_arguments_beat_a_parameter_file_that_names_the_node(ros, name):
    if name == "nav2":
        pytest.importorskip("nav2_msgs", reason="needs the ROS package nav2_msgs")
    (file := ros.folder / "own.yaml").write_text(
        "mact_mpc_node: {ros__parameters: {vehicle_file: absent.yaml, max_speed: 3}}"
    )
    car = shipped("f1tenth.yaml")
    ros.run(
        "ros2",
        "launch",
        FILE.with_name(f"{name}.launch.py"),
        f"params_file:={file}",
        f"vehicle:={car}",
    )
    values = call(ros, GetParameters, "get_parameters", names=["vehicle_file", "max_speed"]).values
    assert (values[0].string_value, values[1].double_value) == (str(car), 3.0)


def test_a_bad_argument_is_named_and_fails_the_launch(ros):
    status, output = launch(ros, margin="wide", output=ros.folder)
    assert status != 0 and "unknown margin 'wide'" in output and "Traceback" not in output
