"""Nav2's `FollowPath` action on real topics, wherever `nav2_msgs` is installed."""

import signal

import numpy as np
import pytest
from ros_support import LATCHED, links, path
from ros_support import ros as ros

# isort: split
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.action import ActionClient
from ros_driving import Driver
from ros_stacks import (
    SMALL_CAR,
    assert_at,
    drive,
    read_twist,
    small_car,
    start_stack,
    turn_of,
    upstream,
    wall_costs,
    wall_gap,
)
from rosgraph_msgs.msg import Clock

from suspkin_ros import Status
from suspkin_ros.messages.writers import fill_pose

FollowPath = upstream("nav2_msgs.action").FollowPath
TOPICS = {
    "follow_path": "suspkin_follow_path",
    "costmap": "local_costmap/costmap",
    "cmd_vel": "cmd_vel_nav",
    "applied": "cmd_vel",
    "/tf_static": "tf_static",
}


class Navigator:
    """A client of the action, with a collision monitor and a car that takes a Twist."""

    def __init__(self, ros, namespace="", **parameters):
        start_stack(ros, "nav2", TOPICS, SMALL_CAR, namespace, max_speed=1.0, **parameters)
        self.ros, self.car, self.feedback, self.share = ros, small_car(), [], 1.0
        self.driver = Driver(ros, namespace=namespace)
        self.commands = ros.collect(TwistStamped, f"{namespace}/cmd_vel_nav")
        self.applied = ros.publisher(TwistStamped, f"{namespace}/cmd_vel")
        self.client = ActionClient(ros.node, FollowPath, f"{namespace}/suspkin_follow_path")
        ros.until(
            lambda: self.client.server_is_ready() and ros.says("adapter_node", "passing"),
            self.stand,
        )

    def stand(self):
        self.driver.step(vx=0.0)

    def send(self, message):
        """Give the goal's handle and the future of its result."""
        accepted = self.client.send_goal_async(FollowPath.Goal(path=message), self.feedback.append)
        self.ros.until(accepted.done)
        return accepted.result(), accepted.result().get_result_async()

    def start(self, message):
        """Send a goal to the standing car, and wait until its line has been built."""
        goal = self.send(message)
        self.driver.step_until(lambda plan: plan.status is not Status.FAULT, vx=0.0)
        return goal

    def monitor(self, command):
        """Pass on a share of the speed and the yaw rate."""
        applied = TwistStamped()
        applied.twist.linear.x = self.share * command.twist.linear.x
        applied.twist.angular.z = self.share * command.twist.angular.z
        self.applied.publish(applied)
        return applied

    def drive(self, seconds):
        loop = self.driver, self.car, self.commands, read_twist
        return drive(self.ros, *loop, seconds, gate=self.monitor)

    def ending(self, result):
        self.ros.until(result.done)
        return result.result().status


def line(length):
    return path((x, 0) for x in np.arange(0, length + 0.01, 0.05))


def test_a_goal_is_pre_empted_cancelled_and_driven_with_feedback(ros):
    nav = Navigator(ros, idle_timeout=3600)
    _, first = nav.start(line(3))
    nav.drive(1)
    goal, second = nav.send(line(9))
    assert nav.ending(first) == GoalStatus.STATUS_ABORTED
    assert nav.drive(1)[-1][0].vx > 0.8
    goal.cancel_goal_async()
    assert nav.ending(second) == GoalStatus.STATUS_CANCELED
    stopped = nav.drive(2)[-1][0]
    assert abs(stopped.vx) < 1e-3 and stopped.x < 2.5

    nav.feedback.clear()
    _, third = nav.send(line(4))
    while not third.done():
        assert nav.drive(0.1)[-1][0].time < 20
    assert nav.ending(third) == GoalStatus.STATUS_SUCCEEDED
    assert nav.car.truth().x == pytest.approx(4, abs=0.06)
    left = [one.feedback.distance_to_goal for one in nav.feedback]
    assert max(left) > 1.5 and left[-1] < 0.2
    assert max(one.feedback.speed for one in nav.feedback) == pytest.approx(1, abs=0.1)


def test_a_goal_with_cusps_is_driven_by_its_orientations(ros):
    nav, (rows, end) = Navigator(ros, idle_timeout=3600), turn_of("three_point_turn_f1tenth.csv")
    nav.car, message = small_car(x=rows[0, 0], y=rows[0, 1], yaw=rows[0, 2]), path(rows[:, :2])
    for one, row in zip(message.poses, rows, strict=True):
        fill_pose(one.pose.position, one.pose.orientation, *row[:3])
    nav.drive(0.1)
    _, result = nav.send(message)
    while not result.done():
        assert nav.drive(0.1)[-1][0].time < 40
    assert nav.ending(result) == GoalStatus.STATUS_SUCCEEDED
    assert_at(nav.car.truth(), end)
    assert min(one.twist.linear.x for one in nav.commands) < -0.1


def test_in_a_namespace_a_long_goal_keeps_to_the_costmap_the_limit_and_the_monitor(ros):
    transforms, limit = upstream("tf2_msgs.msg").TFMessage, upstream("nav2_msgs.msg").SpeedLimit
    update = upstream("map_msgs.msg").OccupancyGridUpdate
    link = links(("map", "odom", (-1, 0, 0), (0, 0, 0, 1))).transforms
    ros.publisher(transforms, "car/tf_static", LATCHED).publish(transforms(transforms=link))
    costs = wall_costs()
    costs.header.frame_id, costs.info.origin.position.x = "odom", 1.0
    ros.publisher(OccupancyGrid, "car/local_costmap/costmap", LATCHED).publish(costs)
    updates = ros.publisher(update, "car/local_costmap/costmap_updates")
    limits, nav = ros.publisher(limit, "car/speed_limit"), Navigator(ros, "car", idle_timeout=3600)
    assert ros.node.count_publishers("/car/cmd_vel") == 1  # only the collision monitor

    _, result = nav.start(line(150))  # 3,000 poses
    history = nav.drive(1.5)
    nav.share = 0.0
    assert nav.drive(6)[-1][1].status is not Status.FAULT
    nav.share = 1.0
    history += nav.drive(6)
    assert history[-1][0].x > 5.5 and wall_gap(history) > 0
    assert max(state.vx for state, _ in history) < 1.1
    limits.publish(limit(percentage=True, speed_limit=50.0))
    assert nav.drive(2)[-1][0].vx == pytest.approx(0.5, abs=0.03)

    updates.publish(update(x=0, y=0, width=1, height=1, data=[0]))  # and then no more
    clock = ros.publisher(Clock, "/clock")
    ros.until(lambda: clock.get_subscription_count() == 2)  # the controller and the adapter
    for second in range(1, 9):  # the goal's patience is by the node's clock
        nav.drive(1)
        clock.publish(Clock(clock=Time(sec=second)))
    assert nav.ending(result) == GoalStatus.STATUS_ABORTED and abs(nav.car.truth().vx) < 1e-3
    assert any("no costmap has come" in ros.output(process) for process in ros.logs)


def test_a_preview_starts_nothing_and_a_bad_goal_is_aborted_with_its_code(ros):
    nav, plan = Navigator(ros), ros.publisher(Path, "plan")
    for _ in range(10):
        plan.publish(line(3))
        assert nav.driver.step(vx=0.0).status is Status.FAULT
    assert not plan.get_subscription_count()
    ros.until(lambda: ros.says("mact_mpc_node", "waiting for a goal"), nav.stand)
    _, result = nav.send(path([]))
    assert nav.ending(result) == GoalStatus.STATUS_ABORTED
    answer = result.result().result
    assert getattr(answer, "error_code", 103) == 103  # INVALID_PATH, but for Humble


def test_ctrl_c_aborts_the_goal(ros):
    node = ros.start("mact_mpc_node", follow_path=True, use_sim_time=True)
    client = ActionClient(ros.node, FollowPath, "follow_path")
    ros.until(lambda: client.server_is_ready() and ros.health("mact_mpc_node"))
    driver = Driver(ros)
    driver.step()
    accepted = client.send_goal_async(FollowPath.Goal(path=line(3)))
    ros.until(accepted.done)
    result = accepted.result().get_result_async()
    driver.step()  # by its answer, the request for the result has arrived too
    node.send_signal(signal.SIGINT)
    ros.until(result.done)
    assert result.result().status == GoalStatus.STATUS_ABORTED and ros.wait(node) == 0
