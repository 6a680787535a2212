"""Nav2's `FollowPath` action, served by the controller node."""

from __future__ import annotations

from typing import Any

from nav2_msgs.action import FollowPath
from nav2_msgs.msg import SpeedLimit
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from suspkin_ros.control.plan import Plan
from suspkin_ros.messages.clock import SECOND
from suspkin_ros.messages.follower import PathFollower
from suspkin_ros.messages.goals import GoalMonitor, Outcome
from suspkin_ros.messages.readers import read_points
from suspkin_ros.nodes.base import HEARTBEAT, BaseNode

RESULT_LIFE = 10  # s for which an ended goal, with its whole path, is kept: Nav2 sends one a second


class FollowPathServer:
    """Drives one goal at a time. As in Nav2's own server, a new goal aborts the last."""

    def __init__(self, node: BaseNode, follower: PathFollower) -> None:
        self.monitor, self._node = GoalMonitor(follower), node
        self._goal: Any = None
        self._endings: dict[bytes, Any] = {}  # a future by goal, until its result has been given
        self._reported: Plan | None = None
        node.listen_to_any(SpeedLimit, "speed_limit", follower.on_speed_limit)
        self._server = ActionServer(
            node,
            FollowPath,
            node.resolve_topic_name("follow_path"),  # rclpy does not remap an action itself
            self._result,
            handle_accepted_callback=self._start,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=RESULT_LIFE,
        )

    def check(self, plan: Plan | None) -> None:
        """Take the latest plan: end the goal if it is over, and else give feedback."""
        outcome = self.monitor.check(plan, self._node.now() / SECOND)
        if self._goal is None:
            return
        if outcome or self._goal.is_cancel_requested:
            self._end(outcome or Outcome("NONE"))
            self.monitor.stop()
        elif plan is not self._reported:
            self._reported, feedback = plan, FollowPath.Feedback()
            fields = getattr(feedback, "tracking_feedback", feedback)  # newer Nav2 nests them
            fields.distance_to_goal, fields.speed = self.monitor.distance, self.monitor.speed
            self._goal.publish_feedback(feedback)

    def close(self) -> None:
        """Abort the goal, and let the executor send its result."""
        if self._goal is not None:
            self._end(Outcome("UNKNOWN", "the controller is shutting down"))
            self.monitor.stop()
            executor: Any = self._node.executor
            while self._endings:
                executor.spin_once(HEARTBEAT)
            for _ in self._node.subscriptions:  # each may take a turn before the result is sent
                executor.spin_once(0.0)

    def _start(self, goal: Any) -> None:
        if self._goal is not None:
            self._end(Outcome("UNKNOWN", "a new goal has replaced this one"))
        self._goal, self._endings[bytes(goal.goal_id.uuid)] = goal, Future()
        self.monitor.start(read_points(goal.request.path), self._node.now() / SECOND)
        goal.execute()

    def _end(self, outcome: Outcome) -> None:
        self._endings[bytes(self._goal.goal_id.uuid)].set_result(outcome)
        self._goal = None

    async def _result(self, goal: Any) -> Any:
        error, reason = await self._endings[bytes(goal.goal_id.uuid)]
        del self._endings[bytes(goal.goal_id.uuid)]
        if goal.is_cancel_requested:
            goal.canceled()
        elif error == "NONE":
            goal.succeed()
        else:
            goal.abort()
        result = FollowPath.Result()
        for name, value in ("error_code", getattr(result, error, 0)), ("error_msg", reason):
            if hasattr(result, name):  # Humble's result has neither
                setattr(result, name, value)
        return result
