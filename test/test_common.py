"""Notes, YAML documents, tables and writing."""

import csv
import os
import subprocess
import sys

import openpyxl
import pytest

from suspkin_ros import SuspkinError
from suspkin_ros.common.columns import Columns
from suspkin_ros.common.documents import load_yaml, number, read_document
from suspkin_ros.common.files import shipped, write_csv, write_text
from suspkin_ros.common.notes import listening, note
from suspkin_ros.common.tables import Table, column_name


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


def test_headings_are_reduced_to_their_words():
    headings = ["# X (m)", "widthLeft", "YawRate [°/s]", "posX", "vX", "CHAS_LowFor"]
    names = ["x_m", "width_left", "yaw_rate_deg_s", "pos_x", "vx", "chas_low_for"]
    assert list(map(column_name, headings)) == names


def test_a_table_is_found_on_any_sheet_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 'a 10" rim'])
    for title, last in (("Run 1", 4), ("Run 2", "four")):
        sheet = book.create_sheet(title)
        for row in (["Title"], [], [None, "X\n(m)", "y"], [None, 0.1, -2], [], [None, 3, last]):
            sheet.append(row)
    book.save(file := tmp_path / "a.xlsx")
    with pytest.raises(SuspkinError, match="'Run 1' and 'Run 2' both hold such a table; hide"):
        Table.find(file, lambda names: "x_m" in names, "x")
    book["Run 2"].sheet_state = "hidden"
    book.save(file)
    lines, values = Table.find(file, lambda names: "x_m" in names, "x").numbers([1, 2], 9)
    assert (lines.tolist(), values.tolist()) == ([4, 6], [[0.1, -2], [3, 4]])
    book["Run 1"].sheet_state, book["Run 2"].sheet_state = "hidden", "visible"
    book.save(file)
    with pytest.raises(SuspkinError, match="sheet 'Run 2', row 6, column y: 'four' is not"):
        Table.find(file, lambda names: "x_m" in names, "x").numbers([1, 2], 9)
    file.write_bytes(file.read_bytes()[:-300])
    with pytest.raises(SuspkinError, match=r"save it as \.xlsx or CSV"):
        Table.find(file, any, "x")


@pytest.mark.parametrize("total", ["Total,3,", ",SUM:,3", "Grand total,3,x", "3,3,Average"])
def test_a_spreadsheet_s_total_is_no_row(tmp_path, total):
    (file := tmp_path / "t.csv").write_text(f"case,fz,by\ntotal loss,1,a\nb,2,a\n{total}\n")
    with listening() as notes:
        assert Columns(file, {"fz": "N"}, ["fz"], 9)["fz"].tolist() == [1, 2]
    assert "line 4: left out" in notes[0]


def test_columns_are_read_in_their_headings_units_or_refused(tmp_path):
    units = {"fz": "N", "mz": "N m", "ay": "m/s^2"}
    (file := tmp_path / "t.csv").write_text(
        "F_z (lbf),Mz [lb-ft],Lateral [m/s²],fz max\n100,10,3,7\n", encoding="utf-8"
    )
    with listening() as notes:
        columns = Columns(file, units, ["fz"], 9, {"ay": ["lateral"]})
    assert [columns[name][0] for name in units] == pytest.approx([444.822, 13.558, 3], abs=1e-3)
    assert notes[0].endswith("left out fz_max")
    file.write_text("fz,mz (kgf m)\n1,2\n")
    with pytest.raises(SuspkinError, match="mz_kgf_m has the unknown unit 'kgf_m'; use one of"):
        Columns(file, units, ["fz"], 9)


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


def test_capitals_before_a_word_are_a_word_of_their_own():
    assert column_name("LCAFront [kN]") == "lca_front_kn"
