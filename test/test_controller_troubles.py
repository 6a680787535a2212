"""Cars, sensors and roads that are not what the controller was told."""

import re
from dataclasses import replace

import numpy as np
import pytest
from rig import BENDS, SEDAN, SMALL, drive, hugging, winding
from scenarios import random_autocross

from suspkin_ros import Controller, ReferencePath, Status, VehicleState

LANE = hugging(*BENDS, SEDAN)
NOISY = {"sensor_noise": 1, "odometry_latency": 0.03}


def straight(length):
    return ReferencePath.from_arrays([0, length], [0, 0], (1.75, 1.75))


def advised(run, key):
    """The value that the last plan's findings give for a key of the vehicle file."""
    return float(re.search(rf"{key} to ([\d.]+\d)", " ".join(run.plans[-1].findings))[1])


@pytest.mark.parametrize("missing", ["vy", "vy,steer"])
def test_late_steering_is_learnt_and_named_with_or_without_its_sensor(missing):
    faults = NOISY | {"extra_steer_delay": 0.22, "missing_sensors": missing}
    run = drive(SEDAN, LANE, 13, start=(0, 0.8, 0), speed=15, faults=faults)
    total = advised(run, "steer_delay") + advised(run, "steer_time_constant")
    assert total == pytest.approx(0.22 + SEDAN.steer_time_constant, abs=0.03)
    assert run.clearance > 0 and run["status"][-1] == Status.DRIVING


@pytest.mark.parametrize("lag", [0.0, 0.1])
def test_steering_that_is_said_to_be_instant_is_learnt_without_a_false_delay_or_rate(lag):
    faults = NOISY | {"extra_steer_lag": lag, "steer_backlash": 0.003}
    run = drive(replace(SEDAN, steer_time_constant=0), LANE, 20, speed=15, faults=faults)
    learnt = run.plans[-1].telemetry
    assert (learnt.steer_delay, learnt.steer_time_constant) == pytest.approx((0, lag), abs=0.025)
    assert "max_steer_rate" not in " ".join(run.plans[-1].findings)


def test_slow_steering_is_learnt_and_named():
    run = drive(SEDAN, LANE, 20, start=(0, 0.8, 0), faults={"steer_rate_scale": 0.25})
    assert advised(run, "max_steer_rate") == pytest.approx(SEDAN.max_steer_rate / 4, rel=0.15)
    assert run.clearance > 0


@pytest.mark.parametrize("faults", [{"odometry_latency": 0.03}, NOISY])
def test_a_small_car_that_is_as_told_gives_no_finding(faults):
    x, y = winding((60, 0), (40, 0.05), (30, -0.05), (60, 0))
    path = ReferencePath.from_arrays(x / 8, y / 8, (0.8, 0.8))
    run = drive(SMALL, path, 5, faults=faults, max_speed=6, max_lateral_acceleration=7)
    learnt = run.plans[-1].telemetry
    assert learnt.steer_delay + learnt.steer_time_constant == pytest.approx(0.04, abs=0.015)
    assert not any(plan.findings for plan in run.plans)


@pytest.mark.parametrize(
    ("channel", "reading"),
    [
        ("yaw_rate", lambda state: 0.0),
        ("yaw_rate", lambda state: -state.yaw_rate),
        ("vy", lambda state: state.vy + 4 * state.yaw_rate),
        ("steer", lambda state: -state.steer),
        ("vx", lambda state: state.vx / 3.6),
    ],
)
def test_a_channel_that_contradicts_the_pose_is_dropped_and_named(channel, reading):
    def step(controller, state):
        return controller.step(replace(state, **{channel: reading(state)}))

    path = ReferencePath.from_arrays(*winding((30, 0), (150, 0.03)), (1.75, 1.75))
    run = drive(SEDAN, path, 13, faults={"sensor_noise": 1}, step=step, max_speed=10)
    assert run.plans[-1].status is Status.DEGRADED
    assert run.plans[-1].reason.startswith(f"{channel} contradicts the pose")
    assert run.clearance > 0 and 8 < run["vx"][-1] < 10.5


def test_stray_fixes_are_dropped_and_a_jump_that_stays_is_taken():
    def step(controller, state):
        stray = 5.0 * (round(state.time / 0.05) % 20 == 19)
        return controller.step(replace(state, y=state.y + stray + 0.4 * (state.time > 4.2)))

    run = drive(SEDAN, straight(600), 10, speed=15, max_speed=15, step=step)
    assert abs(run["y"][:84]).max() < 1e-3 and run["vx"][:84].min() > 14.95
    assert run["y"][-1] == pytest.approx(-0.4, abs=0.02)
    assert "stray readings of the position" in run.plans[-1].findings[0]


@pytest.mark.parametrize("stray", [{"yaw_rate": 99}, {"yaw_rate": -3}, {"vy": 20}, {"steer": 0.4}])
def test_a_stray_first_reading_does_not_swerve_the_car(stray):
    def step(controller, state):
        return controller.step(state if state.time else replace(state, **stray))

    run = drive(SEDAN, straight(100), 3, speed=12, faults={"sensor_noise": 1}, step=step)
    assert abs(run["y"]).max() < 0.1 and not run.plans[-1].findings


def test_a_pose_that_stands_with_the_car_is_no_fault_whatever_the_speeds_noise():
    random = np.random.default_rng(0)

    def step(controller, state):
        controller.configure(max_speed=0 if 1 < state.time < 9 else 2)
        return controller.step(replace(state, vx=state.vx + random.normal(0, 0.02)))

    run = drive(SMALL, straight(30), 11, step=step)
    assert run["vx"][-1] > 1.9 and run.plans[-1].status is Status.DRIVING


def test_a_pose_that_is_dead_from_the_start_stops_the_car():
    run = drive(SMALL, straight(30), 3, step=lambda c, state: c.step(replace(state, x=0.0, y=0.0)))
    assert "pose stands still" in run.plans[-1].reason and run["x"][-1] < SMALL.wheelbase


def test_a_car_that_was_driven_while_its_odometry_was_silent_is_taken_as_it_is():
    controller = Controller(SEDAN, straight(500), max_speed=12)
    controller.step(VehicleState(0, 0, 0, 0, 0))
    for time in np.arange(0.1, 5, 0.1):
        controller.brake(time, "the odometry is late")
    for time in np.arange(5, 5.3, 0.05):
        plan = controller.step(VehicleState(time, 12 * time - 59, 0, 0, 12))
    planned = np.diff(plan.trajectory.x[:2]) / plan.trajectory.time[1]
    assert plan.status is Status.DRIVING and planned == pytest.approx(12, abs=0.5)


def test_a_drive_said_to_have_no_lag_still_reverses():
    path = ReferencePath.from_arrays([0, -3], [0, 0], speeds=-1)
    assert drive(SMALL, path, 2, speed_lead=0)["x"][-1] < -1


def test_weak_brakes_are_named_and_not_taken_for_a_hill():
    run = drive(SEDAN, straight(150), 18, speed=15, max_speed=15, faults={"brake_scale": 0.55})
    braking = [plan for plan in run.plans if "the brakes give" in plan.reason]
    share = float(re.search(r"(\d+)%", braking[len(braking) // 2].reason)[1])
    assert share == pytest.approx(55, abs=7)
    assert max(abs(plan.telemetry.slope_force) for plan in braking) < 0.3
    assert run["x"][-1] > 151 and "from its goal" in run.plans[-1].reason


def test_a_stop_counts_on_little_from_brakes_that_are_untried():
    run = drive(SEDAN, straight(150), speed=20, faults={"brake_scale": 0.78})
    assert run["x"][-1] == pytest.approx(150, abs=0.2)


@pytest.mark.parametrize("slope", [-0.2, 0.2])
def test_the_car_arrives_on_a_hill_and_stays(slope):
    run = drive(SEDAN, straight(15), 16, max_speed=3, faults={"slope": slope})
    assert run["vx"].max() < 3.2 and run["x"].min() > -0.2
    assert set(run["status"][-60:]) == {Status.ARRIVED}
    assert run["x"][-60:] == pytest.approx(15, abs=0.1)


def test_a_hill_that_is_too_steep_holds_the_car_until_it_is_resumed():
    controllers = []

    def step(controller, state):
        controllers.append(controller)
        return controller.step(state)

    faults = {"slope": 0.33, "slope_after": 5}
    run = drive(SEDAN, straight(200), 12, speed=3, max_speed=3, faults=faults, step=step)
    assert "cannot climb" in run.plans[-1].reason and run["x"].max() - run["x"][-1] < 0.2
    assert controllers[0].step(replace(run.states[-1], time=11.7)).status is Status.FAULT
    controllers[0].resume()
    assert controllers[0].step(replace(run.states[-1], time=12.0)).acceleration > 0


def test_a_car_that_someone_holds_learns_no_hill_and_says_so():
    run = drive(SEDAN, straight(3), 12, faults={"held_for": 5})
    assert "does not move off" in run.plans[80].reason
    assert abs(run.plans[99].telemetry.slope_force) < 0.05
    assert run["x"].max() == pytest.approx(3, abs=0.1) and run["status"][-1] == Status.ARRIVED


def test_a_car_that_someone_brakes_to_rest_forgets_the_hill_that_it_seemed_to_be():
    faults = {"held_after": 1, "held_for": 5}
    run = drive(SEDAN, straight(100), 6, speed=8, max_speed=8, faults=faults)
    assert any("slows under full drive" in plan.reason for plan in run.plans)
    assert abs(run.plans[-1].telemetry.slope_force) < 0.05 and Status.FAULT not in run["status"]


def test_a_car_that_slides_off_the_road_stays_stopped():
    faults = {"friction_scale": 0.2, "friction_scale_after": 60, "friction_scale_length": 110}
    run = drive(SEDAN, LANE, speed=20, faults=faults)
    first = np.argmax(run["status"] == Status.FAULT)
    assert -2 * SEDAN.width < min(run.left[first], run.right[first]) < -SEDAN.width / 2
    assert set(run["status"][first:]) == {Status.FAULT} and run["vx"][-1] == 0
    assert "off the road" in run.plans[-1].reason


def test_a_car_that_ignores_its_steering_is_stopped():
    path = ReferencePath.from_arrays([0, 2000], [0, 0])
    controller, plans, speed, x = Controller(SEDAN, path), [], 15.0, 0.0
    for time in np.arange(0, 20, 0.05):
        y, course = 2 * np.sin(2 * time), np.arctan2(4 * np.cos(2 * time), speed)
        plans.append(controller.step(VehicleState(time, x := x + 0.05 * speed, y, course, speed)))
    assert "does not follow its plans" in plans[-1].reason and plans[-1].status is Status.FAULT
    assert not any(plan.status is Status.DRIVING for plan in plans[60:])


@pytest.mark.parametrize(("tolerance", "status"), [(None, Status.FAULT), (2, Status.ARRIVED)])
def test_a_car_that_stops_beside_its_goal_has_not_arrived(tolerance, status):
    path = ReferencePath.from_arrays([0, 20], [0, 0], (4, 4))
    run = drive(SEDAN, path, 7, start=(17.5, 1.6, 0), goal_tolerance=tolerance)
    assert run["y"][-1] > 0.1 * SEDAN.wheelbase and run.plans[-1].status is status


def test_the_wheels_are_turned_before_the_car_sets_off():
    angles = np.linspace(0, 1.5, 30)
    path = ReferencePath.from_arrays(6 * np.sin(angles), 6 * (1 - np.cos(angles)), (3, 3))
    run = drive(replace(SEDAN, max_steer_rate=0.2), path, 5, start=(0, 0, 0))
    first = np.argmax(run["vx"] > 0)
    assert run.states[first].steer == pytest.approx(np.arctan(SEDAN.wheelbase / 6), abs=0.03)


@pytest.mark.slow
def test_a_few_kilograms_hardly_move_a_whole_cars_autocross():
    runs = [random_autocross(2, extra) for extra in (-2, 2)]
    assert all(run.succeeded for run in runs)
    light, heavy = (run.summary()["event"]["time"] for run in runs)
    assert light == pytest.approx(heavy, rel=0.01)
