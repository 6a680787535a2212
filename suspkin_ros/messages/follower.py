"""The decisions of the controller node, for live topics and bags alike."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.control.fallback import braking_along
from suspkin_ros.control.plan import NO_PATH, Plan, Status
from suspkin_ros.messages.clock import SECOND, TIME_JUMP, StampAge, nanoseconds
from suspkin_ros.messages.frames import IDENTITY, Frames, Pose, frame_name
from suspkin_ros.messages.obstacles import Obstacles
from suspkin_ros.messages.odometry import OdometryHistory
from suspkin_ros.messages.pairing import Pairing
from suspkin_ros.messages.readers import read_joints, read_state
from suspkin_ros.messages.references import Edges, References
from suspkin_ros.messages.settings import InputSettings
from suspkin_ros.track.reference import ReferencePath
from suspkin_ros.vehicle.state import VehicleState

if TYPE_CHECKING:
    from suspkin_ros.control.controller import Controller

STEERING_LIFETIME = 0.5  # s after which a silent steering sensor gives way to the estimate
HELD_ENABLE = 1.0  # s within which another true on `enable` is a held switch, and lifts no fault
PERIOD_JITTER = 0.1  # share of the period by which a step may come early, so that none is skipped
# The same limit as a share of the odometry's spacing. Below half, it picks the nearest message.
GAP_JITTER = 0.4


class Answer(NamedTuple):
    """One message's worth of commands."""

    stamp: int  # ns
    frame: str  # the odometry's
    plan: Plan  # in the odometry's frame
    state: VehicleState | None  # in the path's frame; None when braking without odometry
    step_time: float  # s that the controller took


class PathFollower:
    """Feeds a controller from messages and calls `answer` with each result.

    `path` holds until a message replaces it, and `edges` bound the paths of messages. `clock`
    gives the time (ns) at which a command would be sent. Unless it is `live`, the follower waits
    for each path and steps on each odometry that is due: the same inputs give the same commands.
    """

    def __init__(
        self,
        controller: Controller,
        settings: InputSettings,
        answer: Callable[[Answer], None],
        path: ReferencePath | None = None,
        edges: Edges | None = None,
        clock: Callable[[], int] | None = None,
        live: bool = False,
    ) -> None:
        self.controller, self.settings = controller, settings
        self.enabled = settings.start_enabled
        self.last_step: Answer | None = None
        self.fault: SuspkinError | None = None  # of the inputs, at the last step
        self.frames = Frames(settings.transform_timeout)
        self._odometry = odometry = OdometryHistory(self.frames)
        self.references = References(controller, settings, odometry, path, edges)
        self.obstacles = Obstacles(controller, settings, odometry)
        self.pairing = Pairing(self._step, STEERING_LIFETIME)
        self._answer, self._live = answer, live
        self._own_settings = controller.settings  # before a topic has limited them
        self._speed_limit = 0.0, False  # its value, and whether that is a percentage
        self._speed_override = False
        self._overriders: set[str] = set()  # those who say that the car does not obey
        self._age = StampAge(clock, settings.assumed_latency)
        self._due = -math.inf, -math.inf  # the stamp and the time (ns) of the next step
        self._last_age = 0  # ns, of the last step's odometry
        self._reference_heard: float | None = None  # in the odometry's elapsed time
        self._enable_heard = -math.inf  # likewise
        self._place = IDENTITY  # of the odometry's frame within that of the last good plan

    def configure(self, **changes: Any) -> None:
        """Change the controller's settings at once, and rebuild its line in the background."""
        self.controller.configure(**changes)
        self._own_settings = replace(self._own_settings, **changes)
        self._impose_limits()
        self.references.rebuild()

    def on_reference(self, message: Any) -> None:
        """Take a `nav_msgs/Path`, a `JointTrajectory`, Autoware's `Trajectory` or their points."""
        self._reference_heard = self._odometry.elapsed
        self.references.take("reference", message)
        if self._live and self._odometry.stamp is not None:
            with suppress(SuspkinError):  # the next step meets it again, and reports it
                self.references.start()

    def on_bound(self, side: str, message: Any) -> None:
        """Take the `left` or `right` edge as a `nav_msgs/Path`; an empty one withdraws it."""
        self.references.take(f"{side}_bound", message)

    def on_steering(self, message: Any) -> None:
        """Take a `sensor_msgs/JointState` with the joint `steer`."""
        self.on_steer(nanoseconds(message.header.stamp), read_joints(message).get("steer"))

    def on_steer(self, stamp: int, steer: float | None) -> None:
        """Take a steering angle (rad) that came some other way."""
        self.pairing.partner(stamp, steer if steer is None or math.isfinite(steer) else None)

    def on_enable(self, enabled: bool) -> None:
        """Take control away, or hand it over. True also lifts a fault that holds the car."""
        if enabled != self.enabled:
            self.enabled, self.last_step = enabled, None
            self._restart()
        elif enabled and self._odometry.silence(self._enable_heard) > HELD_ENABLE:
            self.controller.resume()
        self._enable_heard = self._odometry.elapsed

    def on_shadow(self, shadow: bool, source: str = "topic") -> None:
        """Take one source's word that the car obeys someone else, or these commands again."""
        self._overriders = self._overriders | {source} if shadow else self._overriders - {source}
        self._impose_limits()

    def on_speed_override(self, overridden: bool) -> None:
        """Take word that something else slows or holds the car, which still obeys the steering."""
        self._speed_override = overridden
        self._impose_limits()

    def on_speed_limit(self, message: Any) -> None:
        """Take a `nav2_msgs/SpeedLimit`. It can only lower `max_speed`, and zero lifts it."""
        if message.speed_limit >= 0:
            self._speed_limit = message.speed_limit, message.percentage
            self._impose_limits()

    def on_odometry(self, message: Any) -> bool:
        """Take a `nav_msgs/Odometry`, step if a period has passed, and tell whether it was news."""
        stamp, last = nanoseconds(message.header.stamp), self._odometry.stamp
        gap = SECOND if last is None else stamp - last
        if gap < -TIME_JUMP:
            self.pairing.flush()
            self.obstacles.forget_scans()
            self._restart()
        elif gap <= 0:
            return False
        self._odometry.add(message)
        period, now = self.controller.settings.period * SECOND, stamp + self._age(stamp)
        jitter = min(PERIOD_JITTER * period, GAP_JITTER * gap)
        if self.enabled and max(stamp - self._due[0], now - self._due[1]) >= -jitter:
            self._due = stamp + round(period), now + round(period)
            if self._live:
                self.pairing.discard()
            self.pairing.lead(stamp, message)
        return True

    def on_silence(self, seconds: float, paused: bool = False) -> None:
        """Brake if the last new odometry, which came `seconds` ago, is too old.

        If simulated time is `paused`, the controller is not told: the pause leaves no trace.
        """
        if self.last_step is None or seconds <= self.settings.odometry_timeout:
            return
        then, frame, plan, *_ = self.last_step
        stamp = (self._odometry.stamp or 0) + round(seconds * SECOND)
        reason = f"the odometry is more than {self.settings.odometry_timeout:g} s late"
        if paused:
            hardest = self.controller.vehicle.max_deceleration
            points = braking_along(plan.trajectory, (stamp - then) / SECOND, hardest)
            first = {name: getattr(points, name)[0] for name in ("steer", "acceleration", "speed")}
            plan = replace(plan, **first, status=Status.FAULT, reason=reason, trajectory=points)
        else:
            now = (stamp + self._last_age) / SECOND
            plan = self._seen_by_odometry(self.controller.brake(now, reason))
        self._answer(Answer(stamp, frame, plan, None, 0.0))

    def _restart(self) -> None:
        self.controller.reset()
        self._due, self._age.measured = (-math.inf, -math.inf), None

    def _impose_limits(self) -> None:
        own, (limit, percentage) = self._own_settings, self._speed_limit
        limit = limit / 100 * own.max_speed if percentage else limit
        imposed = {
            "max_speed": min(limit or math.inf, own.max_speed),
            "shadow": own.shadow or bool(self._overriders),
            "speed_override": own.speed_override or self._speed_override,
        }
        if any(getattr(self.controller.settings, name) != imposed[name] for name in imposed):
            self.controller.configure(**imposed)

    def _step(self, message: Any, steer: float | None) -> None:
        if not self.enabled:
            return
        stamp, frame = nanoseconds(message.header.stamp), message.header.frame_id
        self.fault = self._update_inputs(stamp, frame_name(frame))
        self.controller.set_path(None if self.fault else self.references.path)
        inputs = self.settings
        state = read_state(
            message, inputs.base_link_offset, inputs.measured, steer, inputs.velocity_offset
        )
        if self._place is not IDENTITY:  # during a fault, this is the last good transform
            x, y, yaw = self._place.compose(Pose(state.x, state.y, state.yaw))
            state = replace(state, x=x, y=y, yaw=yaw)
        started = perf_counter()
        plan = self.controller.step(state, (stamp + self._last_age) / SECOND)
        spent = perf_counter() - started
        if self.fault:  # the controller may have a reason of its own, such as a latched fault
            own = "" if plan.reason == NO_PATH else f"{plan.reason}; "
            plan = replace(plan, reason=f"{own}{self.fault}")
        plan = self._seen_by_odometry(plan)
        self.last_step = Answer(stamp, frame, plan, state, spent)
        self._answer(self.last_step)

    def _update_inputs(self, stamp: int, frame: str) -> SuspkinError | None:
        """Bring the path, the transform and the obstacles up to date; give any reason to stop."""
        references, settings = self.references, self.settings
        try:
            references.update(wait=not self._live or self.last_step is None)
            self._place = self.frames.pose(frame, references.frame, stamp)
            self.obstacles.update(references.frame or frame, stamp)
        except SuspkinError as error:
            return error
        finally:
            self._last_age = self._age(stamp)
        if self._age.measured and self._last_age > settings.odometry_timeout * SECOND:
            return SuspkinError(
                f"the odometry is more than {settings.odometry_timeout:g} s old; if its stamps are "
                "on another clock, set assumed_latency"
            )
        if self._odometry.silence(self._reference_heard) > (settings.reference_timeout or math.inf):
            return SuspkinError(f"no reference has come for {settings.reference_timeout:g} s")
        return SuspkinError(references.refusal) if references.refusal else None

    def _seen_by_odometry(self, plan: Plan) -> Plan:
        if self._place is IDENTITY:
            return plan
        back, points = self._place.inverse(), plan.trajectory
        x, y = back.apply(points.x, points.y)
        return replace(plan, trajectory=points._replace(x=x, y=y, yaw=points.yaw + back.yaw))
