"""The Magic Formula against an independent implementation, its files, and its fit."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

from suspkin_ros import SuspkinError
from suspkin_ros.cli import main
from suspkin_ros.common.files import shipped, write_csv
from suspkin_ros.common.notes import listening
from suspkin_ros.vehicle.tyres.fit import fit_tyre
from suspkin_ros.vehicle.tyres.tir import read_tir, write_tir

SLICK = shipped("tyres/formula_student_front.tir")
# Slip angle, slip ratio, inclination and load; then fx, fy and mz as MFPy computes them.
OF_SLICK = [
    (0.03, 0.0, 0.0, 300, 0.0, -226.06, 2.27),
    (-0.1, 0.0, 0.05, 600, 0.0, 734.1, -5.46),
    (0.06, 0.05, -0.04, 900, 808.35, -619.78, 5.59),
    (-0.15, -0.1, 0.03, 480, -457.19, 536.47, 0.16),
]
OF_185_80R14 = [
    (0.03, 0.0, 0.0, 1900, -58.84, -811.07, 14.76),
    (-0.1, 0.0, 0.05, 3800, -75.48, 3066.25, -105.07),
    (0.06, 0.05, -0.04, 5700, 3372.86, -2400.73, 95.48),
    (-0.15, -0.1, 0.03, 3040, -1777.11, 2633.3, -36.88),
]
# Load, slip ratio, slip angle, inclination and pressure; then fx, fy, mx and mz from MFeval.jl.
OF_VERSION_6 = [
    (6752, 0.16, -0.2, 0.0, 208e3, 4319.73, 4562.12, -69.42, 27.98),
    (10128, -0.16, -0.04, 0.04, 208e3, -9397.58, 2287.93, -141.11, 29.86),
    (13504, -0.16, -0.12, -0.07, 208e3, -8797.39, 6457.67, 292.58, 102.83),
    (3376, -0.12, -0.12, 0.04, 260e3, -2634.21, 2175.58, -85.03, 1.13),
]
BY_PRESSURE = {"NOMPRES": 8e4, "PPY1": -0.4, "PPY3": -0.2, "PPX3": -0.3, "PFZ1": 0.7}


def assert_forces(file, table):
    angle, ratio, inclination, load, fx, fy, mz = np.array(table).T
    forces = read_tir(file).at(load, inclination).forces(angle, ratio)
    assert np.r_[forces.fx, forces.fy] == pytest.approx(np.r_[fx, fy], abs=0.01)
    assert forces.mz == pytest.approx(mz, rel=0.015, abs=0.05)  # MFPy applies cos(alpha) twice


def edited(folder, pattern, replacement):
    (folder / "tyre.tir").write_text(re.sub(pattern, replacement, SLICK.read_text()))
    return folder / "tyre.tir"


def rig_table(folder, noise=0.0, degrees=False, sae=False):
    grid = np.meshgrid(np.linspace(-0.25, 0.25, 21), [250, 600, 1100], [0, 0.03, 0.06])
    angle, load, camber = (values.ravel() for values in grid)
    tyre = read_tir(SLICK)
    forces = tyre.at(load, camber).forces(angle)
    fy = forces.fy + noise * load * np.random.default_rng(1).standard_normal(len(load))
    unit, size, sign = "_deg" * degrees, 180 / np.pi if degrees else 1, -1 if sae else 1
    columns = {f"slip_angle{unit}": size * angle, f"camber{unit}": sign * size * camber}
    columns |= {"fz": sign * load, "fy": sign * fy, "mz": sign * forces.mz}
    columns["loaded_radius"] = tyre.loaded_radius(load)
    write_csv(folder / "rig.csv", columns, zip(*columns.values(), strict=True))
    return folder / "rig.csv"


def test_the_shipped_slick_gives_the_forces_of_another_implementation():
    assert_forces(SLICK, OF_SLICK)


def test_a_published_tyre_gives_the_forces_of_another_implementation(data):
    assert_forces(data / "tyres" / "mf_185_80R14.tir", OF_185_80R14)


@pytest.mark.parametrize("version", ["61", "62"])
def test_version_6_gives_the_forces_of_another_implementation(data, version):
    tyre = read_tir(data / "tyres" / "mfeval" / f"MagicFormula{version}_Parameters.tir")
    for load, ratio, angle, inclination, pressure, *expected in OF_VERSION_6:
        curves = replace(tyre, mirrored=False).inflated(pressure).at(load, inclination)
        forces = curves.forces(angle, ratio)
        # MFeval.jl keeps camber in the weight of the force on the trail, and Pacejka does not.
        count = 3 if inclination else 4
        assert forces[:count] == pytest.approx(expected[:count], abs=0.01)


def test_pac2002_s_pressure_and_camber_scale_count(tmp_path):
    more = "IP = 120000\nIP_NOM = 80000\nPPY1 = -0.5\nPPY3 = -0.3\nLKYG = 2\nUSE_MODE"
    plain, tyre = read_tir(SLICK), read_tir(edited(tmp_path, "USE_MODE", more))
    assert tyre.cornering_stiffness(600) == pytest.approx(0.75 * plain.cornering_stiffness(600))
    assert tyre.friction(600) == pytest.approx(0.85 * plain.friction(600))
    thrusts = [each.at(600, 1e-3).forces(0.0).fy for each in (tyre.inflated(8e4), plain)]
    assert thrusts[0] == pytest.approx(2 * thrusts[1], rel=1e-4)
    with pytest.raises(SuspkinError, match="cover 40 to 160 kPa, not 300"):
        tyre.inflated(3e5)
    with pytest.raises(SuspkinError, match="do not say how it changes with pressure"):
        plain.inflated(1e5)


def test_a_leftover_coefficient_and_a_comment_in_another_encoding_change_nothing(tmp_path):
    file = edited(tmp_path, "USE_MODE", "FITTYP = 6\nPKY4 = 1.5\nPKY5 = 30\nUSE_MODE")
    file.write_bytes("! Prüfstand, 25 °C\n".encode("cp1252") + file.read_bytes())
    assert read_tir(file) == read_tir(SLICK)


def test_a_missing_aligning_torque_is_assumed_and_said(tmp_path):
    with listening() as notes:
        tyre = read_tir(edited(tmp_path, r"(?m)^Q.Z.*\n", ""))
    forces = tyre.at(600).forces(1e-3)
    assert "no aligning torque" in notes[0]
    assert -forces.mz / forces.fy == pytest.approx(tyre.coefficients.UNLOADED_RADIUS / 10, rel=1e-3)


def test_the_published_files_load_and_are_written_without_loss(data, tmp_path):
    files = sorted((data / "tyres").rglob("*.tir"))
    assert files
    for file in files:
        tyre = read_tir(file)
        load = tyre.coefficients.FNOMIN
        assert 0.6 < tyre.friction(load) < 1.2 and 5 < tyre.cornering_stiffness(load) / load < 30
        write_tir(tmp_path / "copy.tir", tyre)
        again = read_tir(tmp_path / "copy.tir").at(load, 0.02).forces(0.05, 0.03)
        assert read_tir(tmp_path / "copy.tir").coefficients.keys() == tyre.coefficients.keys()
        assert again == pytest.approx(tyre.at(load, 0.02).forces(0.05, 0.03))


def test_a_tyre_measured_on_the_right_is_mirrored(tmp_path):
    left = read_tir(SLICK).changed({"PHY1": 0.01, "PEY3": 0.3})
    write_tir(tmp_path / "right.tir", type(left)(left.coefficients, mirrored=True))
    fx, fy, _, mz = read_tir(tmp_path / "right.tir").at(700, -0.02).forces(-0.05, 0.02)
    expected = left.at(700, 0.02).forces(0.05, 0.02)
    assert (fx, -fy, -mz) == pytest.approx((expected.fx, expected.fy, expected.mz))


def test_missing_combined_slip_is_named_and_keeps_near_a_friction_ellipse(tmp_path):
    with listening() as notes:
        curves = read_tir(edited(tmp_path, r"(?m)^R.*\n", "")).at(600)
    assert "combined slip" in notes[0]
    forces = curves.forces(*np.meshgrid(np.linspace(0, 0.3, 40), np.linspace(0, 0.3, 40)))
    use = np.hypot(forces.fx / curves.mux, forces.fy / curves.muy) / 600
    assert use.max() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("USE_MODE", "FITTYP = 70\nUSE_MODE", "FITTYP 70 is not known"),
        ("PROPERTY_FILE_FORMAT.*", "PKY6 = -1", "no version; add FITTYP"),
        ("USE_MODE", "IP = 0.8\nIP_NOM = 8e4\nPPY1 = 1\nUSE_MODE", "both in one unit"),
        ("'meter'", "'mm'", "LENGTH .* must be 'meter'"),
        ("PDY1.*", "", "missing PDY1"),
        ("PKY1 = -", "PKY1 = ", "PKY1 must be negative"),
        ("PDY2", "PDY1", "PDY1 is given twice"),
        ("FNOMIN = 600", "FNOMIN = many", "FNOMIN"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(
    tmp_path, pattern, replacement, message
):
    with pytest.raises(SuspkinError, match=f"tyre.tir.*{message}"):
        read_tir(edited(tmp_path, pattern, replacement))


@pytest.mark.parametrize("style", [{}, {"noise": 0.02, "degrees": True, "sae": True}])
def test_a_fit_recovers_the_tyre_between_the_tables_loads_and_cambers(tmp_path, style):
    fitted, true = fit_tyre(rig_table(tmp_path, **style)).tyre, read_tir(SLICK)
    angles = np.linspace(-0.2, 0.2, 9)
    got, expected = (tyre.at(850, 0.045).forces(angles) for tyre in (fitted, true))
    assert got.fy == pytest.approx(expected.fy, abs=15)
    assert got.mz == pytest.approx(expected.mz, abs=1)
    assert fitted.loaded_radius(850) == pytest.approx(true.loaded_radius(850))


def test_the_command_writes_the_fit_and_its_plot_and_says_what_it_assumed(tmp_path, capsys):
    tir, plot = tmp_path / "fit.tir", tmp_path / "fit.png"
    assert main(["tyre", str(rig_table(tmp_path)), "-o", str(tir), "--plot", str(plot)]) == 0
    output = capsys.readouterr().out
    assert "fitted fy within 0.0 %" in output and "no longitudinal data" in output
    assert read_tir(tir).friction(600) == pytest.approx(1.376, rel=0.01)
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_flat_belt_rig_s_table_is_fitted_as_it_is(tmp_path):
    true, lines = read_tir(SLICK), ["Run 4", "ET\tSA\tFZ\tFY\tRL", "s\tdeg\tlb\tlb\tin"]
    for load in (300, 600, 900):
        for slip in range(-10, 11):
            fy = true.at(load).forces(np.radians(slip)).fy
            row = 0, slip, -load / 4.448, fy / 4.448, true.loaded_radius(load) / 0.0254
            lines.append("\t".join(f"{value:.4f}" for value in row))
    (file := tmp_path / "run4.dat").write_text("\n".join([*lines, "0\t0\t0.2\t0\t9.3"]))
    with listening() as notes:
        fitted = fit_tyre(file).tyre
    assert "1 rows in which the tyre carries no load" in notes[-1]
    assert fitted.cornering_stiffness(600) == pytest.approx(true.cornering_stiffness(600), rel=0.02)
    assert fitted.loaded_radius(600) == pytest.approx(true.loaded_radius(600), rel=1e-3)


def matlab_run(file, tyre, angles, ratios):
    """Write a run as the consortium does: SAE's signs, and inches and pounds."""
    grid = np.meshgrid(angles, ratios, [250, 600, 1100], [55e3, 80e3, 100e3])
    angle, ratio, load, pressure = (values.ravel() for values in grid)
    inflated = tyre.changed({"INFLPRES": pressure})
    forces = inflated.at(load).forces(np.radians(angle), ratio)
    channels = {
        "SA": ("deg", -angle),
        "SL": ("none", ratio),
        "SR": ("none", ratio - 0.03),
        "P": ("psi", pressure / 6894.757),
        "RL": ("in", inflated.loaded_radius(load) / 0.0254),
        "FX": ("lb", forces.fx / 4.44822),
        "FY": ("lb", -forces.fy / 4.44822),
        "FZ": ("lb", -load / 4.44822),
        "MZ": ("ft-lb", -forces.mz / 1.35582),
    }
    units = np.array([unit for unit, _ in channels.values()], dtype=object)
    listing = {"name": np.array(list(channels), dtype=object), "units": units}
    vectors = {name: values[:, None] for name, (_, values) in channels.items()}
    savemat(file, {"channel": listing, "tireid": "invented", **vectors})
    return str(file)


def test_runs_of_cornering_and_of_driving_give_one_tyre_at_any_pressure(tmp_path):
    true = read_tir(SLICK).changed(BY_PRESSURE)
    runs = (
        matlab_run(tmp_path / "cornering.mat", true, np.linspace(-12, 12, 13), [0.0]),
        matlab_run(tmp_path / "driving.mat", true, [0, 3, 6], np.linspace(-0.2, 0.2, 11)),
    )
    assert main(["tyre", *runs, "--pressure-kpa", "65", "-o", str(tmp_path / "fit.tir")]) == 0
    fitted, true = read_tir(tmp_path / "fit.tir"), true.inflated(65e3)
    slips = np.meshgrid(np.linspace(-0.1, 0.1, 5), np.linspace(-0.15, 0.15, 5))
    got, expected = (np.array(tyre.at(850).forces(*slips)[:2]) for tyre in (fitted, true))
    assert got == pytest.approx(expected, abs=0.02 * expected.max())
    assert fitted.vertical_stiffness == pytest.approx(true.vertical_stiffness, rel=0.05)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.mat", "SA,FZ,FY", "cannot read it as a run of the Tire Test Consortium"),
        (
            "run.csv",
            "sa,fz,fy,fx\n0.1,500,400,450",
            "driving or braking, so it needs .* slip_ratio",
        ),
        ("run.csv", "sa,fz,fy,sl\n0.1,500,400,12", "slip_ratio_percent"),
        ("run.csv", "sa,fz,fy,p\n0.1,500,400,83", "pressure_kpa"),
        ("run.csv", "sa,fz,fy\n0,500,400", "needs 12 rows and 3 slip angles"),
    ],
)
def test_a_run_that_would_be_misread_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(SuspkinError, match=f"{name}: .*{message}"):
        fit_tyre(tmp_path / name)
