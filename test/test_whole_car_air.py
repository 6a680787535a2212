"""The whole car's wings, aero map, motor and tyre pressure, against sums by hand."""

from dataclasses import replace

import casadi as ca
import numpy as np
import pytest

from suspkin_ros import SuspkinError, Vehicle
from suspkin_ros.common.files import shipped, write_csv
from suspkin_ros.simulation.following import follow
from suspkin_ros.vehicle.aero_map import COLUMNS, AeroMap
from suspkin_ros.vehicle.differences import differences
from suspkin_ros.vehicle.envelope import Envelope
from suspkin_ros.vehicle.four_wheel.equations import SIZE
from suspkin_ros.vehicle.load_cases import car_cases
from suspkin_ros.vehicle.tyres.tir import read_tir, write_tir

RACER = Vehicle.load(shipped("formula_student.yaml"))
WINGED = replace(RACER, downforce_area=2.0, drag_area=1.2, front_downforce_share=0.4)
MAPPED = Vehicle.load(shipped("formula_student_winged.yaml"))
G, PRESSURE = 9.81, 1.225 * 20**2 / 2  # the dynamic pressure at 20 m/s


def test_downforce_presses_each_axle_and_drag_shifts_load_to_the_rear():
    car = WINGED.whole_car
    rest, fast = car.readings(car.rest), car.readings(car.straight(20))
    gained = [2 * (fast[f"load_{a}_left"] - rest[f"load_{a}_left"]) for a in ("front", "rear")]
    shift = 1.2 * PRESSURE * fast["cg_height"] / RACER.wheelbase
    assert gained == pytest.approx([0.8 * PRESSURE - shift, 1.2 * PRESSURE + shift], rel=0.02)


def test_the_motor_s_power_sets_the_acceleration_and_the_top_speed():
    car, times = replace(WINGED, max_power=15e3), np.array([0, 0.5, 0.6])
    top = max(np.roots([1.225 / 2 * (1.2 + 0.015 * 2.0), 0, 0.015 * 215 * G, -15e3]).real)
    assert RACER.whole_car.layout.axles[0].tyre.rolling_resistance == 0.015
    assert follow(car, times, top + 5 * times, 0 * times)[-1]["speed"] == pytest.approx(
        top, abs=0.02
    )
    _, early, late = (row["speed"] for row in follow(car, times, 15 + 9 * times, 0 * times))
    speed = (early + late) / 2
    pull = (15e3 / speed - 1.225 / 2 * 1.23 * speed**2) / 215 - 0.015 * G
    assert (late - early) / 0.1 == pytest.approx(pull, rel=0.02)


def test_a_map_passes_through_scattered_points_and_holds_its_values_beyond_them(tmp_path):
    front, rear = np.random.default_rng(3).uniform(0.01, 0.07, (2, 12))
    downforce, drag = 3 + np.sin(60 * front) * np.cos(40 * rear), 1 + 2 * front - rear
    write_csv(
        tmp_path / "map.csv", COLUMNS, np.c_[front, rear, downforce, drag, [0.4] * 12].tolist()
    )
    aero = AeroMap.read(tmp_path / "map.csv")

    def at(*heights):
        return ca.evalf(aero.at(ca.SX(ca.DM(heights)))).full().ravel()

    assert at(front[5], rear[5]) == pytest.approx([drag[5], *downforce[5] * np.array([0.4, 0.6])])
    assert at(0.04, 0.03)[0] == pytest.approx(1.05)
    assert at(0.3, 0.03) == pytest.approx(at(front.max(), 0.03))


def test_the_ride_heights_fall_by_the_load_over_the_ride_rate():
    car, figures = MAPPED.whole_car, MAPPED.figures()
    rest, fast = car.readings(car.rest), car.readings(car.straight(12, -car.nominal_drag(12)))
    for axle, height in (("front", 0.045), ("rear", 0.05)):
        sinking = fast[f"downforce_{axle}"] / 2 / figures[f"{axle}_ride_rate"]
        assert rest[f"ride_height_{axle}"] == pytest.approx(height, abs=2e-4)
        assert height - fast[f"ride_height_{axle}"] == pytest.approx(sinking, rel=0.1)


@pytest.mark.parametrize("speed", [14, 20])
def test_the_envelope_has_the_whole_car_s_limit_between_its_points(speed):
    whole = MAPPED.whole_car
    limit = whole.bends(speed, forward=-whole.nominal_drag(speed))[-1].lateral_acceleration
    assert Envelope(MAPPED, speed, MAPPED.axle_friction).lateral == pytest.approx(limit, rel=0.02)


def test_wings_leave_the_figures_of_the_chassis_as_they_are():
    assert WINGED.figures() == pytest.approx(RACER.figures())
    assert WINGED.axle_friction == pytest.approx(RACER.axle_friction)


def test_the_jacobian_is_that_of_finite_differences():
    car = MAPPED.whole_car
    state, controls = car.limit.state + 1e-4, car.limit.controls  # off the dampers' kink
    rates, steps = car.equations.rates, 1e-7 * np.eye(SIZE)
    expected = [(rates(state + d, controls) - rates(state - d)) / 2e-7 for d in steps]
    slopes = car.equations.linearised(state, controls)[1][:SIZE, :SIZE]
    assert slopes == pytest.approx(np.transpose(expected), rel=1e-4, abs=1e-4)


def test_the_links_carry_the_downforce_at_top_speed():
    cases = car_cases(replace(WINGED, max_power=1.225 / 2 * 1.2 * 30.5**3))
    joints = [j for case in cases if case.name == "bump at 30 m/s" for j in case.loads.joints]
    on_tyres = sum(joint.force[2] for joint in joints if joint.name == "contact_patch")
    assert on_tyres == pytest.approx(3 * 215 * G + 1.225 / 2 * 2.0 * 30**2, rel=0.01)


def test_a_hub_motor_s_torque_passes_through_the_links():
    def pitching(vehicle):
        """Give the moment on the chassis about the rear wheel's centre, and the tyre's."""
        [case] = [c for c in car_cases(vehicle) if c[:2] == ("accelerating", "rear_left")]
        [centre] = {tuple(j.place) for j in case.loads.joints if j.name == "wheel.center"}
        moments = [
            (j.kind, j.name, (np.cross(j.place - centre, j.force) + j.moment)[1])
            for j in case.loads.joints
        ]
        on_chassis = sum(moment for kind, _, moment in moments if kind == "chassis")
        return on_chassis, next(moment for _, name, moment in moments if name == "contact_patch")

    hub = RACER.with_axle("rear", hub_motor=True)
    (by_shaft, torque), (by_hub, _) = pitching(RACER), pitching(hub)
    assert by_shaft == pytest.approx(0, abs=0.01 * abs(torque))
    assert by_hub == pytest.approx(torque, rel=0.01)
    assert differences([RACER, hub]) == [("rear hub_motor", "0", "1")]


@pytest.mark.parametrize("hub_motor", [False, True])
def test_anti_squat_is_the_share_of_the_load_transfer_that_the_springs_do_not_take(hub_motor):
    tilted = RACER.suspensions[1].moved({"lca.chassis_front": (0, 0, 0.02)})
    vehicle = RACER.with_axle("rear", tilted, hub_motor=hub_motor, unsprung_mass=0.01)
    car = vehicle.whole_car
    before, after = (car.readings(car.straight(15, a)) for a in (-0.0, 0.5))
    load, travel = (after[key] - before[key] for key in ("load_rear_left", "travel_rear_left"))
    by_links = 1 - vehicle.figures()["rear_wheel_rate"] * travel / load
    assert tilted.figures(vehicle, "rear")["anti_squat"] == pytest.approx(by_links, abs=0.02)


def test_an_axle_s_pressure_inflates_its_tyre_and_a_saved_car_keeps_its_map(tmp_path):
    tyre = read_tir(shipped("tyres/formula_student_rear.tir"))
    write_tir(tmp_path / "rear.tir", tyre.changed({"NOMPRES": 8e4, "PFZ1": 0.5, "PPY3": -0.2}))
    car = MAPPED.with_axle("rear", tyre=str(tmp_path / "rear.tir"), tyre_pressure=1.2e5)
    car.save(tmp_path / "car.yaml")
    layout = Vehicle.load(tmp_path / "car.yaml").whole_car.layout
    assert layout.axles[1].tyre.vertical_stiffness == pytest.approx(1.25 * tyre.vertical_stiffness)
    assert layout.axles[1].tyre.friction(600) == pytest.approx(
        0.9 * MAPPED.whole_car.layout.axles[1].tyre.friction(600)
    )
    assert layout.aero == MAPPED.whole_car.layout.aero


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda car: replace(car, drag_area=1.0), "leave those keys out"),
        (
            lambda car: car.with_axle("rear", ride_height=0.2),
            "rear_axle needs a ride_height within",
        ),
        (lambda car: car.with_axle("rear", tyre_pressure=9e4), "tyre_pressure of .* do not say"),
    ],
)
def test_a_key_that_would_not_act_is_refused(change, message):
    with pytest.raises(SuspkinError, match=message):
        change(MAPPED).figures()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("30,40,3,1,0.4", "millimetres"),
        ("0.02,0.03,3,1,0.4", "given twice"),
        ("0.03,0.04,3,1,45", "from 0 to 1"),
        ("0.03,0.04,900,300,0.4", "not forces"),
    ],
)
def test_a_map_in_other_units_is_refused_at_its_line(tmp_path, row, message):
    (tmp_path / "map.csv").write_text(f"{','.join(COLUMNS)}\n0.02,0.03,3,1,0.4\n{row}\n")
    with pytest.raises(SuspkinError, match=f"line 3: .*{message}"):
        AeroMap.read(tmp_path / "map.csv")


def test_the_grips_change_smoothly_with_the_balance_and_count_no_drift():
    rates = np.linspace(8e4, 1.2e5, 3)
    first, middle, last = (MAPPED.with_axle("rear", spring_rate=k).axle_friction for k in rates)
    assert first[0] < middle[0] < last[0] and first[1] > middle[1] > last[1]
