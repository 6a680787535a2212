"""Cars, roads and a closed loop with hooks, for the controller's tests and benchmarks."""

from dataclasses import dataclass, replace

import numpy as np

from suspkin_ros import Controller, ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.simulation.simulator import Simulator, SimulatorSettings
from suspkin_ros.track.road import Road

SEDAN = replace(Vehicle.load(shipped("sedan.yaml")), suspension=None)
SMALL = Vehicle.load(shipped("f1tenth.yaml"))
HEAVY = replace(
    SEDAN,
    mass=2400,
    yaw_inertia=4800,
    cg_to_front_axle=1.45,
    cg_to_rear_axle=1.65,
    cornering_stiffness_front=110e3,
    cornering_stiffness_rear=125e3,
    width=2.0,
    max_steer_rate=0.35,
    steer_time_constant=0.25,
)
OVERSTEERING = replace(  # critical speed 27 m/s
    SEDAN,
    cg_to_front_axle=1.55,
    cg_to_rear_axle=1.17,
    cornering_stiffness_front=85e3,
    cornering_stiffness_rear=75e3,
)
LATE = replace(SEDAN, steer_delay=0.24, steer_time_constant=0.27)


def winding(*pieces, spacing=0.5):
    """Points along (length, curvature) pieces, whose curvature blends over about 12 m."""
    fine = 0.02
    curvature = np.concatenate([np.full(round(length / fine), bend) for length, bend in pieces])
    window = np.hanning(601)
    curvature = np.convolve(np.pad(curvature, 300, "edge"), window / window.sum(), "valid")
    points = np.cumsum(np.r_[0, np.exp(1j * np.cumsum(curvature) * fine) * fine])
    return points.real[:: round(spacing / fine)], points.imag[:: round(spacing / fine)]


BENDS = winding((70, 0), (70, 0.012), (50, -0.02), (20, 0), (36, 0.07), (30, 0))


def hugging(x, y, car, side="right", **options):
    """A 3.5 m lane in which following the reference puts the body on one edge."""
    widths = 3.5 - car.width / 2, car.width / 2
    return ReferencePath.from_arrays(x, y, widths[:: 1 if side == "right" else -1], **options)


@dataclass
class Drive:
    states: list  # true ones
    plans: list
    left: np.ndarray
    right: np.ndarray
    distances: np.ndarray  # along the road

    def __getitem__(self, name):
        items = self.states if name in ("time", "x", "y", "yaw", "vx", "yaw_rate") else self.plans
        return np.array([getattr(item, name) for item in items])

    @property
    def distance(self):
        return self.distances[-1]

    @property
    def clearance(self):
        return min(self.left.min(), self.right.min())

    @property
    def given_away(self):
        """Mean clearance to the nearer edge, after the first three seconds."""
        return min(self.left[60:].mean(), self.right[60:].mean())

    @property
    def steering_rate(self):
        return np.sqrt(np.mean((np.diff(self["steer"]) / np.diff(self["time"])) ** 2))


def drive(
    car,
    path,
    seconds=400,
    *,
    start=None,
    speed=0,
    curvature=0,
    real=None,
    faults=None,
    step=None,
    laps=1,
    **kw,
):
    """Drive `laps`, or until arrival or `seconds`. `step(controller, state)` gives each plan."""
    controller = Controller(car, path, **kw)
    settings = controller.settings
    road = Road(path, settings.corridor_left, settings.corridor_right)
    start = start or road.start_pose(car)
    plant = Simulator(
        real or car, SimulatorSettings(**(faults or {})), *start, speed, curvature=curvature
    )
    progress, states, plans, distances = road.progress(), [], [], [0.0]
    while plant.time < seconds and not (path.closed and distances[-1] >= laps * road.length):
        states.append(plant.truth())
        distances.append(progress.update(states[-1].x, states[-1].y))
        state = plant.measure()
        plans.append(step(controller, state) if step else controller.step(state, plant.time))
        stopped = controller._planner.monitor.fault and not states[-1].vx
        if (plans[-1].status.name == "ARRIVED" or stopped) and seconds >= 90:
            break
        commands = plans[-1].trajectory
        plant.follow(
            plant.time, commands.time, commands.steer, commands.acceleration, commands.speed
        )
        plant.advance(settings.period)
    poses = np.array([(state.x, state.y, state.yaw) for state in states]).T
    return Drive(states, plans, *road.clearances(car, *poses), np.array(distances[1:]))
