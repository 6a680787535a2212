"""The linkage solver and the metrics, against geometry worked out apart from them."""

import numpy as np
import pytest
from linkages import (
    EXAMPLES,
    camber_and_toe,
    carried,
    corner,
    example,
    example_file,
    lowest_point,
    map_points,
    metres,
    shaken,
    solve,
    spin_axis,
    suspension,
)
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from suspkin_ros import Suspension
from suspkin_ros.kinematics.analysis import Analysis, Placement

random_geometry = pytest.mark.parametrize(
    ("name", "seed"), [(name, seed) for name in EXAMPLES for seed in range(3)]
)

SPRINGING = {"rod", "rocker", "spring_damper", "bar", "drop_link"}


def rods(document):
    """Each pair of a knuckle point and a chassis point that keep their distance, and if steered."""
    pairs = [
        (document[arm]["knuckle"], document[arm][end], False)
        for arm in ("lca", "uca")
        if arm in document
        for end in ("chassis_front", "chassis_rear")
    ]
    if "tie_rod" in document:
        pairs.append((document["tie_rod"]["knuckle"], document["tie_rod"]["rack"], True))
    for name, link in document.get("links", {}).items():
        pairs.append((link["knuckle"], link["chassis"], name == "toe_link"))
    for pivot in (document.get("arm_pivot") or document.get("arm", {})).values():
        pairs += [(document["wheel"]["center"], pivot, False), (pivot, pivot, False)]
    return [(metres(moving), metres(fixed), steered) for moving, fixed, steered in pairs]


@random_geometry
def test_links_stay_rigid(name, seed):
    document = shaken(name, seed)
    model = corner(document)
    for travel, second in np.random.default_rng(seed).uniform(-1, 1, (3, 2)) * (0.05, 0.025):
        solution = solve(model, travel, second)
        centre = metres(document["wheel"]["center"])
        assert carried(model, solution, centre)[2] == pytest.approx(centre[2] + travel, abs=1e-12)
        for moving, fixed, steered in rods(document):
            span = carried(model, solution, moving) - fixed - [0, second * steered, 0]
            assert np.linalg.norm(span) == pytest.approx(np.linalg.norm(moving - fixed), abs=1e-10)
        if "strut" in document:
            top, bottom = (metres(document["strut"][end]) for end in ("top", "bottom"))
            base, tip = carried(model, solution, bottom), carried(model, solution, top)
            assert np.cross(top - base, tip - base) == pytest.approx(0, abs=1e-10)


@random_geometry
def test_a_right_corner_gives_the_sweep_of_its_mirror_image(name, seed):
    left = shaken(name, seed)
    right = map_points(left, lambda _, point: point * [1, -1, 1]) | {"side": "right"}
    for bushing in right.get("bushings", {}).values():
        if isinstance(bushing, dict):
            bushing["axis"][1] *= -1
    sweeps = [suspension(item).sweep([-0.02, 0.025], [-0.01, 0.02]) for item in (left, right)]
    for column, values in sweeps[0].columns.items():
        assert sweeps[1].columns[column] == pytest.approx(values, rel=1e-9, abs=1e-15)


@random_geometry
def test_a_pose_does_not_depend_on_the_grid_order_or_step(name, seed):
    design, random = suspension(shaken(name, seed)), np.random.default_rng(seed)
    travels, racks = np.linspace(-0.028, 0.028, 15), np.linspace(-0.03, 0.03, 7)
    fine = design.sweep(random.permutation(travels), random.permutation(racks))
    jump = design.sweep([travels[-1]], [racks[0]])
    assert jump.at(0.028, -0.03).valid
    assert dict(jump.at(0.028, -0.03)) == pytest.approx(dict(fine.at(0.028, -0.03)), abs=1e-9)


@random_geometry
def test_roll_centre_and_motion_ratios_agree_with_finite_differences(name, seed):
    document = shaken(name, seed)
    model, travel, step = corner(document), 0.015, 1e-5
    other = travel if name == "twist_beam" else 0.0
    middle = solve(model, travel, other)
    centre, radius = metres(document["wheel"]["center"]), document["wheel"]["static_radius"] / 1e3
    moved = carried(model, middle, centre)
    axis = carried(model, middle, centre + spin_axis(document)) - moved
    patch = lowest_point(moved, axis, radius)
    turn = Rotation.from_quat([*middle.pose.state[3:6, 0], 1.0])
    material = centre + turn.inv().apply(patch - moved)
    below, above = (
        carried(model, solve(model, travel + s, other and other - s), material)
        for s in (-step, step)
    )
    columns = model.measure(middle)
    slope = (above[1] - below[1]) / (above[2] - below[2])
    assert columns["roll_center_height"][0] == pytest.approx(patch[1] * slope, abs=1e-6)
    below, above = (
        model.measure(solve(model, travel + s, other and other + s)) for s in (-step, step)
    )
    shortening = (below["damper_length"] - above["damper_length"]) / (2 * step)
    assert columns["motion_ratio"] == pytest.approx(shortening, abs=1e-5)


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_reach_their_whole_range_and_start_at_their_static_alignment(name):
    sweep, wheel = Suspension.load(example_file(name)).sweep(), example(name)["wheel"]
    assert all(np.isfinite(values).all() for values in sweep.columns.values())
    static = np.degrees([sweep.at(0.0).camber, sweep.at(0.0).toe])
    assert static == pytest.approx([wheel["camber_deg"], wheel["toe_deg"]])
    assert ("kpi" in sweep.columns) == (name not in ("semi_trailing_arm", "twist_beam"))
    assert ("toe_per_fy" in sweep.columns) == ("bushings" in example(name))


def test_the_sedan_reaches_its_lock_and_understeers_in_roll():
    front, rear = (Analysis(corner(example(name))).figures for name in EXAMPLES[:2])
    assert front["lock"] > 0.58
    assert -0.1 < front["roll_steer"] < 0 < rear["roll_steer"] < 0.1


def test_the_double_wishbone_meets_chrono(data):
    reference = np.loadtxt(data / "vdsim/kc_dw_front_reference.csv", delimiter=",", skiprows=1)
    travel, _, camber, toe, track, _ = reference.T
    columns = Suspension.load(data / "vdsim/dw_front_sports.yaml").sweep(travel, 0.0).columns
    assert np.degrees(columns["camber"][:, 0]) == pytest.approx(camber, abs=0.01)
    assert np.degrees(columns["toe"][:, 0]) == pytest.approx(toe, abs=0.01)
    assert 2000 * (0.79 + columns["track_change"][:, 0]) == pytest.approx(track, abs=0.05)


def test_travel_past_the_dead_point_is_invalid_however_it_is_reached(data):
    design = Suspension.load(data / "vdsim/mp_front_sedan.yaml")
    sweep = design.sweep(np.arange(0.0, 0.9, 0.002), 0.0)
    solved = np.isfinite(sweep.columns["camber"][:, 0])
    assert solved[sweep.travels < 0.27].all()
    assert not solved[sweep.travels > 0.29].any()
    assert np.isnan(design.sweep([0.35, 0.5], 0.0).columns["toe"]).all()


def test_a_trailing_arm_reaches_exactly_as_far_as_it_is_long():
    pivots = {"chassis_inboard": [400, 300, 305], "chassis_outboard": [400, 600, 305]}
    design = suspension(example("semi_trailing_arm", arm_pivot=pivots, bushings=None))
    shift = design.sweep([-0.401, -0.399, 0.24, 0.399, 0.401], 0.0).columns["wheelbase_change"]
    near = 0.4 - np.sqrt(0.4**2 - 0.399**2)
    assert shift[:, 0] == pytest.approx([np.nan, near, 0.08, near, np.nan], nan_ok=True)


def test_rack_travel_past_the_dead_point_is_invalid_and_the_rest_is_one_branch():
    racks = np.linspace(-0.4, 0.4, 401)
    toe = suspension(example("sedan_front")).sweep(0.0, racks).columns["toe"][0]
    solved = np.flatnonzero(np.isfinite(toe))
    assert 0 < solved[0] < 160 and 240 < solved[-1] < 400
    assert (np.diff(solved) == 1).all() and (np.diff(toe[solved]) > 0).all()


def parallel_wishbones(drop):
    """Equal, parallel arms and tie rod, 400 mm wide, whose outer ends lie `drop` mm lower."""

    def arm(z):
        ends = {"chassis_front": [150, 300, z], "chassis_rear": [-150, 300, z]}
        return ends | {"knuckle": [0, 700, z - drop]}

    return {
        "type": "double_wishbone",
        "units": "mm",
        "wheel": {"center": [0, 750, 300], "static_radius": 300},
        "lca": arm(200),
        "uca": arm(450),
        "tie_rod": {"rack": [-120, 300, 300], "knuckle": [-120, 700, 300 - drop]},
    }


@pytest.mark.parametrize("drop", [0, 40])
def test_parallel_wishbones_have_a_roll_centre_but_no_instant_centre(drop):
    figures = Analysis(corner(parallel_wishbones(drop))).figures
    assert figures["roll_center_height"] == pytest.approx(0.75 * drop / 400, abs=1e-12)
    assert figures["front_view_center_y"] == np.inf
    assert "motion_ratio" not in figures


def test_the_front_view_instant_centre_is_where_the_arms_meet():
    document = parallel_wishbones(0)
    document["uca"]["knuckle"][2] = 500  # falls 1 in 8 inboard, so meets z = 200 after 2400 mm
    figures = Analysis(corner(document)).figures
    assert (figures["front_view_center_y"], figures["front_view_center_z"]) == pytest.approx(
        (0.7 - 2.4, 0.2)
    )
    assert figures["camber_gain"] == pytest.approx(-1 / 2.45)
    assert figures["roll_camber"] == pytest.approx(1 - 0.75 / 2.45)


def test_a_trailing_arm_has_the_textbook_anti_squat_and_anti_lift():
    pivots = {"chassis_inboard": [500, 300, 355], "chassis_outboard": [500, 600, 355]}
    document = example("semi_trailing_arm", arm_pivot=pivots, wheel__camber_deg=0, wheel__toe_deg=0)
    figures = Analysis(corner(document), Placement(False, 2.5, 0.5, 0.3, 1.0)).figures
    assert (figures["side_view_center_x"], figures["side_view_center_z"]) == pytest.approx(
        (0.5, 0.355)
    )
    assert figures["anti_squat"] == pytest.approx((50 / 500) / (0.5 / 2.5))
    assert figures["anti_lift_braking"] == pytest.approx(0.3 * (355 / 500) / (0.5 / 2.5))
    assert not {"caster", "kpi", "anti_dive", "ackermann_at_lock"} & figures.keys()


def test_arms_that_slope_up_to_the_rear_give_anti_dive():
    document = parallel_wishbones(0)
    for arm in ("lca", "uca"):
        document[arm]["chassis_front"][2] -= 15
        document[arm]["chassis_rear"][2] += 15
    document["tie_rod"] = {"rack": [-120, 300, 312], "knuckle": [-120, 700, 312]}
    figures = Analysis(corner(document), Placement(True, 2.5, 0.5, 0.6, 0.0)).figures
    assert figures["anti_dive"] == pytest.approx(0.6 * 0.1 / (0.5 / 2.5))


def test_ackermann_follows_the_plane_steering_linkage():
    document = parallel_wishbones(0)
    document["tie_rod"]["knuckle"][1] = 670
    steering = Analysis(corner(document), Placement(True, 2.5, None, 0.6, 0.0)).steering

    def steer(rack):
        def stretch(angle):
            tip = 0.7j + (-0.12 - 0.03j) * np.exp(1j * angle)
            return abs(tip - (-0.12 + (0.3 + rack) * 1j)) - 0.37

        return brentq(stretch, -1.0, 1.0, xtol=1e-14)

    rack = steering["steer_rack_dy"][10]
    inner, outer = steer(rack), -steer(-rack)
    assert steering["steer"][10] == pytest.approx(inner) and inner > outer > 0
    expected = (1 / np.tan(outer) - 1 / np.tan(inner)) * 2.5 / 1.4
    assert steering["ackermann"][10] == pytest.approx(expected)


def test_a_five_link_made_of_wishbones_has_their_steering_axis():
    wishbones = example("formula_student_front", **dict.fromkeys(SPRINGING))
    ends = zip(
        ("lower_fore", "lower_aft", "upper_fore", "upper_aft", "toe_link"),
        rods(wishbones),
        strict=True,
    )
    links = {
        name: {"knuckle": list(1e3 * moving), "chassis": list(1e3 * fixed)}
        for name, (moving, fixed, _) in ends
    }
    five = {"type": "five_link", "units": "mm", "wheel": wishbones["wheel"], "links": links}
    real, virtual = (suspension(d).sweep([-0.03, 0.02], [-0.03, 0.01]) for d in (wishbones, five))
    for name, values in real.columns.items():
        assert virtual.columns[name] == pytest.approx(values, abs=1e-9)

    # Shortened along their own lines, the links still point at the same virtual ball joints.
    for link in list(links.values())[:4]:
        link["knuckle"] = list(0.8 * np.array(link["knuckle"]) + 0.2 * np.array(link["chassis"]))
    real, virtual = (suspension(d).sweep(0.0, 0.0).at(0.0) for d in (wishbones, five))
    assert dict(virtual) == pytest.approx(dict(real), abs=1e-9)


def turned(point, origin, toward, angle):
    axis = (toward - origin) / np.linalg.norm(toward - origin)
    return origin + Rotation.from_rotvec(angle * axis).apply(point - origin)


@pytest.mark.parametrize(("name", "arm"), [(EXAMPLES[2], "lca"), (EXAMPLES[3], "uca")])
def test_the_rocker_turns_as_far_as_the_rod_makes_it(name, arm):
    document = shaken(name, 7)
    model = corner(document)
    front, rear, ball = map(metres, document[arm].values())
    outer, inner = map(metres, document["rod"].values())
    pivot, axis_point = map(metres, document["rocker"].values())
    eye, chassis = map(metres, document["spring_damper"].values())
    for travel in (-0.025, 0.02):
        solution = solve(model, travel)
        height = carried(model, solution, ball)[2]
        swing = brentq(lambda a, z=height: turned(ball, front, rear, a)[2] - z, -0.3, 0.3)
        rod_end, length = turned(outer, front, rear, swing), np.linalg.norm(outer - inner)

        def stretch(angle, rod_end=rod_end, length=length):
            return np.linalg.norm(turned(inner, pivot, axis_point, angle) - rod_end) - length

        angle = brentq(stretch, -0.6, 0.6)
        expected = np.linalg.norm(turned(eye, pivot, axis_point, angle) - chassis)
        assert model.measure(solution)["damper_length"][0] == pytest.approx(expected, abs=1e-9)


def test_a_pose_that_the_rocker_cannot_reach_is_invalid():
    document = example("formula_student_front")
    plain = {key: document[key] for key in document.keys() - SPRINGING}
    assert suspension(plain).sweep(-0.12, 0.0).at(-0.12).valid
    assert np.isnan(suspension(document).sweep(-0.12, 0.0).columns["camber"]).all()


def test_travel_stays_invalid_where_a_rocker_could_be_assembled_again():
    """The rod first pushes the rocker past its reach, and higher up would fit it once more."""
    document = parallel_wishbones(0) | {
        "rod": {"knuckle": [0, 700, 300], "rocker": [0, 500, 450]},
        "rocker": {"pivot": [0, 490, 435], "axis_point": [50, 490, 435]},
        "spring_damper": {"rocker": [0, 320, 410], "chassis": [0, 100, 410]},
    }
    sweep = suspension(document).sweep(np.linspace(-0.39, 0.39, 157), 0.0)
    solved = np.flatnonzero(np.isfinite(sweep.columns["damper_length"][:, 0]))
    assert 78 in solved and (np.diff(solved) == 1).all()


def hinged_like(beam, toward):
    """The trailing arm that turns about the line from the beam's bush to a point."""
    pivots = {"chassis_outboard": beam["arm"]["chassis"], "chassis_inboard": toward}
    arm = {"type": "trailing_arm", "units": "mm", "wheel": beam["wheel"], "arm_pivot": pivots}
    return suspension(arm)


@pytest.mark.parametrize("seed", range(3))
def test_a_twist_beam_turns_about_the_bush_line_in_parallel_travel(seed):
    beam, travels = shaken("twist_beam", seed), [-0.08, 0.03, 0.09]
    x, _, z = beam["arm"]["chassis"]
    axle, arm = suspension(beam).sweep(travels), hinged_like(beam, [x, 0, z]).sweep(travels)
    for name in ("camber", "toe", "track_change", "wheelbase_change"):
        assert axle.columns[name][:, 0].diagonal() == pytest.approx(
            arm.columns[name][:, 0], abs=1e-10
        )


@pytest.mark.parametrize("seed", range(3))
def test_in_roll_a_twist_beam_arm_turns_about_the_line_to_the_shear_centre(seed):
    beam = shaken("twist_beam", seed)
    axle = Analysis(corner(beam)).figures
    arm = Analysis(hinged_like(beam, beam["beam"]["shear_center"]).corner).figures
    for name in ("roll_steer", "roll_camber", "roll_center_height"):
        assert axle[name] == pytest.approx(arm[name], abs=1e-10)


def test_a_beam_on_the_bush_line_leaves_the_wheels_independent():
    beam = example("twist_beam", beam__shear_center=[420, 0, 310])
    axle, arm = (
        d.sweep([-0.08, 0.05]) for d in (suspension(beam), hinged_like(beam, [420, 0, 310]))
    )
    for name in ("camber", "toe", "wheelbase_change"):
        assert axle.columns[name][:, 0] == pytest.approx(np.tile(arm.columns[name], 2), abs=1e-10)


def test_a_beam_between_the_wheel_centres_keeps_them_upright_like_a_rigid_axle():
    beam = example("twist_beam", beam__shear_center=[0, 0, 300], wheel__camber_deg=0)
    roll = Analysis(corner(beam)).roll
    assert abs(roll["ground_camber"]).max() < 0.01 * roll["roll"].max()


def test_both_wheels_of_a_twist_beam_are_mirror_images():
    model = Suspension.load(example_file("twist_beam")).corner
    state = solve(model, 0.06, -0.03).pose.state[:, 0]
    right = Rotation.from_quat([*state[9:], 1.0]).apply(
        spin_axis(example("twist_beam")) * [1, -1, 1]
    )
    looked_up = suspension(example("twist_beam")).sweep([-0.03, 0.06]).at(-0.03, 0.0, "right", 0.06)
    assert (looked_up.camber, looked_up.toe) == pytest.approx(camber_and_toe(right * [1, -1, 1]))
