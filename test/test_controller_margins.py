"""The margins keep the whole body in the lane, on cars that they were not tuned for."""

import math
from dataclasses import replace

import numpy as np
import pytest
from rig import BENDS, HEAVY, LATE, OVERSTEERING, SEDAN, drive, hugging, winding
from scenarios import random_car
from scipy.stats import norm

from suspkin_ros import Controller, ReferencePath, Status, VehicleState
from suspkin_ros.control.margins.mact import analytic_gain, characteristic_speed

BLIND = {"missing_sensors": "vy,steer"}
WRONG_TYRES = {
    "saturating_tyres": True,
    "front_stiffness_scale": 1.15,
    "rear_stiffness_scale": 0.85,
}


@pytest.mark.parametrize(
    ("car", "side", "faults"),
    [
        (SEDAN, "right", {}),
        (SEDAN, "left", WRONG_TYRES),
        (SEDAN, "right", {"sensor_noise": 1, "extra_steer_offset": 0.015}),
        (HEAVY, "left", {}),
        (OVERSTEERING, "right", {}),
        (LATE, "left", BLIND),
        (LATE, "right", {"missing_sensors": "vy,steer,yaw_rate"}),
    ],
)
def test_default_margin_is_safe_and_thin(car, side, faults):
    run = drive(car, hugging(*BENDS, car, side), speed=15, faults=faults)
    assert run.plans[-1].status is Status.ARRIVED
    assert run.clearance > 0
    assert min(run.left[-60:].mean(), run.right[-60:].mean()) < 0.08
    assert abs(run["steer"]).max() <= car.max_steer
    assert abs(np.diff(run["steer"])).max() <= car.max_steer_rate * 0.05 + 1e-12
    assert -car.max_deceleration <= run["acceleration"].min()
    assert run["acceleration"].max() <= car.max_acceleration
    assert run["vx"].max() < 20.2
    assert abs(run["vx"] * run["yaw_rate"]).max() < 4.0 * 1.3


@pytest.mark.parametrize("seed", range(4))
def test_random_cars_keep_to_random_roads_on_wrong_tyres(seed):
    random = np.random.default_rng(seed)
    car = random_car(random)
    bends = zip(random.uniform(15, 30, 6), random.uniform(-0.05, 0.05, 6), strict=True)
    path = hugging(*winding((40, 0), *bends, (30, 0)), car, random.choice(["left", "right"]))
    front, rear = random.uniform(0.85, 1.15, 2)
    tyres = WRONG_TYRES | {"front_stiffness_scale": front, "rear_stiffness_scale": rear}
    run = drive(car, path, faults=tyres)
    assert run.plans[-1].status is Status.ARRIVED
    assert run.clearance > 0
    assert min(run.left[-60:].mean(), run.right[-60:].mean()) < 0.12


def test_without_a_margin_the_car_leaves_the_lane_and_says_so():
    run = drive(SEDAN, hugging(*BENDS, SEDAN), speed=15, margin="none")
    assert run.clearance < -0.1
    assert any("outside the corridor" in plan.reason for plan in run.plans)


@pytest.mark.parametrize("margin", ["mact", "fixed", "tube", "adaptive"])
def test_margins_on_the_kinematic_planner_are_safe_but_wider(margin):
    run = drive(SEDAN, hugging(*BENDS, SEDAN), speed=15, margin=margin)
    assert run.plans[-1].status is Status.ARRIVED
    assert run.clearance > 0
    kept = np.mean([plan.trajectory.margin_left[0] for plan in run.plans[60:]])
    assert kept > 0.2 and run.given_away == pytest.approx(kept, abs=0.05)  # so it does not weave


def first_margin(radius, speed, **settings):
    angles = np.linspace(0, 2 * np.pi, 400)
    path = ReferencePath.from_arrays(radius * np.sin(angles), radius * (1 - np.cos(angles)))
    state = VehicleState(0, 0, 0, 0, speed, steer=SEDAN.wheelbase / radius)
    return (
        Controller(SEDAN, path, max_speed=speed, **settings).step(state).trajectory.margin_left[0]
    )


def test_mact_applies_the_law_from_its_first_step():
    critical = math.sqrt((105e3 + 92e3) / 2 * 2.72 / 1420)
    gain = (1 - critical**2 / 18**2) * 0.35**2 / 2
    assert characteristic_speed(SEDAN) == pytest.approx(critical)
    assert first_margin(100, 18, margin="mact", margin_floor=0.1) == pytest.approx(
        0.1 + gain * 18**2 / 100, abs=1e-3
    )
    assert first_margin(100, 18, margin="adaptive", margin_floor=0.1) < 0.11


def test_the_analytic_gain_never_widens_the_lane():
    assert analytic_gain(SEDAN, 8.0, 0.35) == 0
    assert first_margin(50, 8, margin="mact", margin_floor=0.1) == pytest.approx(0.1)


def test_position_uncertainty_covers_a_pose_that_drifts_and_jumps():
    path, faults = hugging(*BENDS, SEDAN), {"pose_error": 0.1, "seed": 2}
    thin = {"speed": 15, "faults": faults, "margin": "fixed", "margin_floor": 0.05}
    thin["prediction_model"] = "dynamic"
    assert drive(SEDAN, path, **thin).clearance < 0
    assert drive(SEDAN, path, **thin, position_uncertainty=0.1).clearance > 0


def test_covariance_widens_the_margin_until_the_car_no_longer_fits():
    def step(sigma, **settings):
        controller = Controller(
            SEDAN, ReferencePath.from_arrays([0, 200], [0, 0], (1.75, 1.75)), **settings
        )
        return controller.step(VehicleState(0, 5, 0, 0, 10, position_sigma=sigma))

    widened = step(0.1).trajectory.margin_left[0] - step(0).trajectory.margin_left[0]
    assert widened == pytest.approx(0.1 * norm.isf(1e-4))
    assert step(1.0).status is Status.BLOCKED and step(1.0).acceleration < -3
    assert step(1.0, covariance_sigmas=0).status is Status.DRIVING


@pytest.mark.parametrize("speed", [2, 30])
@pytest.mark.parametrize("car", [SEDAN, LATE], ids=["prompt", "late"])
def test_one_tuning_settles_at_any_speed(car, speed):
    path = ReferencePath.from_arrays([0, 1000], [0, 0])
    run = drive(car, path, 12, start=(0, 0.5, 0), speed=speed, max_speed=speed)
    assert run["y"].min() > -0.05
    assert abs(run["y"][-40:]).max() < 0.005
    assert np.ptp(run["steer"][-40:]) < 1e-3


def test_no_limit_cycle_grows_on_the_edge_of_a_long_bend():
    path = hugging(*winding((20, 0), (900, 0.006), spacing=2), SEDAN)
    for margin in ("mact", "mact_online"):
        run = drive(SEDAN, path, 35, speed=18, margin=margin)
        assert np.ptp(run.right[-200:]) < 0.01


def reasons(car, seconds=8, **options):
    run = drive(car, hugging(*winding((30, 0), (300, 0.01)), car), seconds, **options)
    return " ".join(plan.reason for plan in run.plans if plan.status is Status.DEGRADED), run


def test_leaving_the_margins_region_is_reported():
    assert reasons(SEDAN, speed=15)[0] == ""
    assert "above max_speed" in reasons(SEDAN, 1, speed=15, max_speed=10)[0]
    tail_happy = replace(OVERSTEERING, cornering_stiffness_rear=65e3)
    assert "critical speed" in reasons(tail_happy, 1, speed=19)[0]
