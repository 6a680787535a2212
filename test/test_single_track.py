"""The single-track equations, and the two discrete forms that must follow them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import expm

from suspkin_ros import Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.vehicle.dynamics import Bicycle, Tyres
from suspkin_ros.vehicle.linear_single_track import state_space
from suspkin_ros.vehicle.single_track import Parameters, State, advance

SEDAN = replace(Vehicle.load(shipped("sedan.yaml")), suspension=None, steer_time_constant=0.0)
STEER, STEP, STEPS = 1e-3, 0.005, 150  # an angle at which the nonlinear terms vanish


@pytest.fixture(params=range(8))
def case(request):
    """A random car at a random speed (m/s)."""
    random = np.random.default_rng(request.param)
    keys = "mass", "yaw_inertia", "cg_to_front_axle", "cg_to_rear_axle"
    keys += "cornering_stiffness_front", "cornering_stiffness_rear"
    changes = {key: getattr(SEDAN, key) * random.uniform(0.8, 1.25) for key in keys}
    return replace(SEDAN, **changes), random.uniform(4, 25)


def assert_is_the_step_response(states, car, speed):
    by_state, by_steer = state_space(car, speed, *car.effective_stiffness)
    steady = np.linalg.solve(-by_state, by_steer @ [STEER, 0])
    exact = np.array([steady - expm(by_state * STEP * (n + 1)) @ steady for n in range(STEPS)])
    assert (abs(np.array(states) - exact).max(axis=0) < 0.003 * abs(exact).max(axis=0)).all()


def test_the_steady_state_is_the_textbooks(case):
    car, speed = case
    by_state, by_steer = state_space(car, speed, *car.effective_stiffness)
    vy, yaw_rate = np.linalg.solve(-by_state, by_steer[:, 0])
    assert yaw_rate == pytest.approx(speed / (car.wheelbase + car.understeer_gradient * speed**2))
    rear_force = car.axle_masses[1] * speed * yaw_rate
    assert -vy / speed == pytest.approx(rear_force / car.cornering_stiffness_rear)
    assert np.linalg.solve(-by_state, by_steer @ [1, 1]) == pytest.approx([speed, 0], abs=1e-9)


def test_the_simulator_follows_the_equations(case):
    car, speed = case
    body, states = Bicycle(car, *map(Tyres, car.effective_stiffness)), []
    for _ in range(STEPS):
        body.step(STEP, (speed, speed), (STEER, STEER))
        states.append((body.lateral_speed - car.cg_to_rear_axle * body.yaw_rate, body.yaw_rate))
    assert_is_the_step_response(states, car, speed)


def test_the_controller_follows_the_equations(case):
    car, speed = case
    front, rear = map(math.log, car.effective_stiffness)
    parameters = Parameters(*[0.0] * len(Parameters._fields))
    parameters = parameters._replace(steer_gain=1.0, front=front, rear=rear)
    state, states = State(0.0, 0.0, 0.0, speed, 0.0, 0.0, STEER, 0.0), []
    for _ in range(STEPS):
        state = advance(car, state, parameters, STEER, 0.0, STEP, dynamic=True)
        states.append((float(state.vy), float(state.yaw_rate)))
    assert_is_the_step_response(states, car, speed)
