"""Which files a command replaces: those that the user names and its own, and never an input."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from suspkin_ros import SuspkinError
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped, write_text
from suspkin_ros.common.guard import guarding
from suspkin_ros.nodes.loop import prepared

FRONT = shipped("suspensions/sedan_front.yaml")
CONES = shipped("cones_acceleration.csv")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def assert_refused(capsys, cause, *words):
    before = contents()
    assert main(list(map(str, words))) == 2
    assert cause in capsys.readouterr().err and contents() == before


@pytest.mark.parametrize(
    ("words", "theirs"),
    [
        (["import", CONES, "-o", "event.csv"], "event.png"),
        (["import", CONES, "-o", "event.csv"], "event.cones.csv"),
        (["identify", "log.csv", "-o", "car.yaml"], "car.html"),
        (["identify", "log.csv"], "identified.yaml"),
        (["simulate", "-o", "."], "report.html"),
        (["simulate"], "runs/simulate/summary.json"),
        (["compare", "-o", "."], "none/run.csv"),
        (
            [
                "laptime",
                "--vehicle",
                shipped("sedan.yaml"),
                "--path",
                shipped("track.csv"),
                "-o",
                ".",
            ],
            "line.csv",
        ),
        (["handling", "-o", "."], "results.json"),
        (["reproduce", "-o", "."], "scaling.png"),
        (["optimise", shipped("goals/formula_student_front.yaml"), "-o", "."], "suspension.yaml"),
        (["study", shipped("studies/track_day.yaml"), "--restart", "-o", "."], "journal.jsonl"),
        (["study", shipped("studies/track_day.yaml"), "--lap", 2, "-o", "."], "lap_2/run.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_someone_s_file_is_refused_before_anything_is_written(capsys, words, theirs):
    write_text(theirs, "theirs")
    assert_refused(capsys, f"{theirs}: this command would replace it", *words)


def test_a_folder_without_a_record_is_refused_once_for_all_its_files(capsys):
    for name in ("run.csv", "report.html", "notes.txt"):
        write_text(name, "of an earlier release")
    cause = "error: run.csv, report.html: this command would replace them"
    assert_refused(capsys, cause, "simulate", "-o", ".")


def test_a_command_replaces_its_own_files_until_they_are_changed(capsys):
    words = ["import", str(CONES), "-o", "event.csv"]
    assert main(words) == main(words) == 0
    with open("event.cones.csv", "a") as stream:
        stream.write("blue,90,2\n")
    assert_refused(capsys, "event.cones.csv: this command would", *words)
    with guarding("another command"):
        write_text("event.html", "theirs")
    assert_refused(
        capsys, "event.html: this command would", "identify", "a.csv", "-o", "event.yaml"
    )


def test_a_file_that_the_user_names_is_replaced_and_keeps_its_mode():
    write_text("sweep.csv", "old")
    os.chmod("sweep.csv", 0o640)
    assert main(["sweep", str(FRONT), "-o", "sweep.csv"]) == 0
    assert Path("sweep.csv").read_text().startswith("wheel_travel")
    assert stat.S_IMODE(os.stat("sweep.csv").st_mode) == 0o640 and os.listdir() == ["sweep.csv"]


def test_a_pipe_stays_a_pipe():
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as threads:
        received = threads.submit(Path("pipe").read_text)
        write_text("pipe", "through")
        assert received.result() == "through" and Path("pipe").is_fifo()


def test_a_run_s_own_table_is_not_replaced_when_it_is_the_path(capsys):
    with guarding("run"):
        write_text("lap/run.csv", "x,y\n0,0\n9,0\n")
    assert_refused(capsys, "it is the input", "simulate", "--path", "lap/run.csv", "-o", "lap")
    with pytest.raises(SuspkinError, match="it is the input"):
        prepared({"path_file": "lap/run.csv", "output": "lap"}).__enter__()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["simulate", "--laps", "1.5"], "--laps must be a whole number"),
        (
            ["motion", FRONT, "-o", "a.csv", "--roll-deg", 2, 50],
            "--roll-deg must be from -45 to 45",
        ),
        (["lookup", FRONT, "--travel-mm", "nan"], "--travel-mm must be a finite number"),
        (["import", "a.csv", "-o", "a.yaml", "--wheel-radius-mm", 0.3], "from 15 to 2500"),
        (["import", CONES, "-o", "a.csv", "--tyre-mass", 0], "does not apply to a cone map"),
    ],
)
def test_a_wrong_number_is_refused_by_its_flag_before_anything_is_written(capsys, words, cause):
    assert_refused(capsys, cause, *words)


def test_a_file_that_an_input_names_is_an_input(capsys):
    shutil.copytree(shipped("sedan.yaml").parent, ".", dirs_exist_ok=True)
    words = "analyse", FRONT, "--vehicle", "sedan.yaml", "-o", "tyres/sedan.tir"
    assert_refused(capsys, "it is the input", *words)


@pytest.mark.parametrize(
    ("plot", "cause"),
    [
        ("./a.png", "two outputs"),
        ("b.bmpx", "unknown image format"),
        ("notes/b.png", "notes is no folder"),
        ("pictures.png", "is a folder"),
    ],
)
def test_a_second_output_is_refused_before_the_first_is_written(capsys, plot, cause):
    write_text("notes", "")
    os.mkdir("pictures.png")
    assert_refused(capsys, cause, "sweep", FRONT, "-o", "a.png", "--plot", plot)
