"""`suspkin study`, as a user runs it: on cores, on a Dask cluster, and interrupted."""

import csv
import json
import os
import pickle
import shlex
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy.stats import binom, kstest

from suspkin_ros import SuspkinError, Vehicle
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped
from suspkin_ros.studies.laps.journal import Journal
from suspkin_ros.studies.laps.record import FAILED, Record, recorded
from suspkin_ros.studies.laps.results import Results
from suspkin_ros.studies.laps.statistics import effects, upper_bound
from suspkin_ros.studies.laps.study import Study, read_study
from suspkin_ros.studies.laps.variation import uniform, varied
from suspkin_ros.studies.laps.workers import on_cores

# Two metres of a lane 0.8 m wide: the 1:10 car is outside it if it starts over 0.245 m aside.
STUDY = {
    "vehicle": "car.yaml",
    "path": "lane.csv",
    "laps": 6,
    "controller": {"period": 0.1, "horizon": 0.5},
    "vary": {"start_offset": [0, 0.4], "mass_percent": [0, 20], "sensor_noise": [0, 0.5]},
}
RESULTS = ("laps.csv", "summary.json")


def written(folder, **changes):
    folder.mkdir(exist_ok=True)
    shutil.copy(shipped("f1tenth.yaml"), folder / "car.yaml")
    (folder / "lane.csv").write_text("x,y,width_left,width_right\n0,0,0.4,0.4\n2,0,0.4,0.4\n")
    (folder / "study.yaml").write_text(yaml.safe_dump(STUDY | changes))
    return str(folder / "study.yaml")


def results(folder):
    return [(folder / name).read_text() for name in RESULTS]


def await_laps(folder, count):
    journal, deadline = folder / "journal.jsonl", time.monotonic() + 120
    while not (journal.exists() and journal.read_text().count("\n") > count):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def one_worker(tmp_path_factory):
    """The output folder of STUDY, whose inputs lie beside it."""
    folder = tmp_path_factory.mktemp("study")
    assert main(["study", written(folder), "-o", str(folder / "out"), "--workers", "1"]) == 0
    return folder / "out"


@pytest.mark.slow
def test_laps_cross_where_geometry_says_and_the_worst_repeats(one_worker, capsys):
    laps = list(csv.DictReader((one_worker / "laps.csv").read_text().splitlines()))
    room = 0.4 - Vehicle.load(shipped("f1tenth.yaml")).width / 2
    crossed = [float(lap["start_offset"]) > room for lap in laps]
    assert [lap["outcome"] == "crossed" for lap in laps] == crossed and 0 < sum(crossed) < 6
    summary = json.loads((one_worker / "summary.json").read_text())
    assert summary["crossed_share"] == sum(crossed) / 6

    assert main(["study", str(one_worker.parent / "study.yaml"), "-o", str(one_worker)]) == 0
    printed = capsys.readouterr()
    assert "6 of 6 laps are done already" in printed.err
    _, *command = shlex.split(next(x for x in printed.out.splitlines() if "--lap" in x))
    assert main(command) == 1
    worst = max(laps, key=lambda lap: float(lap["start_offset"]))["lap"]
    again = json.loads((one_worker / f"lap_{worst}" / "summary.json").read_text())
    assert again["min_clearance"] == summary["worst_lap"]["clearance"]


@pytest.mark.slow
def test_two_workers_killed_and_resumed_give_the_same_results(one_worker, tmp_path, capsys):
    words = ["study", written(tmp_path), "-o", str(tmp_path / "out")]
    command = [sys.executable, "-m", "suspkin_ros", *words, "--workers", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        await_laps(tmp_path / "out", 2)
        process.kill()
        process.communicate(timeout=60)  # the pipe closes only when the workers have ended too
    with open(tmp_path / "out" / "journal.jsonl", "a") as journal:
        journal.write('[6, "inside", 0.1')
    assert main([*words, "--workers", "1"]) == 0
    assert "of 6 laps are done already" in capsys.readouterr().err
    assert results(tmp_path / "out") == results(one_worker)


@pytest.mark.slow
def test_a_cluster_without_the_files_and_a_worker_gives_the_same_results(one_worker, tmp_path):
    distributed = pytest.importorskip("distributed", reason="install the `cluster` extra")
    file, web = written(tmp_path / "in"), {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": web}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        words = ["study", file, "-o", str(tmp_path), "--scheduler", cluster.scheduler_address]
        with ThreadPoolExecutor() as pool:
            status = pool.submit(main, words)
            await_laps(tmp_path, 0)
            shutil.rmtree(tmp_path / "in")
            await_laps(tmp_path, 1)
            busy = next(w for w in cluster.scheduler.workers.values() if w.processing)
            os.kill(cluster.workers[busy.name].pid, signal.SIGKILL)
            assert status.result(120) == 0
    assert results(tmp_path) == results(one_worker)


class Deadly(Study):
    def drive(self, lap):
        if lap == 1:
            os._exit(1)
        raise ZeroDivisionError("on\npurpose")


def test_a_lap_that_raises_or_kills_its_workers_is_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr("suspkin_ros.studies.laps.workers.ATTEMPTS", 1)
    monkeypatch.setattr("suspkin_ros.studies.laps.study.Study", Deadly)
    study = read_study(written(tmp_path, laps=2))
    records = {record.lap: record for record in on_cores(study, study.laps, 1)}
    assert [(r.outcome, r.remark) for r in records.values()] == [
        (FAILED, "each worker that drove it died"),
        (FAILED, "ZeroDivisionError: on purpose"),
    ]
    found = Results(study, records, str)
    found.save(tmp_path, [])
    assert "2 could not be simulated" in found.verdict()[1]
    assert found.summary()["not_inside_share_bound"] == 1


@pytest.mark.parametrize(("laps", "words"), [(8, "too few laps"), (30, "most is start_offset")])
def test_ranges_are_judged_only_with_enough_laps(tmp_path, laps, words):
    study = read_study(written(tmp_path, laps=laps))
    records = {n: Record(n, "inside", 0.5 - study.draw(n, "start_offset"), 1.0) for n in study.laps}
    advice = " ".join(Results(study, records, str).advice())
    assert words in advice and "no range" not in advice


def test_without_edges_no_bound_on_crossings_is_claimed(tmp_path):
    file = written(tmp_path, laps=1)
    (tmp_path / "lane.csv").write_text("x,y\n0,0\n2,0\n")
    study = read_study(file)
    found = Results(study, {1: recorded(pickle.dumps(study), 1)}, str)
    found.save(tmp_path, [])
    assert found.verdict() == ["1 of 1 laps finished; no edges are known."] and not found.tables()
    assert json.loads((tmp_path / "summary.json").read_text())["crossed_share_bound"] is None


def test_a_car_that_stops_short_does_not_count_as_inside(tmp_path):
    study = read_study(written(tmp_path, vary={}, simulator={"slope": 0.5, "friction_scale": 0.1}))
    record = recorded(pickle.dumps(study), 1)
    assert record.outcome == "incomplete" and "Did not finish" in record.remark


def test_laps_of_another_study_are_neither_mixed_in_nor_lost(one_worker, tmp_path, capsys):
    shutil.copytree(one_worker, tmp_path / "out")
    words = ["study", written(tmp_path, laps=3), "-o", str(tmp_path / "out")]
    assert main(words) == 0
    assert results(one_worker)[0].startswith(results(tmp_path / "out")[0])
    (tmp_path / "lane.csv").write_text("x,y\n0,0\n3,0\n")
    assert main(words) == 2 and "--restart" in capsys.readouterr().err
    assert (tmp_path / "out" / "journal.jsonl").read_text().count("\n") == 7


def test_draws_are_uniform_and_independent():
    draws = np.array(
        [[uniform(seed, lap, name) for lap in range(2000)] for seed in (0, 1) for name in "ab"]
    )
    assert min(kstest(row, "uniform").pvalue for row in draws) > 0.01
    assert abs(np.corrcoef([*draws, np.roll(draws[0], 1)]) - np.eye(5)).max() < 0.08


@pytest.mark.parametrize(("count", "laps"), [(0, 59), (1, 10), (7, 1000)])
def test_at_the_bound_so_few_crossings_have_a_chance_of_one_in_twenty(count, laps):
    assert binom.cdf(count, laps, upper_bound(count, laps)) == pytest.approx(0.05)


def test_ranges_that_matter_are_named_and_others_seldom():
    random, false = np.random.default_rng(0), 0
    for _ in range(20):
        draws = dict(zip("abcdef", random.uniform(-1, 1, (6, 100)), strict=True))
        clearance = draws["a"] - 2 * abs(draws["b"]) + random.normal(0, 0.2, 100)
        found = {effect.name: effect for effect in effects(draws, draws.get, clearance)}
        one_way, both_ways = found.pop("a"), found.pop("b")
        assert one_way.correlation > 0 and not one_way.both_ways
        assert both_ways.both_ways and np.argmax(both_ways.thirds) == 1
        false += bool(found)
    assert false <= 3


def test_a_lap_s_car_has_its_draws():
    car = Vehicle.load(shipped("f1tenth.yaml"))
    lap = varied(car, {"mass_percent": 10, "steer_delay": 0.03, "cg.x_mm": 20})
    assert (lap.mass, lap.steer_delay) == pytest.approx((1.1 * car.mass, 0.03))
    assert lap.wheelbase == pytest.approx(car.wheelbase)
    assert lap.cg_to_front_axle == pytest.approx(car.cg_to_front_axle - 0.02)


def test_a_heavier_whole_car_keeps_its_tyres():
    car = Vehicle.load(shipped("sedan.yaml"))
    heavier = varied(car, {"mass_percent": 20})
    light, heavy = (each.whole_car.layout.axles[0].tyre for each in (car, heavier))
    assert heavy.cornering_stiffness(4000) == pytest.approx(light.cornering_stiffness(4000))
    assert heavy.friction(4000) == pytest.approx(light.friction(4000))


def test_every_coordinate_is_built_within_its_tolerance_and_travels_without_files(tmp_path):
    shutil.copytree(shipped("sedan.yaml").parent, tmp_path / "in")
    vary = {"front.strut.top.x_mm": [5, 5], "rear.spring_rate_percent": [10, 10]}
    file = written(tmp_path / "in", vehicle="sedan.yaml", hardpoint_tolerance_mm=1, vary=vary)
    sent = pickle.dumps(read_study(file))
    shutil.rmtree(tmp_path / "in")
    study = pickle.loads(sent)
    car, *_ = study.conditions({name: study.draw(1, name) for name in study.ranges})
    errors = {
        (axle, name): 1e3 * (point - drawn.points[name])
        for axle, drawn, built in zip("fr", study.vehicle.suspensions, car.suspensions, strict=True)
        for name, point in built.points.items()
    }
    assert errors.pop(("f", "strut.top"))[0] == pytest.approx(5)
    sizes = abs(np.array(list(errors.values())))
    assert sizes.min() > 0 and 0.9 < sizes.max() <= 1
    assert car.suspension.rear_axle.spring_rate == pytest.approx(1.1 * 62000)
    assert car.understeer_gradient != study.vehicle.understeer_gradient


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lap": 5}, "did you mean 'laps'"),
        ({"laps": 1e9}, "laps must be from 1 to 100000"),
        ({"path": None}, "path must name a file"),
        ({"vary": {"odometry_latenzy": [0, 1]}}, "did you mean 'odometry_latency'"),
        ({"vary": {"odometry_latency": [10, 80]}}, "must be from 0 to 0.5 s"),
        ({"vary": {"mass": [-1, 1]}}, "with mass at -1"),
        ({"vary": {"mass": [3, None]}}, "must be [low, high]"),
        ({"vary": {"mass": [3, 4], "mass_percent": [0, 1]}}, "mass is given twice"),
        ({"simulator": {"sensor_noise": 1}}, "sensor_noise is given twice"),
        ({"simulator": {"seed": 1}}, "each lap has its own seed"),
        ({"hardpoint_tolerance_mm": 1}, "needs a vehicle that names hardpoint files"),
        ({"controller": {"max_sped": 1}}, "did you mean 'max_speed'"),
    ],
)
def test_a_bad_study_is_named_and_writes_nothing(tmp_path, capsys, changes, message):
    assert main(["study", written(tmp_path, **changes), "-o", str(tmp_path / "out")]) == 2
    text = capsys.readouterr().err
    assert message in text and "study.yaml" in text and not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_page_of_a_few_laps_opens_with_what_the_command_printed(tmp_path, open_page, capsys):
    assert main(["study", written(tmp_path, laps=8), "--workers=1", "-o", str(tmp_path)]) == 0
    answer = open_page(tmp_path / "report.html").find_element("css selector", ".answer.failure")
    assert set(answer.text.splitlines()) <= set(capsys.readouterr().out.splitlines())
    assert "too few laps" in answer.text and "of 8 laps crossed" in answer.text.splitlines()[0]


@pytest.mark.slow
def test_the_page_shows_every_bar_and_the_worst_of_many_laps(tmp_path, open_page):
    study = read_study(written(tmp_path))
    study = replace(study, settings=replace(study.settings, laps=3000))
    clearance = {lap: 0.3 - study.draw(lap, "start_offset") for lap in study.laps}
    records = {lap: Record(lap, "inside", value, 1.0, 1.0) for lap, value in clearance.items()}
    Results(study, records, str).save(tmp_path, ["<b>a note</b>"])
    page = open_page(tmp_path / "report.html")
    trace = "return document.getElementById(arguments[0]).data[0]"
    assert sum(page.execute_script(trace, "clearance")["y"]) == 3000
    shown = page.execute_script(trace, "range-start_offset")["text"]
    assert min(clearance, key=clearance.get) in shown and len(shown) <= 2000
    assert "<b>a note</b>" in page.execute_script("return document.body.innerText")


def test_a_lap_is_not_repeated_once_its_study_has_changed(tmp_path, capsys):
    Journal(tmp_path / "out/journal.jsonl", read_study(written(tmp_path)))
    words = ["study", written(tmp_path, seed=5), "--lap", "2", "-o", str(tmp_path / "out")]
    assert main(words) == 2 and "of another study" in capsys.readouterr().err
    assert not (tmp_path / "out/lap_2").exists()


def test_laps_from_another_start_on_a_map_are_not_resumed(tmp_path):
    def study(yaw):
        return read_study(written(tmp_path, path=str(shipped("hall.yaml")), start=[0, 0, yaw]))

    Journal(tmp_path / "journal.jsonl", study(0)).add(Record(1, "inside"))
    assert list(Journal(tmp_path / "journal.jsonl", study(0)).records) == [1]
    with pytest.raises(SuspkinError, match="of another study"):
        Journal(tmp_path / "journal.jsonl", study(3.14))


def test_dampers_vary_only_on_a_car_that_has_them(tmp_path):
    study = {"vehicle": str(shipped("sedan.yaml")), "vary": {"rear.damper_rate_percent": [-9, 9]}}
    with pytest.raises(SuspkinError, match=r"damper_rate_percent has no effect.*plant: four_wheel"):
        read_study(written(tmp_path, **study))
    assert read_study(written(tmp_path, **study, simulator={"plant": "four_wheel"})).stated
