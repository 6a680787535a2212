"""Whole laps in closed loop on awkward roads. bench/tracks.py drives every public track."""

import numpy as np
import pytest

from suspkin_ros import Controller, ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.simulator import Simulator
from suspkin_ros.track.cone_file import read_cones
from suspkin_ros.track.cones import cone_track
from suspkin_ros.track.road import Road


def car(name):
    return Vehicle.load(shipped(f"{name}.yaml"))


def safe_lap(name, path, **settings):
    summary = simulate(car(name), path, settings).summary()
    assert summary["finished"] and summary["min_clearance"] > 0
    return summary["duration"]


@pytest.fixture(scope="module")
def cones():
    found = read_cones(shipped("cones.csv"))
    return cone_track(found["blue"], found["yellow"]).path


def test_a_cone_track_is_lapped_from_its_map(cones):
    assert safe_lap("formula_student", cones, max_lateral_acceleration=8) < 25


def test_a_cone_track_is_lapped_from_a_rolling_15_m_path_with_bounds(cones):
    vehicle, road = car("formula_student"), Road(cones)
    middle, edges = np.column_stack([cones.x, cones.y]), [edge[:-1] for edge in road.edges()]
    controller = Controller(vehicle, max_lateral_acceleration=8)
    plant, tracker = Simulator(vehicle, None, *road.start_pose(vehicle)), road.progress()
    random, poses = np.random.default_rng(0), []

    def seen(points, state, spacing):
        """The 15 m from beside the car on, as a perception stack gives them."""
        points = np.roll(points, -np.hypot(*(points - [state.x, state.y]).T).argmin(), axis=0)
        along = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
        window = points[np.unique(np.searchsorted(along, np.arange(0, 15.1, spacing)))]
        return window + random.normal(0, 0.02, window.shape)

    while tracker.update((state := plant.truth()).x, state.y) < road.length:
        assert plant.time < 40
        if len(poses) % 2 == 0:
            path = ReferencePath.from_arrays(*seen(middle, state, 1.5).T)
            controller.set_path(path.with_edges(*(seen(edge, state, 3.0) for edge in edges)))
        poses.append((state.x, state.y, state.yaw))
        commands = controller.step(plant.measure()).trajectory
        plant.follow(plant.time, commands.time, commands.steer, commands.acceleration)
        plant.advance(controller.settings.period)
    assert np.min(road.clearances(vehicle, *np.transpose(poses))) > 0.2


def test_a_figure_of_eight_is_driven_whole():
    angle = np.linspace(0, 2 * np.pi, 200)
    path = ReferencePath.from_arrays(45 * np.sin(angle), 18 * np.sin(2 * angle), (1.75, 1.75))
    assert safe_lap("sedan", path, max_speed=10) > Road(path).length / 10


def test_square_corners_are_driven_on_the_road():
    path = ReferencePath.from_arrays([0, 25, 25, 50], [0, 0, 25, 25], (2.6, 2.6))
    assert safe_lap("sedan", path) < 40


@pytest.mark.slow
@pytest.mark.parametrize("name", ["centerline", "raceline"])
def test_spielberg_is_lapped_by_the_small_car(data, name):
    folder = data / "f1tenth_tracks"
    path = ReferencePath.load(folder / f"Spielberg_{name}.csv", folder / "Spielberg_centerline.csv")
    assert safe_lap("f1tenth", path, max_speed=6) < 70


@pytest.mark.slow
def test_racing_on_norisring_is_safe_and_faster_even_from_rest(data):
    path = ReferencePath.load(data / "tum_tracks" / "Norisring.csv")
    assert safe_lap("sedan", path, objective="racing") < 0.97 * safe_lap("sedan", path)
