"""What a vehicle stack expects of the controller: paths, stops, speeds and changes."""

from dataclasses import replace

import numpy as np
import pytest
from rig import BENDS, LATE, SEDAN, drive, hugging, winding

from suspkin_ros import Controller, ReferencePath, Status, SuspkinError, VehicleState

STRAIGHT = ReferencePath.from_arrays([0, 600], [0, 0], (1.75, 1.75))


@pytest.mark.parametrize(
    "car",
    [SEDAN, LATE, replace(SEDAN, acceleration_time_constant=0.4)],
    ids=["plain", "late", "lag"],
)
def test_the_car_stops_with_its_rear_axle_at_the_end_and_holds_the_wheel(car):
    x, y = winding((30, 0), (30, 0.03))
    run = drive(car, ReferencePath.from_arrays(x, y), 16)
    assert np.hypot(run["x"][-1] - x[-1], run["y"][-1] - y[-1]) < 0.1
    assert run["vx"][-1] == 0
    assert {plan.status for plan in run.plans[-40:]} == {Status.ARRIVED}
    assert np.ptp(run["steer"][-40:]) == 0 and run["speed"][-1] == 0


def test_a_three_metre_curve_is_driven_and_a_car_beyond_it_stays():
    angles = np.linspace(0, 0.3, 7)
    path = ReferencePath.from_arrays(10 * np.sin(angles), 10 * (1 - np.cos(angles)))
    run = drive(SEDAN, path, 8)
    assert run.plans[-1].status is Status.ARRIVED
    assert run.distance == pytest.approx(3, abs=0.1)
    beyond = drive(SEDAN, path, 2, start=(12, 3, 0.3))
    assert set(beyond["status"]) == {Status.FAULT} and "from its goal" in beyond.plans[-1].reason
    assert not beyond["vx"].any() and not beyond["steer"].any()


def test_a_zero_speed_point_holds_the_car_until_it_is_lifted():
    x = np.arange(101.0)
    barred, free = (
        ReferencePath.from_arrays(x, 0 * x, speeds=np.where(x == stop, 0, 6.0)) for stop in (40, -1)
    )

    def step(controller, state):
        controller.set_path(barred if state.time < 14 else free)
        return controller.step(state)

    run = drive(SEDAN, barred, step=step)
    waiting = (run["time"] > 12) & (run["time"] < 13.9)
    assert set(run["status"][waiting]) == {Status.HOLDING}
    assert run["x"][waiting] == pytest.approx(40, abs=0.2)
    assert run["vx"].max() == pytest.approx(6, abs=0.1)
    assert run["x"][-1] == pytest.approx(100, abs=0.1)


@pytest.mark.parametrize("resent", [False, True])
def test_a_stop_that_comes_too_late_is_still_kept(resent):
    def path(length):
        x = np.arange(float(length))
        return ReferencePath.from_arrays(x, 0 * x, speeds=np.where(x == 10, 0, 15.0))

    def step(controller, state):
        controller.set_path(path(200 + resent * round(state.x)))
        return controller.step(state)

    run = drive(SEDAN, path(200), 8, speed=15, step=step)
    assert run["vx"][-1] == 0 and run.plans[-1].status is Status.HOLDING
    assert run["x"][-1] == pytest.approx(15**2 / 2 / SEDAN.max_deceleration, abs=1)


def test_a_stop_holds_when_a_rolling_path_comes_to_begin_at_it():
    def step(controller, state):
        x = round(state.x) + np.arange(40.0)
        controller.set_path(ReferencePath.from_arrays(x, 0 * x, speeds=np.where(x == 15, 0, 6.0)))
        return controller.step(state)

    run = drive(SEDAN, STRAIGHT, 9, step=step)
    assert run["x"][-1] == pytest.approx(15, abs=0.2) and run.plans[-1].status is Status.HOLDING


def test_a_recorded_loop_that_starts_and_ends_at_rest_is_lapped():
    angles = np.linspace(0, 2 * np.pi, 100)
    x, y, speeds = 15 * np.sin(angles), 15 * (1 - np.cos(angles)), np.r_[0, np.full(98, 6.0), 0]
    assert drive(SEDAN, ReferencePath.from_arrays(x, y, speeds=speeds), 30).distance > 94


def test_lowering_the_lateral_limit_in_a_bend_does_not_push_the_car_out():
    def step(controller, state):
        if state.time > 5.5:
            controller.configure(max_lateral_acceleration=1)
        return controller.step(state)

    assert drive(SEDAN, hugging(*BENDS, SEDAN), 10, speed=15, step=step).clearance > 0


def test_a_reference_that_starts_at_zero_speed_is_driven_from_rest():
    x = np.arange(31.0)
    run = drive(SEDAN, ReferencePath.from_arrays(x, 0 * x, speeds=np.sqrt(x)), 20)
    assert run["x"][-1] == pytest.approx(30, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("slope", [-0.12, 0.12])
@pytest.mark.parametrize("lag", [0, 0.5])
def test_speed_is_held_on_a_slope_with_an_unknown_drivetrain_lag(slope, lag):
    faults = {"slope": slope, "extra_drivetrain_lag": lag}
    run = drive(SEDAN, STRAIGHT, 25, max_speed=10, faults=faults)
    assert run["vx"][-100:] == pytest.approx(10, abs=0.05)
    assert run["vx"].max() < 11.2


def test_downhill_the_car_brakes_earlier_for_a_bend():
    faults = {"slope": -0.15, "extra_drivetrain_lag": 0.3}
    run = drive(SEDAN, hugging(*BENDS, SEDAN, "left"), faults=faults)
    assert abs(run["vx"] * run["yaw_rate"]).max() < 5.5 and run.clearance > 0


@pytest.mark.parametrize("time_constant", [0.05, 0.2, 0.6])
def test_a_drive_that_takes_only_a_speed_starts_cruises_and_stops(time_constant):
    controller = Controller(SEDAN, ReferencePath.from_arrays([0, 80], [0, 0]), max_speed=8)
    x, speed, speeds = 0.0, 0.0, []
    for tick in range(400):
        plan = controller.step(VehicleState(tick * 0.05, x, 0, 0, speed))
        speed += (plan.speed - speed) * (1 - np.exp(-0.05 / time_constant))
        x += speed * 0.05
        speeds.append(speed)
    assert max(speeds) == pytest.approx(8, abs=0.05 if time_constant < 0.5 else 0.15)
    assert np.diff(speeds).max() < 1.6 * SEDAN.max_acceleration * 0.05 / min(time_constant / 0.2, 1)
    assert plan.status is Status.ARRIVED
    assert x == pytest.approx(80, abs=0.2 if time_constant < 0.5 else 1.5)


@pytest.mark.slow
def test_a_path_sent_again_or_rolled_ahead_causes_no_jolt():
    x, y = BENDS
    whole = drive(SEDAN, hugging(x, y, SEDAN), 12, speed=15)

    def resend(controller, state):
        controller.set_path(hugging(x, y, SEDAN))
        return controller.step(state)

    def roll(controller, state):
        if round(state.time / 0.05) % 2 == 0:
            first = max(np.hypot(x - state.x, y - state.y).argmin() - 4, 0)
            controller.set_path(hugging(x[first : first + 260], y[first : first + 260], SEDAN))
        return controller.step(state)

    again = drive(SEDAN, hugging(x, y, SEDAN), 12, speed=15, step=resend)
    assert (again["steer"] == whole["steer"]).all()
    rolled = drive(SEDAN, hugging(x, y, SEDAN), 12, speed=15, step=roll)
    assert rolled["steer"] == pytest.approx(whole["steer"], abs=0.004)
    assert rolled.clearance > 0


def test_heading_west_on_a_jittery_path_is_calm():
    x = -np.arange(0, 150, 0.25)
    jitter = np.random.default_rng(1).normal(0, 0.01, (2, len(x)))
    path = ReferencePath.from_arrays(x + jitter[0], jitter[1])
    run = drive(SEDAN, path, 8, start=(0, 0, np.pi), speed=10, max_speed=10)
    assert abs(run["steer"]).max() < 0.01 and run["vx"].min() > 9.9


@pytest.mark.slow
def test_laps_of_a_circle_and_a_figure_of_eight_keep_to_their_own_branch():
    angles = np.linspace(0, 5.8 * np.pi, 600)
    laps = ReferencePath.from_arrays(15 * np.sin(angles), 15 * (1 - np.cos(angles)))
    run = drive(SEDAN, laps)
    assert run["yaw_rate"].sum() * 0.05 == pytest.approx(5.8 * np.pi, abs=0.1)
    angles = np.linspace(0, 2 * np.pi, 300)
    eight = ReferencePath.from_arrays(50 * np.sin(angles), 25 * np.sin(2 * angles), (1.75, 1.75))
    run = drive(SEDAN, eight, 60)
    assert run["x"].min() < -49 and run["x"].max() > 49 and run.clearance > 0


def narrowing(width):
    x, y = winding((60, 0), (100, 0.01), (40, 0), spacing=1)
    half = np.interp(np.arange(len(x)), [70, 90, 130, 150], [1.75, width / 2, width / 2, 1.75])
    return ReferencePath.from_arrays(x, y, (half, half))


def test_a_narrow_corridor_slows_the_car_until_the_margin_fits():
    run = drive(SEDAN, narrowing(2.1), speed=15, margin_gain=0.1)
    assert run.plans[-1].status is Status.ARRIVED and run.clearance > 0
    slowed = np.array(["margin fits" in plan.reason for plan in run.plans])
    assert 5 < np.median(run["vx"][slowed]) < 11


def test_the_car_stops_before_a_corridor_narrower_than_itself():
    run = drive(SEDAN, narrowing(1.7), 14, speed=15)
    assert run.plans[-1].status is Status.BLOCKED and "wide" in run.plans[-1].reason
    assert run["vx"][-1] == 0 and run.clearance > 0 and 75 < run.distance < 86


def test_limits_and_weights_change_while_running():
    def step(controller, state):
        if state.time > 1:
            controller.configure(max_speed=5, steer_rate_weight=2)
        return controller.step(state)

    run = drive(SEDAN, STRAIGHT, 8, speed=12, step=step)
    assert run["vx"][-1] == pytest.approx(5, abs=0.02)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_speed": 5, "period": 0.1}, "period cannot be changed"),
        ({"max_speed": 5, "lateral_weight": -1}, "lateral_weight must be from"),
        ({"max_sped": 5}, "did you mean 'max_speed'"),
    ],
)
def test_a_refused_change_changes_nothing(changes, message):
    controller = Controller(SEDAN, STRAIGHT)
    with pytest.raises(SuspkinError, match=message):
        controller.configure(**changes)
    assert controller.settings.max_speed == 20


def test_control_is_taken_back_mid_bend_without_a_jolt():
    def step(controller, state):
        if abs(state.time - 6) < 1e-6:
            controller.reset()
        return controller.step(state)

    run = drive(SEDAN, hugging(*BENDS, SEDAN), 7, speed=15, step=step)
    assert run["steer"][119] > 0.03
    assert np.ptp((run["vx"] * run["yaw_rate"])[119:130]) < 1 and run.clearance > 0


def test_in_shadow_commands_that_are_not_obeyed_teach_nothing():
    controller = Controller(SEDAN, STRAIGHT, max_speed=10, shadow=True)
    plans = [controller.step(VehicleState(k * 0.05, k * 0.25, 0.4, 0, 5)) for k in range(100)]
    assert plans[-1].steer < -0.005 and plans[-1].acceleration > 2
    assert plans[-1].steer == pytest.approx(plans[10].steer, abs=1e-3)


def test_an_open_lap_is_driven_from_behind_its_start_and_again_when_it_is_sent_anew():
    def lap(radius):
        angles = np.linspace(0, 2 * np.pi, 100)[:-1]
        return ReferencePath.from_arrays(radius * np.sin(angles), radius * (1 - np.cos(angles)))

    def step(controller, state):
        if state.time > 15:
            controller.set_path(lap(12.1))
        return controller.step(state)

    run = drive(SEDAN, lap(12), 19, start=(-1, 0, 0), step=step)
    assert run.plans[299].status is Status.ARRIVED and run["y"].max() > 23
    assert run["vx"][-1] > 5
