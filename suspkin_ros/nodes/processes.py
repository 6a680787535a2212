"""Running the closed loop's nodes as processes, without `launch`."""

from __future__ import annotations

import fcntl
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.nodes.executables import PARENT, command
from suspkin_ros.nodes.loop import ALIGNMENT, CONTROLLER, NODES, RECORDER, SIMULATOR, localhost_only

FIRST_DOMAIN = 80  # away from the low numbers that robots use
LAST_DOMAIN = 232
# The simulator ends last, or the controller would report that its odometry is late.
ENDING = (RECORDER, CONTROLLER, ALIGNMENT, SIMULATOR)
POLL_PERIOD = 0.05  # s between checks of whether a node has ended
EXIT_TIMEOUT = 60.0  # s for a node to end when told to: the recorder writes its report then


@contextmanager
def private_domain() -> Iterator[int]:
    """Hold the first ROS domain, from ROS_DOMAIN_ID on, that no other run here holds."""
    text = os.environ.get("ROS_DOMAIN_ID") or str(FIRST_DOMAIN)
    if not text.isdecimal() or int(text) > LAST_DOMAIN:
        raise SuspkinError(f"ROS_DOMAIN_ID must be from 0 to {LAST_DOMAIN}, not {text!r}")
    for domain in range(int(text), LAST_DOMAIN + 1):
        file = Path(tempfile.gettempdir(), f"suspkin-{os.getuid()}-domain-{domain}.lock")
        lock = os.open(file, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        else:
            yield domain
            return
        finally:
            os.close(lock)
    raise SuspkinError(f"other runs hold every ROS domain from {text} on")


def supervise(parameters: Path, domain: int) -> int:
    """Run the nodes until one ends, end the others, and give the run's exit status."""
    environment = os.environ | localhost_only()
    environment |= {"ROS_DOMAIN_ID": str(domain), PARENT: str(os.getpid())}
    options = ["--ros-args", "--params-file", str(parameters), "--log-level", "warn"]
    options.append("--disable-external-lib-logs")
    processes: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for node in NODES:  # in sessions of their own: Ctrl-C reaches them only through us
            words = command(node) + options
            processes[node] = subprocess.Popen(words, env=environment, start_new_session=True)
        while not (ended := [node for node in NODES if processes[node].poll() is not None]):
            time.sleep(POLL_PERIOD)
    finally:
        _end([processes[node] for node in ENDING if node in processes])
    first = ended[0]
    status = processes[first].returncode
    if status < 0 or (status == 0 and first != RECORDER):
        raise SuspkinError(f"{first} was ended from outside, before the run was over")
    return status


def _end(processes: list[subprocess.Popen[bytes]]) -> None:
    """End one after the other: Fast DDS can hang if a peer leaves while it is shutting down."""
    try:
        for process in processes:
            process.terminate()  # SIGINT would draw a traceback from a Python that is starting
            with suppress(subprocess.TimeoutExpired):
                process.wait(EXIT_TIMEOUT)
    finally:  # also on a second Ctrl-C
        for process in processes:
            process.kill()
