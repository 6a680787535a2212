"""The conversions and the nodes' decisions, on real message objects but without a running ROS."""

import math
import random

import numpy as np
import pytest
from ros_support import idle_controller, links, odometry, path, straight, trajectory

# isort: split
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from suspkin_ros import ReferencePath, Status, SuspkinError
from suspkin_ros.messages.follower import PathFollower
from suspkin_ros.messages.frames import Frames
from suspkin_ros.messages.pairing import Pairing
from suspkin_ros.messages.readers import read_state
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.messages.ticks import Ticks
from suspkin_ros.messages.writers import fill_joints
from suspkin_ros.track.occupancy import OccupancyMap

TICK = 50_000_000  # ns


def new_follower(reference=None, copy=0):
    answers = []
    follower = PathFollower(idle_controller("sedan.yaml", copy), InputSettings(), answers.append)
    follower.on_reference(reference or straight())
    return follower, answers


def interleaved(streams, seed):
    """Give the streams' items in a random order that keeps each one's own, a few apart at most."""
    chance = random.Random(seed)
    items = [
        (time, name, index)
        for name, count in streams.items()
        for index, time in enumerate(sorted(i + 3 * chance.random() for i in range(count)))
    ]
    return [(name, index) for _, name, index in sorted(items)]


def test_the_state_is_moved_to_the_rear_axle_with_the_covariance_across_the_car():
    message = odometry(3.0, 10.0, 20.0, math.pi / 2, 8.0, vy=0.5, yaw_rate=0.25)
    message.pose.covariance[0], message.pose.covariance[7] = 0.09, 4.0
    state = read_state(message, base_link_offset=2.0)
    assert (state.x, state.y, state.vy, state.position_sigma) == pytest.approx((10, 18, 0, 0.3))
    assert read_state(message, 2.0, velocity_offset=1.0).vy == pytest.approx(0.25)
    state = read_state(message, measured={"yaw_rate"})
    assert (state.vy, state.yaw_rate) == (None, 0.25)
    message.pose.covariance[0] = -1.0
    message.pose.pose.orientation.z = message.pose.pose.orientation.w = 0.0
    assert read_state(message).position_sigma == 0 and math.isnan(read_state(message).yaw)


@pytest.mark.parametrize("seed", range(5))
def test_transforms_compose_as_scipy_rotations_do(seed):
    chance = np.random.default_rng(seed)
    frames, world = Frames(), {"f0": (Rotation.identity(), np.zeros(3))}
    for index in range(1, 8):
        parent, shift = f"f{chance.integers(index)}", chance.normal(0, 5, 3)
        turn = Rotation.from_euler("ZYX", chance.uniform(-1, 1, 3) * [3, 0.03, 0.03])
        frames.add(links((f"/{parent}", f"f{index}", shift, turn.as_quat())))
        rotation, origin = world[parent]
        world[f"f{index}"] = rotation * turn, origin + rotation.apply(shift)
    for frame, (turn, place) in world.items():
        back, origin = world["f5"][0].inv(), world["f5"][1]
        expected = *back.apply(place - origin)[:2], (back * turn).as_euler("ZYX")[0]
        assert frames.pose(frame, "f5") == pytest.approx(expected, abs=1e-9)
    frames.add(links(("f0", "down", (0, 0, 0), (1, 0, 0, 0))))
    for frame, cause in (("island", "no transform"), ("down", "z up")):
        with pytest.raises(SuspkinError, match=cause):
            frames.pose(frame, "f0")


@pytest.mark.parametrize("seed", range(5))
def test_pairs_and_ticks_do_not_depend_on_the_order_of_arrival(seed):
    pairs, ticks = [], []
    pairing = Pairing(lambda message, value: pairs.append((message, value)))
    pairing.in_step = True
    gathered = Ticks("lead", {"partner"}, lambda stamp, tick: ticks.append(tick))
    for name, index in interleaved({"lead": 300, "partner": 300}, seed):
        getattr(pairing, name)(index * TICK, index)
        gathered.add(name, index * TICK, index)
        gathered.add(name, index * TICK, "a repeat")
    assert pairs == [(index, index) for index in range(300)]
    assert ticks == [{"lead": index, "partner": index} for index in range(300)]


def test_steering_with_other_stamps_is_the_latest_until_it_falls_silent():
    follower, answers = new_follower()
    follower.on_steering(fill_joints(JointState(), 123, {"wiper": 1.0, "steer": 0.02}))
    for index in range(20):
        follower.on_odometry(odometry(500 + 0.05 * index))
    assert len(answers) == 20
    assert (answers[0].state.steer, answers[-1].state.steer) == (0.02, None)


@pytest.mark.parametrize(("rate", "steps"), [(200, 40), (50, 34), (20, 40), (10, 20)])
def test_it_steps_at_most_once_a_period_whatever_the_odometry_rate(rate, steps):
    follower, answers = new_follower()
    for index in range(2 * rate):
        message = odometry(1.8e9 + index / rate + (rate == 20) * 0.002 * (-1) ** index)
        assert follower.on_odometry(message) and not follower.on_odometry(message)
    assert len(answers) == steps


def test_a_pause_of_simulated_time_brakes_but_leaves_no_trace():
    def commands(pause):
        follower, answers = new_follower()
        for index in range(10):
            follower.on_odometry(odometry(1 + 0.05 * index, x=0.25 * index, y=0.3))
            follower.on_silence(pause, paused=True)
        return [(one.plan.status, one.plan.steer) for one in answers]

    assert commands(2.0)[::2] == commands(0.0)
    assert {status for status, _ in commands(2.0)[1::2]} == {Status.FAULT}


def test_control_is_taken_back_from_the_measured_steering():
    follower, answers = new_follower()
    follower.on_odometry(odometry(1.0))
    follower.on_enable(False)
    follower.on_odometry(odometry(1.05))
    follower.on_silence(5.0)
    assert len(answers) == 1
    follower.on_enable(True)
    follower.on_steer(0, 0.2)
    follower.on_odometry(odometry(1.1))
    assert answers[-1].plan.steer == pytest.approx(
        0.2, abs=follower.controller.vehicle.max_steer_rate * 0.0501
    )


def test_a_path_in_another_frame_gives_the_same_plan_in_the_odometrys():
    plain, expected = new_follower(straight(frame="odom"))
    turned, answers = new_follower(path([(3, 4 + x) for x in range(-20, 400, 20)], "map"), 1)
    turned.on_odometry(odometry(0.5, y=0.4, frame="odom"))
    assert answers[0].plan.status is Status.FAULT and "'map' and 'odom'" in answers[0].plan.reason
    turned.frames.add(links(("map", "odom", (3, 4, 0), (0, 0, 1, 1))))
    turned.on_odometry(odometry(2.0, y=0.4, frame="odom"))
    plain.on_odometry(odometry(2.0, y=0.4, frame="odom"))
    np.testing.assert_allclose(answers[-1].plan.trajectory, expected[-1].plan.trajectory, atol=1e-5)


def test_a_bound_replaces_one_side_of_a_bounds_file_until_it_is_withdrawn():
    edges = tuple(np.array([[-50.0, y], [500.0, y]]) for y in (3.0, -4.0))
    follower = PathFollower(
        idle_controller("sedan.yaml", 0), InputSettings(), [].append, edges=edges
    )
    follower.on_reference(straight())
    for index, (bound, left) in enumerate([([(-50, 2), (500, 2)], 2), ([], 3)]):
        follower.on_bound("left", path(bound))
        follower.on_odometry(odometry(1 + 0.05 * index))
        lines = follower.controller.corridor()
        assert (lines["left"][0, 1], lines["right"][0, 1]) == pytest.approx((left, -4), abs=0.01)


def test_a_path_seen_from_the_car_stays_where_it_was_seen():
    follower, _ = new_follower()
    follower.on_odometry(odometry(1.0, x=7.0, yaw=math.pi / 2))
    follower.on_reference(path([(0, 0), (30, 0)], "base_link", time=1.0))
    follower.on_odometry(odometry(1.05, x=7.2, y=0.25, yaw=1.5))
    np.testing.assert_allclose(
        [follower.references.path.x, follower.references.path.y], [[7, 7], [0, 30]], atol=1e-9
    )
    follower.on_reference(path([(0, 0), (30, 0)], "base_link"))  # without a stamp: seen just now
    follower.on_odometry(odometry(1.1, x=8.0))
    follower.on_bound("left", path([(0, 2), (50, 2)]))
    follower.on_odometry(odometry(1.15, x=8.3))
    np.testing.assert_allclose(
        [follower.references.path.x, follower.references.path.y], [[8, 38], [0, 0]], atol=1e-9
    )


@pytest.mark.parametrize("source", ["bounds", "path"])
def test_a_maps_walls_narrow_a_references_own_widths_and_a_bound(source):
    grid = OccupancyMap(np.ones((60, 3000), bool), 0.1, -50 - 3j)  # free within 3 m of y = 0
    own = ReferencePath.from_arrays([0, 9], [1, 1]).between_walls(grid)
    files = {"edges": grid} if source == "bounds" else {"path": own}
    follower = PathFollower(idle_controller("sedan.yaml", 0), InputSettings(), [].append, **files)
    follower.on_reference(trajectory(x=[-20, 200], y=[0, 0], width_left=[2, 2], width_right=[5, 5]))
    for index, (bound, left) in enumerate([([], 2), ([(-50, 4), (500, 4)], 3)]):
        follower.on_bound("left", path(bound))
        follower.on_odometry(odometry(1 + 0.05 * index))
        lines, kept = follower.controller.corridor(), 0.1 + 0.06  # a cell and 6 cm
        found = lines["left"][0, 1] + kept, lines["right"][0, 1] - kept
        assert found == pytest.approx((left, -3), abs=0.01)


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        (path([]), "empty"),
        (path([(1, 1)]), "2 distinct points"),
        (path([(0, 0), (math.nan, 1)]), "not a number"),
        (trajectory(x=[0, 9], y=[0, 0], map_cell=[math.inf] * 2), "map_cell must be"),
        (trajectory(x=[0, 9], east=[0, 0]), "joint_names lacks y"),
        (trajectory(x=[0, 9, 18, 27], y=[0] * 4, speed=[1, 1, -1, -1]), "changes sign"),
        (JointTrajectory(joint_names=["x", "y"], points=[JointTrajectoryPoint()]), "0 positions"),
    ],
)
def test_a_bad_reference_stops_the_car_by_name_until_a_good_one_comes(reference, cause):
    follower, answers = new_follower()
    for index, message in enumerate((straight(), reference, straight())):
        follower.on_reference(message)
        follower.on_odometry(odometry(1 + 0.05 * index, x=0.25 * index))
    assert [one.plan.status for one in answers] == [Status.DRIVING, Status.FAULT, Status.DRIVING]
    assert cause in answers[1].plan.reason and answers[1].plan.acceleration < 0
