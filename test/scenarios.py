"""Seeded random cars, roads, sensors and takeovers, each plan's true error, and races."""

from dataclasses import replace

import numpy as np
from cone_maps import cone_map
from rig import SEDAN, drive, hugging, winding
from scipy.interpolate import CubicSpline

from suspkin_ros import ReferencePath, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.common.notes import listening
from suspkin_ros.control.estimation.actuators import Steering
from suspkin_ros.control.estimation.plan_errors import lead_time
from suspkin_ros.simulation.loop import simulate
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.track.cone_file import NAMES, read_cones
from suspkin_ros.track.cones import cone_track
from suspkin_ros.track.events import lay_out
from suspkin_ros.track.road import Road


def random_car(random):
    """Anything from a city car to a van, understeering or oversteering."""
    wheelbase, rear_share = random.uniform(1.9, 3.8), random.uniform(0.38, 0.58)
    mass = random.uniform(170, 250) * wheelbase**2
    front, rear = rear_share * wheelbase, (1 - rear_share) * wheelbase
    return replace(
        SEDAN,
        mass=mass,
        yaw_inertia=mass * front * rear * random.uniform(0.8, 1.2),
        cg_to_front_axle=front,
        cg_to_rear_axle=rear,
        cg_height=random.uniform(0.15, 0.25) * wheelbase,
        cornering_stiffness_front=mass * (1 - rear_share) * random.uniform(80, 160),
        cornering_stiffness_rear=mass * rear_share * random.uniform(120, 200),
        width=random.uniform(1.4, 2.2),
        front_overhang=random.uniform(0.3, 1.1),
        rear_overhang=random.uniform(0.3, 1.3),
        max_steer_rate=random.uniform(0.3, 1.5),
        steer_time_constant=random.uniform(0.03, 0.3),
        steer_delay=random.choice([0, 0, 0.05, 0.1]),
    )


def random_faults(random):
    """What the controller is not told. Each fault is there half of the time."""

    def maybe(low, high):
        return random.uniform(low, high) * random.integers(2)

    return {
        "front_stiffness_scale": random.uniform(0.75, 1.25),
        "rear_stiffness_scale": random.uniform(0.75, 1.25),
        "odometry_latency": maybe(0, 0.12),
        "odometry_jitter": maybe(0, 0.1),
        "sensor_noise": maybe(0.5, 2),
        "heading_bias": maybe(-0.015, 0.015),
        "extra_steer_offset": maybe(-0.015, 0.015),
        "steer_backlash": maybe(0, 0.004),
        "crossfall": maybe(-0.07, 0.07),
        "crossfall_wavelength": random.uniform(150, 500),
        "side_wind": maybe(-10, 10),
        "slope": maybe(-0.05, 0.05),
        "missing_sensors": str(random.choice(["", "vy", "vy", "vy,steer"])),
        "seed": int(random.integers(2**31)),
    }


def random_drive(seed, bends=14, **settings):
    """Drive along one edge of a lane: from rest, or for odd seeds taken over at speed in a bend."""
    random = np.random.default_rng(seed)
    car, top = random_car(random), random.uniform(12, 25)
    curvatures = random.uniform(-1, 1, bends) ** 3 * 0.05
    first = random.uniform(-0.03, 0.03) if seed % 2 else 0.0
    pieces = zip(random.uniform(20, 70, bends), curvatures, strict=True)
    path = hugging(*winding((70, first), *pieces, (30, 0)), car, random.choice(["left", "right"]))
    speed = min(top, np.sqrt(random.uniform(1, 4) / abs(first))) if first else 0.0
    start = Road(path).start_pose(car, 10.0)
    faults = random_faults(random)
    options = {"start": start, "speed": speed, "curvature": first, "faults": faults}
    return car, drive(car, path, 90, max_speed=top, **options, **settings)


TROUBLES = {  # the simulator's settings for each, from a generator
    "late steering": lambda r: {"extra_steer_delay": r.uniform(0.08, 0.3)},
    "lagging steering": lambda r: {"extra_steer_lag": r.uniform(0.1, 0.3)},
    "slow steering": lambda r: {"steer_rate_scale": r.uniform(0.25, 0.6)},
    "outliers": lambda r: {"outlier_size": r.uniform(0.5, 5), "outlier_interval": r.uniform(1, 6)},
    "bad gyro": lambda r: [{"yaw_rate_scale": 0}, {"yaw_rate_from_command": 1}][r.integers(2)],
    "uncertain pose": lambda r: {"position_sigma": r.uniform(0.03, 0.1)},
    "weak brakes": lambda r: {"brake_scale": r.uniform(0.35, 0.7)},
    "hills": lambda r: {"slope": r.uniform(-0.15, 0.15), "slope_wavelength": r.uniform(100, 400)},
    "held": lambda r: {"held_after": r.uniform(0, 2), "held_for": r.uniform(1, 4)},
    "low grip": lambda r: {
        "friction_scale": r.uniform(0.3, 0.7),
        "friction_scale_after": r.uniform(50, 200),
        "friction_scale_length": r.uniform(50, 150),
    },
}


def troubled_drive(seed, count):
    """Drive along an edge with noisy, late sensors, wrong tyres, and `count` of the troubles."""
    random = np.random.default_rng(seed)
    car, top = random_car(random), random.uniform(10, 30)
    pieces = zip(random.uniform(20, 60, 7), random.uniform(-1, 1, 7) ** 3 * 0.05, strict=True)
    path = hugging(*winding((90, 0), *pieces, (40, 0)), car, random.choice(["left", "right"]))
    faults = {
        "front_stiffness_scale": random.uniform(0.85, 1.15),
        "rear_stiffness_scale": random.uniform(0.85, 1.15),
        "odometry_latency": random.uniform(0, 0.06),
        "sensor_noise": random.uniform(0, 1.5),
        "missing_sensors": str(random.choice(["", "vy", "vy,steer"])),
        "seed": seed,
    }
    speed = random.choice([0, min(top, 18)])
    troubles = random.choice(list(TROUBLES), count, replace=False).tolist()
    for name in troubles:
        faults |= TROUBLES[name](random)
    x, y, yaw = Road(path).start_pose(car, 10.0)
    start = x, np.sign(y) * (1.75 - car.width / 2), yaw  # in the middle of the lane
    speed *= "held" not in troubles

    run = drive(car, path, 90, start=start, speed=speed, faults=faults, max_speed=top)
    return car, troubles, run


def true_errors(car, run):
    """Give how far the body lay from each plan one lead time on, and that plan's margin there."""
    steps = round(lead_time(car, Steering.of(car)) / 0.05)
    moving = [k for k, plan in enumerate(run.plans[:-steps]) if plan.speed and run.states[k].vx > 1]
    plans = [run.plans[k].trajectory for k in moving]
    times, lead, later = plans[0].time, steps * 0.05, np.add(moving, steps)
    place = CubicSpline(times, [plan.x + 1j * plan.y for plan in plans], axis=1)
    yaw = CubicSpline(times, [plan.yaw for plan in plans], axis=1)
    gap = (run["x"] + 1j * run["y"])[later] - place(lead)
    delay = (gap / (place(lead, 1) + 1e-9)).real.clip(-0.2, 0.2)  # early or late is no error
    gap -= place(lead, 1) * delay + place(lead, 2) * delay**2 / 2
    across = (gap * np.exp(-1j * yaw(lead))).imag
    turn = np.angle(np.exp(1j * (run["yaw"][later] - yaw(lead) - yaw(lead, 1) * delay)))
    errors = np.maximum(abs(across + car.nose * turn), abs(across - car.rear_overhang * turn))
    return errors, np.array([np.interp(lead, times, plan.margin_left) for plan in plans])


def circuit(size, half_width):
    """A loop of hairpins and fast bends, about 8 `size` long."""
    angle = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    radius = size * (
        1 + 0.4 * np.cos(2 * angle) + 0.2 * np.sin(3 * angle) + 0.07 * np.cos(5 * angle)
    )
    points = radius * np.exp(1j * angle)
    return ReferencePath.from_arrays(points.real, points.imag, (half_width,) * 2, closed=True)


def shipped_cones():
    found = read_cones(shipped("cones.csv"))
    return cone_track(found["blue"], found["yellow"]).path


RACES = {  # the car, the track and the top speed
    "sedan": lambda: (Vehicle.load(shipped("sedan.yaml")), circuit(90, 2.0), 35),
    "formula_student": lambda: (Vehicle.load(shipped("formula_student.yaml")), shipped_cones(), 25),
    "f1tenth": lambda: (Vehicle.load(shipped("f1tenth.yaml")), circuit(9, 0.8), 8),
}


def race(car, path, top, faults, wet_later=False, **settings):
    """Drive two laps from rest with all the grip. Give the drive and the second lap's time."""
    length = Road(path).length
    faults = faults | {"friction_scale_after": length * wet_later}
    limits = {"max_speed": top, "max_lateral_acceleration": 40, "objective": "racing"}
    run = drive(car, path, 150, faults=faults, laps=2, **limits | settings)
    ends = np.interp([length, 2 * length], np.maximum.accumulate(run.distances), run["time"])
    return run, ends[1] - ends[0] if run.distance >= 2 * length else np.inf


def random_autocross(seed, extra_mass=0.0):
    """Race a random four-wheel Formula Student car, with or without wings, among cones."""
    random = np.random.default_rng(seed)
    car = Vehicle.load(shipped(f"formula_student{'_winged' * (seed % 3 == 0)}.yaml"))
    mass, rear_share = random.uniform(180, 290), random.uniform(0.48, 0.58)
    stiffness = mass * random.uniform(100, 230)  # N/rad, from a soft tyre to a stiff slick
    car = replace(
        car,
        mass=mass + extra_mass,
        yaw_inertia=mass * random.uniform(0.38, 0.55),
        cg_to_front_axle=1.54 * rear_share,
        cg_to_rear_axle=1.54 * (1 - rear_share),
        cg_height=random.uniform(0.24, 0.32),
        cornering_stiffness_front=stiffness * random.uniform(0.85, 1.0),
        cornering_stiffness_rear=stiffness * random.uniform(1.05, 1.3),
        friction=random.uniform(1.15, 1.6),
        max_steer_rate=random.uniform(1.5, 4),
        steer_time_constant=random.uniform(0.02, 0.08),
        max_acceleration=random.uniform(6, 14),
        max_deceleration=random.uniform(10, 22),
        front_brake_share=random.uniform(0.6, 0.75),
    ).with_axle("front", bar_rate=random.uniform(0, 600))
    _, blue, yellow = cone_map(seed, missing=0, false=0, recoloured=0, width=random.uniform(3, 4))
    cones = dict.fromkeys(NAMES, np.zeros(0, complex)) | {"blue": blue, "yellow": yellow}
    with listening(lambda note: None):
        event = lay_out(cones, car, "autocross")
        limits = {"objective": "racing", "max_speed": 30, "max_lateral_acceleration": 30}
        return simulate(car, event.path, limits, SimulatorSettings(plant="four_wheel"), event=event)


def point_mass_lap(car, path, top):
    """Give a flying lap's time on the path, within a friction circle, the drive and brakes."""
    points = np.append(path.x + 1j * path.y, complex(path.x[0], path.y[0]))
    along = np.r_[0, np.cumsum(abs(np.diff(points)))]
    points = CubicSpline(along, points, bc_type="periodic")(np.linspace(0, along[-1], 501)[:-1])
    chords = np.roll(points, -1) - points
    bends, grip = abs(np.angle(chords / np.roll(chords, 1))) / abs(chords), 9.81 * car.friction
    squares = np.minimum(top**2, grip / bends)
    for way, most in ((1, car.max_acceleration), (-1, car.max_deceleration)):
        for here in np.arange(0, 1000 * way, way) % 500:
            spare = min(np.sqrt(max(grip**2 - (squares[here] * bends[here]) ** 2, 0)), most)
            after = (here + way) % 500
            squares[after] = min(squares[after], squares[here] + 2 * spare * abs(chords[here]))
    return np.sum(abs(chords) / np.sqrt(squares))
