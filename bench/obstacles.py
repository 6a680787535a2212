"""What a laser's scan adds to a step: python bench/obstacles.py. Times are of this process's CPU.

Two 1:10 cars lap the shipped hall, and their controllers take turns. One is given
a new scan of 1,080 points before each step, and the other is given none.
"""

from __future__ import annotations

import time

import numpy as np

from suspkin_ros import Controller, ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.scene import Scene, scan_points
from suspkin_ros.simulation.simulator import Simulator, SimulatorSettings
from suspkin_ros.track.road import Road

CAR = Vehicle.load(shipped("f1tenth.yaml"))
SETTINGS = {"objective": "racing", "max_speed": 6, "max_lateral_acceleration": 6}
CASES = {"walls": "", "walls and two boxes": "6,-0.4,0.35;12.5,4,0.35"}
SECONDS, REACH = 20.0, 30.0  # s, m


def step_times(path: ReferencePath, scene: Scene) -> np.ndarray:
    """Give each step's time (ms) with a scan, and that of a plain step on a lap of its own."""
    controllers = [Controller(CAR, path, **SETTINGS) for _ in range(2)]
    start = Road(path).start_pose(CAR)
    cars = [Simulator(CAR, SimulatorSettings(sensor_noise=1), *start, 0.0) for _ in range(2)]
    times = []
    while cars[0].time < SECONDS:
        for controller, car in zip(controllers, cars, strict=True):
            state, scanning = car.measure(), car is cars[0]
            points = scan_points(scene.ranges(car.truth(), REACH), state)
            began = time.process_time()
            if scanning:
                controller.set_obstacles(points)
            plan = controller.step(state).trajectory
            times.append(time.process_time() - began)
            car.follow(car.time, plan.time, plan.steer, plan.acceleration, plan.speed)
            car.advance(controller.settings.period)
    return 1e3 * np.reshape(times, (-1, 2)).T


def main() -> None:
    """Print the median, mean and slowest step, each with its ratio to the plain one."""
    path = ReferencePath.load(shipped("hall.yaml"))
    print("| Scan of | Median (ms) | Mean (ms) | Slowest (ms) |\n|---|---|---|---|")
    for name, boxes in CASES.items():
        times = step_times(path, Scene(boxes, path.grid))
        figures = (measure(times, axis=1) for measure in (np.median, np.mean, np.max))
        cells = (f"{scan:.2f}, {scan / plain:.1f} times plain" for scan, plain in figures)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
