"""From the `scan` and the `costmap`, as they were last sent, to the controller's obstacles.

What the car has seen is fixed in the odometry's frame at its own stamp. At each step it goes into
the path's frame by the same transform as the car, so a localiser's correction moves both alike.
"""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.messages.clock import SAME_CLOCK, SECOND, nanoseconds
from suspkin_ros.messages.costmap import Costmap
from suspkin_ros.messages.frames import Pose, frame_name
from suspkin_ros.messages.odometry import OdometryHistory
from suspkin_ros.messages.settings import InputSettings

if TYPE_CHECKING:
    from suspkin_ros.control.controller import Controller

WAITING_SCANS = 100  # kept until the odometry reaches their stamps: 0.4 s of the fastest


class Points(NamedTuple):
    """One topic's obstacles, in a frame that stands still."""

    frame: str
    x: np.ndarray  # m
    y: np.ndarray  # m
    radius: float  # m


class Obstacles:
    """Keeps the controller's obstacles up to date."""

    def __init__(
        self, controller: Controller, settings: InputSettings, odometry: OdometryHistory
    ) -> None:
        self._controller, self._settings, self._odometry = controller, settings, odometry
        self._scans: deque[tuple[float, Any]] = deque(maxlen=WAITING_SCANS)  # with when they came
        self._scan_stamp = 0
        self._costmap: Costmap | None = None
        self._refusal = ""  # why the last costmap cannot be used
        self._heard: dict[str, float] = {}  # by topic, in the odometry's elapsed time
        self._timeouts = {"scan": settings.scan_timeout}  # of the topics that must keep coming
        self._points: dict[str, Points] = {}
        self._places: list[Pose] = []  # their frames' poses when last passed on; new ones clear it
        self._new_costmap = False

    def on_scan(self, message: Any) -> None:
        """Take a `sensor_msgs/LaserScan`. One with the last one's stamp shows nothing new."""
        before, self._scan_stamp = self._scan_stamp, nanoseconds(message.header.stamp)
        if not before or before != self._scan_stamp:
            self._scans.append((self._odometry.elapsed, message))
        self._heard.setdefault("scan", self._odometry.elapsed)

    def on_costmap(self, message: Any, latched: bool = True) -> None:
        """Take a `nav_msgs/OccupancyGrid`."""
        self._hear_costmap(latched)
        try:
            self._costmap, self._refusal = Costmap(message), ""
        except SuspkinError as error:
            self._refusal = str(error)

    def on_costmap_update(self, message: Any) -> None:
        """Take a `map_msgs/OccupancyGridUpdate`."""
        if self._costmap is None:
            return
        self._hear_costmap(latched=False)
        try:
            self._costmap.update(message)
        except SuspkinError as error:
            self._refusal = str(error)

    def forget_scans(self) -> None:
        """Drop the scans that wait for the odometry, whose time has started again."""
        self._scans.clear()

    def update(self, frame: str, stamp: int) -> None:
        """Give the controller the obstacles in the path's `frame`, or raise a reason to brake."""
        odometry = self._odometry
        while len(self._scans) > 1 and self._is_due(self._scans[1][1]):
            self._scans.popleft()
        if self._scans and self._is_due(self._scans[0][1]):
            self._points["scan"], self._places = self._returns(self._scans[0][1]), []
            self._heard["scan"], _ = self._scans.popleft()
        if self._new_costmap and (costmap := self._costmap):
            fixed, place = odometry.anchor(costmap.frame, costmap.stamp)
            cells = place.apply(*costmap.outline())
            self._points["costmap"] = Points(fixed or odometry.frame, *cells, costmap.radius)
            self._new_costmap, self._places = False, []

        sources = self._points.values()
        places = [odometry.frames.pose(one.frame, frame, stamp) for one in sources]
        if places != self._places:
            moved = [at.apply(one.x, one.y) for at, one in zip(places, sources, strict=True)]
            self._controller.set_obstacles(np.hstack(moved).T, max(one.radius for one in sources))
            self._places = places
        if self._refusal:
            raise SuspkinError(self._refusal)
        for topic, timeout in self._timeouts.items():
            if odometry.silence(self._heard.get(topic)) > timeout:
                raise SuspkinError(f"no {topic} has come for {timeout:g} s")

    def _hear_costmap(self, latched: bool) -> None:
        """Nav2 latches its costmaps too, so a map is a latched grid that no other soon follows."""
        timeout, heard = self._settings.costmap_timeout, self._heard.get("costmap")
        if not latched or (heard is not None and self._odometry.silence(heard) <= timeout):
            self._timeouts["costmap"] = timeout
        self._heard["costmap"], self._new_costmap = self._odometry.elapsed, True

    def _is_due(self, scan: Any) -> bool:
        """Tell whether the odometry has reached the end of a scan's sweep, or has another clock."""
        sweep = scan.time_increment * len(scan.ranges) * SECOND
        lead = nanoseconds(scan.header.stamp) + sweep - (self._odometry.stamp or 0)
        return not 0 < lead <= SAME_CLOCK

    def _returns(self, scan: Any) -> Points:
        """Place each beam's return by the car's pose at that beam's time."""
        odometry, car = self._odometry, self._controller.vehicle
        stamp, laser = nanoseconds(scan.header.stamp), frame_name(scan.header.frame_id)
        if not np.isfinite([scan.angle_min, scan.angle_increment, scan.time_increment]).all():
            raise SuspkinError("the scan's angles or times are not numbers")
        ranges = np.asarray(scan.ranges, float)
        (beams,) = np.nonzero((ranges >= scan.range_min) & (ranges < (scan.range_max or np.inf)))
        rays = ranges[beams] * np.exp(1j * (scan.angle_min + beams * scan.angle_increment))

        x, y, yaw = odometry.poses(stamp, beams * scan.time_increment)
        on_car = not laser or odometry.on_car(laser)
        # A laser may be mounted upside down, so this takes the whole rotation.
        mount = odometry.frames.matrix(laser, odometry.car if on_car else odometry.frame, stamp)
        forward, left, _, origin = mount[0] + 1j * mount[1]
        seen = origin + forward * rays.real + left * rays.imag
        if not on_car:  # TF has placed it in the odometry's frame, so bring it into the car's
            car_x, car_y, car_yaw = odometry.poses(stamp)
            seen = (seen - complex(car_x, car_y)) * np.exp(-1j * car_yaw)

        along = seen.real + self._settings.base_link_offset
        own_body = (-car.rear_overhang < along) & (along < car.nose)
        own_body &= np.abs(seen.imag) < car.width / 2
        points = (x + 1j * y + np.exp(1j * yaw) * seen)[~own_body]
        return Points(odometry.frame, points.real, points.imag, 0.0)
