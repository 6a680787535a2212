"""The simulated laser and boxes, against brute force."""

import math

import numpy as np
import pytest
from test_simulator import SMALL

from suspkin_ros import ReferencePath, SuspkinError, VehicleState
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.scene import BEAMS, Scene, scan_points
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.track.occupancy import OccupancyMap


@pytest.mark.parametrize("seed", range(3))
def test_each_beam_ends_where_a_fine_march_first_meets_a_wall_or_a_box(seed):
    random = np.random.default_rng(seed)
    free = random.random((40, 50)) > 0.02
    free[18:22, 23:27] = True
    grid = OccupancyMap(free, 0.1, complex(*random.normal(size=2)), random.uniform(-3, 3))
    here = grid.to_world(25.3 + 20.4j)
    pose = VehicleState(0, here.real, here.imag, random.uniform(-3, 3), 0)
    scene = Scene(f"{here.real + 1},{here.imag},0.2,0.8,0.5", grid)
    steps = np.arange(0, 2.5, 0.002)
    rays = here - np.exp(1j * (pose.yaw + np.arange(BEAMS) * math.tau / BEAMS))[:, None] * steps
    in_box = (rays - here - 1) * np.exp(-0.5j)
    solid = ~grid.is_free(rays) | ((abs(in_box.real) < 0.1) & (abs(in_box.imag) < 0.4))
    marched = np.where(solid.any(axis=1), steps[solid.argmax(axis=1)], np.inf)
    ranges = scene.ranges(pose, 2.5)
    assert np.isclose(ranges, marched, atol=0.003).mean() > 0.98  # a march can skip a corner
    assert (ranges <= marched).all() and np.isinf(ranges).any()
    ends = scan_points(ranges, pose) @ [1, 1j]
    assert abs(ends - here) == pytest.approx(ranges[np.isfinite(ranges)])


def test_the_gap_to_a_box_is_negative_also_across_a_thin_one():
    scene = Scene("2,0,0.5; 0.1,0,0.02,3; 0,1,0.4")
    ahead, across, beside = scene.box_gaps(SMALL, np.array([0j]), np.array([1 + 0j]))[:, 0]
    assert (ahead, beside) == pytest.approx((1.75 - SMALL.nose, 0.8 - SMALL.width / 2))
    assert across < 0


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [("1,2", "box 1 must be x,y"), ("1,2,1; 1,2,0", "box 2: its sides"), ("1,y,1", "number")],
)
def test_a_bad_box_is_named(boxes, cause):
    with pytest.raises(SuspkinError, match=cause):
        SimulatorSettings(boxes=boxes)


def test_a_box_is_passed_with_a_laser_and_touched_without_and_no_edges_are_claimed():
    path = ReferencePath.from_arrays(np.linspace(0, 10, 21), np.zeros(21))
    seen, blind = (
        simulate(SMALL, path, {"max_speed": 3}, SimulatorSettings(boxes="6,0.1,0.3", **laser))
        for laser in ({}, {"scan_range": 0})
    )
    assert seen.succeeded and seen.summary()["box_clearance"] > 0
    assert seen.summary()["min_clearance"] is None and "inside" not in seen.text()
    assert not blind.succeeded and blind.verdict().endswith("touched box 1.")
