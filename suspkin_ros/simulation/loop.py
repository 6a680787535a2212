"""The closed loop without ROS: the same controller, alignment and simulator, called in turn."""

from __future__ import annotations

import math
from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np
from tqdm import tqdm

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.controller import Controller
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.scene import Scene, scan_points
from suspkin_ros.simulation.settings import SimulatorSettings, Start
from suspkin_ros.simulation.simulator import Simulator
from suspkin_ros.track.events import Event
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.track.road import Road
from suspkin_ros.vehicle.parameters import Vehicle

Pose = tuple[float, float, float]  # x and y of the rear axle, and yaw
SPIN_SPEED = 1.0  # m/s: a rear axle that slides faster than this, and than it rolls, has spun


def simulate(
    vehicle: Vehicle,
    path: ReferencePath,
    settings: Mapping[str, Any] | None = None,
    simulator: SimulatorSettings | None = None,
    laps: float = 1,
    *,
    true_vehicle: Vehicle | None = None,
    start: Start | None = None,
    pose: Pose | None = None,
    about: Mapping[str, Any] | None = None,
    event: Event | None = None,
) -> Run:
    """Drive from the path's start until the car is done, spins or stalls. No file is written.

    `settings` are the controller's. It believes `vehicle`; the simulator drives `true_vehicle`,
    if there is one. Given the rear axle's `pose` (x, y, yaw), the car starts there instead,
    running straight. The run holds the true states, not the measured ones. An `event`'s cones
    and rules judge it too.
    """
    controller = Controller(vehicle, path, **(settings or {}))
    chosen = controller.settings
    vehicle = true_vehicle or vehicle
    road = Road(path, chosen.corridor_left, chosen.corridor_right)
    pose, speed, curvature = _place(road, vehicle, start or Start(), pose)
    car = Simulator(vehicle, simulator, *pose, speed, curvature=curvature)
    scene = Scene(car.settings.boxes, path.grid)
    run = Run(vehicle, road, laps, {"margin": chosen.margin, **(about or {})}, event, scene)
    total = math.ceil(run.distance)
    with tqdm(desc=chosen.margin, total=total, unit="m", disable=None, leave=False) as bar:
        while not (run.done or run.ended):
            alignments = car.align()
            truth, measured = car.truth(), car.measure()
            if reach := car.settings.laser_range(vehicle.wheelbase):
                ranges = scene.ranges(car.truth(as_measured=True), reach)
                controller.set_obstacles(scan_points(ranges, measured))
            started = perf_counter()
            plan = controller.step(measured, now=car.time)
            run.add(truth, plan, alignments, perf_counter() - started)
            commands = plan.trajectory
            car.follow(
                car.time, commands.time, commands.steer, commands.acceleration, commands.speed
            )
            car.advance(chosen.period)
            bar.update(max(min(int(run.progress), total) - bar.n, 0))
            spun = not abs(truth.vy or 0.0) < max(abs(truth.vx), SPIN_SPEED)
            run.ended = "the car spun" if spun else run.stalled
    return run


def _place(
    road: Road, vehicle: Vehicle, start: Start, pose: Pose | None
) -> tuple[Pose, float, float]:
    """Give the pose in which the car starts, its signed speed, and the curvature that it steers."""
    if pose:
        return pose, start.start_speed, 0.0
    if start.start_distance >= road.length:
        raise SuspkinError(f"start_distance must be less than the path's {road.length:.1f} m")
    x, y, yaw = road.start_pose(vehicle, start.start_distance)
    ahead = start.start_distance + vehicle.wheelbase * np.arange(3)
    points = road.centre.at(ahead)
    if start.start_offset is not None:
        x = float(points[0].real - start.start_offset * math.sin(yaw))
        y = float(points[0].imag + start.start_offset * math.cos(yaw))
    first, second = np.diff(points)
    curvature = float(np.angle(second * first.conjugate())) / vehicle.wheelbase
    direction = np.sign(math.cos(np.angle(first) - yaw) * start.start_speed).item()
    return (x, y, yaw + start.start_heading), direction * start.start_speed, direction * curvature
