"""Driving a node tick by tick from a test, with the car in the test's own process."""

import numpy as np
from nav_msgs.msg import Odometry
from ros_support import RELIABLE, odometry
from trajectory_msgs.msg import JointTrajectory

from suspkin_ros.messages.readers import nanoseconds, read_plan

PATIENT = {"odometry_timeout": 60, "command_timeout": 60}  # a busy machine is no fault


class Driver:
    """Sends odometry until the controller answers it. Needs `use_sim_time`, or a live link."""

    def __init__(self, ros, topic="odom", qos=RELIABLE, namespace=""):
        self.ros, self.time = ros, 100.0
        self.odom = ros.publisher(Odometry, f"{namespace}/{topic.lstrip('/')}", qos)
        self.answers = ros.collect(JointTrajectory, f"{namespace}/tightened_trajectory")

    def ask(self, message):
        stamp, seen = nanoseconds(message.header.stamp), len(self.answers)

        def answer():
            new = self.answers[seen:]
            return next((one for one in new if nanoseconds(one.header.stamp) == stamp), None)

        self.last = self.ros.until(answer, lambda: self.odom.publish(message))
        return read_plan(self.last)

    def step(self, **state):
        self.time += 0.05
        return self.ask(odometry(self.time, **state))

    def step_until(self, condition, **state):
        """Step from one place until a plan meets the condition."""
        plans = []
        self.ros.until(
            lambda: plans and condition(plans[-1]), lambda: plans.append(self.step(**state))
        )
        return plans[-1]


def write_circle(file, radius, width):
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    rows = [f"{radius * np.sin(a)},{radius * (1 - np.cos(a))},{width},{width}" for a in angles]
    file.write_text("\n".join(["x,y,width_left,width_right", *rows]))
    return file


def call(ros, kind, service, **fields):
    client = ros.node.create_client(kind, f"mact_mpc_node/{service}")
    ros.until(client.service_is_ready)
    futures = []  # a reply is lost if the node has not yet discovered the client
    ros.until(
        lambda: any(future.done() for future in futures),
        lambda: futures.append(client.call_async(kind.Request(**fields))),
    )
    return next(future for future in futures if future.done()).result()
