"""Link forces and combined motion, against balances and cases worked out by hand."""

import csv
import math

import numpy as np
import pytest
from linkages import EXAMPLES, corner, example, example_file, saved, shaken

from suspkin_ros import Suspension, Vehicle
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped
from suspkin_ros.kinematics.loads import WheelLoad, corner_loads
from suspkin_ros.kinematics.motion import axle_motion
from suspkin_ros.vehicle.load_cases import car_cases

# Level arms 100 and 400 mm above the ground, and a push rod at 45 degrees from the lower joint.
SQUARE = {
    "type": "double_wishbone",
    "units": "mm",
    "wheel": {"center": [0, 700, 250], "static_radius": 250},
    "lca": {"chassis_front": [300, 200, 100], "chassis_rear": [-300, 200, 100],
            "knuckle": [0, 600, 100]},
    "uca": {"chassis_front": [300, 200, 400], "chassis_rear": [-300, 200, 400],
            "knuckle": [0, 600, 400]},
    "tie_rod": {"rack": [100, 200, 100], "knuckle": [100, 600, 100]},
    "rod": {"lca": [0, 600, 100], "rocker": [0, 300, 400]},
    "rocker": {"pivot": [0, 250, 350], "axis_point": [50, 250, 350]},
    "spring_damper": {"rocker": [0, 250, 450], "chassis": [0, 50, 450]},
}  # fmt: skip


def total(joints, *kinds):
    chosen = [joint for joint in joints if joint.kind in kinds]
    return sum(np.r_[j.force, j.moment + np.cross(j.place, j.force)] for j in chosen)


def table(file):
    with open(file, newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_command_gives_the_forces_worked_out_by_hand(tmp_path):
    cases, output = tmp_path / "cases.csv", tmp_path / "loads.csv"
    cases.write_text("case;Fx (kN);fy;fz\n=bend;0;-3000;3000\nbrake;-3;0;0\ndrive;3;0;0\n")
    assert (
        main(["loads", str(saved(tmp_path, SQUARE)), "--cases", str(cases), "-o", str(output)]) == 0
    )
    found = {(r["case"], r["name"]): float(r["tension"]) for r in table(output) if r["tension"]}
    # In the bend, moments about the lower joint cancel: 3000 N x 0.1 m each way. So the upper arm
    # is free, the rod carries 3000 N upward and 3000 N inward, and that is all of the side force.
    # The rod's lever on the rocker is 70.7 mm, and the spring's 100 mm.
    bend = {"rod": -3000 * math.sqrt(2), "spring_damper": -3000.0}
    # The brake's 3000 N are 4000 N at the lower joint and -1000 N at the upper; the drive's, at the
    # wheel centre, 1500 N at each. A leg takes 5/6 of that. The scrub radius is as long as the
    # steering arm, so the tie rod takes 3000 N, which the lower legs return at 5/8 each.
    brake = {"lca_front": 10000 / 3 - 1875, "lca_rear": -10000 / 3 - 1875, "tie_rod": 3000.0}
    brake |= {"uca_front": -2500 / 3, "uca_rear": 2500 / 3}
    drive = {"lca_front": -1250 + 1875, "lca_rear": 1250 + 1875, "tie_rod": -3000.0}
    drive |= {"uca_front": -1250.0, "uca_rear": 1250.0}
    by_hand = {"'=bend": bend, "brake": brake, "drive": drive}
    assert len(found) == 21
    assert found == pytest.approx({key: by_hand[key[0]].get(key[1], 0) for key in found}, abs=1e-3)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_chassis_and_the_carrier_each_balance_the_applied_load(name):
    model, random = corner(shaken(name, 3)), np.random.default_rng(3)
    left, right = (
        WheelLoad(*random.uniform(-3e3, 3e3, (2, 3)) * [[1], [0.05]], travel, shaft, (10, 20, -90))
        for travel, shaft in ((0.02, True), (-0.01, False))
    )
    torque = 50.0 if model.bar or model.linkage.coupled else 0.0
    joints = corner_loads(model, left, 0.005, torque, right).joints
    on_wheel = [joint for joint in joints if joint.name != "bar.pivot"]
    assert total(on_wheel, "applied", "carrier") == pytest.approx(0, abs=1e-6)
    if model.linkage.coupled:
        joints += [
            joint.mirrored() for joint in corner_loads(model, right, 0, -torque, left).joints
        ]
    assert total(joints, "chassis") == pytest.approx(total(joints, "applied"), abs=1e-6)
    pinned = [j for j in joints if j.kind == "chassis" and j.name.startswith(("lca", "uca", "arm"))]
    assert all(abs(joint.moment).max() < 1e-6 for joint in pinned)


def test_the_stiffer_bushing_takes_more_of_the_force_along_a_hinge():
    bushings = {"lca.chassis_front": [3000, 9000, 9000], "lca.chassis_rear": [1000, 9000, 9000]}
    joints = corner_loads(corner(SQUARE | {"bushings": bushings}), WheelLoad((-3000, 0, 0))).joints
    along = [j.force[0] for j in joints if j.name in bushings]
    assert along == pytest.approx([-3000, -1000])


@pytest.mark.parametrize("name", ["sedan", "formula_student"])
def test_the_statics_find_the_spring_and_rack_forces_of_the_moving_car(name):
    """The two share no mechanics: one balances parts, and the other fits the sweeps."""
    vehicle = Vehicle.load(shipped(f"{name}.yaml"))
    car, cases = vehicle.whole_car, {case[:2]: case.loads for case in car_cases(vehicle)}
    limit = car.readings(car.limit)
    for index, axle in enumerate(car.layout.axles):
        spring = "spring" if "spring_length" in axle.sweep.columns else "spring_damper"
        length = "spring_length" if spring == "spring" else "damper_length"
        at_rest = cases["static", f"{axle.name}_left"].tensions[spring]
        for side in ("left", "right"):
            pose = axle.sweep.at(
                limit[f"travel_{axle.name}_{side}"], limit["rack"] * (not index), side
            )
            stretch = pose[length] - axle.sweep.at(car.rest.state[3 + 2 * index])[length]
            tension = cases["left bend", f"{axle.name}_{side}"].tensions[spring]
            assert tension - at_rest == pytest.approx(axle.rates.spring_rate * stretch, rel=0.06)
    joints = [j for side in ("left", "right") for j in cases["left bend", f"front_{side}"].joints]
    on_rack = sum(j.force[1] for j in joints if j.name == "tie_rod.rack")
    assert -on_rack == pytest.approx(limit["rack_force"], abs=0.01 * vehicle.mass * 9.81)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (
            "suspensions/sedan_front.yaml",
            "fz,travel\n1,0\n1,30",
            "line 3: travel and rack are in m",
        ),
        ("suspensions/sedan_front.yaml", "fz,travel\n1,0.9", "line 2: the linkage cannot reach"),
        ("suspensions/sedan_rear.yaml", "fz,bar_torque\n1,5", "line 2: bar_torque needs"),
        (
            "sedan.yaml",
            "case,ay_g\nfast,2",
            "line 2: at 15 m/s this car holds left bends from 0 to 8",
        ),
        ("sedan.yaml", "Load case,ay\na,1\na,2", "line 3: the case 'a' is given twice"),
        ("sedan.yaml", "ay,factor\n1,-2", "line 2: factor must be positive"),
        ("f1tenth.yaml", "case,ay\na,1", "f1tenth.yaml: this needs a whole car"),
    ],
)
def test_a_case_that_cannot_be_is_refused_at_its_line(tmp_path, capsys, file, text, message):
    (cases := tmp_path / "cases.csv").write_text(text)
    assert (
        main(["loads", str(shipped(file)), "--cases", str(cases), "-o", str(tmp_path / "o.csv")])
        == 2
    )
    assert message in capsys.readouterr().err and not (tmp_path / "o.csv").exists()


def test_a_right_bend_loads_the_left_wheels_and_pulls_the_chassis_to_the_right(tmp_path):
    (file := tmp_path / "cases.csv").write_text("Name,ay [m/s²]\nright,-8\n", encoding="utf-8")
    car = Vehicle.load(shipped("formula_student.yaml"))
    cases = {case.corner: case.loads.joints for case in car_cases(car, file)}
    tyres = {
        corner: next(joint for joint in joints if joint.name == "contact_patch")
        for corner, joints in cases.items()
    }
    assert tyres["front_left"].force[2] > 2 * tyres["front_right"].force[2]
    assert tyres["rear_left"].place[1] > 0 > tyres["rear_right"].place[1]
    assert sum(tyre.force[1] for tyre in tyres.values()) == pytest.approx(-8 * car.mass, rel=0.05)


def test_a_tyre_that_is_pulled_down_and_a_car_without_a_mass_are_named(tmp_path, capsys):
    (cases := tmp_path / "cases.csv").write_text("case,fz\nbump,-3000\n")
    words = ["--cases", str(cases), "-o", str(tmp_path / "loads.csv")]
    assert main(["loads", str(example_file("sedan_front")), *words]) == 0
    assert "line 2: z is up" in capsys.readouterr().err
    (car := tmp_path / "car.yaml").write_text("width: 1.4\n")
    assert main(["loads", str(car), *words]) == 2
    assert "missing mass" in capsys.readouterr().err


def test_parallel_arms_lean_the_wheels_with_the_body():
    roll = np.array([0.03])
    columns = axle_motion(corner(SQUARE), np.array([0.01]), roll, np.zeros(1))
    assert np.r_[-columns["ground_camber_left"], columns["ground_camber_right"]] == pytest.approx(
        0.03
    )
    for side, sign in (("left", 1), ("right", -1)):
        travel = columns[f"travel_{side}"]  # the patch swings on a circle of 400 mm about y = 300
        y = sign * (0.3 + np.sqrt(0.4**2 - travel**2))
        assert y * np.sin(roll) + travel * np.cos(roll) == pytest.approx(0.01)


@pytest.mark.parametrize("name", ["sedan_front", "formula_student_rear"])
def test_the_roll_centre_lies_on_the_normal_to_each_patchs_path(name):
    """Heave moves each patch along its path over the ground."""
    heave = 0.004 + np.array([-1e-5, 0, 1e-5])
    columns = axle_motion(corner(example(name)), heave, np.full(3, 0.02), np.zeros(3))
    for side, sign in (("left", 1), ("right", -1)):
        low, y, high = sign * columns[f"half_track_{side}"]
        to_centre = columns["roll_center_y"][1] - y, columns["roll_center_height"][1]
        assert np.dot(to_centre, [(high - low) / 2e-5, 1]) == pytest.approx(0, abs=3e-3)


@pytest.mark.parametrize("name", ["formula_student_front", "twist_beam"])
def test_the_motion_command_starts_at_the_design_figures_and_is_symmetric(tmp_path, name):
    output, plot = tmp_path / "motion.csv", tmp_path / "motion.png"
    words = ["--roll-deg", "-2", "2", "--plot", str(plot), "-o", str(output)]
    words += ["--rack-mm", "-10", "10"] * ("front" in name)
    assert main(["motion", str(example_file(name)), *words]) == 0
    rows, figures = (
        np.genfromtxt(output, delimiter=",", names=True),
        Suspension(example(name)).figures(),
    )
    middle = rows[["ground_camber_left", "toe_right", "roll_center_height"]][20].tolist()
    assert middle == pytest.approx(
        [figures[k] for k in ("camber", "toe", "roll_center_height")], rel=1e-5
    )
    assert rows["ground_camber_left"] == pytest.approx(rows["ground_camber_right"][::-1])
    assert rows["roll_center_y"] == pytest.approx(-rows["roll_center_y"][::-1]) and plot.exists()


def test_a_rocker_that_turns_back_is_named_with_its_travel(tmp_path, capsys):
    document = example("formula_student_front", rod__rocker=[6, 232, 510], bar=None, drop_link=None)
    file = str(saved(tmp_path, document | {"travel_range": [-20, 30]}))
    for words in (["analyse", file], ["sweep", file, "-o", str(tmp_path / "sweep.csv")]):
        assert main(words) == 0
        assert "motion_ratio changes sign at 27 mm" in capsys.readouterr().err
