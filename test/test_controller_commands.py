"""Commands that a car and its passengers can take, for the moment at which they act."""

from dataclasses import replace

import numpy as np
import pytest
from rig import BENDS, LATE, SEDAN, SMALL, drive, hugging, winding

from suspkin_ros import Controller, ReferencePath, Status, VehicleState

STRAIGHT = ReferencePath.from_arrays([0, 600], [0, 0])


def test_a_plain_stop_keeps_to_the_service_limits():
    path = ReferencePath.from_arrays([0, 120], [0, 0])
    run = drive(SEDAN, path, speed=15, service_deceleration=2, max_jerk=1.5)
    assert run.plans[-1].status is Status.ARRIVED and run["x"][-1] == pytest.approx(120, abs=0.1)
    assert run["acceleration"].min() >= -2.002  # with what the brakes are found to lack
    assert abs(np.diff(run["acceleration"])).max() / 0.05 <= 1.5 + 1e-9


@pytest.mark.parametrize("lag", [0.05, 0.9])
def test_a_drive_that_takes_a_speed_stops_at_its_goal(lag):
    run = drive(
        SEDAN, ReferencePath.from_arrays([0, 40], [0, 0]), 16, faults={"speed_drive_lag": lag}
    )
    assert run.plans[-1].status is Status.ARRIVED
    assert run["x"][-1] == pytest.approx(40, abs=0.1 * SEDAN.wheelbase)


def test_the_speed_command_agrees_with_the_acceleration_in_a_hard_bend():
    x, y = winding((160, 0), (40, 0.07), (60, 0))
    path = ReferencePath.from_arrays(x / 8, y / 8, (0.5, 0.5))
    run = drive(SMALL, path, 4, speed=7, max_speed=8, max_lateral_acceleration=10)
    assert run["vx"].min() < 5
    leading = np.minimum(run["vx"] + 0.2 * run["acceleration"], 8)
    assert run["speed"] == pytest.approx(leading, abs=0.15)


def test_late_odometry_is_carried_forward_to_now():
    path, faults = hugging(*BENDS, SEDAN), {"odometry_latency": 0.15}
    told = drive(SEDAN, path, 12, speed=15, faults=faults)
    prompt = drive(SEDAN, path, 12, speed=15)
    assert told.plans[-1].telemetry.state_age == pytest.approx(0.15, abs=0.01)
    assert told.clearance > 0 and told.given_away < prompt.given_away + 0.03


def test_the_same_state_with_a_later_now_is_planned_from_further_on_until_it_is_stale():
    controller, state = Controller(SEDAN, STRAIGHT, max_speed=10), VehicleState(0, 5, 0, 0, 10)
    plans = [controller.step(state, now) for now in np.arange(20) * 0.05]
    assert plans[6].status is Status.DRIVING
    assert plans[6].trajectory.x[0] == pytest.approx(5 + 10 * 0.3, abs=0.01)
    assert plans[-1].status is Status.FAULT and "0.95 s old" in plans[-1].reason


def test_the_steering_is_calm_under_noise_and_backlash():
    faults = {"sensor_noise": 1, "steer_backlash": 0.004}
    run = drive(SEDAN, STRAIGHT, 20, speed=20, faults=faults)
    assert run.steering_rate < 0.02 and abs(run["y"][100:]).max() < 0.1


@pytest.mark.parametrize(
    "car", [SEDAN, replace(LATE, cg_to_rear_axle=1.88)], ids=["prompt", "late"]
)
def test_the_car_stops_straight_and_short_of_a_box_in_its_lane(car):
    x = np.arange(0, 100, 0.5)
    left = np.where((x >= 60) & (x <= 64), -0.75, 1.75)
    path = ReferencePath.from_arrays(x, 0 * x).with_edges(np.c_[x, left], np.c_[x, 0 * x - 1.75])
    run = drive(car, path, 16, speed=8, max_speed=8)
    assert run.plans[-1].status is Status.BLOCKED and run["vx"][-1] == 0
    assert 50 < run["x"][-1] + car.nose < 60 and abs(run["yaw"]).max() < np.radians(3)


@pytest.mark.parametrize("seed", range(3))
def test_no_path_and_no_place_on_it_makes_a_step_raise(seed):
    random = np.random.default_rng(seed)
    car = (SEDAN, SMALL, LATE)[seed]
    controller, time = Controller(car), 0.0
    for _ in range(12):
        count = random.integers(3, 30)
        steps = random.uniform(0.2, 2, count) * np.exp(1j * random.normal(0, 0.15, count).cumsum())
        points = car.wheelbase * steps.cumsum()
        half = car.width * random.choice([0.3, 0.6, 2], count, p=[0.1, 0.2, 0.7])
        speeds = random.choice([0.0, 1, 30], count) * random.choice([1, 1, -1])
        controller.set_path(
            ReferencePath.from_arrays(points.real, points.imag, (half, half), speeds)
        )
        for _ in range(8):
            near = points[random.choice([0, -1, count // 2])]
            place = near + car.wheelbase * complex(*random.normal(0, [3, 0.5]))
            motion = place.real, place.imag, random.normal(0, 0.7), random.normal(0, 4)
            for _ in range(2):
                time += 0.05
                plan = controller.step(VehicleState(time, *motion), time + random.uniform(0, 0.02))
                assert np.isfinite([plan.steer, plan.speed, plan.acceleration]).all()
