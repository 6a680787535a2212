"""The controller in the place of Autoware's follower, where its messages are installed."""

import math
from dataclasses import replace

import numpy as np
import pytest
from ros_support import LATCHED
from ros_support import ros as ros

# isort: split
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from ros_driving import Driver
from ros_stacks import (
    assert_at,
    drive,
    off_circle,
    start_stack,
    turn_of,
    upstream,
    wait_for_commands,
)
from std_msgs.msg import Bool

from suspkin_ros import Status, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.messages.writers import fill_pose, fill_time
from suspkin_ros.simulation.simulator import Simulator

control = upstream("autoware_control_msgs.msg")
planning = upstream("autoware_planning_msgs.msg")
reports = upstream("autoware_vehicle_msgs.msg")
Mode = upstream("autoware_adapi_v1_msgs.msg").OperationModeState

TOPICS = {
    "odom": "/localization/kinematic_state",
    "trajectory": "/planning/trajectory",
    "steering_status": "/vehicle/status/steering_status",
    "operation_mode": "/system/operation_mode/state",
    "control_cmd": "/control/trajectory_follower/control_cmd",
    "applied": "/control/command/control_cmd",
    "lane_path": "/planning/scenario_planning/lane_driving/behavior_planning/path",
    "predicted_trajectory": "/control/trajectory_follower/lateral/predicted_trajectory",
}


class Autoware:
    """The topics around the follower, and a sedan with the delays of Autoware's simulator."""

    def __init__(self, ros, rows, **parameters):
        """`rows()` gives the trajectory's x, y, yaw and speed."""
        vehicle = Vehicle.load(shipped("sedan.yaml"))
        vehicle = replace(vehicle, steer_delay=0.24, steer_time_constant=0.27)
        vehicle.save(file := ros.folder / "car.yaml")
        start_stack(ros, "autoware", TOPICS, file, **parameters)
        self.ros, self.rows, self.car, self.gear = ros, rows, Simulator(vehicle), 1
        self.driver = Driver(ros, TOPICS["odom"])
        latched = QoSProfile(depth=200, durability=LATCHED.durability)
        self.commands = ros.collect(control.Control, TOPICS["control_cmd"], latched)
        self._trajectory = ros.publisher(planning.Trajectory, TOPICS["trajectory"])
        self._steering = ros.publisher(reports.SteeringReport, TOPICS["steering_status"])
        self._lane = ros.publisher(planning.Path, TOPICS["lane_path"])
        self._applied = ros.publisher(control.Control, TOPICS["applied"])
        self.left_bound, self.paused = [], False
        wait_for_commands(ros, self.driver, self.commands, before=self.send)

    def send(self):
        reading = reports.SteeringReport(steering_tire_angle=self.car.measure().steer)
        fill_time(reading.stamp, round((10 + self.car.time) * 1e9))
        self._steering.publish(reading)
        if round(self.car.time / 0.05) % 2 == 0:
            lane = planning.Path(points=[planning.PathPoint()] * 3)
            lane.header.frame_id = "map"
            lane.left_bound = [Point(x=float(x), y=float(y)) for x, y in self.left_bound]
            self._lane.publish(lane)
            message = planning.Trajectory()
            message.header.frame_id = "map"
            for x, y, yaw, speed in self.rows():
                point = planning.TrajectoryPoint(longitudinal_velocity_mps=float(speed))
                fill_pose(point.pose.position, point.pose.orientation, x, y, yaw)
                message.points.append(point)
            self._trajectory.publish(message)

    def read(self, message):
        """As Autoware's shift decider and simulator do."""
        along = message.longitudinal
        assert along.is_defined_acceleration and along.is_defined_jerk
        assert message.lateral.is_defined_steering_tire_rotation_rate
        self.gear = np.sign(along.velocity) if abs(along.velocity) > 0.01 else self.gear
        return message.lateral.steering_tire_angle, self.gear * along.acceleration, along.velocity

    def gate(self, command):
        """As `vehicle_cmd_gate` does, while it is paused."""
        if self.paused:
            stop = control.Longitudinal(
                acceleration=-1.5, is_defined_acceleration=True, is_defined_jerk=True
            )
            command = control.Control(lateral=command.lateral, longitudinal=stop)
        self._applied.publish(command)
        return command

    def drive(self, seconds):
        loop = self.driver, self.car, self.commands, self.read
        return drive(self.ros, *loop, seconds, before=self.send, gate=self.gate)


def test_it_follows_a_rolling_trajectory_stops_on_its_zero_and_restarts(ros):
    radius, red_light, cars = 40.0, [45.0], []

    def arc_length():
        return radius * math.atan2(cars[0].truth().x, radius - cars[0].truth().y) if cars else 0.0

    def rows():
        along = np.arange(-5.0, 50.0) + round(arc_length())
        turn = along / radius
        return np.c_[
            radius * np.sin(turn), radius * (1 - np.cos(turn)), turn, 8 * (along < red_light)
        ]

    autoware = Autoware(ros, rows)
    cars.append(autoware.car)
    history = autoware.drive(15)
    assert history[-1][1].status is Status.HOLDING and 44 < arc_length() < 45.3
    assert max(state.vx for state, _ in history) == pytest.approx(8, abs=0.4)
    red_light[0] = math.inf
    history += autoware.drive(5)
    assert arc_length() > 58 and off_circle(history, radius) < 0.5
    assert ros.node.count_publishers("/control/command/control_cmd") == 1  # only the gate


def test_a_gate_that_stops_and_holds_the_car_teaches_it_no_hill(ros):
    autoware = Autoware(ros, lambda: [(x, 0, 0, 8 * (x < 75)) for x in range(-5, 90)])
    steps = ros.collect(DiagnosticArray, "controller_step")
    autoware.drive(5)
    autoware.paused = True
    held = autoware.drive(14)
    assert held[-1][0].vx == 0 and all(plan.status is not Status.FAULT for _, plan in held)
    values = [one for step in steps for one in step.status[0].values]
    assert max(abs(float(one.value)) for one in values if one.key == "slope_force") < 0.3
    autoware.paused = False
    last, plan = autoware.drive(12)[-1]
    assert plan.status is Status.HOLDING and 74 < last.x < 75.3


def test_the_lanes_bound_keeps_the_body_off_a_kerb_and_the_prediction_reaches_far(ros):
    predicted = ros.collect(planning.Trajectory, TOPICS["predicted_trajectory"], 1)
    autoware = Autoware(ros, lambda: [(x, 0, 0, 13.9) for x in range(-5, 200)])
    autoware.left_bound = [(-10, 2), (40, 2), (55, 0.6), (75, 0.6), (90, 2), (200, 2)]
    history, car = autoware.drive(10), autoware.car.vehicle
    side = np.linspace(-car.rear_overhang, car.nose, 12) + 0.5j * car.width
    body = np.ravel([complex(s.x, s.y) + side * np.exp(1j * s.yaw) for s, _ in history])
    assert history[-1][0].x > 80 and 0.2 < body.imag[abs(body.real - 65) < 10].max() < 0.6
    first, *_, last = predicted[-1].points
    assert last.pose.position.x - first.pose.position.x == pytest.approx(5 * 13.9, rel=0.05)


def test_a_damaged_lane_is_dropped_and_the_adapter_goes_on(ros):
    process, lanes = ros.start("autoware_adapter_node"), ros.publisher(planning.Path, "lane_path")
    data = serialize_message(planning.Path(left_bound=[Point()] * 9))[:100]
    ros.until(lambda: "damaged message" in ros.output(process), lambda: lanes.publish(data))
    assert process.poll() is None


def test_it_backs_into_a_bay(ros):
    rows, end = turn_of("bay.csv")
    autoware = Autoware(ros, lambda: rows, corridor_left=3.0, corridor_right=3.0)
    autoware.car = Simulator(autoware.car.vehicle, None, *rows[0, :3])
    while (last := autoware.drive(1)[-1])[1].status is not Status.ARRIVED:
        assert autoware.car.time < 60, last
    assert_at(last[0], end)
    assert autoware.gear == -1


def test_it_gives_what_engaging_needs_and_learns_nothing_while_a_person_drives(ros):
    mode = ros.publisher(Mode, TOPICS["operation_mode"], LATCHED)
    mode.publish(Mode(mode=Mode.AUTONOMOUS, is_autoware_control_enabled=False))
    predicted = ros.collect(planning.Trajectory, TOPICS["predicted_trajectory"], 1)
    diagnostics = ros.collect(DiagnosticArray, "/diagnostics")
    shadow, speeds = ros.collect(Bool, "shadow", LATCHED), [5.0]
    autoware = Autoware(ros, lambda: [(x, 0.0, 0.0, speed) for x in range(200) for speed in speeds])
    start = autoware.driver.time

    def step():
        autoware.send()
        autoware.driver.step(x=3.0 * (autoware.driver.time - start), y=0.5, vx=3.0)

    def control_state():
        states = (one.status[0] for one in reversed(diagnostics))
        return next(one for one in states if one.name == "controller_node_exe: control_state").level

    ros.until(lambda: shadow and predicted and predicted[-1].points[0].pose.position.y > 0.4, step)
    first, *_, last = predicted[-1].points
    assert predicted[-1].header.frame_id == "map" and last.time_from_start.sec >= 1
    assert first.pose.position.y == pytest.approx(0.5) and last.pose.position.y < 0.45
    assert shadow[-1].data
    # The probe's topics queue up separately, so these may lag behind the predicted trajectory.
    ros.until(lambda: autoware.commands[-1].longitudinal.velocity > 3, step)
    ros.until(lambda: control_state() == DiagnosticStatus.OK, step)

    mode.publish(Mode(mode=Mode.AUTONOMOUS, is_autoware_control_enabled=True))
    ros.until(lambda: not shadow[-1].data)
    speeds.clear()
    ros.until(lambda: control_state() == DiagnosticStatus.ERROR, step)
