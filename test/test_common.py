"""Notes, YAML documents and writing."""

import csv
import os
import subprocess
import sys

import pytest

from suspkin_ros import SuspkinError
from suspkin_ros.common.documents import load_yaml, number, read_document
from suspkin_ros.common.editing import write_edited
from suspkin_ros.common.files import shipped, write_csv, write_text
from suspkin_ros.common.notes import listening, note


def test_each_listener_hears_a_note_once_and_on_one_line():
    shown = []
    with listening(shown.append):
        note("a.csv: 100% of\nit")
        with listening() as inner:
            note("b.csv: twice")
            note("b.csv: twice")
    note("too late")
    assert (shown, inner) == (["a.csv: 100% of it", "b.csv: twice"], ["b.csv: twice"])


def test_a_python_program_sees_notes_on_stderr():
    program = "from suspkin_ros.common.notes import note; note('a.csv: no widths')"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("", "a.csv: no widths\n")


def test_text_stays_text_in_a_written_table(tmp_path):
    write_csv(
        tmp_path / "t.csv", ["@name", "b", "c"], [["=1+1", -0.1 - 0.2, None], ['a,"b', 3, ""]]
    )
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["'@name", "b", "c"], ["'=1+1", "-0.3", ""], ['a,"b', "3", ""]]


def test_a_write_that_fails_keeps_the_old_table(tmp_path):
    (file := tmp_path / "t.csv").write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_csv(file, ["a"], ([1 / n] for n in (1, 0)))
    assert [item.read_text() for item in tmp_path.iterdir()] == ["old"]


def test_yaml_numbers_are_decimal_and_dates_stay_text(tmp_path):
    (file := tmp_path / "a.yaml").write_text("A:\xa0[015, -007, 08, 1.5]\nb: 1:30\nc: 2024-13-45\n")
    document = read_document(file)
    assert [number(value, "a") for value in document["a"]] == [15, -7, 8, 1.5]
    for key in "bc":
        with pytest.raises(SuspkinError, match=f"{key} must be a finite number, not '"):
            number(document[key], key)


def test_yaml_aliases_and_merges_work_in_moderation(tmp_path):
    (file := tmp_path / "a.yaml").write_text("A: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n")
    assert load_yaml(file) == {"A": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}}


DOUBLING = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOUBLING, "line 16: .* aliases"),
        ("a: &a [1, *a]", "line 1: .* aliases"),
        ("a: " + "[" * 100_000, "nested more than 50 deep"),
        ("a: 1\nb: 2\na: 3", "line 3: 'a' is given twice"),
        ("a: !!bool perhaps", "not YAML"),
    ],
    ids=["doubling", "endless", "deep", "twice", "tag"],
)
def test_yaml_that_cannot_be_walked_is_refused_with_its_cause(tmp_path, text, cause):
    (file := tmp_path / "a.yaml").write_text(text)
    with pytest.raises(SuspkinError, match=cause):
        load_yaml(file)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A:\n\xa0\xa0p: [1, 2.50]  # mm\nb: x", "A:\n  q: 0.5\n  p: [7, 2.50]  # mm\nb: x"),
        ("a: {p: [01, 2.5]}\nb: 'x' # same", "a: {q: 0.5, p: [7, 2.5]}\nb: 'x' # same"),
        (
            "a:\n  p:\n  - 1\n  - 2.5\n  old: 3\nb: x",
            "a:\n  q: 0.5\n  p:\n  - 7\n  - 2.5\n  \nb: x",
        ),
    ],
)
def test_an_edited_copy_changes_only_the_text_of_what_differs(tmp_path, before, after):
    (file := tmp_path / "a.yaml").write_text(before, encoding="utf-8")
    write_edited(file, tmp_path / "b.yaml", {"a": {"p": [7, 2.5], "q": 0.5}, "b": "x"})
    assert (tmp_path / "b.yaml").read_text() == after


def test_an_edit_of_an_alias_leaves_its_anchor_s_value(tmp_path):
    (file := tmp_path / "a.yaml").write_text("a: &p [1, 2]\nb: *p\n")
    write_edited(file, tmp_path / "b.yaml", changed := {"a": [1, 2], "b": [1, 3]})
    assert read_document(tmp_path / "b.yaml") == changed


def test_a_name_that_the_locale_cannot_print_is_escaped(tmp_path):
    (cases := tmp_path / "cases.csv").write_text("case,fz\nKurve ü,900\n", encoding="utf-8")
    words = [shipped("suspensions/sedan_rear.yaml"), "--cases", cases, "-o", tmp_path / "o.csv"]
    result = subprocess.run(
        [sys.executable, "-m", "suspkin_ros", "loads", *words],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert result.returncode == 0 and rb"Kurve \xfc" in result.stdout
    write_text(tmp_path / "page.html", b"caf\xe9.yaml".decode(errors="surrogateescape"))
    assert (tmp_path / "page.html").read_text() == "caf?.yaml"
