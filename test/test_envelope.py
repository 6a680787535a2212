"""The envelope, against a force balance written out."""

from dataclasses import replace

import casadi as ca
import numpy as np
import pytest
from rig import SEDAN

from suspkin_ros.common.compiled import traced
from suspkin_ros.vehicle.envelope import Envelope

WINGS = {"downforce_area": 6.0, "drag_area": 2.0, "front_downforce_share": 0.4}


def axle_loads(car, speed, force):
    """Give the loads (N) under the tyres' forward force (N)."""
    front = (car.mass * 9.81 * car.cg_to_rear_axle - force * car.cg_height) / car.wheelbase
    down, share = 1.225 / 2 * speed**2 * car.downforce_area, car.front_downforce_share
    return np.array([front + share * down, car.mass * 9.81 - front + (1 - share) * down])


@pytest.mark.parametrize("seed", range(10))
def test_the_limits_put_the_worse_axle_on_its_friction_circle(seed):
    random = np.random.default_rng(seed)
    drive, brake = random.choice([0, 0.4, 1]), random.uniform(0.3, 1)
    height, friction = random.uniform(0.1, 0.5), random.uniform(0.4, 1.3, 2)
    car = replace(SEDAN, cg_height=height, front_drive_share=drive, front_brake_share=brake)
    car, speed = replace(car, **WINGS if seed % 2 else {}), random.uniform(5, 50)
    envelope, drag = Envelope(car, speed, tuple(friction)), 1.225 / 2 * speed**2 * car.drag_area
    lateral = random.uniform(0.05, 0.99) * envelope.lateral
    weight = axle_loads(car, speed, 0).sum()
    inner = 1 - 2 * car.mass * lateral * height / (weight * 0.86 * car.width)
    pushing = car.mass * envelope.traction(lateral) + drag
    holding = (drag - car.mass * envelope.braking(lateral)) / inner
    for force, share in ((pushing, drive), (holding, brake)):
        used = np.hypot(force * np.array([share, 1 - share]), lateral * np.array(car.axle_masses))
        assert (used / axle_loads(car, speed, force) / friction).max() == pytest.approx(1)


def test_expressions_give_what_numbers_do():
    def limits(speed):
        envelope = Envelope(replace(SEDAN, max_power=5e4, **WINGS), speed, (0.9, 1.1))
        tyres = envelope.traction(5), envelope.braking(5), envelope.stable_braking()
        return ca.vertcat(envelope.lateral, envelope.motor(), *tyres)

    assert traced(limits, 1)(30.0).full() == pytest.approx(limits(30.0).full())


@pytest.mark.parametrize("wings", [{}, {"downforce_area": 6.0}])
def test_stable_braking_is_near_where_the_linear_car_turns_unstable(wings):
    car, speed = replace(SEDAN, **wings), 35.0

    def stable(braking):
        """The textbook's criterion: L + K v^2 > 0."""
        loads = axle_loads(car, speed, -car.mass * braking) / axle_loads(car, 0, 0)
        front, rear = np.array(car.axle_masses) / (loads * car.effective_stiffness)
        return car.wheelbase + (front - rear) * speed**2 > 0

    limit = Envelope(car, speed, (0.5, 0.5)).stable_braking()
    assert stable(0.8 * limit) and not stable(1.1 * limit)
