"""What the adapters and the Nav2 action decide, without the stacks' message packages."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from suspkin_ros import Plan, Status, Vehicle
from suspkin_ros.common.files import shipped
from suspkin_ros.control.plan import Trajectory
from suspkin_ros.messages import stacks
from suspkin_ros.messages.cdr import unpack_bounds
from suspkin_ros.messages.follower import PathFollower
from suspkin_ros.messages.goals import GoalMonitor
from suspkin_ros.messages.override import Override
from suspkin_ros.messages.prediction import predicted
from suspkin_ros.messages.readers import StampedPoints
from suspkin_ros.messages.relay import CommandRelay
from suspkin_ros.messages.settings import InputSettings, RelaySettings
from suspkin_ros.simulation.simulator import Simulator

CAR = Vehicle.load(shipped("f1tenth.yaml"))


def plan(speed, acceleration=0.0, steer=0.2, status=Status.DRIVING):
    """Steering that grows by 0.1 rad a second, along x."""
    time, ones = 0.1 * np.arange(30), np.ones(30)
    columns = speed * time, 0 * ones, 0 * ones, speed * ones, acceleration * ones, steer + time / 10
    points = Trajectory(time, *columns, *np.zeros((3, 30)))
    return Plan(steer, acceleration, speed, status, "", points)


def relay(**settings):
    sent = []
    return CommandRelay(RelaySettings(**settings), CAR.max_deceleration, sent.append, 0.0), sent


def commands(*plans):
    passing, sent = relay()
    for one in plans:
        passing.on_plan(one, 0.0)
    return sent


@pytest.mark.parametrize("gear", [1, -1])
def test_a_late_plan_is_bridged_and_an_overdue_one_is_a_stop_along_it(gear):
    passing, sent = relay()
    passing.on_plan(plan(2.0 * gear), 10.0)
    for now in (10.01, 10.25, 10.45, 20.0):
        passing.on_timer(now)
    assert [one.points.speed[0] for one in sent] == [2 * gear, 2 * gear, 0, 0]
    assert sent[1].points.steer[0] == pytest.approx(0.22) and passing.timed_out
    at_rest = 0.5 + 2.0 / CAR.max_deceleration / 2  # s of the plan: until the stop, and half of it
    assert sent[-1].points.steer[0] == pytest.approx(0.2 + at_rest / 10, abs=0.011)
    assert sent[-1].points.acceleration[0] == -gear * CAR.max_deceleration
    assert stacks.autoware_emergency(sent[-1]) and not stacks.autoware_emergency(sent[0])


def test_a_handover_sends_one_stop_and_drops_the_plan_that_was_under_way():
    passing, sent = relay()
    passing.on_plan(plan(2.0), 1.0)
    passing.on_enable(False, 1.01)
    passing.on_plan(plan(2.0), 1.05)
    passing.on_timer(5.0)
    assert [one.points.speed[0] for one in sent] == [2, 0] and not passing.timed_out


def test_an_idle_adapter_falls_silent_but_not_at_a_cusp_or_while_braking():
    passing, sent = relay(idle_timeout=0.55)
    phases = [(0, Status.DRIVING), (1, Status.FAULT), (0, Status.FAULT), (1, Status.FAULT)]
    counts = []
    for second, (speed, status) in enumerate([*phases, (1, Status.DRIVING)]):
        for tenth in range(10):
            passing.on_plan(plan(speed, status=status), second + tenth / 10)
        counts.append(len(sent))
    assert np.diff([0, *counts]).tolist() == [10, 10, 6, 0, 10]


def test_through_a_cusp_each_stack_gets_its_own_signs():
    phases = (1, 1), (0.5, -1), (0, -2), (-0.3, -1), (-0.2, 1), (0, 2), (0.3, 1)
    sent = commands(*(plan(*phase) for phase in phases))
    autoware = [stacks.autoware_control(one)[1] for one in sent]
    assert [one["velocity"] for one in autoware] == [speed for speed, _ in phases]
    assert [one["acceleration"] for one in autoware] == [1, -1, -2, 1, -1, -2, 1]
    drive, brake = CAR.max_acceleration, CAR.max_deceleration
    limits = [stacks.ackermann_drive(one, CAR)["acceleration"] for one in sent]
    assert limits == [drive, brake, brake, drive, brake, brake, drive]
    for one, (wanted, _) in zip(sent, phases, strict=True):
        speed, yaw_rate = stacks.twist(one, CAR.wheelbase, 1e-6)
        assert speed == pytest.approx(wanted, abs=2e-6)
        assert math.atan(yaw_rate * CAR.wheelbase / speed) == pytest.approx(0.2)  # also at rest
    assert stacks.twist(commands(plan(0, steer=0.0))[0], CAR.wheelbase, 1e-6) == (0, 0)


@pytest.mark.parametrize("status", [Status.DEGRADED, Status.BLOCKED, Status.HOLDING])
def test_caution_is_no_emergency_to_autoware_but_straying_while_degraded_is(status):
    (command,) = commands(plan(5, status=status))
    for y in (0.8, -1.2):  # the reference ends before the plan does
        reference = StampedPoints(0, "map", {"x": np.array([0.0, 0, 4, 8]), "y": np.full(4, y)})
        out_of_control = "out of control" in stacks.autoware_emergency(command, reference)
        assert out_of_control == (status is Status.DEGRADED and abs(y) > 1)
    assert not stacks.autoware_emergency(command, None)


@pytest.mark.parametrize(("mode", "enabled"), [(1, True), (2, False), (2, True), (4, True)])
def test_only_autonomous_mode_under_autowares_control_obeys(mode, enabled):
    state = SimpleNamespace(mode=mode, is_autoware_control_enabled=enabled, AUTONOMOUS=2)
    assert stacks.autoware_obeys(state) == ((mode, enabled) == (2, True))


@pytest.mark.parametrize("steers", [False, True], ids=["gate", "joystick"])
def test_late_commands_are_no_override_but_changed_ones_are_until_they_have_ended(steers):
    override, slowed, steered = Override(0.1), [], []
    for step in range(100):
        now = step / 20
        override.on_sent((math.sin(now), now / 10), now)
        then = max(now - 0.3, 0)
        effort = -1.5 if 40 <= step < 62 else math.sin(then)
        steer = -0.3 if steers and 40 <= step < 43 else then / 10
        if not 50 <= step < 60:  # a collision monitor falls silent while it holds the car
            override.on_applied((effort, steer), now)
        slowed += [step] * override.speed
        steered += [step] * override.steering
    assert slowed[0] == 40 and set(range(40, 65)) <= set(slowed) and slowed[-1] < 80
    assert steered == (slowed if steers else [])


def circle(along, radius, offset=0.0):
    """Give x, y and the heading at distances along a left-hand circle through the origin."""
    turn = np.asarray(along) / radius
    return (radius - offset) * np.sin(turn), radius - (radius - offset) * np.cos(turn), turn


@pytest.mark.parametrize("gear", [1, -1])
@pytest.mark.parametrize(("stop", "reach"), [(200, 69.5), (50, 50)])
def test_the_prediction_follows_the_trajectory_for_five_seconds_or_to_its_stop(gear, stop, reach):
    along, speed = np.arange(-5.0, 150), 13.9
    x, y, _ = circle(along, 80)
    reference = StampedPoints(0, "map", {"x": x, "y": y, "speed": gear * 20.0 * (along < stop)})
    points = plan(gear * speed).trajectory
    x, y, yaw = circle(speed * points.time, 80, offset=0.3)
    back = math.pi * (gear < 0)
    ahead = predicted(points._replace(x=x, y=y, yaw=yaw + back), reference)
    np.testing.assert_allclose(np.diff(ahead.time[:-1]), 0.1)
    assert ahead.time[-1] * speed == pytest.approx(reach, abs=0.7)
    x, y, yaw = circle(np.minimum(speed * ahead.time, stop), 80, offset=0.3)
    np.testing.assert_allclose([ahead.x, ahead.y, ahead.yaw], [x, y, yaw + back], atol=0.02)


@pytest.mark.parametrize("counts", [(0, 0, 0), (0, 2, 3), (1, 0, 2), (4, 3, 0), (7, 5, 6)])
@pytest.mark.parametrize("frame", ["map", "world"])
def test_autowares_bounds_are_read_from_their_bytes_and_expire(counts, frame):
    typesys = pytest.importorskip("rosbags.typesys", reason="needs the `bags` extra")
    store = typesys.get_typestore(typesys.Stores.LATEST)
    fields = {
        "Station": "geometry_msgs/Pose pose\nfloat32 a\nfloat32 b\nfloat32 c\nbool last",
        "Lane": "std_msgs/Header header\nlanes/Station[] points\n"
        "geometry_msgs/Point[] left\ngeometry_msgs/Point[] right",
    }
    for name, text in fields.items():
        store.register(typesys.get_types_from_msg(text, f"lanes/msg/{name}"))
    new = SimpleNamespace(**{name.rpartition("/")[2]: one for name, one in store.types.items()})
    station = new.Station(new.Pose(new.Point(1, 2, 3), new.Quaternion(0, 0, 0, 1)), 4, 5, 6, True)
    sides = [np.random.default_rng(count).normal(size=(count, 3)) for count in counts[1:]]
    bounds = ([new.Point(*row) for row in side] for side in sides)
    message = new.Lane(new.Header(new.Time(1, 2), frame), [station] * counts[0], *bounds)

    lane = stacks.LaneBounds()
    lane.take(unpack_bounds(bytes(store.serialize_cdr(message, "lanes/msg/Lane"))), 10.0)
    for bound, side in zip(lane.news(10.1), sides, strict=True):
        assert (bound.stamp, bound.frame) == (10**9 + 2, frame)
        np.testing.assert_array_equal([bound.columns["x"], bound.columns["y"]], side.T[:2])
    assert lane.news(10.5) == []
    assert [len(bound.columns["x"]) for bound in lane.news(12.0)] == [0, 0]
    assert lane.news(13.0) == []


class Navigation:
    """A simulated car under a goal monitor."""

    def __init__(self, yaw=0.0):
        support = pytest.importorskip("ros_support")
        self.odometry = support.odometry
        self.car, self.answers = Simulator(CAR, yaw=yaw), []
        limits = {"max_speed": 1.0, "corridor_left": 0.5, "corridor_right": 0.5}
        controller = support.idle_controller("f1tenth.yaml", **limits)
        self.follower = PathFollower(controller, InputSettings(), self.answers.append)
        self.monitor, self.distances = GoalMonitor(self.follower), []

    def start(self, x, y, frame="map", **columns):
        columns |= {"x": np.array(x, float), "y": np.array(y, float)}
        self.monitor.start(StampedPoints.of(0, frame, columns), self.car.time)

    def drive(self, seconds, obey=True):
        for _ in range(round(seconds / 0.05)):
            now = self.car.truth()
            state = now.x, now.y, now.yaw, now.vx
            self.follower.on_odometry(self.odometry(1 + now.time, *state, yaw_rate=now.yaw_rate))
            points = self.answers[-1].plan.trajectory
            if outcome := self.monitor.check(self.answers[-1].plan, now.time):
                self.monitor.stop()
                return outcome
            self.distances.append(self.monitor.distance)
            if obey:
                self.car.follow(
                    now.time, points.time, points.steer, points.acceleration, points.speed
                )
            self.car.advance(0.05)
        return None


def test_a_goal_is_driven_to_its_end_and_the_next_does_not_inherit_its_arrival():
    nav = Navigation()
    assert nav.drive(0.5) is None and nav.follower.controller.settings.shadow
    for end in (2, 4):
        nav.distances.clear()
        nav.start(np.linspace(end - 2, end, 41), np.zeros(41))
        assert not nav.follower.controller.settings.shadow
        assert nav.drive(10).error == "NONE" and nav.car.truth().x == pytest.approx(end, abs=0.06)
        assert nav.distances[0] == pytest.approx(2, abs=0.06) and nav.distances[-1] < 0.1
        assert np.diff(nav.distances).max() <= 0


def test_a_cancel_stops_the_car_and_a_replan_at_the_goal_is_passed_over():
    nav = Navigation()
    nav.start(np.linspace(0, 4, 81), np.zeros(81))
    nav.drive(2)
    nav.monitor.stop()
    nav.drive(2)
    assert nav.car.truth().vx == 0 and 0.5 < nav.car.truth().x < 2.5
    nav.start(np.linspace(0, 4, 81), np.zeros(81))
    while nav.monitor.distance > 0.2:
        assert nav.drive(0.05) is None
    nav.start([4], [0])
    assert nav.drive(5).error == "NONE"


def test_a_car_that_stops_beside_its_goal_fails_it_and_drives_the_next():
    nav = Navigation()
    nav.start([0, 0.5], [0.3, 0.3])
    outcome = nav.drive(10)
    assert outcome.error == "NO_VALID_CONTROL" and "from its goal" in outcome.reason
    nav.start([0, 4], [0.3, 0.3])
    assert nav.drive(10).error == "NONE"


def test_a_car_that_has_left_the_road_fails_every_goal_until_it_is_enabled():
    nav = Navigation()
    nav.start([0, 20], [0, 0])
    nav.drive(1)
    nav.car.follow(nav.car.time, [0, 9], [0.1] * 2, [0] * 2, [1] * 2)
    first = nav.drive(2.5, obey=False) or nav.drive(4)
    now = nav.car.truth()
    ahead = [(now.x + s * math.cos(now.yaw), now.y + s * math.sin(now.yaw)) for s in (0, 1)]
    nav.start(*np.transpose(ahead))
    second = nav.drive(4)
    assert first.error == second.error == "NO_VALID_CONTROL" and first.reason == second.reason
    assert nav.drive(0.1) is None and first.reason in nav.answers[-1].plan.reason
    nav.follower.on_enable(True)
    nav.start(*np.transpose(ahead))
    assert nav.drive(10).error == "NONE"


@pytest.mark.parametrize(
    ("goal", "error", "cause"),
    [
        (([], []), "INVALID_PATH", "empty"),
        (([0, math.nan], [0, 0]), "INVALID_PATH", "not a number"),
        (([0, 5], [0, 0], "site"), "TF_ERROR", "'site' and 'map'"),
        (([0, 5], [40, 40]), "NO_VALID_CONTROL", "from the path"),
        (([0, 5], [0, 0]), "FAILED_TO_MAKE_PROGRESS", "has not moved"),
    ],
)
def test_a_goal_that_cannot_be_reached_is_aborted_with_its_cause(goal, error, cause):
    nav = Navigation()
    nav.start(*goal)
    outcome = nav.drive(11, obey=False)
    assert outcome.error == error and cause in outcome.reason


@pytest.mark.parametrize(
    ("car", "poses", "end"),
    [(0.1, 0.1, -1), (0.1 + math.pi, 0.1, -1), (0.1 + math.pi, 0.0, -1), (0.1, 0.1, 1)],
    ids=["backward", "poses face the other way", "no orientations", "forward"],
)
def test_a_path_without_speeds_is_reversed_along_only_if_its_poses_and_the_car_agree(
    car, poses, end
):
    nav, along = Navigation(car), np.linspace(0, end, 21)
    nav.start(along * math.cos(0.1), along * math.sin(0.1), yaw=np.full(21, poses))
    assert nav.drive(10).error == "NONE"
    assert nav.car.truth().x == pytest.approx(end * math.cos(0.1), abs=0.06)
    backward = min(one.plan.speed for one in nav.answers) < -0.1
    assert backward == (end * math.cos(car) < 0)
