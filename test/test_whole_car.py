"""The four-wheel car against the textbook, its own steady states, and Project Chrono."""

import json
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
import yaml
from test_loads import SQUARE

from suspkin_ros import Suspension, SuspkinError, Vehicle
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped
from suspkin_ros.common.notes import listening
from suspkin_ros.simulation.following import follow
from suspkin_ros.vehicle.differences import differences
from suspkin_ros.vehicle.tyres.tir import read_tir, write_tir

RACER = Vehicle.load(shipped("formula_student.yaml"))
G = 9.81


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Level parallel arms, springs at the wheels, tyres with neither trail nor camber thrust."""
    folder = tmp_path_factory.mktemp("plain")
    links = {k: v for k, v in SQUARE.items() if k not in ("rod", "rocker", "spring_damper")}
    Suspension(links).save(folder / "axle.yaml")
    idle = dict.fromkeys(("QDZ1", "QDZ2", "QDZ8", "QSY1", "PHY3", "PVY3"), 0.0)
    linear = {"PKY1": -7500.0, "PKY2": 1000.0, "VERTICAL_STIFFNESS": 2e5, "UNLOADED_RADIUS": 0.265}
    write_tir(folder / "tyre.tir", read_tir(shipped("tyres/sedan.tir")).changed(idle | linear))
    axle = {"tyre": "tyre.tir", "unsprung_mass": 0.01, "spring_rate": 4e4, "damper_rate": 3e3}
    block = {"front": "axle.yaml", "rear": "axle.yaml", "roll_inertia": 400, "pitch_inertia": 1500}
    block |= {"front_axle": axle | {"roll_rate": 3e4}, "rear_axle": axle, "rack_per_turn": 0.04}
    keys = yaml.safe_load(shipped("sedan.yaml").read_text())
    keys |= {"mass": 1200, "cg_to_front_axle": 1.25, "cg_to_rear_axle": 1.25, "cg_height": 0.5}
    keys |= {"cornering_stiffness_front": 8e4, "cornering_stiffness_rear": 1e5, "friction": 2.0}
    (folder / "car.yaml").write_text(yaml.safe_dump(keys | {"suspension": block}))
    return Vehicle.load(folder / "car.yaml")


def table(file):
    return np.atleast_1d(np.genfromtxt(file, delimiter=",", names=True))


def test_ride_figures_are_the_quarter_cars(plain):
    figures, ride_rate = plain.figures(), 1 / (1 / 4e4 + 1 / 2e5)
    expected = {
        "cg_height": 0.5,
        "rear_wheel_rate": 4e4,
        "rear_ride_frequency": math.sqrt(ride_rate / 300) / math.tau,
        "rear_damping_ratio": 3e3 / (2 * math.sqrt(4e4 * 300)),
        "front_roll_stiffness": 4e4 * 1.4**2 / 2 + 3e4,
        "steering_ratio": math.tau * 0.1 / 0.04,
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected, rel=2e-3)


def test_roll_and_load_transfer_follow_the_stiffnesses_in_series(plain):
    springs, tyres = 4e4 * 1.4**2 / 2, 2e5 * 1.4**2 / 2
    front, rear = (1 / (1 / rate + 1 / tyres) for rate in (springs + 3e4, springs))
    bend = plain.whole_car.readings(*plain.whole_car.bends(15, [0.5]))
    # The roll centres lie on the ground, and the weight leans out with the body.
    roll = 1200 * 0.5 * 0.5 / (front + rear - 1200 * G * 0.5)
    assert bend["roll"] == pytest.approx(roll, rel=0.02)
    assert plain.figures()["front_transfer_share"] == pytest.approx(
        front / (front + rear), abs=0.01
    )
    assert sum(v for k, v in bend.items() if k.startswith("load")) == pytest.approx(1200 * G)


def test_with_plain_tyres_it_steers_like_the_bicycle(plain):
    bend = plain.whole_car.readings(*plain.whole_car.bends(15, [0.5]))
    assert bend["rear_slip"] == pytest.approx(0.5 * 600 / 1e5, rel=0.02)
    assert bend["steer"] == pytest.approx(0.5 * (2.5 / 15**2 + 600 / 8e4 - 600 / 1e5), rel=0.01)


def test_a_preload_lifts_the_car_by_its_excess_over_the_rate(plain):
    lifted = plain.with_axle("rear", spring_preload=300 * G + 800).figures()
    assert lifted["rear_ride_travel"] == pytest.approx(-0.02, rel=0.03)
    stopped = plain.with_axle(
        "rear", spring_preload=300 * G - 1200, bump_stop_gap=0.01, stop_rate=12e4
    )
    assert stopped.figures()["rear_ride_travel"] == pytest.approx(0.015, rel=0.03)


def test_trail_loads_the_rack_and_the_hand_wheel(plain):
    behind = {"wheel.center": (-0.02, 0, 0)}
    car = plain.with_axle("front", plain.suspensions[0].moved(behind)).whole_car
    bend = car.readings(*car.bends(30, [0.5]))
    assert bend["rack_force"] == pytest.approx(600 * 0.5 * 0.02 / 0.1, rel=0.1)
    assert bend["hand_wheel_torque"] == pytest.approx(bend["rack_force"] * 0.04 / math.tau)


def test_a_bar_on_a_rocker_adds_the_roll_stiffness_of_its_lever():
    sweep = RACER.front_sweep
    lever = (sweep.at(0.001)["bar_angle"] - sweep.at(-0.001)["bar_angle"]) / 0.002
    soft, stiff = (RACER.with_axle("front", bar_rate=k).figures() for k in (0.0, 500.0))
    gain = stiff["front_roll_stiffness"] - soft["front_roll_stiffness"]
    assert gain == pytest.approx(500 * (lever * 1.2) ** 2, rel=0.01)
    assert stiff["front_wheel_rate"] == pytest.approx(soft["front_wheel_rate"])


def test_grip_answers_to_the_setup_as_the_tyre_data_imply():
    """Friction falls with load and with much camber, and thrust acts toward the lean."""
    front, rear = RACER.axle_friction
    barred = RACER.with_axle("front", bar_rate=1000.0).axle_friction
    assert barred[0] < front - 0.01 and barred[1] > rear + 0.01
    assert replace(RACER, cg_height=0.34).axle_friction[0] < front - 0.01
    for degrees in (3, -6):
        leaning = RACER.suspensions[0].moved({}, camber=math.radians(degrees))
        assert RACER.with_axle("front", leaning).axle_friction[0] < front - 0.01


@pytest.mark.parametrize("speed", [1, 6, 40])
def test_a_steady_curve_ends_at_the_lock_or_at_the_grip(speed):
    last = RACER.whole_car.readings(RACER.whole_car.bends(speed)[-1])
    if speed < 10:
        assert last["steer"] == pytest.approx(RACER.max_steer, rel=0.05)
    else:
        assert last["lateral_acceleration"] == pytest.approx(G * min(RACER.axle_friction), rel=0.02)


def test_a_held_steering_angle_settles_in_the_steady_bend():
    steady = RACER.whole_car.readings(*RACER.whole_car.bends(15, [9.0]))
    times = np.array([0, 0.3, 4.0])
    rows = follow(RACER, times, np.full(3, 15.0), steady["steer"] * np.sign(times))
    assert rows[-1] == pytest.approx(steady | {"time": 4.0}, rel=5e-3, abs=1e-4)


def test_braking_moves_the_load_forward_and_stops_the_car():
    rows = follow(RACER, np.array([0, 1.5, 2, 3]), np.array([10, 2.5, 0, 0]), np.zeros(4))
    gained = 2 * (rows[1]["load_front_left"] - rows[0]["load_front_left"])
    assert gained == pytest.approx(215 * 5 * 0.28 / 1.54, rel=0.05)
    assert rows[-1]["speed"] == pytest.approx(0, abs=0.02)


def test_the_single_track_car_takes_the_whole_cars_understeer_and_pickles():
    copy = pickle.loads(pickle.dumps(RACER))
    assert copy.understeer_gradient == pytest.approx(RACER.figures()["understeer"])


def test_without_rates_the_track_comes_from_the_hardpoints():
    block = replace(RACER.suspension, front_axle=None, rear_axle=None)
    assert replace(RACER, width=2.0, suspension=block).axles[0].travel_per_roll == 0.6


def test_every_difference_between_two_cars_is_listed():
    moved = RACER.suspensions[1].moved({"lca.knuckle": (0, 0, 0.002)}, toe=0.001)
    other = replace(RACER, mass=220.0).with_axle("rear", moved, damper_rate=900.0)
    names = {row[0] for row in differences([RACER, other])}
    assert names == {
        "mass (kg)",
        "rear damper_rate (N s/m)",
        "rear lca.knuckle (mm)",
        "rear toe (deg)",
    }


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("spring_rate", None, "front_axle: missing spring_rate"),
        ("unsprung_mass", None, "front_axle: missing.* unsprung_mass"),
        ("bar_rate", None, "front_axle: missing bar_rate"),
        ("stop_rate", 1e5, "missing bump_stop_gap"),
        ("spring_preload", 1e4, "front settles beyond its travel|no ride height"),
        ("spring_rate", 20, "spring.* N/mm"),
        ("damper_rate", 1.3, "damper.* N s/mm"),
    ],
)
def test_a_missing_or_mistaken_rate_is_named(tmp_path, key, value, message):
    RACER.save(file := tmp_path / "car.yaml")
    document = yaml.safe_load(file.read_text())
    axle = document["suspension"]["front_axle"] | {key: value}
    document["suspension"]["front_axle"] = {k: v for k, v in axle.items() if v is not None}
    file.write_text(yaml.safe_dump(document))
    with pytest.raises(SuspkinError, match=message):
        Vehicle.load(file)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["steady"], "needs --speed"),
        (["steady", "--speed", "15", "--lateral-acceleration", "20"], "from 0 to 12."),
        (["follow", "--input", "{}", "--speed", "3"], "--speed does not apply"),
        (["follow", "--input", "{}"], "line 3: steer is beyond max_steer"),
    ],
)
def test_a_manoeuvre_that_cannot_be_driven_is_refused(tmp_path, capsys, words, message):
    (inputs := tmp_path / "in.csv").write_text("time,speed,steer\n0,5,0\n1,5,12\n")
    kind, *rest = (word.format(inputs) for word in words)
    car = str(shipped("formula_student.yaml"))
    assert main(["manoeuvre", kind, car, *rest, "-o", str(tmp_path / "out.csv")]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["saloon", "van_no_bar"])
def test_an_imported_car_corners_like_chronos(data, tmp_path, capsys, name):
    folder, car, output = data / "chrono_cars" / name, tmp_path / "car.yaml", tmp_path / "out.csv"
    design = json.loads((folder / "tmeasy.json").read_text())["Design"]
    words = ["import", folder / "vehicle.json", "--tyre", folder / "tyre.csv", "-o", car]
    words += ["--tyre-mass", design["Mass [kg]"], "--rolling-resistance", 0.015]
    assert main([*map(str, words), "--tyre-inertia", str(design["Inertia [kg.m2]"][1])]) == 0
    assert "Assumed, as Chrono's files do not hold them: width" in capsys.readouterr().out
    theirs = table(folder / "steady.csv")
    theirs = theirs[abs(theirs["lateral_acceleration"] - 3).argmin()]
    lateral = theirs["lateral_acceleration"]
    words = ["steady", car, "--speed", 15, "--lateral-acceleration", lateral, "-o", output]
    assert main(["manoeuvre", *map(str, words)]) == 0
    (ours,) = table(output)
    # The agreement that is required of the model: 0.4 deg/g, and 8 % of the rest.
    assert math.degrees(ours["steer"] - theirs["steer"]) * G / lateral == pytest.approx(0, abs=0.4)
    for column in ("rear_slip", "roll", "load_front_right", "load_rear_right"):
        assert ours[column] == pytest.approx(theirs[column], rel=0.08)


def test_a_tall_car_corners_on_to_three_wheels():
    car = replace(Vehicle.load(shipped("sedan.yaml")), cg_height=0.95).whole_car
    last = car.readings(car.bends(30)[-1])
    assert last["load_front_left"] == 0
    # It would tip at half its track over its height, 0.82 g, if it did not roll.
    assert 0.6 < last["lateral_acceleration"] / G < 0.82


@pytest.mark.parametrize(
    "rates", [{"rebound_damper_rate": 2.5}, {"stop_rate": 100, "bump_stop_gap": 0.02}]
)
def test_any_rate_per_millimetre_is_refused(rates):
    car = Vehicle.load(shipped("formula_student.yaml")).with_axle("front", **rates)
    with pytest.raises(SuspkinError, match=f"{next(iter(rates))} is in .*/mm"):
        car.figures()


def test_a_tyre_of_another_size_than_the_hardpoints_is_named(tmp_path):
    car = Vehicle.load(shipped("formula_student.yaml"))
    tyre = read_tir(shipped("tyres/formula_student_rear.tir"))
    write_tir(tmp_path / "large.tir", tyre.changed({"UNLOADED_RADIUS": 0.3}))
    car.with_axle("rear", tyre=str(tmp_path / "large.tir")).save(tmp_path / "car.yaml")
    with listening() as notes:
        Vehicle.load(tmp_path / "car.yaml")
    assert len(notes) == 1 and "rear tyre's loaded radius is 294 mm" in notes[0]
