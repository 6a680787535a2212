"""Simulated drives, as logs and as bags, for the tests and benchmarks of replay and identify."""

import math
from dataclasses import replace

import numpy as np
import pytest

from suspkin_ros.bags.log import Log, Series
from suspkin_ros.cli import main
from suspkin_ros.simulation.settings import SimulatorSettings
from suspkin_ros.simulation.simulator import Simulator

PERIOD = 0.05
COLUMNS = ("time", "x", "y", "yaw", "speed", "vy", "yaw_rate", "steer", "steer_command")


def weave(car, seconds=90, speed=15.0, lateral=3.0, seed=0):
    """Give a test driver's commands: steps and a slalom, at a speed that swells and fades."""
    random = np.random.default_rng(seed)
    time = np.arange(0, seconds, PERIOD)
    steps = random.uniform(-0.7, 0.7, len(time))[(time / 1.3).astype(int)]
    speeds = speed * (1 + 0.25 * np.sin(time / 6))
    bend = lateral * (steps + 0.3 * np.sin(3.1 * time)) / speeds**2
    return np.arctan(bend * car.wheelbase), np.gradient(speeds, PERIOD)


def row(state, command):
    pose = state.time, state.x, state.y, state.yaw
    return *pose, state.vx, state.vy, state.yaw_rate, state.steer, command


def simulated_drive(car, seconds=90, speed=15.0, lateral=3.0, commands=None, **faults):
    """Give the columns that the simulator's sensors read."""
    plant, rows = (
        Simulator(car, SimulatorSettings(**{"saturating_tyres": False, **faults}), speed=speed),
        [],
    )
    commands = commands or weave(car, seconds, speed, lateral, faults.get("seed", 0))
    for steer, acceleration in zip(*commands, strict=True):
        plant.align()
        rows.append(row(plant.measure(), steer))
        plant.follow(plant.time, [0, 1], [steer] * 2, [acceleration] * 2)
        plant.advance(PERIOD)
    return dict(zip(COLUMNS, np.array(rows).T, strict=True))


def random_drive(car, seed, seconds=45):
    """Give a noisy drive with random tyres, steering and sensor places, and those values."""
    ranges = {
        "cornering_stiffness_front": (70e3, 100e3),
        "cornering_stiffness_rear": (90e3, 140e3),
        "steer_gain": (0.8, 1.2),
        "steer_offset": (-0.02, 0.02),
        "steer_time_constant": (0.05, 0.3),
        "steer_delay": (0.0, 0.25),
    }
    random = np.random.default_rng(seed)
    truth = {key: random.uniform(*ends) for key, ends in ranges.items()}
    faults = {"sensor_noise": 1, "saturating_tyres": True, "seed": seed}
    drive = simulated_drive(replace(car, **truth), seconds, lateral=5, **faults)
    pose, twist = random.uniform(-0.5, 2.5, 2)
    drive["x"] += pose * np.cos(drive["yaw"])
    drive["y"] += pose * np.sin(drive["yaw"])
    drive["vy"] += twist * drive["yaw_rate"]
    return drive, truth | {"base_link_offset": pose, "velocity_offset": twist}


def as_log(columns, without=()):
    names = [name for name in columns if name not in ("time", *without)]
    values = columns | {"yaw": np.unwrap(columns["yaw"])}
    return Log({name: Series(columns["time"], values[name]) for name in names}, {}, "", [])


def write_csv(file, columns):
    table = np.column_stack(list(columns.values()))
    np.savetxt(file, table, "%.9g", ",", header=",".join(columns), comments="")
    return file


def read_csv(file):
    table = np.genfromtxt(file, delimiter=",", names=True)
    return {name: table[name] for name in table.dtype.names}


def suspkin(capsys, *words):
    """Run a command in this process; give its status and all that it printed."""
    status = main(list(map(str, words)))
    return status, "".join(capsys.readouterr())


class Tape:
    """Writes a bag through `rosbags` alone. Messages are given as dicts of their set fields."""

    def __init__(self, folder, storage="MCAP", compression="NONE", types=None):
        pytest.importorskip("rosbags", reason="needs the `bags` extra")
        from rosbags import rosbag2, typesys

        self.folder, self.connections = folder, {}
        self.store = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
        for name, text in (types or {}).items():
            self.store.register(typesys.get_types_from_msg(text, name))
        plugin = rosbag2.StoragePlugin[storage]
        self.writer = rosbag2.Writer(folder, version=8, storage_plugin=plugin)
        mode = rosbag2.CompressionMode[compression]
        self.writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def add(self, topic, kind, logged, **fields):
        kind = kind.replace("/", "/msg/")
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        data = self.store.serialize_cdr(self._message(kind, fields), kind)
        self.writer.write(self.connections[topic], round(logged * 1e9), data)

    def odometry(self, time, x, y, yaw, speed, vy=0.0, yaw_rate=0.0, **options):
        turn = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
        self.add(
            options.get("topic", "/odom"),
            "nav_msgs/Odometry",
            options.get("logged", time),
            header=header(time, options.get("frame", "map")),
            child_frame_id="base_link",
            pose={"pose": {"position": {"x": x, "y": y}, "orientation": turn}},
            twist={"twist": {"linear": {"x": speed, "y": vy}, "angular": {"z": yaw_rate}}},
        )

    def joints(self, topic, time, **positions):
        fields = {"name": list(positions), "position": list(positions.values())}
        self.add(topic, "sensor_msgs/JointState", time, header=header(time), **fields)

    def path(self, topic, time, x, y, frame="map"):
        poses = [{"pose": {"position": {"x": a, "y": b}}} for a, b in zip(x, y, strict=True)]
        self.add(topic, "nav_msgs/Path", time, header=header(time, frame), poses=poses)

    def _message(self, kind, given):
        fields = self.store.fielddefs[kind][1]
        return self.store.types[kind](*(self._value(*one, given.get(name)) for name, one in fields))

    def _value(self, form, detail, given):
        if form.name == "NAME":
            return self._message(detail, given or {})
        if form.name == "BASE":
            return given or ("" if detail[0] == "string" else 0)
        (inner, inner_detail), count = detail
        if inner.name == "BASE" and inner_detail[0] != "string":
            return np.array(
                [0] * count * (form.name == "ARRAY") if given is None else given, inner_detail[0]
            )
        return [self._value(inner, inner_detail, one) for one in given or ()]


def header(time, frame=""):
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}
