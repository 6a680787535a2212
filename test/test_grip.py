"""The budget of grip, against a force balance written out."""

from dataclasses import replace

import numpy as np
import pytest
from rig import SEDAN

from suspkin_ros.vehicle.grip import GripBudget
from suspkin_ros.vehicle.linear_single_track import state_space


def axle_loads(car, forward):
    front = car.mass * (9.81 * car.cg_to_rear_axle - forward * car.cg_height) / car.wheelbase
    return np.array([front, car.mass * 9.81 - front])


@pytest.mark.parametrize("seed", range(10))
def test_the_limits_put_the_worse_axle_on_its_friction_circle(seed):
    random = np.random.default_rng(seed)
    drive, brake = random.choice([0, 0.4, 1]), random.uniform(0.3, 1)
    height, friction = random.uniform(0.1, 1), random.uniform(0.4, 1.3, 2)
    car = replace(SEDAN, cg_height=height, front_drive_share=drive, front_brake_share=brake)
    budget = GripBudget(car, tuple(friction))
    lateral = random.uniform(0.05, 0.99) * budget.lateral
    for forward, share in ((budget.driving(lateral), drive), (-budget.braking(lateral), brake)):
        along = car.mass * forward * np.array([share, 1 - share])
        used = np.hypot(along, lateral * np.array(car.axle_masses)) / axle_loads(car, forward)
        assert (used / friction).max() == pytest.approx(1)


def test_stable_braking_is_near_where_the_linear_car_turns_unstable():
    def growth(braking):
        stiffness = axle_loads(SEDAN, -braking) / axle_loads(SEDAN, 0) * SEDAN.effective_stiffness
        return np.linalg.eigvals(state_space(SEDAN, 30.0, *stiffness)[0]).real.max()

    limit = GripBudget.of(SEDAN, 0.9).stable_braking(30.0)
    assert growth(0.8 * limit) < 0 < growth(1.1 * limit)
