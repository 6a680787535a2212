"""Each node as a process, on real topics."""

import math
import signal
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from ros_support import BEST_EFFORT, LATCHED, odometry, path, straight, trajectory
from ros_support import ros as ros

# isort: split
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import DescribeParameters, SetParametersAtomically
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from ros_driving import PATIENT, Driver, call, write_circle
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Header
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from suspkin_ros import Plan, Status, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.control.fallback import standing
from suspkin_ros.control.plan import Telemetry
from suspkin_ros.messages.readers import nanoseconds, read_joints, read_plan, with_step
from suspkin_ros.messages.writers import fill_header, fill_joints
from suspkin_ros.nodes.health import Health, step_values
from suspkin_ros.nodes.parameters import declarations

MPC = "mact_mpc_node"


def controller(ros, **parameters):
    return ros.start(MPC, use_sim_time=True, **PATIENT | parameters)


def driving(plan):
    return plan.status is Status.DRIVING


def test_best_effort_odometry_and_every_kind_of_path_publisher_are_received(ros):
    latched = ros.publisher(Path, "reference_path", LATCHED)
    latched.publish(straight(y=0.5))
    process = controller(ros)
    driver = Driver(ros, qos=BEST_EFFORT)
    assert driver.step_until(driving).trajectory.y[-1] == pytest.approx(0.5, abs=0.2)
    assert driver.last.joint_names == [
        *("x", "y", "yaw", "speed", "acceleration", "steer", "curvature"),
        *("margin_left", "margin_right", "status"),
    ]
    assert driver.last.header.frame_id == "map"

    for y, options in ((-0.5, {}), (0.6, {"qos": BEST_EFFORT})):
        volatile = ros.publisher(Path, "reference_path", **options)

        def send_and_step(volatile=volatile, y=y):
            volatile.publish(straight(y))
            driver.step()

        ros.until(lambda y=y: abs(read_plan(driver.last).trajectory.y[-1] - y) < 0.2, send_and_step)

    process.send_signal(signal.SIGINT)
    assert ros.wait(process) == 0
    assert "Traceback" not in ros.output(process)


def test_a_looping_bag_far_from_the_clock_and_nan_odometry_are_survived(ros):
    ros.publisher(Path, "reference_path", LATCHED).publish(straight())
    controller(ros)
    driver = Driver(ros)
    driver.step_until(driving)

    def play():
        states = (odometry(7 + 0.05 * i, x=0.25 * i, y=0.4) for i in range(20))
        return [(plan.steer, plan.acceleration) for plan in map(driver.ask, states)]

    first = play()
    assert first == play()
    assert first[-1][0] < 0

    for field in ("x", "yaw", "vx", "yaw_rate"):
        plan = driver.step(**{field: math.nan})  # read_plan refuses a number that is not finite
        assert plan.status is Status.FAULT and plan.acceleration < 0
    ros.until(lambda: ros.says(MPC, "yaw_rate"))
    assert driver.step().status is not Status.FAULT


@pytest.mark.slow
@pytest.mark.parametrize("use_sim_time", [False, True], ids=["wall clock", "clock stopped"])
def test_silent_odometry_gives_braking_and_an_error_and_then_recovery(ros, use_sim_time):
    ros.publisher(Path, "reference_path", LATCHED).publish(straight())
    ros.start(MPC, use_sim_time=use_sim_time)
    odom = ros.publisher(Odometry, "odom")
    answers = ros.collect(JointTrajectory, "tightened_trajectory")
    time = [50.0]

    def drive():
        time[0] += 0.05
        odom.publish(odometry(time[0], x=10.0, vx=15.0))

    ros.until(lambda: answers and driving(read_plan(answers[-1])), drive)
    ros.until(lambda: nanoseconds(answers[-1].header.stamp) / 1e9 > time[0] + 1.76)
    plan = read_plan(answers[-1])
    assert plan.status is Status.FAULT and plan.acceleration < -1 and plan.speed < 12
    assert plan.trajectory.x[0] > 25 and np.abs(plan.trajectory.y).max() < 0.1
    ros.until(lambda: ros.says(MPC, "odometry is more than 0.3 s late"))
    assert ros.health(MPC).level == DiagnosticStatus.ERROR

    time[0] += 1.76
    ros.until(lambda: driving(read_plan(answers[-1])), drive)
    ros.until(lambda: ros.health(MPC).level == DiagnosticStatus.OK, drive)


def test_a_finding_is_a_warning_is_logged_once_and_reaches_the_recorder():
    logged, points = [], standing((0, 0, 0), 0.0, 1.0, 1.0)
    health, bare = Health(logged.append), Plan(0.0, 0.0, 0.0, Status.DRIVING, "", points)
    assert health.state(bare) == (DiagnosticStatus.OK, "driving")
    for delay in (0.21, 0.23):
        finding = f"set steer_delay to {delay} s"
        plan = replace(bare, telemetry=Telemetry(steer_delay=delay), findings=(finding,))
        assert health.state(plan) == (DiagnosticStatus.WARN, f"driving; {finding}")
    assert logged == ["set steer_delay to 0.21 s"] and health.values(plan)["steer_delay"] == "0.23"
    values = {"step_time": 0.001, **step_values(plan)}
    status = DiagnosticStatus(values=[KeyValue(key=k, value=str(v)) for k, v in values.items()])
    recorded, _ = with_step(bare, DiagnosticArray(status=[status]))
    assert (recorded.findings, recorded.telemetry.steer_delay) == (plan.findings, 0.23)


def test_differing_frames_without_a_transform_stop_the_car_and_are_both_named(ros):
    ros.publisher(Path, "reference_path", LATCHED).publish(straight(frame="map"))
    controller(ros)
    driver = Driver(ros)
    ros.until(lambda: ros.says(MPC, "'map' and 'odom'"), lambda: driver.step(frame="odom"))
    plan = driver.step(frame="odom")
    assert plan.status is Status.FAULT and plan.acceleration < 0


def test_a_damaged_path_is_dropped_and_the_next_is_driven(ros):
    publisher, process = ros.publisher(Path, "reference_path", LATCHED), controller(ros)
    publisher.publish(serialize_message(straight())[:600])
    ros.until(lambda: "dropped a damaged message" in ros.output(process))
    publisher.publish(straight())
    assert Driver(ros).step_until(driving).speed > 0


def test_parameters_are_described_take_integers_and_change_live_if_valid(ros):
    ros.publisher(Path, "reference_path", LATCHED).publish(straight())
    stored = {"margin": "mact_response"}  # a parameter file migrates under `ros2 run` too
    ros.start(MPC, "-p", "max_speed:=10", use_sim_time=True, shadow=True, **PATIENT, **stored)
    driver = Driver(ros)  # its car ignores the commands, hence the shadow
    # If the odometry came before the path, the car has first to release its brakes.
    cruising = driver.step_until(lambda plan: driving(plan) and plan.acceleration > -1, vx=10.0)
    assert cruising.trajectory.speed[-1] == pytest.approx(10, abs=0.3)

    names = list(declarations(MPC))
    described = call(ros, DescribeParameters, "describe_parameters", names=names).descriptors
    assert len(described) == len(names) and all(one.description for one in described)

    def change(**values):
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in values.items()]
        return call(
            ros, SetParametersAtomically, "set_parameters_atomically", parameters=parameters
        )

    for bad in ({"max_lateral_acceleration": -1}, {"period": 0.1}, {"margin_floor": "wide"}):
        result = change(max_speed=3, **bad).result
        assert not result.successful and next(iter(bad)) in result.reason
    assert driver.step(vx=10.0).trajectory.speed[-1] > 9
    assert change(max_speed=6, margin_floor=0.3).result.successful
    plan = driver.step(vx=10.0)
    assert plan.trajectory.speed[-1] < 8 and plan.trajectory.margin_left[0] >= 0.3


@pytest.mark.parametrize(
    ("executable", "parameters", "cause"),
    [
        (MPC, {"max_sped": 3.0}, "did you mean 'max_speed'"),
        ("vehicle_sim_node", {"vehicle_file": "car.yaml"}, "cg_to_front_axle must be"),
        ("wheel_alignment_node", {"front_sweep": "absent.csv"}, "absent.csv: cannot read"),
    ],
)
def test_a_bad_parameter_is_refused_in_one_line(ros, monkeypatch, executable, parameters, cause):
    monkeypatch.chdir(ros.folder)
    car = shipped("f1tenth.yaml").read_text().replace("0.15875", "0").replace("0.17145", "0")
    (ros.folder / "car.yaml").write_text(car)
    process = ros.start(executable, **parameters)
    assert ros.wait(process) == 2
    (line,) = ros.output(process).splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("section", "cause"), [("mact_mpc", "did you mean"), (MPC, "the full name /car/mact_mpc_node")]
)
def test_limits_that_ros_would_pass_over_are_refused(ros, section, cause):
    (file := ros.folder / "own.yaml").write_text(
        f"{section}: {{ros__parameters: {{max_speed: 3}}}}"
    )
    process = ros.start(MPC, "-r", "__ns:=/car", "--params-file", file)
    assert ros.wait(process) == 2 and cause in ros.output(process)


def test_speeds_bounds_enable_and_displays_work_on_their_topics(ros):
    controller(ros, start_enabled=False, shadow=True)  # the car ignores its commands
    driver, enable = Driver(ros), ros.publisher(Bool, "enable", LATCHED)
    reference = ros.publisher(JointTrajectory, "reference_trajectory", LATCHED)
    planned, corridor = ros.collect(Path, "planned_path"), ros.collect(MarkerArray, "corridor")

    def send(speed):
        columns = {"speed": [speed] * 3, "y": [0.0] * 3, "x": [-20.0, 50.0, 200.0]}
        message = trajectory(**columns)
        reference.publish(fill_header(message, 0, "map"))

    send(4.0)
    ros.until(lambda: ros.says(MPC, "disabled"), lambda: driver.odom.publish(odometry(99.0)))
    assert not driver.answers
    enable.publish(Bool(data=True))
    ros.until(lambda: not ros.says(MPC, "disabled"))
    # If the odometry came before the path, the car has first to come off its full brakes.
    slowing = driver.step_until(lambda plan: driving(plan) and plan.acceleration > -3)
    assert slowing.trajectory.speed[-1] == pytest.approx(4, abs=0.2)

    for side, y in (("left", 3.0), ("right", 0.2)):
        ros.publisher(Path, f"{side}_bound", LATCHED).publish(path([(-30, y), (250, y)]))
    driver.step_until(lambda plan: plan.trajectory.y[-1] > 1.1, y=1.6)

    def edges():
        markers = corridor[-1].markers if corridor else ()
        return {marker.ns: round(marker.points[0].y, 2) for marker in markers if marker.points}

    bounds = {"left": 3.0, "right": 0.2}.items()
    ros.until(lambda: planned and bounds <= edges().items(), lambda: driver.step(y=1.6))
    assert edges()["right"] < edges()["tightened_right"] < edges()["tightened_left"] < 3.0
    assert len(planned[-1].poses) > 10

    reference.publish(JointTrajectory(joint_names=["x", "y"]))
    assert driver.step_until(lambda plan: plan.status is Status.FAULT, y=1.6).acceleration < 0
    ros.until(lambda: ros.says(MPC, "the reference is empty"))


def test_alignment_pairs_the_rack_by_stamp_in_either_order(ros):
    sweep = Vehicle.load(shipped("sedan.yaml")).front_sweep
    ros.start("wheel_alignment_node", front_sweep=shipped("suspensions/sedan_front.yaml"))
    travel, rack = (ros.publisher(JointState, name) for name in ("wheel_travel", "steer_rack"))
    answers = ros.collect(JointState, "wheel_alignment")
    wheels = {"rear_left": 0.0, "front_right": 0.02}

    def toe(stamp):
        found = [read_joints(one) for one in answers if nanoseconds(one.header.stamp) == stamp]
        return found[-1]["front_right/toe"] if found else None

    def tick():
        for stamp, position in ((1000, 0.01), (2000, -0.02)):  # the rack is a tick ahead
            rack.publish(fill_joints(JointState(), stamp, {"rack": position}))
        travel.publish(fill_joints(JointState(), 1000, wheels))

    ros.until(lambda: toe(1000) == sweep.at(0.02, 0.01, "right").toe, tick)
    travel.publish(fill_joints(JointState(), 3000, wheels))  # no rack bears this stamp
    assert ros.until(lambda: toe(3000)) == sweep.at(0.02, -0.02, "right").toe
    names = [f"front_right/{one}" for one in ("camber", "toe", "caster", "track_change", "valid")]
    assert answers[-1].name == names


def test_a_lockstep_car_waits_for_its_answer_and_brakes_when_the_commands_run_out(ros):
    parameters = {"vehicle_file": shipped("f1tenth.yaml"), "initial_x": 3, "initial_yaw": 0}
    ros.start("vehicle_sim_node", lockstep=True, lockstep_timeout=3, **parameters)
    odom, clock = ros.collect(Odometry, "odom"), ros.collect(Clock, "/clock")
    commands = ros.publisher(JointTrajectory, "tightened_trajectory")
    ros.until(lambda: odom and clock)
    assert odom[0].pose.pose.position.x == 3

    def answer():
        columns = {"time": np.array([0, 0.5]), "acceleration": [2.0, 2.0], "steer": [0.0, 0.0]}
        message = trajectory(**columns)
        commands.publish(fill_header(message, nanoseconds(odom[-1].header.stamp)))

    ros.until(lambda: odom[-1].twist.twist.linear.x > 0.5, answer)
    ros.until(lambda: odom[-1].twist.twist.linear.x == 0)
    stamps = [nanoseconds(one.header.stamp) for one in odom]
    assert max(map(stamps.count, stamps)) > 1  # it asked again before it gave up
    assert len({nanoseconds(one.clock) for one in clock} & set(stamps)) > 5
    ros.until(lambda: ros.says("vehicle_sim_node", "no answer on tightened_trajectory"))


def test_a_malformed_trajectory_does_not_cost_the_recorder_its_run(ros):
    circle = write_circle(ros.folder / "circle.csv", 50.0, 3.0)
    process = ros.start("recorder_node", path_file=circle, output=ros.folder / "run", laps=0)
    odom = ros.publisher(Odometry, "odom")
    commands, ticks = ros.publisher(JointTrajectory, "tightened_trajectory"), count(1)

    def send(steer):
        time, columns = 0.05 * next(ticks), {"speed": [0], "acceleration": [0], "steer": [steer]}
        commands.publish(fill_header(trajectory(**columns), round(time * 1e9)))
        odom.publish(odometry(time, vx=0.0))

    def samples():
        assert process.poll() is None, ros.output(process)
        return int(status.values[0].value) if (status := ros.health("recorder_node")) else 0

    good = ros.until(samples, lambda: send(0.0))
    ros.until(lambda: samples() > good + 30, lambda: send(math.nan))
    process.send_signal(signal.SIGINT)
    assert ros.wait(process) == 0 and (ros.folder / "run/summary.json").exists()


def test_the_four_wheel_car_publishes_its_own_wheel_travel(ros):
    """Braking lowers the nose, which the single-track car's travel, made from roll, cannot show."""
    travels = ros.collect(JointState, "wheel_travel")
    recorded = ros.publisher(Header, "recorded", LATCHED)
    ros.start("vehicle_sim_node", plant="four_wheel", initial_speed=25, wait_for_recorder=True)
    ros.until(lambda: ros.health("vehicle_sim_node") and recorded.get_subscription_count())
    recorded.publish(Header())  # only now does the car start; uncommanded, it brakes
    ros.until(lambda: travels and read_joints(travels[-1])["front_left"] > 0.01)
    wheels = read_joints(travels[-1])
    assert wheels["front_right"] == pytest.approx(wheels["front_left"], abs=1e-3)
    assert wheels["rear_left"] < 0
