"""The controller and `identify` on CommonRoad's multi-body BMW, which neither of them models."""

import pytest

pytest.importorskip("vehiclemodels", reason="needs commonroad-vehicle-models")

from commonroad_car import CommonRoadCar, data_sheet, lap, logged_drive
from recordings import as_log
from rig import BENDS, hugging
from scipy.integrate import solve_ivp

from suspkin_ros.studies.identify.findings import identify


@pytest.fixture(scope="module")
def identified():
    return identify(as_log(logged_drive()), data_sheet(lag=0.3))


def assert_safe(run, given_away):
    summary = run.summary()
    assert summary["finished"] and summary["min_clearance"] > 0 and summary["top_speed"] > 16
    assert summary["given_away"] < given_away


def test_the_cheap_integration_agrees_with_an_adaptive_one():
    cheap, exact = CommonRoadCar(0, 0, 0, 12), CommonRoadCar(0, 0, 0, 12)
    cheap.advance(0.06, 1.0, 1.5)
    solution = solve_ivp(
        lambda _, state: exact.rates(state.tolist(), 0.06, 1.0), (0, 1.5), exact.state, rtol=1e-5
    )
    assert cheap.state[:6] == pytest.approx(solution.y[:6, -1], rel=0.005)


def test_the_data_sheet_is_enough_to_keep_the_lane():
    run = lap(data_sheet(), hugging(*BENDS, data_sheet(), "left"))
    assert_safe(run, given_away=0.2)  # the margin starts wide, and this drive is short


def test_the_identified_rear_axle_slips_as_the_car_does_in_a_steady_bend(identified):
    plant = CommonRoadCar(0, 0, 0, 15)
    plant.advance(0.025, 0.0, 4.0)
    state = plant.observe()
    secant = data_sheet().axle_masses[1] * state.vx * state.yaw_rate / (-state.vy / state.vx)
    assert identified.estimates["cornering_stiffness_rear"].value == pytest.approx(secant, rel=0.1)
    assert identified.estimates["steer_time_constant"].value == pytest.approx(plant.lag, abs=0.02)


def test_the_identified_car_keeps_the_lane(identified):
    assert_safe(lap(identified.car, hugging(*BENDS, identified.car, "right")), given_away=0.2)
