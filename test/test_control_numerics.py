"""The model, the estimator, the speed profile and the solvers, against independent answers."""

import casadi as ca
import numpy as np
import pytest
from rig import BENDS, LATE, SEDAN, drive, hugging, winding
from scipy.integrate import solve_ivp
from scipy.optimize import lsq_linear

from suspkin_ros import Controller, ReferencePath, Status, VehicleState
from suspkin_ros.common.columnwise import table
from suspkin_ros.control.estimation.history import History
from suspkin_ros.control.mpc.objective import objective
from suspkin_ros.control.mpc.solvers import rti
from suspkin_ros.control.mpc.solvers.intervals import IntervalLeastSquares
from suspkin_ros.planning.profile import Conditions
from suspkin_ros.planning.progress import Progress
from suspkin_ros.planning.reference_line import reference_line
from suspkin_ros.planning.speed import Limits
from suspkin_ros.vehicle.single_track import Parameters, State, advance, pack


def textbook_rates(_, state, command, car=SEDAN):
    _, _, yaw, speed, sideways, rate, steer = state  # sideways: at the centre of gravity
    lf, lr = car.cg_to_front_axle, car.cg_to_rear_axle
    front = car.cornering_stiffness_front * (steer - np.arctan((sideways + lf * rate) / speed))
    rear = -car.cornering_stiffness_rear * np.arctan((sideways - lr * rate) / speed)
    velocity = complex(speed, sideways - lr * rate) * np.exp(1j * yaw)
    return [
        *(velocity.real, velocity.imag, rate, 0.5),
        (front * np.cos(steer) + rear) / car.mass - speed * rate,
        (lf * front * np.cos(steer) - lr * rear) / car.yaw_inertia,
        (command - steer) / car.steer_time_constant,
    ]


@pytest.mark.parametrize(("speed", "steer"), [(0.3, 0.5), (2, 0.4), (8, 0.12), (30, 0.015)])
def test_the_model_follows_a_stiff_integrator_at_every_speed(speed, steer):
    start = [0, 0, 0, speed, 0, 0, 0]
    exact = solve_ivp(textbook_rates, (0, 1), start, "Radau", args=(steer,), rtol=1e-8).y[:, -1]
    linear = Parameters(0, 1, 0, 0, *np.log(SEDAN.effective_stiffness), 9, 9, 0)
    motion = State(*start, 0)
    for _ in range(10):
        motion = advance(SEDAN, motion, linear, ca.DM(steer), ca.DM(0.5), 0.1, dynamic=True)
    found = pack(motion).full().ravel()
    assert found[:2] == pytest.approx(exact[:2], abs=0.006)
    assert found[[2, 5]] == pytest.approx(exact[[2, 5]], abs=0.002)


@pytest.mark.parametrize("seed", range(30))
def test_interval_least_squares_agrees_with_slack_variables(seed):
    random = np.random.default_rng(seed)
    costs, target = random.normal(size=(12, 8)), random.normal(size=12)
    limits = random.normal(size=(25, 8)) * 10 ** random.uniform(-1, 2.5, (25, 1))
    low = random.normal(size=25) * 2 - 1
    high = low + random.uniform(0.01, 3, 25)
    solver = IntervalLeastSquares(costs, target, limits, (low, high), 1e-9)
    for _ in range(2):  # cold, then from the wrong active rows
        target[:] = random.normal(size=12) * 5
        matrix = np.block([[costs, np.zeros((12, 25))], [limits, -np.eye(25)]])
        bounds = np.r_[np.full(8, -np.inf), low], np.r_[np.full(8, np.inf), high]
        exact = lsq_linear(matrix, np.r_[target, np.zeros(25)], bounds, "bvls", tol=1e-14).x[:8]
        assert solver.solve() == pytest.approx(exact, abs=1e-6)


def test_the_condensed_jacobian_agrees_with_automatic_differentiation():
    controller = Controller(LATE, hugging(*BENDS, LATE))
    controller.step(VehicleState(0, 60, 0.3, 0.02, 14, -0.1, 0.05, 0.01))
    problem, solver = controller._planner.mpc.problem, controller._planner.mpc.solver
    commands = problem.workspace.symbols["commands"]
    rows = ca.vec(problem.rows(problem.shot, *problem.row_arguments[1:]))
    weights = ca.vec(table((goal.weight for goal in objective(problem)), len(problem.commands)))
    exact = problem.workspace.compile({"slopes": ca.diag(weights) @ ca.jacobian(rows, commands)})
    problem.simulate()  # without gaps, multiple shooting has the slopes of single shooting
    exact()
    solver.solve()
    found = np.concatenate(solver._rows, axis=1)[..., :-1].ravel()
    assert found == pytest.approx(exact.results["slopes"].T.ravel(), rel=1e-7, abs=1e-9)


@pytest.mark.slow
def test_rti_and_ipopt_drive_the_same_line(monkeypatch):
    path = hugging(*winding((25, 0), (30, 0.04), (25, -0.04), (20, 0)), SEDAN)
    exact = drive(SEDAN, path, 7, speed=10, solver="ipopt")
    # The shipped tolerance may use up half of the centimetre that the margin keeps for the MPC.
    for tolerance, across in ((rti.TOLERANCE, 0.005), (0.02, 0.003)):
        monkeypatch.setattr(rti, "TOLERANCE", tolerance)
        fast = drive(SEDAN, path, 7, speed=10)
        apart = fast["x"] - exact["x"] + 1j * (fast["y"] - exact["y"])
        apart *= np.exp(-1j * exact["yaw"])
        assert abs(apart.imag).max() < across and abs(apart.real).max() < 0.03


def test_the_filter_finds_the_offset_the_slope_the_bias_and_the_tyres():
    faults = {"front_stiffness_scale": 0.8, "rear_stiffness_scale": 1.2, "sensor_noise": 1}
    faults |= {"extra_steer_offset": 0.01, "slope": 0.05, "heading_bias": -0.012}
    learnt = drive(SEDAN, hugging(*BENDS, SEDAN), 18, speed=15, faults=faults).plans[-1].telemetry
    assert learnt.steer_offset == pytest.approx(0.01, abs=1e-3)
    assert learnt.slope_force == pytest.approx(-0.05 * 9.81, abs=0.15)
    assert learnt.heading_bias == pytest.approx(-0.012, abs=2e-3)
    stiffnesses = learnt.stiffness_front, learnt.stiffness_rear
    assert stiffnesses == pytest.approx([0.8 * 105e3, 1.2 * 92e3], rel=0.08)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("faults", "side_force"), [({"crossfall": 0.025}, -0.025 * 9.81), ({"vy_bias": 0.1}, 0)]
)
def test_a_long_straight_leaves_the_tyres_alone(faults, side_force):
    path, faults = ReferencePath.from_arrays([0, 2000], [0, 0]), faults | {"sensor_noise": 1}
    run = drive(SEDAN, path, 60, faults=faults)
    learnt = run.plans[-1].telemetry
    assert (learnt.stiffness_front, learnt.stiffness_rear) == pytest.approx([105e3, 92e3], rel=0.03)
    assert learnt.side_force == pytest.approx(side_force, abs=0.2)
    assert set(run["status"]) == {Status.DRIVING} and abs(run["y"][-400:]).max() < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_the_speed_profile_keeps_to_every_limit_on_random_roads(seed):
    random = np.random.default_rng(seed)
    pieces = zip(random.uniform(15, 60, 8), random.uniform(-0.06, 0.06, 8), strict=True)
    line = reference_line(ReferencePath.from_arrays(*winding(*pieces)).with_corridor(2, 2), SEDAN)
    progress = Progress(line, SEDAN, 1, 0, None)
    limits, conditions = Limits.of(SEDAN, 17, 3, 0.9, 2), Conditions(3, 4, floor=0, gain=0, pull=0)
    progress.profile.update(0, progress.sections.last, 0, 1000, limits, conditions)
    speeds = progress.profile.speeds
    accelerations = np.diff(speeds**2) / 2 / line.spacing
    assert speeds.max() <= 17 + 1e-9 and speeds[-1] == 0
    bends = abs(progress.sections.columns.curvature[: len(speeds)])
    assert (speeds**2 * bends).max() == pytest.approx(3)
    assert accelerations.max() == pytest.approx(SEDAN.max_acceleration)
    assert -2 <= accelerations.min() < -1


def test_the_history_averages_commands_over_their_times():
    history = History(1.0)
    history.add(10.0, 3.0)
    history.add(10.5, 7.0)
    assert history.mean(9.5, 11.0) == pytest.approx((1 + 3 + 7) / 3)
    assert history.mean(10.1, 10.4) == pytest.approx(3)
    assert history.pending(10.75, 1.0, 2) == pytest.approx([2, 5, 7])
