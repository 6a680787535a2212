"""The vehicle file, and the suspension's effect on the axles' stiffness."""

import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml

from suspkin_ros import Suspension, SuspkinError, Sweep, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.manoeuvres import constant_radius

SEDAN = yaml.safe_load(shipped("sedan.yaml").read_text())
FRONT = shipped("suspensions/sedan_front.yaml")


def load(folder, **changes):
    file = folder / "car.yaml"
    file.write_text(yaml.safe_dump(SEDAN | {"suspension": None} | changes))
    return Vehicle.load(file)


def with_rack_raised(folder, millimetres):
    hardpoints = yaml.safe_load(FRONT.read_text())
    hardpoints["tie_rod"]["rack"][2] += millimetres
    (folder / "front.yaml").write_text(yaml.safe_dump(hardpoints))
    return load(folder, suspension={"front": "front.yaml"})


def test_without_a_suspension_the_stiffness_is_the_tyres(tmp_path):
    car = load(tmp_path, cornering_stiffness_front="8e4")
    assert car.effective_stiffness == pytest.approx((80000, 92000))
    assert car.front_sweep is car.rear_sweep is None


def test_a_lock_beyond_a_right_angle_is_refused(tmp_path):
    """Its tangent, and so the car's tightest curvature, would be negative."""
    with pytest.raises(SuspkinError, match="steer_gain of 3 would turn the wheels past"):
        load(tmp_path, steer_gain=3, max_steer=0.6)


def test_a_linear_sweep_gives_the_budget_worked_out_by_hand(tmp_path):
    travel, _ = np.meshgrid([-0.1, 0.1], [0.0], indexing="ij")
    flat = np.zeros_like(travel)
    columns = {"camber": -0.5 * travel, "toe": 0.04 * travel, "track_change": flat, "caster": flat}
    columns |= {"toe_per_fy": flat + 2e-6, "toe_per_mz": flat - 1e-5, "camber_per_fy": flat - 4e-6}
    Sweep([travel[:, 0], np.zeros(1)], columns).save(tmp_path / "rear.csv")
    block = {"rear": "rear.csv", "roll_gradient": 0.01, "track": 1.5, "camber_stiffness_ratio": 0.1}
    car = load(tmp_path, suspension=block)
    mass = 1420 * 1.12 / 2.72
    # The outer wheel toes in, which is into the turn. It regains 0.375 of the roll as camber.
    # Its inward force is negative fy: it toes out, and its top moves outward.
    by_hand = mass / 92e3, -0.01 * 0.75 * 0.04, 0.1 * 0.01 * 0.625, mass / 2 * 2.3e-6, mass * 2e-7
    assert car.budgets[1] == pytest.approx((*by_hand, 0))
    assert car.effective_stiffness == pytest.approx((105e3, mass / sum(by_hand)))


def test_moving_a_tie_rod_changes_the_understeer_of_the_driven_car(tmp_path):
    cars = [with_rack_raised(tmp_path, millimetres) for millimetres in (10, 0, -10)]
    gradients = [math.degrees(constant_radius(car).understeer_gradient) * 9.81 for car in cars]
    # The rod is 367 mm long and works on an arm of 132 mm, so 10 mm is 0.206 rad of toe per metre
    # of travel; roll gives 61 mm of travel per g.
    assert np.diff(gradients) == pytest.approx([math.degrees(0.206 * 0.0614)] * 2, rel=0.1)


@pytest.mark.parametrize(
    ("name", "rear"),
    [
        ("sedan", None),
        ("sedan_roll_steer", None),
        ("formula_student", None),
        ("sedan", "twist_beam"),
        ("sedan", "semi_trailing_arm"),
    ],
)
def test_the_predicted_understeer_is_within_5_percent_of_a_constant_radius_run(name, rear):
    car = Vehicle.load(shipped(f"{name}.yaml"))
    if rear:
        bar = {"bar_rate": 8000.0} if rear == "twist_beam" else {}
        car = car.with_axle("rear", Suspension.load(shipped(f"suspensions/{rear}.yaml")), **bar)
    measured = constant_radius(car).understeer_gradient
    assert car.understeer_gradient == pytest.approx(measured, rel=0.05)
    assert replace(car, suspension=None).understeer_gradient != pytest.approx(measured, rel=0.1)


def test_a_sweep_and_its_hardpoints_give_the_same_car(tmp_path):
    Suspension.load(FRONT).sweep().save(tmp_path / "front.csv")
    blocks = [{"front": file, "track": 1.56} for file in ("front.csv", str(FRONT))]
    swept, direct = (load(tmp_path, suspension=block) for block in blocks)
    assert swept.budgets[0] == pytest.approx(direct.budgets[0], rel=1e-3)


def test_a_saved_car_loads_equal_and_moves_with_its_suspensions(tmp_path):
    for folder in ("suspensions", "tyres"):
        shutil.copytree(shipped(folder), tmp_path / "a" / folder)
    car = Vehicle.load(shutil.copy(shipped("sedan.yaml"), tmp_path / "a"))
    car = replace(car, steer_delay=0.1, mass=np.float64(1500))
    car.save(tmp_path / "a" / "fitted" / "car.yaml")
    assert Vehicle.load(tmp_path / "a" / "fitted" / "car.yaml") == car
    (tmp_path / "a").rename(tmp_path / "b")
    assert Vehicle.load(tmp_path / "b" / "fitted" / "car.yaml").budgets == car.budgets


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_steer": 33}, "max_steer .* in degrees, write 0.576"),
        ({"width": 1820}, "width .* in millimetres, write 1.82"),
        ({"steer_delay": 120}, "in milliseconds, write 0.12"),
        ({"cornering_stiffness_rear": 1600}, "cornering_stiffness_rear .* N/deg"),
        ({"cg_to_rear_axle": 0}, "cg_to_rear_axle must be from"),
        ({"mas": 3}, "did you mean 'mass'"),
        ({"suspension": "front.yaml"}, "indented keys"),
        ({"suspension": {"track": 1.5}}, "neither a front nor a rear"),
        ({"suspension": {"fornt": "a.yaml"}}, "did you mean 'front'"),
        ({"suspension": {"front": "gone.yaml"}}, "gone.yaml: cannot read"),
        ({"suspension": {"front": str(FRONT), "roll_gradient": 4.5}}, "deg/g, write 0.008"),
        ({"suspension": {"front": str(FRONT), "roll_gradient": 0.04, "track": 3}}, "reach 180 mm"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_that_names_the_cause(tmp_path, changes, message):
    with pytest.raises(SuspkinError, match=f"car.yaml: .*{message}") as error:
        load(tmp_path, **changes)
    assert "\n" not in str(error.value)


def test_roll_steer_that_cancels_the_tyres_slip_is_refused(tmp_path):
    with pytest.raises(SuspkinError, match="front suspension steers into the turn"):
        with_rack_raised(tmp_path, 75)


@pytest.mark.parametrize("name", ["sedan", "suspensions/sedan_front"])
def test_the_second_design_differs_from_the_sedan_in_one_line(name):
    first, second = (
        {line for line in shipped(file).read_text().splitlines() if not line.startswith("#")}
        for file in (f"{name}.yaml", f"{name}_roll_steer.yaml")
    )
    assert len(first - second) == len(second - first) == 1
