"""No limit is lost on its way from a parameter file to a node, and no run's files to another."""

import math
import os
import subprocess
import sys

import pytest

from suspkin_ros import SuspkinError
from suspkin_ros.common.files import shipped
from suspkin_ros.common.folders import HELD, holding
from suspkin_ros.common.notes import listening
from suspkin_ros.nodes.loop import prepared
from suspkin_ros.nodes.parameters import merged, read_parameters

MPC = "mact_mpc_node"


def section(node, values):
    return f"{node}: {{ros__parameters: {{{values}}}}}\n"


def write(folder, text, name="own.yaml"):
    (file := folder / name).write_text(text)
    return file


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (section("mact_mpc", "max_speed: 5"), "no node /mact_mpc takes max_speed"),
        (section("MACT_MPC_Node", "max_speed: 5"), "did you mean /mact_mpc_node"),
        (section("steering", "max_speed: 5, margin_floor: 0.3"), "no node /steering takes"),
        (section(MPC, "period: 0.1") + section("mact_mcp_node", "max_speed: 5"), "mact_mcp_node"),
        (section(MPC, "period: 0.1") + section(MPC, "max_speed: 5"), "line 2.*given twice"),
        (section("vehicle_sim_node", "max_speed: 5"), "of mact_mpc_node, not of vehicle_sim_node"),
        (section(f"/car/{MPC}", "max_speed: 5"), "none for /mact_mpc_node"),
        (
            section("/**", "period: 0.1") + f"{MPC}: {{ros_parameters: {{max_speed: 5}}}}",
            "must stand",
        ),
        (section("/**", "max_sped: 5"), "did you mean 'max_speed'"),
    ],
)
def test_a_limit_that_would_not_reach_its_node_is_refused_by_name(tmp_path, text, cause):
    with pytest.raises(SuspkinError, match=f"own.yaml.*{cause}"):
        merged(MPC, "", [write(tmp_path, text)], {})


def test_other_nodes_sections_are_welcome_and_a_doubtful_one_is_noted(tmp_path):
    text = section("amcl", "odom_frame: odom, period: 1, max_particles: 2000")
    text += section("limiter", "max_speed: 1") + section(f"/other/{MPC}", "max_speed: 2")
    text += section("/**", "max_speed: 3, robot_radius: 0.2, sensor_noise: 1")
    with listening() as notes:
        assert merged(MPC, "", [write(tmp_path, text)], {}) == {"max_speed": 3, "robot_radius": 0.2}
    assert len(notes) == 2 and "/limiter" in notes[0] and "/other" in notes[1]


def test_renamed_nodes_may_share_a_file(tmp_path):
    text = section("mact_mpc_a", "max_speed: 1") + section("mact_mpc_b", "max_speed: 2")
    assert read_parameters(write(tmp_path, text), "/mact_mpc_b", MPC) == {"max_speed": 2}


def test_arguments_beat_the_users_file_and_its_named_section_beats_the_rest(tmp_path):
    shipped = write(tmp_path, section(MPC, "max_speed: 1, period: 0.1, horizon: 2"), "stack.yaml")
    own = section(MPC, "max_speed: 2, vehicle_file: old.yaml, path_file: lane.csv")
    own = write(tmp_path, own + section("/**", "max_speed: 9, period: 0.2"))
    values = merged(MPC, "car", [shipped, own], {"vehicle_file": "new.yaml", "path_file": ""})
    files = {"vehicle_file": "new.yaml", "path_file": "lane.csv"}
    assert values == {"max_speed": 2, "period": 0.2, "horizon": 2, **files}


def test_a_run_takes_shipped_then_own_then_given_parameters_and_judges_one_road(tmp_path):
    road = write(tmp_path, "x,y\n5,0\n5,50\n", "road.csv")
    own = write(
        tmp_path,
        "/**: {ros__parameters: {max_speed: 5, margin: fixed}}\n"
        "vehicle_sim_node: {ros__parameters: {lockstep_timeout: 1e1}}\n"
        "car: {mact_mpc_node: {ros__parameters: {corridor_right: 0.5, measured_states: [vy]}}}\n"
        "/other/mact_mpc_node: {ros__parameters: {max_speed: 50}}\n",
    )
    given = {"margin": "mact", "path_file": str(road), "output": str(tmp_path), "laps": ""}
    with prepared(given, own, "car") as file:
        names = MPC, "vehicle_sim_node", "recorder_node"
        controller, car, recorder = (read_parameters(file, f"/car/{name}") for name in names)
    assert (controller["max_speed"], controller["margin"]) == (5, "mact")
    assert controller["measured_states"] == "vy" and recorder["corridor_right"] == 0.5
    assert car["lockstep_timeout"] == 10 and car["wait_for_recorder"]
    assert car["initial_x"] < 4.6 and car["initial_yaw"] == pytest.approx(math.pi / 2)
    with prepared({"max_speed": 4, "output": str(tmp_path / "b")}, file, "car") as again:
        assert read_parameters(again, f"/car/{MPC}")["max_speed"] == 4


def test_a_run_does_not_replace_a_parameter_file_that_the_user_wrote(tmp_path):
    own = write(tmp_path, text := section(MPC, "max_speed: 5"), "parameters.yaml")
    with pytest.raises(SuspkinError, match="it is the input"):
        prepared({"output": str(tmp_path)}, own).__enter__()
    assert own.read_text() == text


def test_a_folder_is_refused_to_a_second_run_but_not_to_the_first_ones_nodes(tmp_path):
    code = f"from suspkin_ros.common.folders import *\nwith holding({str(tmp_path)!r}): pass"

    def complaint(environment):
        words = [sys.executable, "-c", code]
        return subprocess.run(words, env=environment, capture_output=True, text=True).stderr

    with holding(tmp_path):
        assert not complaint(os.environ)
        assert "another run is writing to it" in complaint(os.environ | {HELD: ""})
    assert not complaint(os.environ)


@pytest.mark.parametrize(
    ("car", "stored", "floor", "gain"),
    [  # the gains are those that the release with `mact_response` worked out
        ("sedan", "period: 0.1", 0.02, 0.0100741),
        ("sedan", "max_lateral_acceleration: 7, margin_floor: 0.1", 0.1, 0.0256586),
        ("f1tenth", "max_lateral_acceleration: 20, grip_usage: 0.9", 0.02, 0.00535862),
        ("f1tenth", "margin_gain: 0.3, margin_floor: null", 0.02, 0.3),
    ],
)
def test_a_stored_mact_response_becomes_the_same_margin(tmp_path, car, stored, floor, gain):
    file = write(tmp_path, section("/**", f"margin: mact_response, vehicle_file: moved, {stored}"))
    given = {"vehicle_file": str(shipped(f"{car}.yaml"))}
    values = merged(MPC, "", [file], given)
    assert (values["margin"], values["prediction_model"]) == ("mact", "dynamic")
    assert (values["margin_floor"], values["margin_gain"]) == pytest.approx((floor, gain), rel=1e-3)
    assert merged("recorder_node", "", [file], given) == given | {"margin": "mact"}
    assert "prediction_model" not in merged(MPC, "", [file], given | {"margin": "tube"})
    with pytest.raises(SuspkinError, match="unknown margin"):
        merged(MPC, "", [file], given | {"margin": "mact_response"})
