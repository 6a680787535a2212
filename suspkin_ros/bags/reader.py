"""Stream the messages of a rosbag2 recording: MCAP or SQLite, a folder or a bare file."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from suspkin_ros.bags.definitions import Definitions
from suspkin_ros.bags.salvage import Record, Topic, salvage
from suspkin_ros.bags.writer import decode_padded, require_bag_libraries
from suspkin_ros.common.errors import SuspkinError, listed, naming
from suspkin_ros.common.files import FileName
from suspkin_ros.common.guard import reading

STORAGE = (".mcap", ".db3")
MAX_LISTED = 5  # files in an error message


class Bag:
    """A recording. `topics` holds those that have messages, and `notes` tells of any damage.

    `message_folder` is searched for the .msg files of types that the bag does not define.
    """

    def __init__(self, location: FileName, message_folder: FileName | None = None) -> None:
        require_bag_libraries()
        self.location = path = Path(location)
        self.topics: dict[str, Topic] = {}
        self.counts: dict[str, int] = {}  # as the index says; damaged files add nothing
        self.named: set[str] = set()  # the topics that the index names, with messages or without
        self.notes: dict[str, None] = {}  # an ordered set
        self._types = Definitions(message_folder)
        self._parts: list[tuple[int, Path, bool]] = []  # first log time, place, whether whole
        if not os.access(path, os.R_OK):
            cause = "permission denied" if path.exists() else "no such file or folder"
            raise SuspkinError(f"{path}: cannot read it: {cause}")
        if path.name == "metadata.yaml":
            path = path.parent
        for file in _files(path):
            reading(file)
        if not self._index(path):
            for file in _storage_files(path):
                if not self._index(file):
                    self._scan(file)
            if path.is_dir() and not self.notes:
                self.notes["metadata.yaml is missing or does not match: read the files left"] = None
        if not self.topics:
            silent = f"its topics have none: {', '.join(sorted(self.named))}"
            cause = silent if self.named else "it is empty, damaged or not a bag"
            raise SuspkinError(f"{location}: found no messages; {cause}")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Give topic, log time (ns) and message, in the order of the log times."""
        from rosbags.serde import SerdeError

        stores = {name: self.types_of(name) for name in topics}
        for _, part, whole in sorted(self._parts):
            records = self._read(part, topics) if whole else salvage(part, topics, {})
            for name, time, data in records:
                kind, definition = self.topics[name]
                try:
                    if definition:
                        message = decode_padded(stores[name], data, kind)
                    else:  # spare bytes then tell of a .msg file of another version
                        message = stores[name].deserialize_cdr(data, kind)
                except (SerdeError, struct.error, AssertionError, LookupError, ValueError):
                    self.notes[f"{name}: passed over messages that do not match their type"] = None
                else:
                    yield name, time, message

    def types_of(self, topic: str) -> Any:
        """Give the type store that decodes a topic, or say which definition is lacking."""
        with naming(f"{self.location}, topic {topic}"):
            return self._types.store(self.topics[topic])

    def _index(self, part: Path) -> bool:
        """Take the topics of a folder or file that is whole, and tell whether it is."""
        from rosbags.rosbag2 import Reader

        try:
            with Reader(part) as reader:
                self.named |= {one.topic for one in reader.connections}
                connections = [one for one in reader.connections if one.msgcount]
                start, packed = reader.start_time, reader.compression_mode
            if part.is_dir() and not packed and not _stored(part, connections):
                return False
        except Exception:  # damage shows as any error of the parsers
            return False
        for one in connections:
            self.topics[one.topic] = Topic(one.msgtype, one.msgdef.data)
            self.counts[one.topic] = self.counts.get(one.topic, 0) + one.msgcount
        if connections:
            self._parts.append((start, part, True))
        return bool(connections)

    def _scan(self, file: Path) -> None:
        for _ in salvage(file, (), self.topics):
            pass
        for _, start, _ in islice(salvage(file, self.topics, {}), 1):
            self._parts.append((start, file, False))
        self._note_damage(file)

    def _read(self, part: Path, topics: Collection[str]) -> Iterator[Record]:
        from rosbags.rosbag2 import Reader

        try:
            with Reader(part) as reader:
                if chosen := [one for one in reader.connections if one.topic in topics]:
                    for connection, time, data in reader.messages(chosen):
                        yield connection.topic, time, data
        except Exception:  # as above
            self._note_damage(part)

    def _note_damage(self, part: Path) -> None:
        self.notes[f"{part.name} is truncated or damaged: read as far as it goes"] = None


def _files(path: Path) -> list[Path]:
    return list(path.iterdir()) if path.is_dir() else [path]


def _stored(folder: Path, connections: Collection[Any]) -> bool:
    """Tell whether the files have each topic as metadata.yaml has it. Else `rosbags` skips it."""
    from rosbags.rosbag2 import Reader

    found = []
    for file in folder.iterdir():
        if file.suffix in STORAGE:
            with Reader(file) as reader:
                found += [(one.topic, one.msgtype, one.ext) for one in reader.connections]
    return all((one.topic, one.msgtype, one.ext) in found for one in connections)


def _storage_files(path: Path) -> list[Path]:
    """Give the files of one recording, which a recorder that splits it numbers."""
    files = [file for file in _files(path) if file.suffix in STORAGE]
    if path.suffix == ".bag" and not files:
        raise SuspkinError(f"{path}: it is a ROS 1 bag; convert it with rosbags-convert")
    if not files:
        inner = sorted(str(file.parent) for file in path.glob("*/*") if file.suffix in STORAGE)
        hint = f"; did you mean {inner[0]}?" if inner else ""
        raise SuspkinError(f"{path}: expected a bag's folder, or a .mcap or .db3 file{hint}")
    if len({re.sub(r"_\d+$", "", file.stem) for file in files}) > 1:
        names = listed(sorted(file.name for file in files), MAX_LISTED)
        raise SuspkinError(f"{path}: it holds several recordings ({names}); name one")
    return sorted(files)
