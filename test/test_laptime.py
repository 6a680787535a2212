"""`suspkin laptime` against closed forms, and the controller's pace beside it."""

import json
from dataclasses import replace

import numpy as np
import pytest
import yaml

from suspkin_ros import ReferencePath, Vehicle
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.pace import default_limits
from suspkin_ros.studies.inputs import path_and_event
from suspkin_ros.studies.laptime.limit_lap import LimitLap, load_car

# It has no height and shares all alike between its axles, so it is a point mass with a driver.
POINT_MASS = {
    **{"mass": 250, "yaw_inertia": 100, "cg_to_front_axle": 0.8, "cg_to_rear_axle": 0.8},
    **{"cornering_stiffness_front": 1e6, "cornering_stiffness_rear": 1e6, "friction": 1.5},
    **{"width": 1.4, "front_overhang": 0.5, "rear_overhang": 0.5, "max_steer": 0.5},
    **{"cg_height": 0.005, "front_brake_share": 0.5, "front_drive_share": 0.5},
}
GRIP, PER_AREA = 1.5 * 9.81, 1.225 / 2 / 250
WINGED = shipped("formula_student_winged.yaml")


def ring(radius, widths=(2, 2)):
    points = radius * np.exp(1j * np.linspace(0, 2 * np.pi, 200))
    return ReferencePath.from_arrays(points.real, points.imag, widths)


@pytest.fixture
def laptime(tmp_path):
    """Run the command on a path and the point mass with other keys; give its summary or status."""

    def run(path, *options, **keys):
        (car := tmp_path / "car.yaml").write_text(yaml.safe_dump(POINT_MASS | keys))
        if isinstance(path, ReferencePath):
            path.save(path := tmp_path / "path.csv")
        words = ["laptime", "--vehicle", car, "--path", path, "-o", tmp_path / "out", *options]
        status = main(list(map(str, words)))
        return status or json.loads((tmp_path / "out" / "summary.json").read_text())

    return run


def test_downforce_quickens_a_ring_and_the_racing_line_takes_its_inner_edge(laptime):
    def exact(radius, area):
        return 2 * np.pi * radius / np.sqrt(GRIP / (1 / radius - 1.5 * PER_AREA * area))

    found = laptime(ring(30), "--objective", "tracking", "--sweep", "downforce_area=0:4:3")
    expected = [exact(30, area) for area in (0, 2, 4)]
    assert found["sweeps"]["downforce_area"]["time"] == pytest.approx(expected, rel=2e-3)
    assert laptime(ring(30), downforce_area=4)["time"] == pytest.approx(exact(28.7, 4), rel=2e-3)


def test_on_a_wide_ring_all_the_power_goes_into_drag(laptime):
    found = laptime(ring(200), "--objective", "tracking", drag_area=1.5, max_power=20e3)
    speed = (20e3 / (250 * PER_AREA * 1.5)) ** (1 / 3)
    assert found["time"] == pytest.approx(400 * np.pi / speed, rel=1e-3)
    assert found["energy"] == pytest.approx(20e3 * found["time"], rel=1e-3)
    assert found["limited_by"] == {"motor": pytest.approx(1)}


def test_a_drive_curve_ends_at_the_top_speed(laptime):
    found = laptime(ring(200), "--objective", "tracking", drive_curve=[[0, 2000], [20, 900]])
    assert found["time"] == pytest.approx(400 * np.pi / 20, rel=1e-3)
    assert found["limited_by"] == {"top speed": pytest.approx(1)}


def test_an_event_is_timed_between_its_lines_whatever_the_nose(laptime):
    cones = shipped("cones_acceleration.csv")
    found = laptime(cones, "--sweep", "front_overhang=0.2:1:2", max_acceleration=8)
    time = np.sqrt(2 * 75.3 / 8) - np.sqrt(2 * 0.3 / 8)
    times = found["time"], *found["sweeps"]["front_overhang"]["time"]
    assert times == pytest.approx([time] * 3, rel=2e-3)
    assert found["energy"] == pytest.approx(250 * 8 * 75, rel=2e-3)
    assert found["limited_by"] == {"max_acceleration": pytest.approx(1)}


def test_a_sweep_of_the_nose_keeps_a_path_of_the_user_s_own_among_cones(laptime, tmp_path):
    file = tmp_path / "own.csv"
    assert main(["import", str(shipped("cones_acceleration.csv")), "-o", str(file)]) == 0
    imported = ReferencePath.load(file)
    x = np.linspace(imported.x[0] - 1.2, imported.x[-1], 100)  # a run-up to its speed
    file.write_text("x,y,speed\n" + "".join(f"{at},0,3\n" for at in x))
    found = laptime(file, "--sweep", "front_overhang=0.2:1:2")
    assert found["sweeps"]["front_overhang"]["time"] == pytest.approx([75 / 3] * 2, rel=2e-3)


def test_a_speed_limit_that_is_never_reached_does_not_change_the_braking(laptime):
    angles = np.linspace(0, 2 * np.pi, 200)
    egg = ReferencePath.from_arrays(
        60 * np.cos(angles), 25 * np.sin(angles) + 9 * np.sin(2 * angles)
    )
    soft = {"cornering_stiffness_front": 4e4, "cornering_stiffness_rear": 4e4, "max_power": 20e3}
    capped = laptime(egg, "--max-speed", 35, **soft)
    assert "top speed" not in capped["limited_by"]
    assert laptime(egg, **soft)["time"] == pytest.approx(capped["time"], rel=1e-6)


def test_the_skid_pad_counts_one_circle(laptime):
    found = laptime(shipped("cones_skid_pad.csv"), "--objective", "tracking")
    assert found["time"] == pytest.approx(2 * np.pi * np.sqrt(9.125 / GRIP), rel=0.01)


def test_the_line_is_a_path_that_gives_the_same_lap(laptime, tmp_path):
    first = laptime(shipped("track.csv"), max_power=50e3, downforce_area=3, drag_area=1)
    line = ReferencePath.load(tmp_path / "out" / "line.csv")
    assert line.closed and min(line.width_left.min(), line.width_right.min()) > 0.69
    assert line.speed.max() > 1.5 * line.speed.min()
    options = {"max_power": 50e3, "downforce_area": 3, "drag_area": 1}
    again = laptime(replace(line, speed=None), "--objective", "tracking", **options)
    assert again["time"] == pytest.approx(first["time"], rel=0.01)
    assert f"takes {again['time']:.3f} s" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "keys", "said"),
    [
        (["--sweep", "mas=1:2:3"], {}, "mass"),
        (["--sweep", "mass=200:300"], {}, "KEY=LOW:HIGH:N"),
        (["--sweep", "mass=200:300:1e6"], {}, "from 2 to 200"),
        (["--sweep", "friction=1:9:2"], {}, "friction at 9"),
        (["--sweep", "mass=200:300:2", "mass=1:2:2"], {}, "twice"),
        ([], {"max_power": 80}, "kW"),
        ([], {"drive_curve": [[10, 900], [5, 800]]}, "must rise"),
        ([], {"width": 4.5}, "does not fit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(laptime, capsys, options, keys, said):
    assert laptime(ring(30), *options, **keys) == 2
    assert said in capsys.readouterr().err


@pytest.mark.slow
def test_a_spring_reaches_the_lap_through_the_aero_map():
    """A softer spring lowers the nose in a fast bend, which only the map turns into grip."""

    def gain(car):
        cars = car, car.with_axle("front", spring_rate=20e3)
        stiff, soft = (LimitLap(one, ring(40), None, racing=False).time for one in cars)
        return stiff - soft

    car = load_car(WINGED)
    fixed = replace(car, downforce_area=3.0, suspension=replace(car.suspension, aero_map=""))
    assert gain(car) > max(gain(fixed), 0) + 0.1


@pytest.mark.slow
def test_the_driven_acceleration_event_is_near_the_cars_limit():
    car = Vehicle.load(WINGED)
    path, event = path_and_event(car, shipped("cones_acceleration.csv"))
    run = simulate(car, path, {"max_speed": 50, "max_lateral_acceleration": 20}, event=event)
    columns, limit = run.columns(), LimitLap(car, path, event, False).time
    assert run.succeeded and limit < run.summary()["event"]["time"] < 1.04 * limit
    assert columns["progress"][columns["speed"].argmax()] > 75.3


def test_a_summary_names_the_default_limit_that_set_the_pace():
    car = Vehicle.load(shipped("f1tenth.yaml"))
    held = simulate(car, ring(3, (0.5, 0.5)))
    assert "default max_lateral_acceleration" in held.text()
    assert not default_limits(held.columns(), ["max_lateral_acceleration"])
    assert not default_limits(held.columns() | {"speed": 1.5 * held.columns()["speed"]}, [])
