"""Time in the controller node: the odometry's age, late transforms and references, long paths."""

import math
import signal
import threading

import numpy as np
import pytest
from ros_support import LATCHED, idle_controller, links, odometry, path, straight, trajectory
from ros_support import ros as ros

# isort: split
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message
from ros_driving import PATIENT, Driver
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros import Status
from suspkin_ros.common.notes import listening
from suspkin_ros.messages.cdr import pack_columns, pack_path, unpack_points
from suspkin_ros.messages.clock import nanoseconds
from suspkin_ros.messages.follower import PathFollower
from suspkin_ros.messages.readers import read_points
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.messages.ticks import Ticks
from suspkin_ros.messages.writers import fill_header, fill_pose


class Rig:
    """A follower on a straight along x, with a clock that the test sets."""

    def __init__(self, live=False, **settings):
        self.now, self.answers = 0.0, []
        self.controller = idle_controller("f1tenth.yaml", max_speed=5)
        inputs, answer = InputSettings(**settings), self.answers.append
        self.follower = PathFollower(
            self.controller, inputs, answer, clock=lambda: round(self.now * 1e9), live=live
        )
        self.follower.on_reference(straight())

    def step(self, stamp, age=0.0, **state):
        self.now = stamp + age
        self.follower.on_odometry(odometry(stamp, x=5 * (stamp - 100), **state))
        return self.answers[-1].plan


@pytest.mark.parametrize(
    ("offset", "settings", "latency"),
    [
        (0.12, {}, 0.12),
        (-0.05, {}, 0.0),
        (1.7e9, {}, 0.0),
        (-50.0, {}, 0.0),
        (1.7e9, {"assumed_latency": 0.08}, 0.08),
        (0.7, {"assumed_latency": 0.0}, 0.0),
    ],
)
def test_the_plan_starts_where_the_car_is_when_the_command_acts(offset, settings, latency):
    rig = Rig(**settings)
    with listening() as notes:
        plans = [rig.step(100 + 0.05 * index, offset) for index in range(3)]
    assert plans[0].status is plans[-1].status is Status.DRIVING
    assert plans[0].trajectory.x[0] == pytest.approx(5 * latency, abs=0.01)
    assert plans[-1].telemetry.state_age == pytest.approx(latency, abs=1e-4)
    assert rig.answers[0].stamp == 100 * 10**9
    assert len(notes) == (abs(offset) > 1 and not settings)


def test_odometry_that_falls_ever_further_behind_brakes_until_it_catches_up():
    rig = Rig()
    rig.follower.on_speed_override(True)  # this car keeps its speed, whatever is commanded
    plans = [rig.step(100 + 0.05 * index, 0.04 * index) for index in range(100)]
    assert [plan.status is Status.FAULT for plan in plans] == [False] * 8 + [True] * 92
    assert "more than 0.3 s old" in plans[-1].reason and plans[8].acceleration < 0
    rig.step(109.0)
    assert rig.step(109.05).status is Status.DRIVING


def test_odometry_that_waits_for_its_steering_gives_way_to_newer_odometry():
    rig = Rig(live=True)
    rig.follower.on_steer(100 * 10**9, 0.0)
    for stamp in (100, 100.05, 100.1):
        rig.step(stamp)
    assert [answer.stamp for answer in rig.answers] == [100 * 10**9, 100_100_000_000]


def shift(y, time, yaw=0.0):
    turn = 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)
    return links(("map", "odom", (0, y, 0), turn), time=time)


def test_a_transform_is_interpolated_at_the_stamp_of_the_odometry():
    rig = Rig()
    for time, y, yaw in ((99.9, 0.0, -0.02), (100.3, 0.4, 2 * math.pi + 0.06), (100.4, 9.0, 1.0)):
        rig.follower.frames.add(shift(y, time, yaw))
    rig.step(100.0, frame="odom")
    state = rig.answers[-1].state
    assert (state.y, state.yaw) == pytest.approx((0.1, 0.0), abs=1e-5)


@pytest.mark.parametrize("dated", [0.0, 1.0, 5e8], ids=["on time", "ahead", "another clock"])
@pytest.mark.parametrize("static", [False, True], ids=["moving", "static"])
def test_a_moving_transform_that_stops_coming_stops_the_car(static, dated):
    rig, faults = Rig(transform_timeout=0.52), []
    for index in range(40):
        if index < 10 or index >= 30:
            rig.follower.frames.add(shift(0.0, 100 + 0.05 * index + dated), static)
        plan = rig.step(100 + 0.05 * index, frame="odom")
        faults += [index] * ("'map' and 'odom' has not come" in plan.reason)
    assert faults == ([] if static else list(range(20, 30)))


def test_a_reference_with_a_time_out_must_keep_coming():
    rig, faults = Rig(reference_timeout=0.52), []
    for index in range(40):
        if index < 10 or index >= 30:
            rig.follower.on_reference(straight())
        faults += [index] * (rig.step(100 + 0.05 * index).status is Status.FAULT)
    assert faults == list(range(19, 30))


def test_a_path_is_built_once_and_the_car_is_steered_meanwhile(monkeypatch):
    rig, built, gate = Rig(live=True), [], threading.Event()
    rig.step(100.0)

    def prepare_slowly(new):
        built.append(new.y[0])
        gate.wait()

    monkeypatch.setattr(rig.controller, "prepare_path", prepare_slowly)
    try:
        for index, y in enumerate((0.0, 0.1, 0.2, 0.3, 0.3), start=1):
            rig.follower.on_reference(fill_header(straight(y), index, "map"))
            assert rig.step(100 + 0.05 * index).status is Status.DRIVING
        assert len(rig.answers) == 6 and rig.follower.references.path.y[0] == 0
        rig.follower.on_reference(path([]))  # a stop does not wait for the building
        assert rig.step(100.3).status is Status.FAULT
    finally:
        gate.set()
    for index in (7, 8):
        rig.follower.on_reference(straight(0.4))
        rig.follower.references.update(wait=True)
        assert rig.step(100 + 0.05 * index).status is not Status.FAULT  # it has ignored its brakes
    assert built == [0.1, 0.4]


@pytest.mark.parametrize("letters", range(9))
def test_points_are_written_and_read_as_ros_does_whatever_the_padding(letters):
    chance, frame = np.random.default_rng(letters), "o" * letters
    stamp = int(chance.integers(2 * 10**18))
    for count in (0, 1, 3, 30):
        columns = {"time": 0.05 * np.arange(count)}
        columns |= {name: chance.normal(size=count) for name in ("y", "a" + frame, "speed", "x")}
        joints = fill_header(trajectory(**columns), stamp, frame)
        assert deserialize_message(pack_columns(stamp, frame, columns), JointTrajectory) == joints
    poses = fill_header(path(chance.normal(size=(30, 2))), stamp, frame)
    for one in poses.poses:
        fill_pose(one.pose.position, one.pose.orientation, *chance.normal(size=3))
        fill_header(one, int(chance.integers(10**18)), "m" * (letters // 2 * 3))
    columns = read_points(poses).columns
    packed = deserialize_message(pack_path(stamp, frame, columns), Path)
    assert packed.header == packed.poses[-1].header == poses.header
    np.testing.assert_allclose(*([*one.values()] for one in (read_points(packed).columns, columns)))
    for message in (joints, poses):
        fast = unpack_points(serialize_message(message), type(message).__name__)
        assert fast.stamp == stamp and fast.same_as(read_points(message)) and len(fast.columns) == 3


@pytest.mark.parametrize("odd", [0, 1, 2, 3, 9])
def test_points_of_differing_shapes_are_left_to_ros(odd):
    poses, joints = path(np.ones((10, 2))), trajectory(x=range(10), y=range(10))
    poses.poses[odd].header.frame_id = "a_longer_name"
    joints.points[odd].positions.append(1.0)
    for message in (poses, joints):
        assert unpack_points(serialize_message(message), type(message).__name__) is None


def test_a_late_sensors_messages_join_the_tick_at_which_they_came_out():
    ticks = []
    gathered = Ticks("truth", {"odom"}, lambda stamp, tick: ticks.append((stamp, tick["odom"])))
    gathered.add_late("odom", 50, "first")  # the second's stamp is the first's tick
    for stamp, tick in ((50, 100), (100, 150)):
        gathered.add("truth", tick, None)
        gathered.link(stamp, tick)
    gathered.add_late("odom", 100, "second")
    assert ticks == [(100, "first"), (150, "second")]


def test_a_node_that_was_held_up_skips_to_the_newest_odometry(ros):
    ros.publisher(Path, "reference_path", LATCHED).publish(straight())
    node, driver = ros.start("mact_mpc_node", use_sim_time=True, **PATIENT), Driver(ros)
    driver.step_until(lambda plan: plan.status is Status.DRIVING)
    node.send_signal(signal.SIGSTOP)
    for index in range(1, 20):
        driver.odom.publish(odometry(driver.time + 0.05 * index))
    node.send_signal(signal.SIGCONT)
    driver.ask(odometry(driver.time + 1.0))
    stamps = {nanoseconds(one.header.stamp) / 1e9 for one in driver.answers}
    assert sum(stamp > driver.time + 0.01 for stamp in stamps) < 10


@pytest.mark.slow
def test_a_foreign_car_stays_inside_in_real_time_under_a_long_path_at_10_hz(ros):
    pytest.importorskip("vehiclemodels", reason="needs commonroad-vehicle-models")
    from real_time import drive

    clearance, distance, _ = drive(ros, 8.0, "same")
    assert clearance > 0 and distance > 30
