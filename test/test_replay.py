"""`suspkin replay`, on public bags and on bags whose right answer is known."""

import json
import math

import numpy as np
import pytest
import yaml
from recordings import Tape, header, read_csv, suspkin

from suspkin_ros import Vehicle
from suspkin_ros.bags.writer import BagWriter
from suspkin_ros.common.files import shipped
from suspkin_ros.reports import run as run_report

SEDAN = Vehicle.load(shipped("sedan.yaml"))
TIMES = 10 + np.arange(80) / 20
LANE = "--corridor-left", 1.75, "--corridor-right", 1.75
ROOM = 1.75 - SEDAN.width / 2


@pytest.fixture
def replay(tmp_path, capsys, monkeypatch):
    """Replay a bag without drawing its report; give run.csv and what was printed."""
    monkeypatch.setattr(run_report, "write_report", lambda *_: None)

    def run(*words, bag=tmp_path / "bag"):
        status, text = suspkin(capsys, "replay", bag, "-o", tmp_path / "out", *LANE, *words)
        written = status == 0 and (tmp_path / "out/run.csv").exists()
        return read_csv(tmp_path / "out/run.csv") if written else None, text

    return run


def circle(time, radius=40.0, speed=8.0):
    angle = speed * (time - TIMES[0]) / radius
    return radius * math.sin(angle), radius * (1 - math.cos(angle)), angle, speed, 0, speed / radius


@pytest.mark.slow
@pytest.mark.parametrize("name", ["autoware/bag_ego_trajectory.db3", "nav2/nav2_turtlebot.mcap"])
def test_a_public_bag_replays_without_options(data, replay, name):
    pytest.importorskip("rosbags")
    run, text = replay(bag=data / "bags" / name)
    assert "the driven line" in text
    assert np.isfinite(run["steer_command"]).all() and len(run["time"]) > 1000
    if name.startswith("nav2"):
        assert "the longest 1.76 s" in text and "turns tighter than this vehicle" in text
    else:
        turned = np.arctan(SEDAN.wheelbase * run["yaw_rate"] / run["speed"])
        later = run["time"] > 16  # the first bend is tighter than the sedan's lock
        assert run["steer_command"][later] == pytest.approx(turned[later], abs=0.08)
        driven = np.hypot(np.diff(run["x"]), np.diff(run["y"])).sum()
        assert run["progress"][-1] == pytest.approx(driven, abs=1) and "inside the edges" in text


def test_the_driven_line_is_followed_and_the_report_tells_of_a_truncation(tmp_path, capsys):
    with Tape(tmp_path / "bag") as tape:
        for time in 10 + np.arange(200) / 20:
            tape.odometry(time, *circle(time), topic="/<b>odom")
    file = tmp_path / "bag/bag.mcap"
    file.write_bytes(file.read_bytes()[:100_000])
    kept = file.read_bytes().count(b"base_link")  # once in each message, and the last may be cut
    status, text = suspkin(capsys, "replay", file, "-o", tmp_path)
    run, page = read_csv(tmp_path / "run.csv"), (tmp_path / "report.html").read_text()
    assert status == 0 and "bag.mcap is truncated" in text and "bag.mcap is truncated" in page
    assert "&lt;b&gt;" in page and len(run["time"]) in (kept - 1, kept)
    assert np.median(run["steer_command"]) == pytest.approx(SEDAN.wheelbase / 40, rel=0.15)
    assert "learns nothing" in text
    assert run["speed_command"][-1] == pytest.approx(8, abs=0.5)


def test_the_car_is_judged_against_the_reference_in_force_through_tf(tmp_path, replay):
    link = {
        "header": header(0, "map"),
        "child_frame_id": "odom",
        "transform": {"translation": {"y": 5.0}, "rotation": {"w": 1.0}},
    }
    with Tape(tmp_path / "bag") as tape:
        tape.add("/tf_static", "tf2_msgs/TFMessage", 9.0, transforms=[link])
        for index, time in enumerate(TIMES):
            x = 8 * (time - 10)
            if index % 10 == 5:  # a rolling reference, which moves a metre to the left at 12.25 s
                tape.path("/plan", time, [x - 5, x + 40], [5.0 + (index > 40)] * 2)
            tape.odometry(time, x, 0.0, 0.0, 8.0, frame="odom")
    run, text = replay()
    assert "5 steps are left out of the record: there is no reference" in text
    assert run["y"] == pytest.approx(5) and run["progress"] == pytest.approx(run["x"] - 2, abs=0.01)
    assert run["clearance_right"] == pytest.approx(ROOM - (run["time"] > 2.24), abs=1e-3)
    assert abs(run["steer_command"][:39]).max() < 1e-3 < run["steer_command"][42]
    assert json.loads((tmp_path / "out/summary.json").read_text())["violations"] == 1


def test_a_path_file_takes_the_place_of_the_bags_reference(tmp_path, replay):
    with Tape(tmp_path / "bag") as tape:
        tape.path("/plan", 9.0, [0.0, 99.0], [0.0, 0.0], frame="world")
        for time in TIMES:
            tape.odometry(time, 8 * (time - 10), 0.0, 0.0, 8.0)
    run, text = replay()
    assert run is None and "no transform between the frames 'world' and 'map'" in text
    (tmp_path / "lane.csv").write_text("0.3,-10\n0.3,200\n")
    run, _ = replay("--path", tmp_path / "lane.csv", "--columns=y,x", "--base-link-offset", "1.5")
    assert run["clearance_left"] == pytest.approx(ROOM + 0.3, abs=1e-3) and run["x"][0] == -1.5


def test_a_bag_that_loops_gives_the_same_commands_again(tmp_path, replay):
    with Tape(tmp_path / "bag") as tape:
        tape.path("/plan", 9.0, *np.array([circle(time)[:2] for time in range(9, 22)]).T)
        for lap in range(2):
            for time in TIMES:
                tape.odometry(time, *circle(time), logged=time + 4 * lap)
    run, _ = replay()
    for name in ("time", "steer_command", "acceleration_command", "clearance_left"):
        assert run[name][:80] == pytest.approx(run[name][80:], abs=1e-9)
    assert run["steer_command"].max() > 0.03
    first = (tmp_path / "out/run.csv").read_bytes()
    replay()
    assert (tmp_path / "out/run.csv").read_bytes() == first


def test_a_pose_mapped_from_custom_fields_gives_the_odometrys_commands(tmp_path, replay):
    types = {"team_msgs/msg/Ins": "float64 east\nfloat64 north\nfloat64 bearing\nfloat64 kph"}
    with Tape(tmp_path / "bag", types=types) as tape:
        for time in TIMES:
            x, y, yaw, speed, *_ = circle(time)
            tape.odometry(time, x, y, yaw, speed)
            bearing = 90 - math.degrees(yaw)
            tape.add(
                "/ins", "team_msgs/Ins", time, east=x, north=y, bearing=bearing, kph=3.6 * speed
            )
    expected, _ = replay("--measured-states", "none")
    assert "give x, y, yaw, speed with --map" in replay("--map", "odom=none")[1]
    run, _ = replay(
        *("--map", "x=/ins:east", "--map", "y=/ins:north", "--map", f"speed=/ins:kph*{1 / 3.6}"),
        *("--map", f"yaw=/ins:bearing*{-math.pi / 180}+{math.pi / 2}"),
    )
    assert run["steer_command"] == pytest.approx(expected["steer_command"], abs=1e-6)


def test_damper_lengths_from_a_rig_become_the_alignment_at_their_travel(tmp_path, replay):
    travels, rack = np.linspace(-0.04, 0.04, 9), 0.02
    wheels = [SEDAN.front_sweep.at(travel, rack, "right") for travel in travels]
    with Tape(tmp_path / "bag") as tape:
        for time, length in zip(TIMES, [*(one.damper_length for one in wheels), 9.0], strict=False):
            tape.joints("/steer_rack", time, rack=rack)
            tape.add("/pots", "std_msgs/Float64MultiArray", time, data=[0.0, 1e3 * (length - 0.3)])
    _, text = replay("--map", "front_right_damper=/pots:data[1]*0.001+0.3")
    table = read_csv(tmp_path / "out/alignment.csv")
    assert table["front_right_camber"][:9] == pytest.approx(
        [one.camber for one in wheels], abs=1e-6
    )
    assert table["front_right_toe"][:9] == pytest.approx([one.toe for one in wheels], abs=1e-6)
    assert list(table["front_right_valid"]) == [1] * 9 + [0]
    assert "only the wheel alignment" in text and "1 damper lengths lie outside" in text


def test_without_a_rack_the_steering_wheel_turns_the_front_wheels(tmp_path, replay):
    with Tape(tmp_path / "bag") as tape:
        for time in TIMES:
            tape.add("/wheel", "std_msgs/Float32", time, data=60.0)
            tape.odometry(time, *circle(time))
            tape.joints("/travel", time, front_left=0.0, front_right=0.0)
    assert "beyond this vehicle's lock" in replay("--map", "steer=/wheel")[1]
    run, text = replay("--map", f"steer=/wheel*{math.radians(1 / 15)}")
    turned = (run["front_right_toe"] - run["front_left_toe"]) / 2
    assert run["steer"] == pytest.approx(math.radians(4)) and "vehicle's lock" not in text
    assert turned == pytest.approx(math.radians(4), rel=0.02)


def test_a_pose_that_is_no_number_or_absurd_is_left_out(tmp_path, replay):
    with Tape(tmp_path / "bag") as tape:
        for index, time in enumerate(TIMES):
            tape.odometry(time, {20: math.nan, 40: 1e12}.get(index, 0.4 * index), 0.0, 0.0, 8.0)
    run, text = replay()
    assert len(run["x"]) == 78 and np.isfinite(run["steer_command"]).all()
    assert text.count("left out of the record") == 2 and "inside the edges" in text


def test_a_car_that_never_moves_needs_a_path(tmp_path, replay):
    with Tape(tmp_path / "bag") as tape:
        for time in TIMES:
            tape.odometry(time, 0.0, 0.0, 0.0, 0.0)
    run, text = replay()
    assert run is None and "give a reference with --path" in text


def test_a_car_that_backs_round_a_bend_and_drives_on_is_followed_in_both_gears(tmp_path, replay):
    times, radius = np.arange(240) / 20, 9.0
    speeds, angles = -2 * np.sin(times / 2), 4 * (np.cos(times / 2) - 1) / radius
    with Tape(tmp_path / "bag") as tape:
        for time, speed, angle in zip(10 + times, speeds, angles, strict=True):
            x, y = radius * math.sin(angle), radius * (1 - math.cos(angle))
            tape.odometry(time, x, y, angle, speed, 0, speed / radius)
    run, text = replay("--corridor-left", 1.2, "--corridor-right", 1.2)
    for way in (-1, 1):
        moving = way * run["speed"] > 1.8
        assert run["speed_command"][moving] == pytest.approx(run["speed"][moving], abs=0.4)
        steer = np.median(run["steer_command"][moving])
        assert steer == pytest.approx(math.atan(SEDAN.wheelbase / radius), abs=0.05)
    assert "inside the edges" in text


def test_odometry_that_was_logged_late_is_planned_for_as_late(tmp_path, replay):
    with Tape(tmp_path / "bag") as tape:
        for time in TIMES:
            tape.odometry(time, *circle(time), logged=time + 0.12)
    assert replay()[0]["state_age"] == pytest.approx(0.12, abs=1e-6)
    assert replay("--assumed-latency", 0.02)[0]["state_age"] == pytest.approx(0.02, abs=1e-6)


@pytest.mark.parametrize("cut", [None, 25_000], ids=["whole", "truncated"])
def test_split_files_are_read_in_time_order_whatever_their_numbers(tmp_path, replay, cut):
    (tmp_path / "bag").mkdir()
    for number, times in ((1, TIMES[:40]), (0, TIMES[40:])):
        with Tape(tmp_path / f"part{number}") as tape:
            for time in times:
                tape.odometry(time, *circle(time))
        content = (tape.folder / f"part{number}.mcap").read_bytes()
        (tmp_path / f"bag/drive_{number}.mcap").write_bytes(content[: None if number else cut])
    run, text = replay()
    assert len(run["time"]) > 60 and np.diff(run["time"]) == pytest.approx(0.05)
    assert "gaps" not in text


def test_topics_that_the_metadata_describes_otherwise_are_still_read(tmp_path, replay):
    with Tape(tmp_path / "bag") as tape:
        for time in TIMES:
            tape.odometry(time, *circle(time))
    with BagWriter(tmp_path / "latched") as other:
        other.write("/any", "std_msgs/msg/Bool", 1, b"\0\1\0\0\1", latched=True)
    files = [tmp_path / name / "metadata.yaml" for name in ("bag", "latched")]
    documents = [yaml.safe_load(file.read_text()) for file in files]
    topics = [one["rosbag2_bagfile_information"]["topics_with_message_count"] for one in documents]
    ours, theirs = (one[0]["topic_metadata"] for one in topics)
    ours["offered_qos_profiles"] = theirs["offered_qos_profiles"]
    files[0].write_text(yaml.safe_dump(documents[0]))
    run, text = replay()
    assert len(run["time"]) == len(TIMES) and "metadata.yaml is missing or does not match" in text


@pytest.mark.parametrize("others", [False, True])
def test_a_topic_without_messages_is_named(tmp_path, replay, others):
    with Tape(tmp_path / "bag") as tape:
        tape.writer.add_connection("/odom", "nav_msgs/msg/Odometry", typestore=tape.store)
        if others:
            tape.add("/note", "std_msgs/String", 1.0, data="armed")
    run, text = replay()
    assert run is None and ("/odom (no messages)" if others else "have none: /odom") in text
    assert "no messages" in replay("--map", "odom=/odom")[1]
