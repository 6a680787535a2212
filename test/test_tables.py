"""Tables as people and programs save them: each gives its right values, or names its fault."""

import random
import tracemalloc

import numpy as np
import openpyxl
import pytest

from suspkin_ros import ReferencePath, SuspkinError
from suspkin_ros.common.columns import Columns
from suspkin_ros.common.notes import listening
from suspkin_ros.common.tables import Table, column_name
from suspkin_ros.track.cone_file import read_cones


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (file := tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return file

    return save


def loads(file):
    columns = Columns(file, {"fy": "N", "fz": "N"}, ["fz"], 99, labels=["case"])
    return {name: values.tolist() for name, values in columns.items()}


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


def test_capitals_before_a_word_are_a_word_of_their_own():
    assert column_name("LCAFront [kN]") == "lca_front_kn"


@pytest.mark.parametrize(
    ("heading", "name"), [("case", "#7"), ("case", "# kerb"), ("what", "#7 dip")]
)
def test_a_row_whose_name_begins_with_a_hash_is_data(saved, heading, name):
    text = f"{heading},fy,fz\n# from the 2 rigs, in N\nrest,0,700\n{name},-90,5100\n"
    assert loads(saved(text)) == {"fy": [0, -90], "fz": [700, 5100]}


@pytest.mark.parametrize("header", ["fy,fz", "time,fz"])
def test_a_commented_row_of_numbers_is_left_out_and_said(saved, header):
    with listening() as notes:
        assert loads(saved(f"{header}\n1,2\n#3,4\n# 5,6\n7,8\n"))["fz"] == [2, 8]
    assert "line 3: it holds numbers, but is left out as a comment, and so are 1 more" in notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('fy,fz\n"-2,400","3,100"', "line 2, column fy: '-2,400' may be -2.4 or -2400"),
        ("fy;fz\n0;3.100", "may be 3.1 or 3100"),
        ("fy\tfz\n0\t3,100", "may be 3.1 or 3100"),
        ("fy\tfz\n400\t3.100", "may be 3.1 or 3100"),
        ('fy,fz\n0.5,"3,100"', "both '.' and ','"),
        ("fy;fz\n0;3\u202f100,5", "without thousands separators"),
        ("fy,fz\n0,3,100", "3 cells in a table of 2 columns"),
        ("fy,fz\n1,2\n3;4", "two separators, ',' and ';'"),
        ("case,fz\na,1\nAverage,2\nb,3", "line 3: this may be a total or a row of data"),
        ('fz,case\n1,"a\n2,5 g\n3,c"', "line 2: a quotation mark is not closed"),
        ("fz,Fz (kN)\n1,2", "fz is given twice"),
    ],
)
def test_what_could_mean_two_things_is_refused(saved, text, cause):
    with pytest.raises(SuspkinError, match=cause):
        loads(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "fy,fz\n# a remark\n# and another\n1500,2.25",
        "# fy, fz as measured\nfy,fz\n1500,2.25",
        "# fy, fz\n1500;2.25",
        "# fy,fz\n1.5e3 2.25",
        "# fy fz other\n1500 2.25 9",
        "fy (kN) fz (N)\n1.5 2.25",
        "fy,fz\n# kN, N\n1.5,2.25",
        "fy;fz\n# a remark\nkN;N\n1,500;2,25",
    ],
)
def test_comments_separators_and_units_around_the_header(saved, text):
    assert loads(saved(text)) == {"fy": [1500], "fz": [2.25]}


@pytest.mark.parametrize("seed", range(40))
def test_any_locale_s_table_is_read_exactly_or_refused(saved, seed):
    draw = random.Random(seed)
    separator, point, group = draw.choice([",.,", ";,.", ";.'", "\t.,", "\t,.", ",, ", ";, "])
    decimals, group = draw.choice([0, 1, 3]), draw.choice([group, ""])
    values = [draw.randint(100, 999), *(round(draw.uniform(-9e3, 9e3), decimals) for _ in "abc")]
    cells = [f"{v:_.{decimals}f}".replace(".", point).replace("_", group) for v in values]
    file = saved("\n".join(f'"{cell}"{separator}case' for cell in ["fz", *cells]))
    try:
        assert loads(file)["fz"] == values
    except SuspkinError:
        assert group


def test_a_workbook_s_numbers_are_exact_and_its_text_is_doubted(tmp_path):
    book = openpyxl.Workbook()
    for row in (["fy", "fz"], [1.125, 600], [0.1 + 0.7, 2.375]):
        book.active.append(row)
    book.save(file := tmp_path / "a.xlsx")
    assert loads(file) == {"fy": [1.125, 0.1 + 0.7], "fz": [600, 2.375]}
    book.active.append([0, "4,200"])
    book.save(file)
    with pytest.raises(SuspkinError, match="row 4, column fz: '4,200' may be"):
        loads(file)


@pytest.mark.parametrize(
    ("heading", "value", "shown"),
    [
        ("Share (%)", 0.45, "0.0%"),
        ("Share (%)", 0.45, "0\\ %"),
        ("Share", 0.45, "0%"),
        ("Share (%)", 45, "General"),
        ("Share (%)", 45, '0" %"'),
    ],
)
def test_a_workbook_s_percentage_is_read_as_it_is_shown(tmp_path, heading, value, shown):
    book = openpyxl.Workbook()
    for row in (["fz", heading], ["0.5", value], [2, value]):
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = shown
    book.save(file := tmp_path / "a.xlsx")
    assert Columns(file, {"fz": "N", "share": ""}, ["fz"], 9)["share"] == pytest.approx([0.45] * 2)


def test_formatted_empty_cells_take_no_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["fy", "fz"])
    book.active.append([1, 2])
    for row in (*range(1, 1000), 1_000_000):
        book.active.cell(row, 16384).number_format = "0.00"
    book.save(file := tmp_path / "a.xlsx")
    tracemalloc.start()
    try:
        assert loads(file) == {"fy": [1], "fz": [2]}
        assert tracemalloc.get_traced_memory()[1] < 5e6  # bytes: one for each cell would be 16e6
    finally:
        tracemalloc.stop()


def test_autoware_ai_waypoints_must_state_their_unit(saved):
    text = "wp_id,x,y,z,yaw,{},change_flag\n0,0,0,0,0,18,0\n1,9,0,0,0,36,0\n"
    for columns in (None, "_,x,y,_,_,speed"):
        with pytest.raises(SuspkinError, match=r"km/h.*velocity_kmh or velocity_mps"):
            ReferencePath.load(saved(text.format("velocity")), columns=columns)
    for heading, speed in (("velocity_kmh", 10), ("velocity_mps", 36), ("mps", 36), ("KPH", 10)):
        assert ReferencePath.load(saved(text.format(heading))).speed[1] == pytest.approx(speed)


def test_a_column_that_is_named_anew_keeps_its_heading_s_unit(saved):
    file = saved("x,y,Goal (km/h)\n0,0,18\n9,0,36\n")
    for columns, speed in (("x,y,speed", 10), ("x,y,speed_mps", 36)):
        assert ReferencePath.load(file, columns=columns).speed[1] == pytest.approx(speed)


def test_cones_take_the_same_headings_and_units_as_paths(saved):
    cones = read_cones(saved("Blue cone X,Blue cone Y,x_right,y_right\ncm,mm,m,m\n100,2000,3,4\n"))
    assert np.hstack([cones["blue"], cones["yellow"]]) == pytest.approx([1 + 2j, 3 + 4j])
