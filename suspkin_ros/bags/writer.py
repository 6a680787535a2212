"""Write a rosbag2 folder with MCAP storage, without ROS."""

from __future__ import annotations

import os
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

from suspkin_ros.common.errors import SuspkinError, accessing
from suspkin_ros.common.files import FileName, replacing
from suspkin_ros.common.guard import RECORD

VERSION: Final = 8  # of rosbag2's metadata: 9 spells QoS in words, which Humble does not read


def require_bag_libraries() -> None:
    """Say what to install if the libraries that read and write bags are missing."""
    if missing := [name for name in ("rosbags", "mcap") if find_spec(name) is None]:
        raise SuspkinError(
            f"bags need the 'bags' extra of suspkin_ros: pip install {' '.join(missing)}"
        )


def decode_padded(types: Any, data: bytes, type_name: str) -> Any:
    """Decode CDR that may have spare bytes at its end.

    rclpy's `serialize_message` leaves such bytes, and `deserialize_cdr` refuses them.
    """
    layout = types.get_msgdef(type_name)
    decode = {b"\0\0": layout.deserialize_cdr_be, b"\0\1": layout.deserialize_cdr_le}
    return decode[bytes(data[:2])](data[4:], 0, layout.cls, types)[0]


class BagWriter:
    """A context manager that records serialized messages of the standard types.

    The recording grows in a hidden folder beside `folder`, and replaces an earlier one only
    once it is complete. Ctrl-C completes it; any other exception discards it.
    """

    def __init__(self, folder: FileName) -> None:
        require_bag_libraries()
        self._folder = Path(os.path.realpath(folder))
        self._names = (f"{self._folder.name}.mcap", "metadata.yaml")
        self._connections: dict[str, Any] = {}

    def __enter__(self) -> BagWriter:
        from rosbags.rosbag2 import StoragePlugin, Writer
        from rosbags.typesys import Stores, get_typestore

        self._types = get_typestore(Stores.LATEST)
        with accessing(self._folder, "write"):
            if self._folder.exists() and set(os.listdir(self._folder)) - {*self._names, RECORD}:
                raise SuspkinError(f"{self._folder}: it holds other files; record somewhere else")
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            self._scratch = Path(tempfile.mkdtemp(prefix=".recording-", dir=self._folder.parent))
            self._writer = Writer(
                self._scratch / self._folder.name,
                version=VERSION,
                storage_plugin=StoragePlugin.MCAP,
            )
            self._writer.open()
        return self

    def write(
        self, topic: str, type_name: str, log_time_ns: int, data: bytes, latched: bool = False
    ) -> None:
        """Add one CDR message. `type_name` is spelt like `nav_msgs/msg/Odometry`."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, type_name, typestore=self._types, offered_qos_profiles=[_qos(latched)]
            )
        tidy = self._types.serialize_cdr(decode_padded(self._types, data, type_name), type_name)
        with accessing(self._folder, "write"):
            self._writer.write(self._connections[topic], log_time_ns, tidy)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            with accessing(self._folder, "write"):
                self._writer.close()
                if self._connections and kind in (None, KeyboardInterrupt):
                    for name in self._names:
                        with replacing(self._folder / name) as draft:
                            os.replace(self._writer.path / name, draft)
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)


def _qos(latched: bool) -> Any:
    """Give the profile with which `ros2 bag play` is to offer a topic."""
    from rosbags import interfaces

    default = interfaces.QosTime(0, 0)
    durability = interfaces.QosDurability
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=1 if latched else 10,
        reliability=interfaces.QosReliability.RELIABLE,
        durability=durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
        deadline=default,
        lifespan=default,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=default,
        avoid_ros_namespace_conventions=False,
    )
