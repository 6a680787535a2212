"""Tables of hardpoints, laid out and named as teams keep them, against the shipped originals."""

import random

import numpy as np
import openpyxl
import pytest
import yaml
from linkages import example

from suspkin_ros import Suspension, SuspkinError
from suspkin_ros.cli import main
from suspkin_ros.kinematics.importers.assembly import import_hardpoints

# Ours; OptimumKinematics's; Lotus Shark's; Adams's; two everyday ones.
NAMES = [
    line.split("; ")
    for line in """\
wheel.center; Wheel Center; Wheel centre point; wheel_center; WC; Hub centre
lca.chassis_front; CHAS_LowFor; Lower wishbone front pivot; lca_front; LCA fore; Front lower A-arm
lca.chassis_rear; CHAS_LowAft; Lower wishbone rear pivot; lca_rear; LCA aft; lowerRearInboard
lca.knuckle; UPRI_LowPnt; Lower wishbone outer ball joint; lower_ball_joint; LBJ; Upright bottom
uca.chassis_front; CHAS_UppFor; Upper wishbone front pivot; uca_front; UCA fore; Front upper A-arm
uca.chassis_rear; CHAS_UppAft; Upper wishbone rear pivot; uca_rear; UCA aft; upperRearInboard
uca.knuckle; UPRI_UppPnt; Upper wishbone outer ball joint; upper_ball_joint; UBJ; Upright top
tie_rod.rack; CHAS_TiePnt; Inner track rod ball joint; tierod_inner; Tie rod IB; Trackrod chassis
tie_rod.knuckle; UPRI_TiePnt; Outer track rod ball joint; tierod_outer; Tie rod OB; Steering arm
rod.lca; NSMA_PPAttPnt_L; Push rod wishbone end; prod_outer; Pushrod outboard; Pull rod outer
rod.rocker; ROCK_RodPnt_L; Push rod rocker end; prod_to_bellcrank; Pushrod inboard; Pull rod inner
rocker.pivot; CHAS_RocPiv_L; Rocker axis 1st point; bellcrank_pivot; Rocker pivot; Bell crank centre
rocker.axis_point; CHAS_RocAxi_L; Rocker axis 2nd point; bellcrank_pivot_orient; Rocker axis; Rocker 2
spring_damper.rocker; ROCK_CoiPnt_L; Damper to rocker point; shock_to_bellcrank; Rocker shock; Damper outer
spring_damper.chassis; CHAS_AttPnt_L; Damper to body point; shock_to_chassis; Shock frame; Coilover tub
bar.pivot; CHAS_PivPnt_L; Roll bar pivot; arb_bend; ARB chassis; Sway bar pivot
drop_link.bar; UBAR_AttPnt_L; Drop link to roll bar; droplink_to_arb; ARB arm; Droplink bar
drop_link.rocker; NSMA_UBarAttPnt_L; Drop link to rocker; droplink_external; ARB link rocker; Droplink outer\
""".splitlines()  # noqa: E501
]
MIRROR = np.array([1, -1, 1])


def points_of(document):
    blocks = ((block, items) for block, items in document.items() if isinstance(items, dict))
    found = ((f"{block}.{key}", item) for block, items in blocks for key, item in items.items())
    return {name: np.array(item) for name, item in found if isinstance(item, list)}


TRUE = {axle: points_of(example(f"formula_student_{axle}")) for axle in ("front", "rear")}


def rows(axle="front", style=3, sign=1):
    names = {row[0]: row[style] for row in NAMES}
    names["rod.uca"] = names["rod.lca"]
    return [
        [names[name], *(p * MIRROR if sign < 0 else p).tolist()] for name, p in TRUE[axle].items()
    ]


def saved(tmp_path, table, separator=","):
    (file := tmp_path / "points.csv").write_text(
        "\n".join(separator.join(map(str, row)) for row in table)
    )
    return file


def assert_is(imported, axle):
    found = points_of(imported.document)
    assert found.keys() == TRUE[axle].keys()
    for name, point in found.items():
        assert point == pytest.approx(TRUE[axle][name], abs=1e-4), name
    assert imported.document.get("rack_range") == ([0, 0] if axle == "rear" else None)


@pytest.mark.parametrize("style", range(1, 6))
def test_each_tool_s_names_are_known_in_any_order(tmp_path, style):
    table = random.Random(style).sample(rows(style=style), len(NAMES))
    assert_is(import_hardpoints(saved(tmp_path, [["Point", *"XYZ"], *table])), "front")


CORNERS = [(axle, side) for axle in TRUE for side in ("right", "left")]


def corner(axle, side):
    return rows(axle, sign=1 if side == "left" else -1)


def tagged(form):
    return [["name", *"xyz"]] + [
        [form(name, *where), *point] for where in CORNERS for name, *point in corner(*where)
    ]


def across():
    names = [row[0] for row in rows()]
    points = [{name: point for name, *point in corner(*where)} for where in CORNERS]
    return [[name, *(value for item in points for value in item[name])] for name in names]


LAYOUTS = {
    "prefixes": lambda: tagged(lambda name, axle, side: f"{axle[0]}{side[0]}_{name}".upper()),
    "words": lambda: tagged(lambda name, axle, side: f"{axle} {name} ({side})"),
    "letters": lambda: tagged(lambda name, axle, side: f"{axle[0]}_{name}_{side[0]}"),
    "label columns": lambda: (
        [["No.", "Axle", "Side", "Hardpoint", *"zxy", "Comment"]]
        + [
            [7, axle[0], side[0], name, z, x, y, "moved to the rear"]
            for axle, side in CORNERS
            for name, x, y, z in corner(axle, side)
        ]
    ),
    "sections": lambda: [
        row
        for where in CORNERS[::-1]
        for row in ([" ".join(where)], ["", *"XYZ"], *corner(*where), [], ["spring rate", 35])
    ],
    "merged headings": lambda: [
        ["", "Front suspension", *[""] * 5, "Rear suspension"],
        ["Point", *["Right", "", "", "Left", "", ""] * 2],
        ["", *"XYZ" * 4],
        *across(),
    ],
    "headings": lambda: [
        ["", *(f"{axle[0]}{side[0]} {axis} (mm)" for axle, side in CORNERS for axis in "xyz")],
        *across(),
    ],
    "a point a column": lambda: list(zip(*LAYOUTS["prefixes"](), strict=True)),
    "no labels": lambda: [
        row for where in CORNERS for row in ([*"xyz", ""], *([*p, n] for n, *p in corner(*where)))
    ],
    "two tables": lambda: (
        [["Points", *"XYZ", ""] * 2]
        + [[*front, "", *rear] for front, rear in zip(rows(), rows("rear"), strict=True)]
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_either_axle_is_found_among_four_corners(tmp_path, layout):
    file = saved(tmp_path, LAYOUTS[layout](), ";")
    assert_is(front := import_hardpoints(file), "front")
    assert "Left out: the rear axle; --axle rear imports it." in front.notes
    assert "not the mirror" not in " ".join(front.notes)
    assert_is(import_hardpoints(file, axle="rear"), "rear")


def test_names_may_be_split_between_a_heading_and_its_rows(tmp_path):
    table = [["Part", "Point", *"xyz"]]
    for name, *point in rows():
        part, _, rest = name.partition("_")
        table.append([part, rest, *point])
    assert_is(import_hardpoints(saved(tmp_path, table)), "front")


def test_a_listing_with_spaces_in_its_names_is_read(tmp_path):
    table = [[-x, -y, z, f"POINT:{n} {name}"] for n, (name, x, y, z) in enumerate(rows(style=2))]
    table = [["FRONT SUSPENSION"], ["X (mm)", "Y (mm)", "Z (mm)"], *table]
    assert_is(import_hardpoints(saved(tmp_path, table, "   ")), "front")


@pytest.mark.parametrize(("scale", "unit"), [(10, "centimetres"), (25.4, "inches")])
def test_units_and_axes_are_assumed_from_the_points_and_said(tmp_path, scale, unit):
    table = [[name, -y / scale, z / scale, -x / scale] for name, x, y, z in rows()]
    assert_is(imported := import_hardpoints(saved(tmp_path, table)), "front")
    for text in ("pointing right,up,rear", f"Assumed: {unit}", "no heading says"):
        assert text in " ".join(imported.notes)


def test_an_optimumkinematics_workbook_gives_the_wheel_by_its_settings(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Setup", "Brake Bias", 60])
    for axle in TRUE:
        sheet = book.create_sheet(f"{axle.title()} Suspension")
        sheet.append(["User Options", "Length", "inch", "in"])
        sheet.append(["Double A-Arm", "Point Name", "Left", None, None, None, "Right"])
        sheet.append([None, None, *"XYZ", None, *"XYZ"])
        (_, *centre), *others = rows(axle, 1)
        for name, *point in others:
            sheet.append([None, name, *np.divide(point, 25.4), None, *point * MIRROR / 25.4])
        lean, height = 228 * np.sin(np.radians(-2)), 228 * np.cos(np.radians(2))
        wheel = {"Half Track": centre[1] - lean, "Vertical Offset": 228 - height}
        wheel = {name: value / 25.4 for name, value in (wheel | {"Tire Diameter": 456}).items()}
        for name, value in (wheel | {"Static Camber": -2, "Rim Diameter": 10}).items():
            sheet.append([None, name, value, None, None, None, value])
    book.save(file := tmp_path / "car.xlsx")
    for axle in TRUE:
        assert_is(imported := import_hardpoints(file, output=f"{axle}.yaml"), axle)
        wheel = imported.document["wheel"]
        assert (wheel["static_radius"], wheel["camber_deg"]) == pytest.approx((228, -2))
        assert "Left out: rim_diameter." in imported.notes


@pytest.mark.parametrize(
    ("extra", "wheel"),
    [
        ([["Tyre radius (in)", 8], ["Toe", 0.2, "deg"]], {"static_radius": 203.2, "toe_deg": 0.2}),
        ([["Rear camber", -3], ["Toe", 2, "mm"], ["Tyre radius", 8]], {"static_radius": 228}),
        ([["Contact patch", 0, 607, 28]], {"static_radius": 200, "camber_deg": -2.0045}),
        (
            [["Wheel spindle point", -1, 500, 226]],
            {"static_radius": 228, "camber_deg": -1.1457, "toe_deg": 0.5729},
        ),
    ],
)
def test_the_wheel_comes_from_what_the_table_says_of_it(tmp_path, extra, wheel):
    file = saved(tmp_path, [["", *"xyz"], *rows(), [], *extra])
    found = import_hardpoints(file, axle="front").document["wheel"]
    assert found.pop("center") and found == pytest.approx(wheel, abs=1e-3)


def test_a_rocker_without_an_axis_turns_in_its_own_plane(tmp_path):
    table = [row for row in rows() if row[0] != "bellcrank_pivot_orient"]
    imported = import_hardpoints(saved(tmp_path, [["", *"xyz"], *table]))
    points = points_of(imported.document)
    axis = points["rocker.axis_point"] - points["rocker.pivot"]
    for end in ("rod.rocker", "spring_damper.rocker"):
        assert axis @ (points[end] - points["rocker.pivot"]) == pytest.approx(0, abs=1e-3)
    assert "in the plane" in " ".join(imported.notes)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["lca_rear", 1, "", 3], "line 3: a point needs a name and three"),
        (["lca_rear", 1, "2O5", 3], "line 3, column 3: '2O5' is not a number"),
        (["lca_rear", -150, 5, 205, 128], "line 3: too many cells"),
        (["lca_front", 1, 2, 3], "lca_front is given twice"),
        (["LCA rear CG", -150, 205, 128], "lacks lca.chassis_rear; not recognised: lca_rear_cg"),
    ],
)
def test_a_damaged_row_is_refused_with_its_cause(tmp_path, row, cause):
    first, *others = (item for item in rows() if item[0] != "lca_rear")
    with pytest.raises(SuspkinError, match=cause):
        import_hardpoints(saved(tmp_path, [["name", *"xyz"], first, row, *others]))


def test_cells_that_all_hold_their_unit_are_refused_by_the_first(tmp_path):
    table = [[name, *(f"{value}mm" for value in point)] for name, *point in rows()]
    with pytest.raises(SuspkinError, match=r"line 2, column 2: '.*mm' is not a number"):
        import_hardpoints(saved(tmp_path, [["name", *"xyz"], *table]))


def test_the_command_maps_names_and_says_which_axle_it_took(tmp_path, capsys):
    table = [
        ["name", *"xyz"],
        *(["PickupQ" if n == "lca_rear" else n, *p] for n, *p in rows("rear")),
    ]
    (names := tmp_path / "names.yaml").write_text("PickupQ: lca.chassis_rear")
    words = ["import", str(saved(tmp_path, table)), "--map", str(names), "-o"]
    for output, options, axle in (
        ("a.yaml", [], "front"),
        ("a.yaml", ["--axle", "rear"], "rear"),
        ("my_rear.yaml", [], "rear"),
    ):
        assert main([*words, str(tmp_path / output), *options]) == 0
        assert f"Taken as a {axle} axle" in capsys.readouterr().out
        assert Suspension.load(tmp_path / output).corner.steered == (axle == "front")


@pytest.mark.parametrize(
    ("name", "radius", "knuckle"),
    [
        ("both_sides", 225, [5, 560, 122]),
        ("trailing_settings", 225, [5, 560, 122]),
        ("optimumk", 203, [8, 570, 112]),
        ("cad", 203, [-592, 570, 262]),
    ],
)
def test_the_sample_tables_import_as_they_are(tmp_path, data, name, radius, knuckle):
    document = yaml.safe_load(import_hardpoints(data / f"faults/points_{name}.csv").text())
    assert (document["wheel"]["static_radius"], document["lca"]["knuckle"]) == (radius, knuckle)
    assert ("rocker" in document) == (name == "cad")


@pytest.mark.parametrize("where", ["under", "beside", "under columns"])
@pytest.mark.parametrize(
    "settings",
    [
        [["Camber", "-1.5 deg"], ["Toe-in", 0.2, "deg"], ["Tyre radius", "9 in"]],
        [["Camber", -1.5, "Toe", 0.2], ["Tyre radius", "in", 9, 9]],
    ],
)
def test_settings_are_read_wherever_they_stand(tmp_path, where, settings):
    table = [["Point", "X", "Y", "Z"], *rows()]
    if where == "beside":
        for row, setting in zip(table[1:], settings, strict=False):
            row += ["", *setting]
    else:
        table = [*(table if where == "under" else zip(*table, strict=True)), [], *settings]
    imported = import_hardpoints(saved(tmp_path, table, ";"))
    assert_is(imported, "front")
    wheel = imported.document["wheel"]
    assert (wheel["camber_deg"], wheel["toe_deg"], wheel["static_radius"]) == (-1.5, 0.2, 228.6)


@pytest.mark.parametrize("toe", [["Toe", "mm", 2, 2], ["Toe", 2, 2, "mm"], ["Toe", 0.2, "out"]])
def test_a_toe_that_is_no_angle_inward_is_named_and_not_read(tmp_path, toe):
    table = [["Point", "X", "Y", "Z"], *rows(), ["Camber", -1], toe]
    imported = import_hardpoints(saved(tmp_path, table, ";"))
    assert "toe_deg" not in imported.document["wheel"]
    assert "Assumed: no static toe;" in imported.text() and "Left out: toe_" in imported.text()


def test_a_lotus_listing_gives_each_axle_with_its_wheel_and_none_of_its_results(tmp_path):
    table = []
    for axle, camber in (("front", -1.25), ("rear", -0.5)):
        table += [[f"{axle.upper()} SUSPENSION FILENAME: mk7"], ["X Y Z"], ["(mm) (mm) (mm)"]]
        table += [
            [-x, y, z, f"POINT:{n} {name}"] for n, (name, x, y, z) in enumerate(rows(axle, 2))
        ]
        table += [["Camber Angle (deg):", camber], ["TYRE ROLLING RADIUS (mm):", 231]]
    table += [["FRONT SUSPENSION - ROLL"], ["ROLL CENTRE X Y Z"], [1, 0, 12, 40], [2, 0, 25, 39]]
    for axle, camber in (("front", -1.25), ("rear", -0.5)):
        assert_is(imported := import_hardpoints(saved(tmp_path, table, "  "), axle=axle), axle)
        wheel = imported.document["wheel"]
        assert (wheel["camber_deg"], wheel["static_radius"]) == (camber, 231)


def test_further_columns_under_another_title_are_no_second_axle(tmp_path):
    table = [["", "Position", "", "", "Bush orientation"], ["Point", *"XYZXYZ"]]
    table += [[name, x, y, z, x + 40, y, z] for name, x, y, z in rows("rear")]
    assert_is(imported := import_hardpoints(saved(tmp_path, table), axle="rear"), "rear")
    assert "Left out: the columns under 'Bush orientation'." in imported.notes


def test_a_placeholder_may_come_many_times_unless_it_is_mapped(tmp_path):
    file = saved(tmp_path, [["", *"xyz"], *rows(), *(["spare", n, 100, 7] for n in range(30))])
    assert_is(import_hardpoints(file), "front")
    with pytest.raises(SuspkinError, match="spare is given twice"):
        import_hardpoints(file, names={"spare": "bar.pivot"})


def test_the_names_of_adams_s_formula_student_template_give_the_rocker(tmp_path):
    names = {"bellcrank_pivot": "BC_center", "bellcrank_pivot_orient": "BC_axis"}
    names |= {"prod_to_bellcrank": "prod_inboard", "shock_to_bellcrank": "damper_outboard"}
    table = [[names.get(name, name), *point] for name, *point in rows()]
    assert_is(import_hardpoints(saved(tmp_path, [["", *"xyz"], *table])), "front")
