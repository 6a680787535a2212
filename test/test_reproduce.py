"""The paper's experiments, against closed forms and the figures of a separate prototype."""

import json
import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.linalg import expm

from suspkin_ros.cli import main
from suspkin_ros.simulation.manoeuvres import fitted_gain, peak_drift, step_steer
from suspkin_ros.studies import reproduce
from suspkin_ros.studies.reproduce import arcs, drift, leaning
from suspkin_ros.studies.reproduce.shared import CAR


@pytest.mark.parametrize("speed", [6, 12, 25])
def test_a_gentle_step_steer_drifts_as_the_linear_model_does(speed):
    curvature, (a, b, m, inertia, c) = 1e-4, (1.2, 1.5, 1500, 2500, 80e3)
    front = c * np.array([0, 0, -1 / speed, -a / speed, 1])  # in (y, yaw, v, r, steer)
    rear = c * np.array([0, 0, -1 / speed, b / speed, 0])
    sliding = (front + rear) / m - [0, 0, 0, speed, 0]
    rates = [
        [0, speed, 1, 0, 0],
        [0, 0, 0, 1, 0],
        sliding,
        (a * front - b * rear) / inertia,
        [0] * 5,
    ]
    times, found = step_steer(CAR, speed, curvature, 1.0)
    lateral = np.array([expm(np.array(rates) * t)[0, 4] for t in times]) * (a + b) * curvature
    expected = curvature * (speed * times) ** 2 / 2 - lateral
    assert found == pytest.approx(expected, abs=0.005 * abs(expected).max())


@pytest.mark.parametrize("front", [50e3, 110e3])
def test_the_first_drift_flips_at_the_speed_that_the_front_tyres_set(front, monkeypatch):
    monkeypatch.setattr(drift, "CURVATURE", 1e-3)  # the formula is that of small angles
    car = replace(CAR, cornering_stiffness_front=front)
    assert drift.flip_speed(car, 2e-4) == pytest.approx(math.sqrt(front * 2.7 / 1500), abs=0.01)


def test_the_fitted_gain_covers_scenarios_that_it_was_not_fitted_to_and_no_faster_ones():
    gain, random = fitted_gain(CAR, 18, 0.35), np.random.default_rng(1)
    for speed, curvature in random.uniform((3, 0.001), (18, 0.015), (20, 2)):
        assert peak_drift(CAR, speed, curvature, 0.35) <= gain * speed**2 * curvature
    assert peak_drift(CAR, 20, 0.01, 0.35) > gain * 20**2 * 0.01


@pytest.mark.parametrize("offset", [-0.01, 0.01])
def test_a_known_steering_offset_leaves_the_fitted_gain_as_it_is(offset):
    identified = replace(CAR, steer_offset=offset, steer_gain=0.9, steer_time_constant=0.2)
    assert fitted_gain(identified, 15, 0.35) == pytest.approx(fitted_gain(CAR, 15, 0.35))


def test_the_bicycle_steers_out_first_and_settles_at_the_lean_that_balances_the_turn():
    *_, lean, _, curvature = leaning.ride(6, 0.02, 6, horizon=6)
    assert curvature[1] < 0
    assert curvature[-1] == pytest.approx(0.02, rel=1e-3)
    assert math.tan(lean[-1]) == pytest.approx(6**2 * 0.02 / 9.81, rel=0.005)


@pytest.mark.parametrize(
    ("mact", "verdicts"),
    [
        ({}, [True, True, True]),
        ({"safe": 2}, [False, False, True]),
        ({"mean_margin": 0.99, "first_margin": 0.99}, [True, False, True]),
        ({"first_margin": 0.3}, [True, True, False]),
    ],
)
def test_each_closed_loop_claim_fails_on_figures_that_contradict_it(mact, verdicts):
    other = {"safe": 9, "safe_after_entry": 9, "mean_margin": 1.0, "first_margin": 0.0}
    found = dict.fromkeys(("tube", "none", "constant", "adaptive"), other)
    found["mact"] = other | {"mean_margin": 0.66, "first_margin": 0.66} | mact
    expected = ["reproduces" if held else "does not reproduce" for held in verdicts]
    assert [claim.verdict for claim in arcs.closed_loop_claims(found)] == expected


def test_the_papers_margin_holds_the_hardest_arc_without_weaving():
    run = arcs.hold_arc(*arcs.ARCS[-1], 12, margin="mact").columns()
    clearance = np.minimum(run["clearance_left"], run["clearance_right"])
    assert clearance.min() > 0 and np.ptp(clearance[run["time"] > 8]) < 0.02


@pytest.mark.slow
def test_the_command_gives_the_reference_figures(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(arcs, "ARCS", [arcs.ARCS[0], arcs.ARCS[-1]])
    for shorter, duration in ((arcs.closed_loop, 1.5), (arcs.step_time, 0.2)):
        monkeypatch.setitem(reproduce.EXPERIMENTS, shorter.__name__, partial(shorter, duration))
    assert main(["reproduce", "-o", str(tmp_path)]) == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["characteristic_speed"] == pytest.approx(12.0, abs=0.01)
    assert results["waste_cut_fitted"] == pytest.approx(0.842, abs=0.01)
    assert results["waste_cut_analytic"] == pytest.approx(0.421, abs=0.02)
    demand = [speed**2 * curvature for speed, curvature in arcs.ARCS]
    arithmetic = 1 - np.mean(demand) / max(demand)
    assert results["margin_cut_vs_constant"] == pytest.approx(arithmetic, abs=0.02)
    assert results["bounds_hold"]["steady"] == results["bounds_hold"]["cases"]
    loop = results["closed_loop"]
    assert loop["none"]["safe"] < loop["mact_online"]["safe"] == 2
    assert loop["adaptive"]["first_margin"] == 0 < loop["mact"]["first_margin"]
    assert "does not reproduce" in capsys.readouterr().out
    assert {file.stem for file in tmp_path.glob("*.png")} == set(reproduce.EXPERIMENTS)
