"""The simulated car's faults, its shared grip and its gears, against hand calculations."""

import math
from dataclasses import replace

import numpy as np
import pytest
from test_simulator import RIGID, SEDAN, SMALL, drive, errors, held

from suspkin_ros import SuspkinError, VehicleState
from suspkin_ros.simulation.sensors import Sensors
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.simulation.simulator import Simulator

G = 9.81
A, B, L = RIGID.cg_to_front_axle, RIGID.cg_to_rear_axle, RIGID.wheelbase


def commanded(rows, speed=0.0, **settings):
    """A car that follows rows of time, steer, acceleration and speed."""
    car = Simulator(RIGID, SimulatorSettings(**settings), speed=speed)
    car.follow(0.0, *np.array([*rows, (1e4, 0, 0, 0)]).T)
    return car


@pytest.mark.parametrize("tick", [0.01, 0.05])
def test_late_odometry_is_the_truth_at_its_stamp_and_its_stamps_rise(tick):
    late = held(RIGID, 0.2, speed=8, odometry_latency=0.06, odometry_jitter=0.1, seed=1)
    samples = []
    for _ in range(round(8 / tick)):
        late.advance(tick)
        samples.append((late.time, late.measure()))
    now, stamps = np.array([(time, state.time) for time, state in samples]).T
    ages = (now - stamps)[now > 0.2]
    assert 0.06 - 1e-6 <= ages.min() < 0.07 < 0.1 < ages.max() <= 0.16
    assert (np.diff(stamps) > 0).all()
    assert late.truth(as_measured=True) == samples[-1][1]
    prompt = held(RIGID, 0.2, speed=8)
    for _, state in samples:  # more than half a circle, so the yaw wraps on the way
        prompt.advance(state.time - prompt.time)
        true = prompt.truth()
        assert math.dist((state.x, state.y), (true.x, true.y)) < 0.02
        assert abs(math.remainder(state.yaw - true.yaw, math.tau)) < 2e-3


def test_biases_are_in_the_reading_only():
    car = held(RIGID, speed=10, heading_bias=0.01, vy_bias=-0.1)
    true = drive(car, 1)[-1]
    assert (true.y, true.yaw, true.vy) == (0, 0, 0)
    assert (car.measure().yaw, car.measure().vy) == (0.01, -0.1)


def test_the_wheel_trails_the_servo_by_half_the_backlash_and_rests_within_it():
    car = commanded([(0, 0.05, 0, 0), (2, 0.045, 0, 0), (4, 0.0, 0, 0)], steer_backlash=0.01)
    angles = [(drive(car, 2)[-1].steer, car.measure().steer) for _ in range(3)]
    assert np.ravel(angles) == pytest.approx([0.045, 0.05, 0.045, 0.045, 0.005, 0], abs=1e-5)


def test_on_a_crossfall_the_understeer_angle_holds_a_straight_line_and_a_parked_car_stays():
    pull = G * 0.06 / math.hypot(1, 0.06)
    end = drive(held(RIGID, RIGID.understeer_gradient * pull, speed=20, crossfall=0.06), 4)[-1]
    assert end.yaw_rate == pytest.approx(0, abs=1e-6)
    assert -end.vy / 20 == pytest.approx(RIGID.mass * A / L * pull / 92e3, rel=1e-3)
    assert drive(commanded([(0, 0, -1, 0)], crossfall=0.06), 5)[-1].y == pytest.approx(0, abs=1e-6)


def test_a_swinging_crossfall_pulls_to_each_side_once_a_wavelength():
    states = drive(held(RIGID, speed=10, crossfall=0.06, crossfall_wavelength=100), 10)
    slip = np.array([state.vy for state in states])
    assert (states[slip.argmin()].x, states[slip.argmax()].x) == pytest.approx((25, 75), abs=3)


def test_a_side_wind_turns_the_car_downwind_as_the_steady_equations_say():
    end = drive(held(RIGID, speed=25, side_wind=10), 1.5)[-1]
    force = 0.6 * 2.2 * 0.7 * RIGID.width**2 * math.hypot(25 - 10 * end.yaw, 10) * 10
    slip = force * (0.75 / 105e3 - 0.25 / 92e3)  # it acts a quarter of the way to the rear axle
    steady = 25 * slip / (L + RIGID.understeer_gradient * 25**2)
    assert end.yaw_rate == pytest.approx(steady, rel=0.03)


@pytest.mark.parametrize(
    ("front_share", "load"),
    [(1, B / (L + 0.95 * 0.475 * 0.54)), (0, A / (L - 0.95 * 0.475 * 0.54))],
)
def test_the_driven_axle_s_load_limits_the_acceleration(front_share, load):
    strong = replace(RIGID, front_drive_share=front_share, max_acceleration=9)
    car = held(strong, 0, 9, saturating_tyres=True, friction_scale=0.5)
    before, after = drive(car, 1)[-2:]
    assert (after.vx - before.vx) / 0.05 == pytest.approx(0.95 * 0.475 * G * load, rel=1e-3)


def test_braking_in_a_bend_spins_a_tall_car_and_not_a_flat_one():
    def sideslip(height):
        car = held(replace(SMALL, cg_height=height), 0.04, -5, 8, saturating_tyres=True)
        return max(abs(state.vy / state.vx) for state in drive(car, 0.8))

    assert sideslip(0.005) < 0.15 < 0.5 < sideslip(SMALL.cg_height)


def test_the_road_turns_wet_after_its_distance():
    car = held(
        RIGID, 0.06, speed=20, saturating_tyres=True, friction_scale=0.4, friction_scale_after=100
    )
    course = np.unwrap([s.yaw + math.atan2(s.vy + B * s.yaw_rate, s.vx) for s in drive(car, 8)])
    lateral = 20 * np.diff(course) / 0.05
    assert lateral[90] > 0.5 * G > 1.02 * 0.4 * RIGID.friction * G > lateral[102:110].max()
    with pytest.raises(SuspkinError, match="needs saturating_tyres"):
        SimulatorSettings(saturating_tyres=False, friction_scale=0.5)


def test_a_speed_drive_ignores_the_acceleration_and_comes_to_rest():
    car = commanded([(0, 0, -3, 0.5), (1, 0, 3, 0)], speed_drive_lag=0.5)
    assert drive(car, 1)[-1].vx == pytest.approx(0.5 * (1 - math.exp(-2)), rel=0.01)
    assert drive(car, 2)[-1].vx == 0
    with pytest.raises(SuspkinError, match="only a speed"):
        car.follow(0.0, [0, 1], [0, 0], [1, 1])


def test_the_car_backs_round_a_kinematic_circle_and_its_brakes_stop_it():
    car = commanded([(0, 0.3, 0, 0), (2, 0.3, -1, -1), (3, 0.3, 0, -1), (8, 0.3, 2, 0)])
    end, radius = drive(car, 12)[-1], L / math.tan(0.3)
    assert end.vx == 0
    assert end.yaw == pytest.approx(-(0.5 + 5 + 0.25) / radius, rel=0.01)
    assert math.hypot(end.x, end.y - radius) == pytest.approx(radius, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_car_gains_speed_only_in_the_selected_gear(seed):
    random = np.random.default_rng(seed)
    speeds, pushes = random.integers(-1, 2, 40), random.uniform(-3, 3, 40)
    car = commanded(np.c_[np.arange(40) / 2, np.zeros(40), pushes, speeds])
    gear, moved = 1, set()
    for speed, push in zip(speeds, pushes, strict=True):
        gear, before = speed or gear, car.truth().vx
        after = drive(car, 0.5)[-1].vx
        assert min(gear * after, 0) >= min(gear * before, 0)
        assert gear * push > 0 or abs(after) <= abs(before)
        moved.add(np.sign(after))
    assert moved == {-1, 0, 1}


def test_a_car_that_starts_in_a_bend_is_already_turning():
    car = Simulator(RIGID, speed=15, curvature=0.01)
    assert (car.truth().yaw, car.truth().yaw_rate) == pytest.approx((0, 0.15), rel=0.02)


@pytest.mark.parametrize("plant", ["single_track", "four_wheel"])
@pytest.mark.parametrize(("slope", "command"), [(0.2, -1), (-0.2, -1), (0.2, 1), (0.2, -2)])
def test_a_stopped_car_rolls_with_what_its_brakes_or_its_drive_do_not_hold(plant, slope, command):
    pull = -G * math.sin(math.atan(slope))
    left = pull + command if command > 0 else math.copysign(max(abs(pull) + command, 0), pull)
    car = held(SEDAN, 0, command, slope=slope, plant=plant)
    assert drive(car, 2)[-1].vx == pytest.approx(2 * left, rel=0.05)


def test_a_speed_drive_that_is_told_to_stop_holds_on_a_slope():
    assert drive(commanded([(0, 0, 0, 0)], 1, speed_drive_lag=0.5, slope=-0.2), 4)[-1].vx == 0


def test_a_coasting_car_trades_speed_for_height_over_a_crest_and_rolls_back_from_a_hill():
    states = drive(held(RIGID, speed=10, slope=0.05, slope_after=10, slope_wavelength=60), 8)
    crest = min(states, key=lambda state: state.vx)
    assert crest.x == pytest.approx(40, abs=0.5)
    assert 10**2 - crest.vx**2 == pytest.approx(2 * G * 0.05 * 60 / math.pi, rel=0.01)
    assert drive(held(RIGID, speed=5, slope=0.2, slope_after=5), 12)[-1].vx == pytest.approx(
        -5, rel=0.01
    )


def test_steering_that_is_worse_than_its_file_is_that_of_a_worse_file():
    worse = replace(
        RIGID,
        steer_delay=0.2,
        steer_time_constant=RIGID.steer_time_constant + 0.1,
        max_steer_rate=RIGID.max_steer_rate / 4,
    )
    car = held(RIGID, 0.2, extra_steer_delay=0.2, extra_steer_lag=0.1, steer_rate_scale=0.25)
    assert drive(car, 2) == drive(held(worse, 0.2), 2)


def test_weak_brakes_give_their_share_and_a_held_car_ignores_its_commands():
    assert drive(held(RIGID, 0, -4, 10, brake_scale=0.25), 2)[-1].vx == pytest.approx(8)
    speeds = [state.vx for state in drive(held(RIGID, 0, 1, held_after=1, held_for=2), 4, 1.0)]
    assert speeds == pytest.approx([1, 0, 0, 1])


def test_the_grip_returns_after_its_stretch():
    wet = {"friction_scale": 0.1, "friction_scale_after": 10, "friction_scale_length": 10}
    states = drive(held(RIGID, 0, -2, 15, saturating_tyres=True, **wet), 3, 0.01)
    weak = np.diff([state.vx for state in states]) > -0.015
    places = np.array([state.x for state in states[1:]])[weak]
    assert (places.min(), places.max()) == pytest.approx((10, 20), abs=0.3)


def test_a_yaw_rate_can_be_stuck_or_follow_the_command_before_the_car_does():
    stuck = held(RIGID, 0.1, speed=10, yaw_rate_scale=0, sensor_noise=1)
    false = held(RIGID, 0.1, speed=10, yaw_rate_from_command=1, extra_steer_delay=0.5)
    assert drive(stuck, 0.4)[-1].yaw_rate > 0.1 and stuck.measure().yaw_rate == 0
    assert drive(false, 0.4)[-1].yaw_rate == 0
    assert false.measure().yaw_rate == pytest.approx(10 * math.tan(0.1) / L)


def test_stray_fixes_come_alone_and_a_stated_sigma_is_true():
    sizes = abs(errors(30, outlier_size=2, outlier_interval=1))
    stray = np.flatnonzero(sizes)
    assert sizes[stray] == pytest.approx(2) and np.diff(stray).min() > 1
    assert len(stray) == pytest.approx(30, abs=5)
    sensors, found = Sensors(SimulatorSettings(position_sigma=0.2)), []
    for _ in range(4000):
        sensors.advance(10)
        found.append(sensors.read(VehicleState(0, 0, 0, 0, 0, 0, 0, 0)))
    assert np.std([state.y for state in found]) == pytest.approx(found[0].position_sigma, rel=0.05)
