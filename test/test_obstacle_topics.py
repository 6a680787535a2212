"""What the controller node makes of a scan, a costmap, bounds and a stack's limits."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from ros_support import grid, idle_controller, links, odometry, path, scan, straight

# isort: split
from ros_stacks import off_circle, small_car, wall_costs, wall_gap
from scipy.spatial.transform import Rotation

from suspkin_ros import Status
from suspkin_ros.messages.follower import PathFollower
from suspkin_ros.messages.settings import InputSettings


class Rig:
    """The 1:10 car's follower on a straight along x. `given` holds the last obstacles."""

    def __init__(self, monkeypatch, **settings):
        self.answers, self.given, self.time = [], None, 100.0
        controller = idle_controller("f1tenth.yaml", max_speed=2)
        self.follower = PathFollower(controller, InputSettings(**settings), self.answers.append)
        self.follower.on_reference(straight())
        self.obstacles, passed_on = self.follower.obstacles, controller.set_obstacles

        def take(points, radius=0.0):
            self.given, self.radius = points, radius
            passed_on(points, radius)

        monkeypatch.setattr(controller, "set_obstacles", take)

    def step(self, *pose, vx=0.0, **more):
        self.time += 0.05
        self.follower.on_odometry(odometry(self.time, *pose, vx=vx, **more))
        return self.answers[-1].plan

    def drive(self, seconds, top_speed=math.inf):
        car, history = small_car(), []
        for _ in range(round(seconds / 0.05)):
            now = car.truth()
            plan = self.step(now.x, now.y, now.yaw, vx=now.vx, yaw_rate=now.yaw_rate)
            car.follow(
                now.time, [0, 1], [plan.steer] * 2, [0] * 2, [min(plan.speed, top_speed)] * 2
            )
            car.advance(0.05)
            history.append((now, plan))
        return history


@pytest.fixture
def rig(monkeypatch):
    return Rig(monkeypatch)


@pytest.mark.parametrize("roll", [0, math.pi], ids=["upright", "upside down"])
@pytest.mark.parametrize("on_car", [True, False], ids=["mounted", "placed by TF"])
def test_a_scan_lands_on_the_wall_that_a_turning_car_saw_earlier(rig, roll, on_car):
    """The wall is x = 6 in `odom`, which lies 2 m along `map`. The sweep takes 40 ms."""

    def laser(time):
        yaw, x = 2 * (time - 100.1), 5 * (time - 100)
        return x, yaw, x + 0.3 * np.cos(yaw)

    stamp, angles = 100.08, np.linspace(-0.8, 0.8, 41)
    _, yaw, x = laser(stamp + 0.001 * np.arange(41))
    ranges = (6 - x) / np.cos(yaw + math.cos(roll) * angles)
    mount = "base_link", "laser", (0.3, 0, 0.1), Rotation.from_euler("x", roll).as_quat()
    if not on_car:
        turn = Rotation.from_euler("ZX", [yaw[0], roll]).as_quat()
        mount = "odom", "laser", (x[0], 0.3 * math.sin(yaw[0]), 0.1), turn
    rig.follower.frames.add(links(mount, ("map", "odom", (2, 0, 0), (0, 0, 0, 1))), static=True)
    rig.obstacles.on_scan(scan(ranges, stamp, "laser", -0.8, 0.8, time_increment=0.001))
    for ready in (False, False, True, True):
        x, yaw, _ = laser(rig.time + 0.05)
        rig.step(x, 0.0, yaw, frame="odom")
        assert (rig.given is not None) == ready
    np.testing.assert_allclose(rig.given[:, 0], np.full(41, 8.0), atol=1e-4)


def test_invalid_returns_and_the_cars_own_body_are_no_obstacles(rig):
    ranges = [math.nan, math.inf, -math.inf, 30.0, 0.0, 0.2, 0.44, 5.0]
    rig.obstacles.on_scan(scan(ranges, 0.0, first=0.0, last=0.0, range_min=0.1))
    rig.step(1.0)
    np.testing.assert_allclose(rig.given, [[6.0, 0.0]])


def test_a_scan_without_a_transform_stops_the_car_and_names_its_frame(rig):
    rig.obstacles.on_scan(scan([5.0], 0.0, "laser"))
    plan = rig.step(vx=1.0)
    assert plan.status is Status.FAULT and "'laser'" in plan.reason


def patch(x, y, costs, time=0.0):
    """Give what an `OccupancyGridUpdate` holds."""
    header, (height, width) = grid(costs, time=time).header, costs.shape
    return SimpleNamespace(header=header, x=x, y=y, width=width, height=height, data=costs.ravel())


def test_only_a_costmaps_lethal_cells_count_and_updates_change_them(rig):
    costs = np.array([[0, 99, -1], [50, 0, 100]])
    rig.obstacles.on_costmap(grid(costs, (10, 5, math.pi / 2), cell=0.5, time=7.0))
    rig.step()
    np.testing.assert_allclose(rig.given, [[10 - 0.75, 5 + 1.25]])
    assert rig.radius == pytest.approx(math.hypot(0.25, 0.25))
    rig.obstacles.on_costmap_update(patch(0, 0, np.full((2, 3), 100), time=6.0))  # out of date
    rig.obstacles.on_costmap_update(patch(1, 1, np.array([[100, 98]]), time=8.0))
    rig.step()
    np.testing.assert_allclose(rig.given, [[10 - 0.75, 5 + 0.75]])


def test_a_malformed_costmap_stops_the_car_until_a_good_one_comes(rig):
    good, short, flat = (grid(np.zeros((2, 2), int), cell=cell) for cell in (1.0, 1.0, 0.0))
    short.data.pop()
    for message, cause in ((short, "3 values"), (flat, "resolution"), (good, "")):
        rig.obstacles.on_costmap(message)
        plan = rig.step()
        assert cause in plan.reason and (plan.status is Status.FAULT) == bool(cause)
    rig.obstacles.on_costmap_update(patch(1, 1, np.zeros((2, 2), int)))
    assert "outside its grid" in rig.step().reason


@pytest.mark.parametrize(
    ("topic", "sent", "latched", "faults"),
    [
        ("scan", [2, 3, 12], True, range(7, 12)),
        ("costmap", [2, 3, 12], True, range(7, 12)),
        ("costmap", [3], False, range(7, 15)),
        ("costmap", [0], True, []),
        ("costmap", [0, 8], True, []),
    ],
    ids=["scan", "Nav2's costmap", "volatile", "latched map", "map that is replaced"],
)
def test_what_has_come_and_stops_coming_brakes_the_car(monkeypatch, topic, sent, latched, faults):
    rig, found = Rig(monkeypatch, scan_timeout=0.22, costmap_timeout=0.22), []
    for index in range(15):
        if topic == "scan" and index >= sent[0]:  # a driver that hangs may repeat its last scan
            rig.obstacles.on_scan(scan([20.0], 100 + 0.05 * max(i for i in sent if i <= index)))
        elif index in sent:
            rig.obstacles.on_costmap(grid(np.zeros((2, 2), int)), latched)
        if (plan := rig.step(0.05 * index, vx=1.0)).status is Status.FAULT:
            assert f"no {topic} has come" in plan.reason and plan.acceleration < 0
            found.append(index)
    assert found == list(faults)


@pytest.mark.parametrize("source", ["nothing", "costmap", "bounds"])
def test_the_body_keeps_off_a_wall_that_the_reference_would_touch(rig, source):
    if source == "costmap":
        rig.obstacles.on_costmap(wall_costs())
    elif source == "bounds":
        rig.follower.on_bound("left", path([(-1, 1), (2, 1), (3, 0.1), (5, 0.1), (6, 1), (12, 1)]))
    history = rig.drive(4)
    assert history[-1][0].x > 5.5
    assert (wall_gap(history) > 0) == (source != "nothing")
    assert math.isnan(history[0][1].telemetry.clearance) or source != "nothing"


def test_a_drive_that_is_held_back_teaches_nothing_and_is_still_steered(rig):
    angles = np.linspace(0, 5, 100)
    rig.follower.on_reference(path(np.c_[1.2 * np.sin(angles), 1.2 - 1.2 * np.cos(angles)]))
    rig.follower.on_speed_override(True)
    history = rig.drive(3, top_speed=0.8)
    last = history[-1][1]
    assert last.status is Status.DRIVING and not last.findings
    assert abs(last.telemetry.slope_force) < 0.05 and off_circle(history, 1.2) < 0.05


def test_enable_lifts_a_fault_unless_it_is_a_switch_that_was_held_all_along(rig, monkeypatch):
    resumed = []
    monkeypatch.setattr(rig.follower.controller, "resume", lambda: resumed.append(index))
    for index in range(50):
        if index in (0, 5, 10, 15, 45):
            rig.follower.on_enable(True)
        rig.step()
    assert resumed == [0, 45]


def test_a_speed_limit_only_lowers_the_top_speed_and_outlasts_a_change_of_it(rig):
    def limit(value, percentage=False):
        rig.follower.on_speed_limit(SimpleNamespace(speed_limit=value, percentage=percentage))
        return rig.follower.controller.settings.max_speed

    assert [limit(1.5), limit(9.0), limit(0.0), limit(25.0, True)] == [1.5, 2, 2, 0.5]
    rig.follower.configure(max_speed=4)
    assert max(state.vx for state, _ in rig.drive(2)) == pytest.approx(1.0, rel=0.05)
    assert limit(math.nan) == 1 and limit(0.0) == 4
