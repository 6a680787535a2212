"""The K&C page, as a browser shows it."""

from itertools import combinations

import numpy as np
import pytest
from linkages import example, example_file, saved

from suspkin_ros import Suspension
from suspkin_ros.cli import main

# Types each pose of heave, roll and rack, and gives the cells of the readings after each.
TYPE = """return arguments[0].map((pose) => {
  const fields = document.querySelectorAll("[type=number]");
  pose.forEach((value, index) => fields[index].value = value);
  fields[0].dispatchEvent(new Event("input"));
  return [...document.querySelectorAll("#linkage td + td")].map((cell) => cell.textContent);
})"""
READINGS = [f"{n}_{side}" for side in ("left", "right") for n in ("travel", "ground_camber", "toe")]


def page_of(open_page, folder, *files):
    assert main(["analyse", *map(str, files), "-o", str(folder / "kc.html")]) == 0
    return open_page(folder / "kc.html")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "pose", "ends"),
    [
        ("formula_student_front", (25, 1.4, 0), (30, 2.8, 34)),
        ("sedan_front", (0, 0, 60), (90, 6.5, 72)),
        ("twist_beam", (60, -5, 0), (80, 6, 0)),
    ],
)
def test_the_readings_are_those_of_the_motion_command(open_page, tmp_path, name, pose, ends):
    waypoints = np.vstack([pose, np.random.default_rng(1).uniform(-1, 1, (10, 3)) * ends])
    words = ["motion", str(example_file(name)), "-o", str(tmp_path / "motion.csv")]
    for flag, values in zip(("--heave-mm", "--roll-deg", "--rack-mm"), waypoints.T, strict=True):
        words += [flag, *(f"{value:.2f}" for value in values)]
    assert main(words) == 0
    table = np.genfromtxt(tmp_path / "motion.csv", delimiter=",", names=True)
    poses = np.c_[1e3 * table["heave"], np.degrees(table["roll"]), 1e3 * table["rack"]]
    expected = np.column_stack([table[n] for n in READINGS]) * np.tile(
        [1e3, *np.degrees([1, 1])], 2
    )

    browser = page_of(open_page, tmp_path, example_file(name))
    cells = np.array(browser.execute_script(TYPE, poses.tolist()))
    shown = (cells != "out of range").all(axis=1)
    assert shown[0] and shown.mean() > 0.8 and (cells[~shown] == "out of range").all()
    assert cells[shown].astype(float) == pytest.approx(expected[shown], abs=0.02)


@pytest.mark.slow
def test_overlaid_designs_are_drawn_whole_and_legibly_in_a_laptop_s_window(open_page, tmp_path):
    front, odd = example_file("formula_student_front"), "<b>$x^$"
    beam = saved(tmp_path, example("twist_beam"), f"{odd}.yaml")
    browser = page_of(open_page, tmp_path, front, beam)
    text = browser.execute_script("return document.body.innerText")
    assert f"Alignment\tformula_student_front\t{odd}\nCamber (deg)\t-1.500\t-1.300" in text
    assert "tie_rod.rack\t62.0\t225.0\t152.0" in text and f"2: {odd}" in text

    def each(selector, what):
        script = f"return [...document.querySelectorAll(arguments[0])].map((it) => it.{what})"
        return browser.execute_script(script, selector)

    lines = len(each("#linkage polyline", "tagName"))
    browser.execute_script(TYPE, [[7, 1.2, 13]])
    titles = [title.split(": ") for title in each("#linkage circle", "textContent")]
    at = {name: np.array(place[:-3].split(", "), float) for name, place in titles[::-1]}
    for ends in (("tie_rod.rack", "tie_rod.knuckle"), ("rod.lca", "rod.rocker")):
        design = 1e3 * np.subtract(*(Suspension.load(front).points[name] for name in ends))
        drawn = np.subtract(*(at[name] for name in ends))
        assert np.linalg.norm(drawn) == pytest.approx(np.linalg.norm(design), abs=0.3)
        assert abs(drawn - design).max() > 2

    names = each("#linkage text", "getBoundingClientRect()")
    assert len(names) == len(Suspension.load(front).points)
    for a, b in combinations(names, 2):
        assert any(a[p] >= b[q] or b[p] >= a[q] for p, q in (("left", "right"), ("top", "bottom")))
    assert each("#linkage", "getBoundingClientRect().bottom")[0] < 768

    (cells,) = browser.execute_script(TYPE, [[100, 0, 0]])
    assert cells[:6] == ["out of range"] * 6 and float(cells[6]) == pytest.approx(100, abs=1)
    assert len(each("#linkage polyline", "tagName")) == lines


def test_an_axis_does_not_magnify_a_trifle(tmp_path):
    main(["analyse", str(example_file("formula_student_front")), "-o", str(tmp_path / "kc.html")])
    call = (tmp_path / "kc.html").read_text().partition('newPlot(...["travel-toe"')[2]
    low, high = map(float, call.partition('"range":[')[2].partition("]")[0].split(","))
    assert high - low > 0.5 and low < -0.1 < high
