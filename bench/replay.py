"""Time and memory of `suspkin replay`, for a bag and for one ten times as long.

    python bench/replay.py

Each bag holds odometry, steering and four wheel travels at 50 Hz along a winding road, and no
reference: so the driven line, which grows with the bag, is part of the cost. Each replay is a
process of its own. The peer is the same bag read and decoded by `rosbags`, with nothing done.
"""

from __future__ import annotations

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from recordings import Tape
from rosbags.highlevel import AnyReader

DURATIONS = (60, 600)  # s
RATE, SPEED = 50, 12.0  # Hz, m/s
REPLAY = """
import json, re, sys, time
from suspkin_ros.cli import main
from suspkin_ros.studies.replay.session import Replay

def timed(*arguments, play=Replay.play):
    global streaming
    started = time.process_time()
    play(*arguments)
    streaming = time.process_time() - started

Replay.play = timed
assert main(["replay", *sys.argv[1:]]) == 0
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps([streaming, time.process_time(), peak]))
"""


def write_bag(folder: Path, duration: int) -> None:
    x = y = 0.0
    with Tape(folder) as tape:
        for index in range(duration * RATE):
            time = 1 + index / RATE
            yaw, rate = 0.6 * math.sin(time / 3), 0.2 * math.cos(time / 3)
            x, y = x + SPEED / RATE * math.cos(yaw), y + SPEED / RATE * math.sin(yaw)
            bump = 0.006 * SPEED * rate
            wheels = {
                "front_left": -bump,
                "front_right": bump,
                "rear_left": -bump,
                "rear_right": bump,
            }
            tape.joints("/steering", time, steer=3.2 * rate / SPEED)
            tape.joints("/wheel_travel", time, **wheels)
            tape.odometry(time, x, y, yaw, SPEED, 0.0, rate)


def decoding_time(folder: Path) -> float:
    started = process_time()
    with AnyReader([folder]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)
    return process_time() - started


def main() -> None:
    print("drive s   bag MB   stream s   whole s   peak MB   x real time   stream / decoding alone")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for duration in DURATIONS:
            write_bag(bag := Path(scratch, f"bag{duration}"), duration)
            command = [sys.executable, "-c", REPLAY, str(bag), "-o", str(Path(scratch, "out"))]
            printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            results.append(result := json.loads(printed.splitlines()[-1]))
            stream, whole, peak = result
            size = sum(file.stat().st_size for file in bag.iterdir()) / 1e6
            print(
                f"{duration:7} {size:8.1f} {stream:10.2f} {whole:9.2f} {peak:9.0f} "
                f"{duration / whole:13.0f} {stream / decoding_time(bag):25.1f}"
            )
    ratios = (long / short for short, long in zip(*results, strict=True))
    print("ratio {:21.1f} {:9.1f} {:9.2f}".format(*ratios))


if __name__ == "__main__":
    main()
