"""A run's page, as a browser shows it."""

import json
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from test_simulate import SEDAN, plan

from suspkin_ros import ReferencePath, Status, VehicleState
from suspkin_ros.cli import main
from suspkin_ros.reports import run as run_report
from suspkin_ros.reports.run import save_run
from suspkin_ros.simulation.run import Run
from suspkin_ros.simulation.scene import Scene
from suspkin_ros.track.road import Road


@pytest.fixture
def weave():
    """Twenty seconds at 10 m/s down a straight, over its left edge for one sample at 12.3 s."""
    run = Run(SEDAN, Road(ReferencePath.from_arrays([0, 220], [0, 0], (2, 2))), laps=None)
    for step in range(201):
        y = 2.1 - SEDAN.width / 2 if step == 123 else 0.3 * np.sin(step / 10)
        status = Status.DEGRADED if 100 < step < 130 else Status.DRIVING
        run.add(VehicleState(step / 10, step, y, 0, 10), plan(status=status))
    return run


def layout(browser, chart):
    return browser.execute_script(f"return document.getElementById('{chart}').layout")


@pytest.mark.slow
def test_the_traces_zoom_together_to_scale_and_a_double_click_shows_the_whole_run(
    weave, open_page, tmp_path
):
    from selenium.webdriver import ActionChains

    browser = open_page(save_run(weave, tmp_path))
    at_first = [layout(browser, "left")[axis]["range"] for axis in ("xaxis", "yaxis")]
    speed = browser.find_element("css selector", "#speed .nsewdrag")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", speed)
    ActionChains(browser).drag_and_drop_by_offset(speed, speed.size["width"] // 20, 0).perform()
    zoomed = layout(browser, "left")
    assert zoomed["xaxis"]["range"] == pytest.approx([10, 11], abs=0.1)
    clearance = weave.columns()["clearance_left"][100:111]
    assert clearance.max() < zoomed["yaxis"]["range"][1] < 1.1 * clearance.max()

    def click(element):
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        ActionChains(browser).move_to_element(element).pause(0.2).click().pause(0.4).perform()

    click(browser.find_elements("css selector", "#track .point")[50])
    steering = layout(browser, "steer")
    assert steering["shapes"][0]["x0"] == pytest.approx(5, abs=0.25)
    assert steering["xaxis"]["range"] == pytest.approx([4.5, 5.5], abs=0.3)
    assert np.mean(layout(browser, "close-up")["xaxis"]["range"]) == pytest.approx(50, abs=2.5)
    click(browser.find_element("id", "closest"))
    assert browser.find_element("id", "moment").text == "At 12.30 s the clearance is -0.100 m."

    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", speed)
    box = browser.execute_script("return arguments[0].getBoundingClientRect()", speed)
    mouse = {"x": box["x"] + 50, "y": box["y"] + 20, "button": "left"}
    for count, kind in product((1, 2), ("mousePressed", "mouseReleased")):  # as a system sends them
        event = mouse | {"type": kind, "clickCount": count}
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)
        ActionChains(browser).pause(0.2).perform()  # too slow for Plotly to see a double click
    assert [layout(browser, "left")[axis]["range"] for axis in ("xaxis", "yaxis")] == at_first


@pytest.mark.slow
def test_the_page_of_a_failure_opens_with_what_the_command_printed(open_page, tmp_path, capsys):
    ReferencePath.from_arrays([0, 40], [0, 0], (2, 2)).save(tmp_path / "<i>lane.csv")
    words = ["--path", str(tmp_path / "<i>lane.csv"), "--start-offset=-3", "-o", str(tmp_path)]
    assert main(["simulate", *words]) == 1
    summary = json.loads((tmp_path / "summary.json").read_text())
    browser = open_page(tmp_path / "report.html")
    answer = browser.find_element("css selector", ".answer.failure")
    assert answer.text.splitlines()[0] == capsys.readouterr().out.splitlines()[0]
    assert f"{-summary['min_clearance']:.3f} m beyond the right edge" in answer.text
    assert (
        "vehicle sedan.yaml path <i>lane.csv" in browser.find_element("class name", "inputs").text
    )
    rows = browser.execute_script(
        "return [...document.querySelectorAll('#drive details td + td')].map(td => +td.textContent)"
    )
    steps = summary["status_steps"] | {"driving": 0}  # every other status has a reason
    assert sum(rows) == sum(steps.values()) > 20 and len(rows) < 5


def test_the_map_rings_each_near_miss_but_not_a_crossing(tmp_path):
    run = Run(SEDAN, Road(ReferencePath.from_arrays([0, 220], [0, 0], (2, 2))), laps=None)
    clearances = {30: 0.2, 31: 0.1, 90: 0.05, 130: -0.1, 131: 0.01, 170: 0.7}
    for step in range(201):
        y = 2 - SEDAN.width / 2 - clearances.get(step, 1.0)
        run.add(VehicleState(step / 10, step, y, 0, 10), plan())
    assert '"text":["0.050 m","0.100 m"]' in save_run(run, tmp_path).read_text()


@pytest.mark.slow
def test_without_edges_the_page_shows_boxes_and_findings_but_no_edge(open_page, tmp_path):
    scene = Scene(f"30,{1.3 + SEDAN.width / 2},2")
    run = Run(SEDAN, Road(ReferencePath.from_arrays([0, 60], [0, 0])), None, scene=scene)
    for step in range(50):
        run.add(VehicleState(step / 10, step, 0, 0, 10), replace(plan(), findings=("<b>late",)))
    browser = open_page(save_run(run, tmp_path))
    answer = browser.find_element("class name", "answer").text
    assert "a box: 0.300 m" in answer and "found: <b>late" in answer and "inside" not in answer
    assert "to an edge" not in answer and not browser.find_elements("css selector", "#left, #right")
    assert len(browser.find_elements("css selector", "#track .scatterlayer .js-fill")) == 1


def test_a_long_run_is_thinned_without_losing_its_crossing(weave, tmp_path, monkeypatch):
    monkeypatch.setattr(run_report, "MAX_SAMPLES", 20)
    drive = json.loads(re.findall("const drive = (.*);", save_run(weave, tmp_path).read_text())[0])
    assert len(drive["time"]) <= 20 and min(drive["clearance"]) == pytest.approx(-0.1)
