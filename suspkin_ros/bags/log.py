"""The signals of a drive, from a bag or a CSV log."""

from __future__ import annotations

from array import array
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.integrate import cumulative_trapezoid

from suspkin_ros.bags.reader import STORAGE, Bag
from suspkin_ros.bags.recording import Recording
from suspkin_ros.bags.signals import ODOMETRY, Source, Sources
from suspkin_ros.common.columns import Headings, stated_unit
from suspkin_ros.common.errors import SuspkinError, unknown
from suspkin_ros.common.files import FileName
from suspkin_ros.common.tables import Table, column_name
from suspkin_ros.common.units import SUFFIXES
from suspkin_ros.messages.clock import SAME_CLOCK, SECOND

SIGNALS = (*ODOMETRY, "steer", "steer_command")
MAX_ROWS = 5_000_000
JUMP_BACK = 0.3  # s; a smaller step back in time is a sample out of order
RESTART_GAP = 10.0  # s left before a clock that starts again, so that no window spans both
LONGEST_GAP = 0.26  # s between samples: 4 Hz, with some jitter
POSE_RATIOS = 0.6, 1.6  # of a pose's change to its rate: the nearest wrong unit, mph, gives 0.45
LEAST_MARKS = 5  # of a second each: enough for their median to pass over a jump of the pose
RECENT = 200  # stamps of the odometry, among which a command's own is looked for
NOTABLE_AGE = 0.015  # s: a smaller latency of the odometry is not worth a note

_UNITS = {"time": "s", "x": "m", "y": "m", "yaw": "rad", "speed": "m/s", "vy": "m/s"}
_UNITS |= {"yaw_rate": "rad/s", "steer": "rad", "steer_command": "rad"}
_SYNONYMS = {"time": ("t", "timestamp"), "speed": ("vx",)}


class Series(NamedTuple):
    """One signal at its own sample times, which rise."""

    time: np.ndarray  # s
    value: np.ndarray

    def at(self, time: np.ndarray) -> np.ndarray:
        """Interpolate linearly."""
        return np.interp(time, self.time, self.value)

    def nearest(self, time: np.ndarray) -> Series:
        """Give the samples that lie nearest to these times."""
        index = np.searchsorted((self.time[1:] + self.time[:-1]) / 2, time)
        return Series(self.time[index], self.value[index])

    def marks(self, spacing: float) -> np.ndarray:
        """Give sample times about `spacing` seconds apart."""
        time = self.time
        return time[np.unique(np.searchsorted(time, time - (time - time[0]) % spacing))]

    def integral(self) -> Series:
        """Integrate from zero."""
        return Series(self.time, cumulative_trapezoid(self.value, self.time, initial=0))

    def mean(self, time: np.ndarray, span: float) -> np.ndarray:
        """Give the mean over `span` seconds around each time, or over what the log has of them."""
        first, last, area = self.time[0], self.time[-1], self.integral()
        start = np.clip(time - span / 2, first, last - span / 2)
        end = np.clip(time + span / 2, first + span / 2, last)
        return (area.at(end) - area.at(start)) / (end - start)


class Log(NamedTuple):
    """The signals that a recording has, in SI units."""

    signals: dict[str, Series]
    sources: dict[str, Source]
    contents: str  # its topics or columns
    notes: list[str]

    @property
    def is_table(self) -> bool:
        """Whether the signals are columns, sampled together, and not fields of messages."""
        return not any(source.field for source in self.sources.values())

    @property
    def has_one_pose(self) -> bool:
        """Whether position and heading come in one message."""
        topics = [self.sources[name].name for name in ("x", "y", "yaw") if name in self.sources]
        return len(topics) == 3 and len(set(topics)) == 1


def is_bag(path: Path) -> bool:
    """Tell a bag from a table, by its name."""
    return path.is_dir() or path.suffix in (*STORAGE, ".bag") or path.name == "metadata.yaml"


def read_log(location: FileName, mapped: Sources, message_folder: FileName | None = None) -> Log:
    """Read a bag, or any other file as CSV."""
    if is_bag(path := Path(location)):
        log = _read_bag(Bag(path, message_folder), mapped)
    else:
        log = _read_table(path, mapped)
    return log._replace(signals=_in_order(log.signals))


def check_units(logged: dict[str, Series]) -> None:
    """Refuse a pose that plainly disagrees with its rate. The median passes over a pose's jumps."""
    low, high = POSE_RATIOS
    # Seconds in which the car turns under 0.1 rad, or moves under 1 m, show mostly noise.
    for names, rate, minimum in ((("yaw",), "yaw_rate", 0.1), (("x", "y"), "speed", 1.0)):
        if not all(name in logged and logged[name].value.any() for name in (*names, rate)):
            continue
        if np.median(np.diff(logged[rate].time)) > LONGEST_GAP:
            continue  # too few samples to tell
        marks = logged[names[0]].marks(1.0)
        steps = [np.diff(logged[name].at(marks)) for name in names]
        expected = np.diff(logged[rate].integral().at(marks))
        if rate == "speed":
            steps, expected = [np.hypot(*steps)], abs(expected)
        ratios = np.divide(*np.array([steps[0], expected])[:, abs(expected) > minimum])
        if len(ratios) >= LEAST_MARKS and not low < (ratio := np.median(ratios)) < high:
            raise SuspkinError(
                f"{', '.join(names)} changes {ratio:.2g} times as fast as {rate} says; the pose "
                "must be in m and rad, speed in m/s and yaw_rate in rad/s, with left positive. "
                f"Give a scale with --map, or --map {names[0]}=none"
            )


def _read_bag(bag: Bag, mapped: Sources) -> Log:
    recording = Recording(bag, SIGNALS, mapped)
    sources = {name: source for name, source in recording.sources.items() if name in SIGNALS}
    samples, start = {name: array("d") for name in sources}, None
    measured: deque[int] = deque(maxlen=RECENT)
    ages, skewed = array("d"), False
    for event in recording.events(sources) if sources else ():
        start, stamp = event.stamp if start is None else start, event.stamp
        if "speed" in event.values:
            measured.append(stamp)
            ages.append((event.logged + event.skew - stamp) / SECOND)
        elif "steer_command" in event.values and stamp in measured:
            stamp = event.logged + event.skew  # it bears the stamp of the state that it answers
        if "steer_command" in event.values and stamp == event.logged + event.skew:
            skewed |= abs(event.skew) > SAME_CLOCK
        for name, value in event.values.items():
            samples[name].extend(((stamp - start) / SECOND, value))
    signals = {name: Series(*np.reshape(pairs, (-1, 2)).T) for name, pairs in samples.items()}
    notes = list(bag.notes)
    if ages and (age := np.median(ages)) > NOTABLE_AGE:
        notes.append(f"the odometry's latency is {age:.3f} s; that is not the steering's dead time")
    if skewed:
        notes.append(
            "the bag's log times are on another clock than its stamps, so the odometry's latency "
            "is unknown, and may pass for the steering's dead time"
        )
    return Log(signals, sources, recording.contents(), notes)


def _read_table(file: Path, mapped: Sources) -> Log:
    units = {name: unit for name, unit in _UNITS.items() if name not in mapped}
    units |= {} if mapped.get("time") else {"time": "s"}
    headings = Headings(units, _SYNONYMS, loose=(*_UNITS, "t", "timestamp", "vx"))

    def has(signal: str, names: list[str]) -> bool:
        source = mapped.get(signal)
        return _heading(source) in names if source else signal in headings.named(names)

    # Time alone would not tell the header from a logger's preamble, such as "Time","10:22".
    time_name, speed_name = ((mapped.get(one) or Source(one)).name for one in ("time", "speed"))
    header = Table.find(
        file,
        lambda names: has("time", names) and has("speed", names),
        f"the columns {time_name} and {speed_name}; name others with --map time=... "
        "--map speed=...",
    )
    table = header.with_units()
    named = dict(zip(header.names, table.names, strict=True))
    found = headings.match(table.names, file)
    sources = {
        key: Source(table.names[one.position], scale=one.scale) for key, one in found.items()
    }
    for signal, source in mapped.items():
        if not source:
            continue
        if signal not in _UNITS:
            raise SuspkinError(f"{file}: a table gives only {', '.join(_UNITS)}, and no {signal}")
        if (name := named.get(_heading(source))) is None:
            raise SuspkinError(f"{file}: {unknown('column', _heading(source), named)}")
        if table.names.count(name) > 1:
            raise SuspkinError(f"{file}: column {name} is given twice")
        scale, si = source.scale, _UNITS[signal]
        if abs(scale) == 1:  # any other scale is the user's whole conversion to SI
            scale *= SUFFIXES[si].get(stated_unit(name, si), 1.0)
        sources[signal] = Source(name, "", scale, source.offset)
    lines, rows = table.numbers([table.names.index(s.name) for s in sources.values()], MAX_ROWS)
    if len(rows) < 2:
        raise SuspkinError(f"{file}: it has fewer than two rows of numbers")
    columns = {
        signal: source.scale * column + source.offset
        for (signal, source), column in zip(sources.items(), rows.T, strict=True)
    }
    time = columns.pop("time")
    if len(untimed := lines[~np.isfinite(time) & np.isfinite(rows).any(axis=1)]):
        raise SuspkinError(f"{table.place(untimed[0])}: the time is missing")
    time = time - np.fmin.reduce(time)
    signals = {signal: Series(time, column) for signal, column in columns.items()}
    return Log(signals, sources, ", ".join(filter(None, table.names)), [])


def _heading(source: Source) -> str:
    return column_name(f"{source.name} {source.field}")


def _in_order(signals: dict[str, Series]) -> dict[str, Series]:
    """Drop what is not finite or repeats a time, and lay what follows a jump back after the end."""
    finite = {
        name: Series(time[known], value[known])
        for name, (time, value) in signals.items()
        if (known := np.isfinite(time + value)).sum() > 1
    }
    span = RESTART_GAP + max((np.ptp(series.time) for series in finite.values()), default=0.0)
    ordered = {}
    for name, (time, value) in finite.items():
        jumps = np.cumsum(np.diff(time, prepend=time[0]) < -JUMP_BACK)
        time, first = np.unique(time + span * jumps, return_index=True)
        if len(time) > 1:
            ordered[name] = Series(time, np.unwrap(value[first]) if name == "yaw" else value[first])
    return ordered
