"""Compliance, against closed forms and an equilibrium solved apart from the product."""

import numpy as np
import pytest
from linkages import (
    camber_and_toe,
    corner,
    example,
    lowest_point,
    metres,
    shaken,
    solve,
    spin_axis,
    suspension,
)
from scipy.optimize import fsolve
from scipy.spatial.transform import Rotation

from suspkin_ros.kinematics.compliance import LOADS
from suspkin_ros.kinematics.metrics import Wheel

BUSHED = ("sedan_front", "sedan_rear", "semi_trailing_arm", "twist_beam")


def loaded(document, force, moment=(0, 0, 0)):
    """Camber and toe in equilibrium."""
    model = corner(document)
    pose = model.compliance.deflect(*(np.reshape(load, (3, 1)) * 1.0 for load in (force, moment)))
    wheel = Wheel.of(model.hardpoints, pose)
    return np.array([wheel.camber[0], wheel.toe[0]])


@pytest.mark.parametrize("name", BUSHED)
def test_stiffer_bushings_tend_to_the_rigid_result(name):
    document, errors = example(name), []
    rigid = camber_and_toe(spin_axis(document))
    for rate in (1e4, 1e6, 1e8):
        document["bushings"] = dict.fromkeys(document["bushings"], rate)
        errors.append(np.linalg.norm(loaded(document, [-2000, -3000, 0], [0, 0, 80]) - rigid))
    assert errors[0] > 1e-4
    assert errors[1:] == pytest.approx([errors[0] / 1e2, errors[0] / 1e4], rel=0.05)


@pytest.mark.parametrize("name", BUSHED)
def test_the_matrix_is_symmetric_and_is_the_slope_of_the_full_equilibrium(name):
    model = corner(shaken(name, 1))
    design = solve(model, 0.0).pose
    matrix = model.compliance.matrix(design)[:, :, 0]
    assert matrix == pytest.approx(matrix.T, abs=1e-18)
    assert np.linalg.eigvalsh(matrix).min() > -1e-18
    slopes = model.compliance.columns(design)
    for load, (force, moment) in LOADS.items():
        steps = np.array([-10.0, 10.0])
        wheel = Wheel.of(model.hardpoints, model.compliance.deflect(force * steps, moment * steps))
        for angle in ("toe", "camber"):
            slope = np.diff(getattr(wheel, angle)) / 20
            assert slopes[f"{angle}_per_{load}"] == pytest.approx(slope, rel=1e-3, abs=1e-11)


@pytest.mark.parametrize("name", BUSHED[:3])
def test_deflections_under_real_loads_obey_reciprocity(name):
    """Toe per side force equals the patch's sideways shift per torque, found by separate solves."""
    model = corner(example(name, wheel__camber_deg=0, wheel__toe_deg=0))
    steps = np.array([-10.0, 10.0])
    pushed, twisted = (
        model.compliance.deflect(*(part * steps for part in LOADS[load])) for load in ("fy", "mz")
    )
    yaw = -np.diff(Wheel.of(model.hardpoints, pushed).toe)
    assert np.diff(Wheel.of(model.hardpoints, twisted).patch[1]) == pytest.approx(yaw, rel=1e-3)


def test_a_trailing_arm_matches_its_closed_form():
    """Two radial springs k, b apart, resist a moment M by turning 2 M / (k b^2)."""
    k, b, length, radius, offset = 4e6, 0.3, 0.45, 0.3, 0.28
    document = {
        "type": "trailing_arm",
        "wheel": {"center": [0, 0.73, radius], "static_radius": radius},
        "arm_pivot": {
            "chassis_inboard": [length, 0.3, radius],
            "chassis_outboard": [length, 0.3 + b, radius],
        },
        "bushings": {
            "arm_pivot": {"chassis_inboard": [k, 1e6, k], "chassis_outboard": [k, 3e6, k]}
        },
    }
    result, turn = suspension(document).sweep(0.0, 0.0).at(0.0), 2 / (k * b**2)
    assert result.toe_per_mz == pytest.approx(-turn)
    assert result.toe_per_fy == pytest.approx(length * turn)
    assert result.toe_per_fx == pytest.approx(offset * turn)
    assert result.camber_per_fy == pytest.approx(-radius * turn)
    model = corner(document)
    sideways = model.compliance.matrix(solve(model, 0.0).pose)[1, 1, 0]
    assert sideways == pytest.approx(1 / (1e6 + 3e6) + (length**2 + radius**2) * turn)


def test_a_twist_beam_yaws_on_its_bushes_under_the_side_force_of_both_wheels():
    document = example(
        "twist_beam",
        bushings={"arm.chassis": [2000, 600, 1e9]},
        wheel={"center": [0, 750, 310], "static_radius": 310},
        beam__shear_center=[255, 0, 310],
    )
    result = suspension(document).sweep(0.0, 0.0).at(0.0)
    assert result.toe_per_fy == pytest.approx(2 * 0.42 * 2 / (2e6 * 1.14**2), rel=1e-4)


def test_a_strut_under_heavy_load_matches_a_balance_of_forces_on_each_part():
    rates = {"front": [900, 9000, 9000], "rear": [600, 1400, 1500], "top": 3000, "rack": 1800}
    names = ("lca.chassis_front", "lca.chassis_rear", "strut.top", "tie_rod.rack")
    document = example("sedan_front", bushings=dict(zip(names, rates.values(), strict=True)))
    k_front, k_rear, k_top, k_rack = (1e3 * np.array(rate) for rate in rates.values())
    front, rear, ball, top, bottom, rack, outer = (
        metres(point) for part in ("lca", "strut", "tie_rod") for point in document[part].values()
    )
    centre, force, moment = metres(document["wheel"]["center"]), [-3500, -4000, 0], [0, 0, 120]

    def balance(unknowns):
        shift, turn, arm_turn, joint, at_top, at_rack = unknowns.reshape(6, 3)
        lift, turn = 1e3 * shift[2], Rotation.from_rotvec(turn)
        wheel = centre + shift * [1, 1, 0]
        ball_now, bottom_now, outer_now = wheel + turn.apply(
            np.array([ball, bottom, outer]) - centre
        )
        arms = Rotation.from_rotvec(arm_turn).apply(np.array([front, rear]) - ball)
        on_arm = np.array([k_front, k_rear]) * ([front, rear] - ball_now - arms)
        joint, at_top, at_rack = 1e3 * joint, 1e3 * at_top, 1e3 * at_rack  # forces on the knuckle
        top_now, rod = top - at_top / k_top, outer_now - (rack - at_rack / k_rack)
        tube = turn.apply(top - bottom)
        patch = lowest_point(wheel, turn.apply(spin_axis(document)), 0.315)
        places = np.array([ball_now, top_now, outer_now, patch]) - wheel
        forces = np.array([joint, at_top, at_rack, force])
        return np.hstack(
            [
                on_arm.sum(axis=0) - joint,
                np.cross(arms, on_arm).sum(axis=0),
                forces.sum(axis=0) + np.array([0, 0, lift]),
                np.cross(places, forces).sum(axis=0) + moment,
                1e6 * np.cross(top_now - bottom_now, tube)[:2],
                at_top @ tube,
                np.cross(rod, at_rack)[[0, 2]],
                1e6 * (np.linalg.norm(rod) - np.linalg.norm(outer - rack)),
            ]
        )

    solution = fsolve(balance, np.zeros(18), epsfcn=1e-12, xtol=1e-12)
    assert abs(balance(solution)).max() < 1e-4
    expected = camber_and_toe(Rotation.from_rotvec(solution[3:6]).apply(spin_axis(document)))
    assert loaded(document, force, moment) == pytest.approx(expected, abs=1e-8)
    assert abs(expected[1] - camber_and_toe(spin_axis(document))[1]) > 1e-3


def test_a_load_that_the_bushings_cannot_hold_has_no_equilibrium():
    document = example("sedan_front", bushings={"tie_rod.rack": 25})
    assert np.isnan(loaded(document, [0, 0, 0], [0, 0, 2000])).all()
