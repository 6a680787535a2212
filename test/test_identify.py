"""`suspkin identify`, on drives of cars whose parameters are known."""

import itertools
import math
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from recordings import (
    Tape,
    as_log,
    header,
    random_drive,
    read_csv,
    simulated_drive,
    suspkin,
    weave,
    write_csv,
)

from suspkin_ros import SuspkinError, Vehicle
from suspkin_ros.bags.log import read_log
from suspkin_ros.bags.signals import read_sources
from suspkin_ros.common.files import shipped
from suspkin_ros.nodes.parameters import merged
from suspkin_ros.studies.identify.findings import KEYS, STIFFNESSES, TIMES, identify
from suspkin_ros.studies.identify.report import load_known

SEDAN = Vehicle.load(shipped("sedan.yaml"))
GUESS = replace(SEDAN, suspension=None)
TRUTH = replace(
    GUESS,
    cornering_stiffness_front=80e3,
    cornering_stiffness_rear=115e3,
    steer_time_constant=0.2,
    steer_delay=0.07,
    steer_offset=-0.012,
    steer_gain=1.12,
)


ACCURACY = {"steer_gain": 0.02, "steer_offset": 0.001} | dict.fromkeys(TIMES, 0.02)


@pytest.fixture(scope="module")
def drive():
    return simulated_drive(TRUTH, 45, sensor_noise=1, seed=3)


def assert_holds(findings, truth=TRUTH, keys=KEYS):
    for key in keys:
        assert findings.estimates[key].holds(getattr(truth, key)), key


def assert_finds(findings, truth=TRUTH, keys=KEYS):
    """The intervals hold the truth, and the values are close to it."""
    assert_holds(findings, truth, keys)
    for key in keys:
        expected = pytest.approx(getattr(truth, key), rel=0.08, abs=0)
        if key in ACCURACY:
            expected = pytest.approx(getattr(truth, key), abs=ACCURACY[key])
        assert getattr(findings.car, key) == expected, key


def notes(findings):
    return " ".join(findings.notes)


def delayed(drive, samples, *names):
    return drive | {name: np.roll(drive[name], samples) for name in names}


@pytest.mark.parametrize("without", [("steer", "x"), ("yaw_rate", "x")])
def test_a_noisy_drive_gives_tyres_and_steering(drive, without):
    assert_finds(identify(as_log(drive, without), GUESS))


@pytest.mark.parametrize("seed", range(2))
def test_any_car_with_its_sensors_anywhere_is_found(seed):
    drive, truth = random_drive(GUESS, seed)
    findings = identify(as_log(drive), GUESS)
    assert_finds(findings, SimpleNamespace(**truth))
    for key in ("base_link_offset", "velocity_offset"):
        assert findings.estimates[key].holds(truth[key])
        assert findings.parameters[key] == pytest.approx(truth[key], abs=0.2)


@pytest.mark.slow
def test_a_stated_place_narrows_the_tyres_unless_the_drive_contradicts_it(drive):
    log = as_log(drive)
    free, right, wrong = (
        identify(log, GUESS, stated)
        for stated in ({}, {"base_link_offset": 0.0}, {"base_link_offset": 1.6})
    )
    rears = [one.estimates[STIFFNESSES[1]] for one in (free, right)]
    assert rears[1].high / rears[1].low < rears[0].high / rears[0].low
    assert_holds(right)
    assert_holds(wrong)
    assert right.parameters["base_link_offset"] == 0
    assert abs(wrong.parameters["base_link_offset"]) < 0.2 and "contradicts" in notes(wrong)


def test_a_car_at_the_limit_without_sideslip_is_not_told_to_corner_harder():
    drive = simulated_drive(TRUTH, 30, lateral=9, sensor_noise=1, saturating_tyres=True)
    findings = identify(as_log(drive, ["vy", "x"]), GUESS)
    assert_holds(findings)
    assert "log vy" in findings.estimates[STIFFNESSES[1]].doubt
    assert findings.parameters["measured_states"] == "yaw_rate"


@pytest.mark.slow
def test_the_suspension_is_not_counted_twice():
    log = as_log(simulated_drive(SEDAN, seconds=30), ["x"])
    with_block, without = (identify(log, car) for car in (SEDAN, GUESS))
    assert_finds(with_block, SEDAN, STIFFNESSES)
    assert without.car.effective_stiffness == pytest.approx(SEDAN.effective_stiffness, rel=0.08)


def test_a_wrong_yaw_inertia_is_noted_and_does_not_spoil_the_tyres(drive):
    findings = identify(as_log(drive, ["x"]), replace(GUESS, yaw_inertia=0.5 * GUESS.yaw_inertia))
    assert_holds(findings)
    assert "yaw_inertia were larger" in notes(findings)


def test_a_slow_drive_still_gives_a_car_and_marks_its_tyres():
    findings = identify(as_log(simulated_drive(TRUTH, 30, 3.0, 0.8, sensor_noise=1)), GUESS)
    assert all("hardly slip" in findings.estimates[key].doubt for key in STIFFNESSES)
    assert_holds(findings)
    assert_finds(findings, keys=KEYS[2:])


def test_a_command_that_was_not_obeyed_gives_no_lag(drive):
    findings = identify(as_log(delayed(drive, 300, "steer_command"), ["x"]), GUESS)
    assert "does not follow" in notes(findings) and not findings.estimates.keys() & TIMES
    assert findings.car.steer_time_constant == GUESS.steer_time_constant
    assert_finds(findings, keys=KEYS[:4])


def test_one_slow_sine_does_not_tell_lag_from_dead_time():
    time = np.arange(600) / 20
    log = as_log(
        simulated_drive(TRUTH, commands=(0.04 * np.sin(time / 2), 0 * time), sensor_noise=1)
    )
    findings = identify(log, GUESS)
    assert all("slalom" in findings.estimates[key].doubt for key in TIMES)
    assert sum(getattr(findings.car, key) for key in TIMES) == pytest.approx(0.27, abs=0.02)
    assert_holds(findings)


@pytest.mark.slow
def test_a_pose_reckoned_without_sideslip_is_not_believed(drive):
    yaw = np.unwrap(drive["yaw"])
    steps = 0.05 * drive["speed"][1:] * np.exp(0.5j * (yaw[1:] + yaw[:-1]))
    points = np.r_[0, np.cumsum(steps)]
    findings = identify(as_log(drive | {"x": points.real, "y": points.imag, "vy": 0 * yaw}), GUESS)
    assert "the sideslip from the pose" in notes(findings)
    assert_holds(findings)


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "without"), [(1.5, ()), (3.6, ("x",)), (-1, ("x",))])
def test_a_vy_that_contradicts_the_rest_is_named_and_dropped(drive, scale, without):
    findings = identify(as_log(drive | {"vy": scale * drive["vy"]}, without), GUESS)
    assert "the sideslip from vy" in notes(findings)
    assert findings.parameters["measured_states"] == "yaw_rate"
    assert_holds(findings)


@pytest.mark.parametrize(
    ("late", "without", "note"),
    [
        ("yaw_rate", "x", r"yaw_rate runs (\S+) .* behind steer"),
        ("steer", "x", r"yaw_rate runs (\S+) .* ahead of steer"),
        ("yaw", "vy", r"yaw runs (\S+) s behind x"),
    ],
)
def test_a_late_signal_is_named_and_spoils_neither_tyres_nor_dead_time(drive, late, without, note):
    findings = identify(as_log(delayed(drive, 2, late), [without]), GUESS)
    assert float(re.search(note, notes(findings))[1]) == pytest.approx(0.1, abs=0.03)
    assert_holds(findings)


def test_a_late_gyro_without_sideslip_is_not_taken_for_soft_tyres(data):
    car = load_known(data / "faults/log_late_gyro.yaml")
    findings = identify(read_log(data / "faults/log_late_gyro.csv", {}), car)
    assert findings.estimates[STIFFNESSES[1]].holds(110e3)


@pytest.mark.parametrize(
    ("crossfall", "wavelength", "check"), [(0.04, 400, assert_finds), (0.08, 150, assert_holds)]
)
def test_banking_does_not_pass_for_the_tyres(crossfall, wavelength, check):
    road = {"crossfall": crossfall, "crossfall_wavelength": wavelength}
    banked = simulated_drive(TRUTH, 45, sensor_noise=1, **road)
    check(identify(as_log(banked, ["x"]), GUESS), keys=KEYS[:3])


def test_an_ovals_banking_is_within_the_offsets_interval():
    steer, acceleration = weave(TRUTH, 45, 15.0, 1.0)
    commands = np.add(steer, 0.04), acceleration
    banked = simulated_drive(TRUTH, commands=commands, sensor_noise=1, crossfall=0.25)
    findings = identify(as_log(banked, ["x"]), GUESS)
    assert abs(findings.car.steer_offset - TRUTH.steer_offset) > 0.005  # so it does pass for one
    assert_holds(findings, keys=["steer_offset"])
    assert "one way only" in notes(findings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("car", "parts"),
    [
        ("genesis", [("fast_lap", 0, 1), ("slow_lap", 0, 1)]),
        ("av21", [("putnam", 0, 0.5), ("putnam", 0.5, 1)]),
    ],
)
def test_two_real_drives_of_one_car_agree(data, car, parts):
    found = []
    for name, *shares in parts:
        columns = read_csv(data / f"logs/{car}/{name}.csv")
        rows = slice(*(round(share * len(columns["time"])) for share in shares))
        log = as_log({key: column[rows] for key, column in columns.items()})
        found.append(identify(log, load_known(data / f"logs/{car}/known.yaml")))
    first, second = (one.estimates | {"understeer": one.understeer} for one in found)
    for key in (*KEYS[:4], "velocity_offset", "understeer"):
        assert max(first[key].low, second[key].low) < min(first[key].high, second[key].high), key


@pytest.mark.slow
def test_a_real_cars_offset_accounts_for_its_laps_whole_turn(data):
    columns = read_csv(data / "logs/genesis/fast_lap.csv")
    findings = identify(as_log(columns), load_known(data / "logs/genesis/known.yaml"))
    time, speed, steer, yaw = (columns[key] for key in ("time", "speed", "steer", "yaw"))
    per_angle = speed / (findings.car.wheelbase + findings.understeer.value * speed**2)
    steered = np.mean(per_angle * findings.car.steer_gain * steer)
    offset = ((yaw[-1] - yaw[0]) / np.ptp(time) - steered) / per_angle.mean()
    assert findings.car.steer_offset == pytest.approx(offset, abs=3e-4)  # without the biased gyro


def test_a_command_that_is_logged_seldom_does_not_shorten_the_dead_time(drive):
    findings = identify(as_log({name: one[::4] for name, one in drive.items()}, ["x"]), GUESS)
    assert_holds(findings, keys=[*STIFFNESSES, "steer_delay"])
    assert "more often" in findings.estimates["steer_delay"].doubt


def test_a_small_quick_car_is_found_from_typical_values(tmp_path):
    truth = replace(Vehicle.load(shipped("f1tenth.yaml")), suspension=None, steer_gain=0.9)
    drive = simulated_drive(truth, 45, 3, 4, sensor_noise=0.5, saturating_tyres=True)
    truth.save(known := tmp_path / "known.yaml")
    known.write_text(re.sub(r"(cornering|steer_time|steer_gain).*\n", "", known.read_text()))
    findings = identify(as_log(drive), load_known(known))
    assert_holds(findings, truth)
    assert not findings.notes


def test_glitches_do_no_harm(drive):
    glitched = {name: column.copy() for name, column in drive.items()}
    for start, name in enumerate(("yaw", "yaw_rate", "vy", "steer")):
        glitched[name][7 * start :: 131] += 0.5
    glitched["y"][400:] += 2.0
    glitched["vy"][600:620] += 1.0
    assert_finds(identify(as_log(glitched), GUESS))


def test_a_log_without_evidence_is_refused_with_its_cause(drive):
    straight = simulated_drive(TRUTH, 20, lateral=0.0, sensor_noise=1)
    for columns, cause in (
        (drive | {"steer": -drive["steer"]}, "steer has the opposite sign"),
        (drive | {"steer": np.degrees(drive["steer"])}, "radians, not degrees"),
        (drive | {"yaw_rate": np.degrees(drive["yaw_rate"])}, "yaw_rate in rad/s"),
        (drive | {"time": 1e3 * drive["time"]}, "the time is in seconds"),
        ({name: column[:100] for name, column in drive.items()}, "6 s are needed"),
        (straight, "never changes its rate of turning"),
        (delayed(drive, 200, "steer", "steer_command"), "different clocks"),
    ):
        with pytest.raises(SuspkinError, match=cause):
            identify(as_log(columns, ["x", "vy"]), GUESS)


@pytest.mark.parametrize("stamped", [False, True])
def test_a_bag_with_late_odometry_gives_a_car_its_parameters_and_a_page(
    drive, tmp_path, capsys, stamped
):
    """The odometry is 50 ms old, and a stamped command bears the stamp of that odometry."""
    with Tape(tmp_path / "bag") as tape:
        rows = list(zip(*drive.values(), strict=True))
        for (time, *pose, steer, _), (*_, command) in itertools.pairwise(rows):
            tape.odometry(time + 50, *pose, logged=time + 50.05)
            tape.joints("/wheel", time + 50, sw=15 * math.degrees(steer))
            if stamped:
                fields = {"header": header(time + 50), "point": {"x": command}}
                tape.add("/wanted", "geometry_msgs/PointStamped", time + 50.0501, **fields)
            else:
                tape.add("/wanted", "geometry_msgs/Point", time + 50.0501, x=command)
    GUESS.save(known := tmp_path / "known.yaml")
    known.write_text(re.sub(r"(cornering|steer_time).*\n", "", known.read_text()))
    status, text = suspkin(
        capsys,
        *("identify", tmp_path / "bag", "--vehicle", known, "-o", tmp_path / "out/car.yaml"),
        *("--map", f"steer=/wheel:position[sw]*{math.radians(1 / 15)}"),
        *("--map", "steer_command=/wanted:" + "point." * stamped + "x"),
    )
    assert status == 0 and "the odometry's latency is 0.050 s" in text, text
    parameters = merged("mact_mpc_node", "", [tmp_path / "out/car_params.yaml"], {})
    car = Vehicle.load(parameters["vehicle_file"])
    assert car.effective_stiffness == pytest.approx(TRUTH.effective_stiffness, rel=0.08)
    assert (car.steer_time_constant, car.steer_delay) == pytest.approx((0.2, 0.07), abs=0.01)
    assert (tmp_path / "out/car.yaml").read_text().count("(95 %)") == len(KEYS)
    assert re.search("understeer is .*", text)[0] in (tmp_path / "out/car.html").read_text()


@pytest.mark.slow
def test_two_laps_of_a_real_car_agree_with_each_other_and_its_owners(data):
    car = load_known(data / "logs/genesis/known.yaml")
    fast, slow = (
        identify(read_log(data / f"logs/genesis/{name}_lap.csv", {}), car).estimates
        for name in ("fast", "slow")
    )
    assert all(max(fast[k].low, slow[k].low) < min(fast[k].high, slow[k].high) for k in fast)
    for key, stated in zip(STIFFNESSES, (153e3, 270e3), strict=True):
        assert fast[key].holds(stated) and slow[key].holds(stated)


def test_a_spreadsheets_log_reads_as_the_clean_one(drive, tmp_path):
    rows = np.c_[1e3 * drive["time"], 3.6 * drive["speed"], np.degrees(drive["steer"])]
    lines = [";".join(f"{value:.9g}".replace(".", ",") for value in row) for row in rows]
    text = "\r\n".join(["Run 7, dry", "", "Time (ms);Speed [km/h];SWA-1", *lines, ";;"])
    (tmp_path / "sheet.csv").write_text(text, encoding="utf-8-sig")
    sheet = read_log(tmp_path / "sheet.csv", read_sources([f"steer=SWA-1*{math.pi / 180}"]))
    clean = read_log(write_csv(tmp_path / "clean.csv", drive), {})
    assert set(sheet.signals) == {"speed", "steer"}
    for name, series in sheet.signals.items():
        assert np.array(series) == pytest.approx(np.array(clean.signals[name]), abs=1e-6)


def test_a_loggers_preamble_is_passed_over_and_a_row_of_units_is_read(drive, tmp_path):
    file = write_csv(tmp_path / "log.csv", drive)
    clean, text = read_log(file, {}), file.read_text()
    file.write_text('First time on track\n"Time","10:22 AM"\n\n' + text)
    assert np.array_equal(read_log(file, {}).signals["steer"], clean.signals["steer"])
    file.write_text("Time,GPS Speed,Steer\nms,km/h,°\n\n0,36,90\n500,72,-90\n", encoding="utf-8")
    signals = read_log(file, read_sources(["speed=GPS Speed*0.5"])).signals
    assert np.ravel(signals["speed"]).tolist() == [0, 0.5, 18, 36]
    assert signals["steer"].value == pytest.approx([math.pi / 2, -math.pi / 2])


def test_a_mapped_column_keeps_its_heading_s_unit_unless_it_is_given_a_scale(tmp_path):
    (file := tmp_path / "log.csv").write_text("Clock (ms),GPS (km/h),Rack deg\n0,36,9\n500,72,18\n")
    maps = ["time=Clock (ms)", "speed=GPS (km/h)", "steer=Rack deg*-1"]
    signals = read_log(file, read_sources(maps)).signals
    assert np.ravel(signals["speed"]) == pytest.approx([0, 0.5, 10, 20])
    assert signals["steer"].value == pytest.approx([-math.pi / 20, -math.pi / 10])
    with pytest.raises(SuspkinError, match="and no rack"):
        read_log(file, read_sources([*maps, "rack=Rack deg"]))


@pytest.mark.parametrize(
    ("signal", "scale", "message"),
    [
        ("yaw", -1, r"yaw changes -(1|0\.9.) times as fast as yaw_rate"),
        ("yaw_rate", 180 / math.pi, "yaw changes 0.017 times as fast as yaw_rate"),
        ("speed", 3.6, "x, y changes 0.28 times as fast as speed"),
    ],
)
def test_a_pose_that_disagrees_with_its_rate_is_named(drive, tmp_path, signal, scale, message):
    file = write_csv(tmp_path / "log.csv", drive | {signal: scale * drive[signal]})
    with pytest.raises(SuspkinError, match=message):
        identify(read_log(file, {}), GUESS)


def test_gaps_lost_values_and_a_clock_that_restarts_do_no_harm(drive, tmp_path):
    columns = {name: np.delete(column, np.s_[400:440]) for name, column in drive.items()}
    columns["time"][600:] -= 25
    columns["yaw_rate"][::17] = np.nan
    assert_finds(identify(read_log(write_csv(tmp_path / "log.csv", columns), {}), GUESS), TRUTH)


@pytest.mark.parametrize("name", ["autoware/bag_ego_trajectory.db3", "nav2/nav2_turtlebot.mcap"])
def test_of_a_public_bag_it_says_what_is_missing(data, tmp_path, capsys, name):
    pytest.importorskip("rosbags")
    status, text = suspkin(capsys, "identify", data / "bags" / name, "-o", tmp_path / "car.yaml")
    assert status == 2 and "lacks steer (or steer_command)" in text
    assert not list(tmp_path.iterdir())
