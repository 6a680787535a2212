"""The simulated car against closed forms and an independent integration."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from suspkin_ros import SuspkinError, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.kinematics.axle import corner_alignments
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.simulation.simulator import Simulator

SEDAN = Vehicle.load(shipped("sedan.yaml"))
RIGID = replace(SEDAN, suspension=None)
SMALL = Vehicle.load(shipped("f1tenth.yaml"))


def held(vehicle, steer=0.0, acceleration=0.0, speed=0.0, **settings):
    car = Simulator(
        vehicle, SimulatorSettings(**{"saturating_tyres": False} | settings), speed=speed
    )
    car.follow(0.0, [0, 1e4], [steer] * 2, [acceleration] * 2)
    return car


def drive(car, seconds, tick=0.05):
    states = []
    for _ in range(round(seconds / tick)):
        car.align()
        car.advance(tick)
        states.append(car.truth())
    return states


@pytest.mark.parametrize(("vehicle", "speed"), [(RIGID, 3), (RIGID, 25), (SMALL, 0.5), (SMALL, 6)])
def test_a_step_steer_matches_an_independent_stiff_integration(vehicle, speed):
    a, b, steer = vehicle.cg_to_front_axle, vehicle.cg_to_rear_axle, 0.02

    def rates(time, state):
        _, _, yaw, v, r = state
        wheel = steer * (1 - math.exp(-time / vehicle.steer_time_constant))
        front = vehicle.cornering_stiffness_front * (wheel - math.atan2(v + a * r, speed))
        rear = -vehicle.cornering_stiffness_rear * math.atan2(v - b * r, speed)
        front *= math.cos(wheel)
        motion = complex(speed, v - b * r) * np.exp(1j * yaw)
        turning = (a * front - b * rear) / vehicle.yaw_inertia
        return motion.real, motion.imag, r, (front + rear) / vehicle.mass - speed * r, turning

    times = np.arange(1, 41) * 0.05
    exact = solve_ivp(rates, (0, 2), np.zeros(5), "Radau", times, rtol=1e-9, atol=1e-12).y
    states = drive(held(vehicle, steer, speed=speed), 2)
    assert [s.yaw_rate for s in states] == pytest.approx(exact[4], abs=0.01 * exact[4].max())
    assert (states[-1].x, states[-1].y) == pytest.approx(exact[:2, -1], rel=3e-3)


@pytest.mark.parametrize("saturating", [False, True])
@pytest.mark.parametrize("vehicle", [SEDAN, SMALL])
@pytest.mark.parametrize("speed", [0.0, 0.01, -2.0])
def test_full_lock_at_a_crawl_or_in_reverse_is_kinematic(vehicle, speed, saturating):
    speed *= math.sqrt(vehicle.wheelbase / SEDAN.wheelbase)
    end = drive(held(vehicle, 1.0, speed=speed, saturating_tyres=saturating), 3)[-1]
    assert end.steer == pytest.approx(vehicle.max_steer)
    kinematic = speed * math.tan(vehicle.max_steer) / vehicle.wheelbase
    assert end.yaw_rate == pytest.approx(kinematic, rel=0.02, abs=1e-12)
    assert abs(end.vy) <= 0.02 * abs(speed)


def test_the_car_starts_from_rest_and_never_reverses_by_braking():
    car = Simulator(SEDAN, SimulatorSettings(saturating_tyres=False))
    car.follow(0.0, [0, 2], [0, 0], [9, 9])
    states = drive(car, 6)
    top = 2 * SEDAN.max_acceleration
    assert max(s.vx for s in states) == pytest.approx(top)
    assert min(s.vx for s in states) == states[-1].vx == 0
    assert states[-1].x == pytest.approx(top + top**2 / (2 * SEDAN.max_deceleration), abs=1e-3)


@pytest.mark.parametrize("slope", [-0.2, 0.2])
def test_brakes_hold_on_a_slope_and_a_free_car_feels_it(slope):
    assert drive(held(SEDAN, acceleration=-2, slope=slope), 2)[-1].x == 0
    coasting = drive(held(SEDAN, speed=10, slope=slope), 2)[-1]
    assert coasting.vx == pytest.approx(10 - 2 * 9.81 * slope / math.hypot(1, slope))


def test_drivetrain_lags_add_up():
    car = held(replace(SEDAN, acceleration_time_constant=0.2), 0, 1, extra_drivetrain_lag=0.3)
    assert drive(car, 1)[-1].vx == pytest.approx(1 - 0.5 * (1 - math.exp(-2)), abs=0.005)


def test_steering_has_its_dead_time_lag_and_rate():
    slow = replace(RIGID, steer_delay=0.237, steer_time_constant=0.27)
    for state in drive(held(slow, 0.1), 1):
        assert state.steer == pytest.approx(
            0.1 * (1 - math.exp(-max(state.time - 0.237, 0) / 0.27))
        )
    assert drive(held(RIGID, 0.5), 0.2)[-1].steer == pytest.approx(0.2 * RIGID.max_steer_rate)


def test_offsets_turn_the_wheel_but_not_the_reading():
    car = held(replace(SEDAN, steer_offset=0.01), extra_steer_offset=0.02)
    car.advance(1)
    assert (car.truth().steer, car.measure().steer) == pytest.approx((0.03, 0))


def test_commands_count_from_their_stamp_also_on_the_wall_clock():
    start = 1.8e9
    car = Simulator(RIGID, time=start)
    car.follow(start - 0.3, [0, 0.5, 0.8, 9], [0] * 4, [1, 2, 0, 0])
    car.advance(1)
    assert car.truth().vx == pytest.approx(0.2 * 1 + 0.3 * 2, abs=1e-5)


@pytest.mark.parametrize(
    "commands",
    [
        ([0, 1], [0, math.nan], [0, 0]),
        ([0, 1], [0], [0, 0]),
        ([], [], []),
        ([1, 0], [0, 0], [0, 0]),
    ],
)
def test_a_bad_trajectory_is_refused_and_the_last_one_stands(commands):
    car = held(RIGID, acceleration=1)
    with pytest.raises(SuspkinError, match="trajectory"):
        car.follow(0.0, *commands)
    assert drive(car, 1)[-1].vx == pytest.approx(1)


def test_saturating_tyres_reach_the_friction_limit_and_no_more():
    def lateral(steer, saturating):
        end = drive(held(RIGID, steer, speed=20, saturating_tyres=saturating), 8)[-1]
        return end.vx * end.yaw_rate

    limit = RIGID.friction * 9.81
    assert lateral(0.003, True) == pytest.approx(lateral(0.003, False), rel=1e-3)
    assert lateral(0.09, True) < limit < lateral(0.09, False)

    def steer(share):
        """The steady angle at a share of the limit, with a force of tanh(slip) on each axle."""
        front = 1420 * 1.6 / 2.72 / 105e3 * math.atanh(share / math.cos(0.09))
        rear = 1420 * 1.12 / 2.72 / 92e3 * math.atanh(share)
        return limit * (2.72 * share / 20**2 + front - rear)

    share = brentq(lambda share: steer(share) - 0.09, 0, 0.99)
    assert lateral(0.09, True) == pytest.approx(share * limit, rel=0.015)  # as the tyre law states


def test_scaled_tyres_give_the_textbook_yaw_rate():
    car = held(RIGID, 0.01, speed=15, front_stiffness_scale=1.15, rear_stiffness_scale=0.85)
    gradient = 1420 / 2.72 * (1.6 / (1.15 * 105e3) - 1.12 / (0.85 * 92e3))
    expected = 15 * 0.01 / (2.72 + gradient * 15**2)
    assert drive(car, 5)[-1].yaw_rate == pytest.approx(expected, rel=1e-3)


def test_a_left_turn_loads_the_right_wheels_and_its_rack_steers_left():
    car = held(SEDAN, 0.05, speed=15)
    end, wheels = drive(car, 4)[-1], car.align()
    whole = SEDAN.whole_car.readings(*SEDAN.whole_car.bends(15, [end.vx * end.yaw_rate]))
    expected = {corner: whole[f"travel_{corner}"] for corner in wheels}
    assert car.wheel_travels() == pytest.approx(expected, abs=0.002)
    assert expected["front_right"] > 0.01 > -0.01 > expected["front_left"]
    assert wheels["front_right"].toe > 0.04 > -0.04 > wheels["front_left"].toe


@pytest.mark.parametrize("name", ["sedan.yaml", "formula_student.yaml"])
def test_the_rack_gives_the_steering_angle_up_to_the_lock(name):
    vehicle = Vehicle.load(shipped(name))
    for steer in np.linspace(-1, 1, 7) * vehicle.max_steer:
        car = held(vehicle, steer)
        car.advance(3)
        wheels = car.align()
        mean = (wheels["front_right"].toe - wheels["front_left"].toe) / 2
        assert mean == pytest.approx(steer, abs=3e-4)


def test_left_and_right_turns_mirror_and_equal_bumps_do_not_steer():
    left, right = (drive(held(SEDAN, steer, speed=18), 3)[-1] for steer in (0.04, -0.04))
    assert (left.x, left.y, left.vy) == pytest.approx((right.x, -right.y, -right.vy), abs=1e-9)
    car = held(SEDAN, speed=18)
    bumps = dict.fromkeys(car.wheel_travels(), 0.05)
    car.set_alignment(0.0, corner_alignments(SEDAN.front_sweep, SEDAN.rear_sweep, bumps, 0.0))
    car.advance(0.4)
    assert car.truth().y == pytest.approx(0, abs=1e-12)


def test_a_late_alignment_neither_delays_the_steering_nor_moves_the_steady_state():
    vehicle = Vehicle.load(shipped("sedan_roll_steer.yaml"))

    def yaw_rates(ticks_late, speed, steer):
        car, waiting, rates = held(vehicle, steer, speed=speed), deque(), []
        for _ in range(120):
            sweeps = vehicle.front_sweep, vehicle.rear_sweep
            waiting.append((car.time, corner_alignments(*sweeps, car.wheel_travels(), car.rack())))
            if len(waiting) > ticks_late:
                car.set_alignment(*waiting.popleft())
            car.advance(0.05)
            rates.append(car.truth().yaw_rate)
        return np.array(rates)

    assert yaw_rates(2, 1, 0.5) == pytest.approx(yaw_rates(0, 1, 0.5), abs=1e-3)
    assert yaw_rates(2, 30, 0.03)[-20:] == pytest.approx(yaw_rates(0, 30, 0.03)[-20:], rel=1e-3)


def test_an_alignment_stops_acting_when_its_source_falls_silent():
    vehicle = Vehicle.load(shipped("sedan_roll_steer.yaml"))
    fed, never = (held(vehicle, 0.03, speed=20) for _ in range(2))
    with_alignment = drive(fed, 3)[-1].yaw_rate
    for _ in range(80):
        fed.advance(0.05)
        never.advance(0.05)
    assert with_alignment < 0.8 * never.truth().yaw_rate
    textbook = 20 * 0.03 / (vehicle.wheelbase + vehicle.understeer_gradient * 20**2)
    assert with_alignment == pytest.approx(textbook, rel=0.03)
    assert fed.truth().yaw_rate == pytest.approx(never.truth().yaw_rate, rel=1e-3)


def errors(seconds, **settings):
    car, found = held(RIGID, speed=10, **settings), []
    for _ in range(round(seconds / 0.05)):
        car.advance(0.05)
        measured, true = car.measure(), car.truth()
        found.append(complex(measured.x - true.x, measured.y - true.y))
    return np.array(found)


def test_noise_has_its_stated_size_and_follows_its_seed():
    noise = errors(50, sensor_noise=2, seed=3)
    assert noise.real.std() == pytest.approx(0.02, rel=0.1)
    assert (noise == errors(50, sensor_noise=2, seed=3)).all()
    assert not (noise == errors(50, sensor_noise=2, seed=4)).any()


@pytest.mark.parametrize("seed", range(3))
def test_the_pose_drifts_and_jumps_within_its_bound(seed):
    error = errors(60, pose_error=0.1, seed=seed)
    steps = abs(np.diff(error))
    assert 0.099 < abs(error).max() < 0.1 + 1e-9
    assert steps.max() > 0.09 > 0.002 > np.median(steps) > 0


def test_missing_sensors_read_as_none_and_a_wrong_name_is_refused():
    state = held(RIGID, missing_sensors="vy, steer").measure()
    assert (state.vy, state.yaw_rate, state.steer) == (None, 0, None)
    with pytest.raises(SuspkinError, match="did you mean 'yaw_rate'"):
        SimulatorSettings(missing_sensors="yawrate")


@pytest.mark.parametrize("seed", range(6))
def test_wild_commands_keep_a_saturating_car_within_its_grip(seed):
    random = np.random.default_rng(seed)
    vehicle = (SEDAN, SMALL)[seed % 2]
    car = Simulator(vehicle, SimulatorSettings(saturating_tyres=True))
    car.follow(0.0, np.arange(41) / 2, random.uniform(-1, 1, 41), random.uniform(-5, 6, 41))
    states = [car.truth(), *drive(car, 20, tick=0.01)]
    u, rear, r = np.array([(s.vx, s.vy, s.yaw_rate) for s in states]).T
    lateral = (
        np.diff(rear + vehicle.cg_to_rear_axle * r) / 0.01 + (u * r)[1:] / 2 + (u * r)[:-1] / 2
    )
    unsampled = abs(np.diff(u * r)) / 2  # the mean of u r lies anywhere between a tick's ends
    assert 0.5 < (abs(lateral) - unsampled).max() < 1.05 * vehicle.friction * 9.81
