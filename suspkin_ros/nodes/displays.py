"""The markers that RViz draws."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from suspkin_ros.messages.writers import fill_header

EDGE = ColorRGBA(r=0.9, g=0.9, b=0.9, a=1.0)
TIGHTENED = ColorRGBA(r=1.0, g=0.6, b=0.1, a=1.0)


def corridor_message(stamp: int, frame: str, lines: Mapping[str, np.ndarray], width: float) -> Any:
    """Give a line marker for each edge (n, 2); with no edges, one that clears the display."""
    markers = []
    for name, points in lines.items():
        colour = TIGHTENED if name.startswith("tightened") else EDGE
        marker = Marker(ns=name, type=Marker.LINE_STRIP, color=colour)
        marker.scale.x = width
        marker.points = [Point(x=x, y=y) for x, y in points.tolist()]
        markers.append(marker)
    markers = markers or [Marker(action=Marker.DELETEALL)]
    return MarkerArray(markers=[fill_header(marker, stamp, frame) for marker in markers])
