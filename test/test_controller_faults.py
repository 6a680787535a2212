"""Bad states, lost odometry, failed solves and bad starts."""

import math
from dataclasses import replace

import numpy as np
import pytest
from rig import BENDS, LATE, SEDAN, drive, hugging

from suspkin_ros import Controller, ReferencePath, Status, SuspkinError, Vehicle, VehicleState
from suspkin_ros.common.files import shipped
from suspkin_ros.control.mpc.solvers.base import SolverError

STRAIGHT = ReferencePath.from_arrays([0, 600], [0, 0], (1.75, 1.75))


def is_finite(plan):
    return np.isfinite([plan.steer, plan.acceleration, plan.speed]).all() and all(
        np.isfinite(column).all() for column in plan.trajectory
    )


@pytest.fixture(scope="module")
def controller():
    return Controller(SEDAN, STRAIGHT)


@pytest.mark.parametrize("name", ["time", "x", "yaw", "vx", "vy", "steer"])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_state_that_is_not_finite_is_named_and_never_reaches_a_command(controller, name, value):
    controller.reset()
    state = VehicleState(0, 5, 0, 0, 10, 0, 0, 0)
    for tick, bad in enumerate([True, False, True, True, False]):
        now = replace(state, time=tick * 0.05, x=5 + tick * 0.5)
        plan = controller.step(replace(now, **{name: value}) if bad else now)
        assert is_finite(plan)
        assert plan.status is (Status.FAULT if bad else Status.DRIVING)
        assert not bad or (name in plan.reason and plan.acceleration < -3)


def test_any_state_gives_a_finite_command_within_the_limits():
    random = np.random.default_rng(0)
    controller, time = Controller(LATE, hugging(*BENDS, LATE)), 0.0
    for _ in range(300):
        scale = 10.0 ** random.choice([-1, 0, 1, 2, 30, 200], 7, p=[0.3, 0.3, 0.2, 0.1, 0.05, 0.05])
        time += random.choice([0.05, 0.05, 0.05, 1e-7, 0.4, 3, -1])
        plan = controller.step(VehicleState(time, *(scale * random.normal(size=7)).tolist()))
        assert is_finite(plan) and plan.speed >= 0
        assert abs(plan.steer) <= LATE.max_steer
        assert -LATE.max_deceleration <= plan.acceleration <= LATE.max_acceleration
    sane = VehicleState(time + 5, 5, 0.5, 0, 10, 0, 0, 0)
    plan = controller.step(sane)
    assert plan.status is Status.DRIVING or "contradicts the pose" in plan.reason
    assert plan.acceleration > 0


def test_a_zero_period_is_refused_by_name():
    with pytest.raises(SuspkinError, match="period must be from"):
        Controller(SEDAN, STRAIGHT, period=0)


@pytest.mark.parametrize("gap", [1.76, 9.0])
def test_without_odometry_the_car_brakes_in_its_lane_and_then_drives_on(gap):
    def step(controller, state):
        if 5.5 < state.time < 5.5 + gap:
            return controller.brake(state.time, "odometry is late")
        return controller.step(state)

    run = drive(SEDAN, hugging(*BENDS, SEDAN), speed=15, step=step)
    blind = run["status"] == Status.FAULT
    lost = run["vx"][blind][0] - run["vx"][blind][-1]
    assert lost == pytest.approx(min(gap * SEDAN.max_deceleration, run["vx"][blind][0]), rel=0.15)
    assert run.clearance > 0 and run.plans[-1].status is Status.ARRIVED


def test_when_the_solver_fails_the_car_brakes_along_its_last_good_plan(monkeypatch):
    def fail():
        raise SolverError("it broke")

    def step(controller, state):
        if state.time > 6:
            monkeypatch.setattr(controller._planner.mpc.solver, "solve", fail)
        return controller.step(state)

    run = drive(
        SEDAN,
        ReferencePath.from_arrays(*BENDS, (1.75, 1.75)),
        12,
        speed=10,
        max_speed=10,
        step=step,
    )
    assert run.plans[-1].status is Status.FAULT and "it broke" in run.plans[-1].reason
    assert run["vx"][-1] == 0 and run.clearance > 0.3


def test_without_a_path_the_car_stops_and_says_so():
    plan = Controller(SEDAN).step(VehicleState(0, 1, 2, 0, 5))
    assert (plan.status, plan.reason, plan.speed) == (Status.FAULT, "there is no reference path", 0)
    assert plan.acceleration < 0

    def step(controller, state):
        if state.time > 5:
            controller.set_path(None)
        return controller.step(state)

    run = drive(SEDAN, hugging(*BENDS, SEDAN), 11, speed=15, step=step)
    assert run["vx"][-1] == 0 and run.clearance > 0


def test_when_time_jumps_back_the_same_states_give_the_same_commands():
    path = hugging(*BENDS, SEDAN)
    run = drive(
        SEDAN, path, 6, speed=15, faults={"front_stiffness_scale": 0.8, "extra_steer_delay": 0.1}
    )
    controller = Controller(SEDAN, path)
    for _ in range(2):
        assert [controller.step(state).steer for state in run.states] == run["steer"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "speed"),
    [((5, 0, math.pi / 4), 5), ((5, 4, 0), 10), ((5, -3, -math.pi / 4), 0)],
)
@pytest.mark.parametrize("rate", [math.radians(10), 0.7])
def test_the_car_slows_and_recovers_from_a_bad_start(start, speed, rate):
    car = replace(SEDAN, max_steer_rate=rate)
    run = drive(car, STRAIGHT, 50, start=start, speed=speed, max_speed=10)
    assert run.plans[1].status is Status.DEGRADED
    assert run["vx"][:200].min() < 4
    assert abs(run["y"][-60:]).max() < 0.02 and run["vx"][-1] == pytest.approx(10, abs=0.05)
    assert abs(run["y"]).max() < 16


def test_a_car_that_faces_against_the_path_is_not_driven():
    run = drive(SEDAN, STRAIGHT, 2, start=(50, 0, 2.6), speed=2)
    assert set(run["status"]) == {Status.FAULT} and "149 deg off" in run.plans[-1].reason
    assert run["vx"][-1] == 0


def test_a_car_that_rolls_backward_is_brought_round():
    run = drive(SEDAN, STRAIGHT, 6, start=(10, 0.3, 0), speed=-2)
    assert run["vx"][-1] > 8 and run.clearance > 0


@pytest.mark.parametrize("age", [0, 0.001])
def test_a_state_that_comes_twice_or_out_of_order_causes_no_jolt(age):
    def step(controller, state):
        plan = controller.step(state)
        if state.time > 5 and round(state.time / 0.05) % 10 == 0:
            plan = controller.step(replace(state, time=state.time - age, x=state.x + 1e-6))
        return plan

    faults = {"missing_sensors": "vy,steer"}
    run = drive(LATE, hugging(*BENDS, LATE), 12, speed=15, faults=faults, step=step)
    assert run.clearance > 0.015


def test_a_pose_that_freezes_under_a_moving_car_brakes_it():
    seen = []

    def step(controller, state):
        if state.time < 2:
            seen[:] = [state]
        return controller.step(replace(seen[0], time=state.time, vx=state.vx))

    run = drive(SEDAN, STRAIGHT, 6, speed=12, max_speed=12, step=step)
    assert "pose stands still" in run.plans[50].reason and run["vx"][-1] == 0


@pytest.mark.parametrize(
    ("x", "y", "reason"), [([40, 70], [0, -8], "past the end"), ([0, 600], [80, 80], "m from the")]
)
def test_a_path_that_is_not_where_the_car_is_stops_it_in_its_old_lane(x, y, reason):
    def step(controller, state):
        if state.x > 80:
            controller.set_path(ReferencePath.from_arrays(x, y))
        return controller.step(state)

    run = drive(SEDAN, STRAIGHT, 11, speed=15, max_speed=15, step=step)
    assert any(reason in plan.reason for plan in run.plans)
    assert run["vx"][-1] == 0 and run.clearance > 0.5


def test_a_path_that_jumps_aside_is_joined_within_the_swerving_limit():
    def step(controller, state):
        if state.time > 1:
            controller.set_path(ReferencePath.from_arrays([0, 600], [10, 10]))
        return controller.step(state)

    run = drive(SEDAN, STRAIGHT, 15, speed=20, step=step)
    sideways = [state.vy + SEDAN.cg_to_rear_axle * state.yaw_rate for state in run.states]
    assert abs(run["vx"] * run["yaw_rate"] + np.gradient(sideways, 0.05)).max() < 1.7 * 4
    assert run["y"][-1] == pytest.approx(10, abs=0.05)


@pytest.mark.parametrize("margin", ["mact_online", "fixed"])
def test_a_small_quick_car_settles_from_random_starts(margin):
    car, random = Vehicle.load(shipped("f1tenth.yaml")), np.random.default_rng(3)
    path = ReferencePath.from_arrays([0, 100], [0, 0], (0.5, 0.5))
    # The kinematic planner knows of no limit to the tyres.
    options = {"speed": 5, "max_speed": 5, "faults": {"saturating_tyres": margin != "fixed"}}
    for y, yaw in random.uniform(-0.5, 0.5, (4, 2)):
        run = drive(car, path, 6, start=(1, y, yaw), margin=margin, **options)
        assert abs(run["steer"][-20:]).max() < 0.01 and run["vx"][-1] > 4.9
