"""The single-track model and its plant, against an independent integration of the equations."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from suspkin_ros import Vehicle
from suspkin_ros.common.compiled import traced
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.plants.base import Inputs, TyreOptions
from suspkin_ros.simulation.plants.single_track import SingleTrackPlant
from suspkin_ros.vehicle.single_track import Parameters, State, advance, pack, parts

SEDAN = replace(Vehicle.load(shipped("sedan.yaml")), suspension=None, steer_time_constant=0.0)
STEP, STEPS = 0.01, 100


@pytest.fixture(params=range(9))
def case(request):
    """A random understeering car, with a speed, a hard steering step, and drive or brakes."""
    random = np.random.default_rng(request.param)
    keys = "mass", "yaw_inertia", "cg_height", "friction"
    changes = {key: getattr(SEDAN, key) * random.uniform(0.8, 1.2) for key in keys}
    if request.param % 2:
        changes |= {"downforce_area": 12.0, "drag_area": 4.0, "front_downforce_share": 0.4}
    car = replace(SEDAN, front_drive_share=random.choice([0.5, 1]), **changes)
    return car, random.uniform(15, 25), random.uniform(0.1, 0.14), (-2.5, 0, 2)[request.param % 3]


def integrated(car, speed, steer, acceleration):
    """Give the rear axle's vy and the yaw rate, from a force balance at the centre of gravity."""
    a, b, weight = car.cg_to_front_axle, car.cg_to_rear_axle, 9.81 * car.mass
    static = np.array([b, a]) * weight / (a + b)
    stiffness = np.array([car.cornering_stiffness_front, car.cornering_stiffness_rear])

    def rates(time, state):
        (vy, rate), vx = state, speed + acceleration * time
        pressure, share = car.air_density * vx**2 / 2, car.front_downforce_share
        push = car.mass * acceleration + pressure * car.drag_area
        loads = static + pressure * car.downforce_area * np.array([share, 1 - share])
        loads += np.array([-1, 1]) * push * car.cg_height / (a + b)
        front = car.front_drive_share if push > 0 else car.front_brake_share
        spare = np.sqrt((car.friction * loads) ** 2 - (push * np.array([front, 1 - front])) ** 2)
        slope = stiffness * loads / static * np.sqrt(spare / (car.friction * loads))
        slips = np.array([steer, 0]) - np.arctan([(vy + a * rate) / vx, (vy - b * rate) / vx])
        forces = spare * np.tanh(slope * slips / spare) * [math.cos(steer), 1]
        return forces.sum() / car.mass - vx * rate, forces @ [a, -b] / car.yaw_inertia

    times = STEP * np.arange(1, STEPS + 1)
    vy, rate = solve_ivp(rates, (0, times[-1]), [0, 0], t_eval=times, rtol=1e-7).y
    return np.c_[vy - b * rate, rate]


def assert_follows(states, case):
    """The tyre law is approximated to 1.5 %, which saturation magnifies in the sideslip."""
    exact = integrated(*case)
    assert abs(exact[:, 0]).max() / case[1] > 0.04  # rad: the tyres are well past linear
    assert (abs(np.array(states) - exact).max(axis=0) < 0.05 * abs(exact).max(axis=0)).all()


def test_the_plant_follows_the_equations(case):
    car, speed, steer, acceleration = case
    plant, states = SingleTrackPlant(car, TyreOptions(True, (1, 1)), speed), []
    for _ in range(STEPS):
        plant.step(STEP, Inputs((steer, steer), acceleration, 1))
        states.append(plant.velocity()[1:])
    assert_follows(states, case)
    assert plant.velocity().vx == pytest.approx(speed + acceleration * STEP * STEPS)


def test_the_model_follows_the_equations(case):
    car, speed, steer, acceleration = case
    car, command = replace(car, steer_gain=1.25, steer_offset=0.01), (steer - 0.01) / 1.25
    given = Parameters.of(car), command, acceleration, STEP, True
    step = traced(lambda now: pack(advance(car, State(*parts(now)), *given)), len(State._fields))
    states = step.mapaccum(STEPS)([0, 0, 0, speed, 0, 0, command, acceleration]).full()
    assert_follows(states[4:6].T, case)


@pytest.mark.parametrize(
    "motor", [{"max_power": 40e3}, {"drive_curve": [[5, 3000], [15, 2400], [25, 1600], [40, 900]]}]
)
def test_the_motor_and_the_drag_set_the_top_speed(motor):
    """Both motors give 1600 N at 25 m/s, which is the drag there."""
    car = replace(SEDAN, drag_area=1600 / (1.225 / 2 * 25**2), **motor)
    plant = SingleTrackPlant(car, TyreOptions(True, (1, 1)), 20.0)
    for _ in range(1000):
        plant.step(0.1, Inputs((0, 0), 2.0, 1))
    assert plant.velocity().vx == pytest.approx(25, abs=1e-3)
