import itertools
import json
import math
import os
import shutil
import signal
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from meem_nav.errors import InputError
from meem_nav.mapping import saving
from meem_nav.mapping.cells import FLOOR, KEEP_OUT, OBSTACLE, SEARCHED, STORED_FLOOR
from meem_nav.mapping.map_files import OccupancyMap, read_map
from meem_nav.mapping.resampling import resample
from meem_nav.mapping.saving import MapExport, save_map, yaml_path
from meem_nav.mapping.sidecar import StoredObject, read_sidecar
from meem_nav.mapping.stored import load_stored
from meem_nav.messages import MapPatch
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import load_settings

from .recording import Listener, initial_pose, odometry

CELLS = np.array([[OBSTACLE, FLOOR | KEEP_OUT, SEARCHED], [KEEP_OUT, STORED_FLOOR, FLOOR]], "u1")
VALUES = [[100, 0, -1], [-1, 0, 0]]
OBJECTS = StoredObject("chair", ((1.23, -4.56, 0.3),)), StoredObject("canapé", ((0.0, 0.0, 0.4),))
FIRST = MapExport("home", (MapPatch(-7, 141, CELLS),), OBJECTS)
SECOND = MapExport("home", (MapPatch(0, 0, np.full((1, 1), FLOOR, "u1")),), ())


def content(path):
    plan = read_map(path)
    return plan.values.tolist(), read_sidecar(plan.sidecar).objects


def check(**files):
    load_stored(load_settings(None, {f"maps.{name}": path for name, path in files.items()}))


@pytest.fixture
def path(tmp_path):
    save_map(tmp_path / "my home.yaml", FIRST)
    return tmp_path / "my home.yaml"


def test_map_servers_own_rule_reads_all_three_values_back(path):
    header = yaml.safe_load(path.read_text())
    occupancy = 1 - cv2.imread(str(path.parent / header["image"]), 0)[::-1] / 255
    rules = [occupancy > header["occupied_thresh"], occupancy <= header["free_thresh"]]
    assert np.select(rules, [100, 0], -1).tolist() == VALUES
    assert header["origin"] == [7.05, -0.35, 0]


def test_loading_and_saving_again_changes_nothing(path):
    heard = Listener(load=path)
    heard.hear([("initialpose", initial_pose(Pose())), ("odometry", odometry(1, Pose()))])
    save_map(path, heard.builder.export())
    assert content(path) == (VALUES, OBJECTS)
    assert read_map(path).origin == (7.05, -0.35, 0)
    assert len(list(path.parent.iterdir())) == 3


def test_another_map_or_file_is_replaced_only_on_request(path):
    settings = path.with_name("robot.yaml")
    settings.write_text("ros: {}")
    for target in (path, settings):
        before = target.read_bytes()
        with pytest.raises(InputError, match="--overwrite"):
            save_map(target, replace(SECOND, lineage="fresh"))
        assert target.read_bytes() == before
    save_map(path, replace(SECOND, lineage="fresh"), overwrite=True)
    assert content(path) == ([[0]], ())


def test_a_copy_of_the_yaml_file_stays_a_backup(path):
    backup = shutil.copy(path, path.with_name("my home.yaml.bak"))
    save_map(path, SECOND)
    assert content(backup) == (VALUES, OBJECTS)


def test_an_empty_map_replaces_nothing(path):
    with pytest.raises(InputError, match="nothing has been mapped"):
        save_map(path, MapExport("home", (), ()))
    assert content(path) == (VALUES, OBJECTS)


def test_a_full_disk_leaves_the_earlier_save_and_no_litter(path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="not saved: No space"):
        save_map(path, SECOND)
    assert content(path) == (VALUES, OBJECTS)
    assert len(list(path.parent.iterdir())) == 3


def save_until_killed(path, lines):
    countdown = itertools.count(lines, -1)

    def trace(frame, *_):
        if frame.f_code.co_filename != saving.__file__ or frame.f_code.co_name == "occupancy":
            return None
        if next(countdown) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    try:
        sys.settrace(trace)
        save_map(path, SECOND)
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_anywhere_in_a_save_leaves_the_old_map_or_the_new(path):
    found = []
    for lines in itertools.count(0, 2):
        if (child := os.fork()) == 0:
            save_until_killed(path, lines)
        killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
        found.append(content(path))
        save_map(path, FIRST)
        assert len(list(path.parent.iterdir())) == 3
        if not killed:
            break
    assert [state for state, _ in itertools.groupby(found)] == [(VALUES, OBJECTS), ([[0]], ())]


def test_the_ending_may_be_left_out_but_not_the_name(tmp_path):
    assert yaml_path(tmp_path / "floor.2") == tmp_path / "floor.2.yaml"
    with pytest.raises(InputError, match="is a folder"):
        yaml_path(tmp_path)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"version": 2}, "its version is 2, and this meem_nav reads version 1"),
        ({"objects": [{"label": "tv", "points": [[math.nan, 0, 0]]}]}, "objects.0.points.0.0"),
        ({"objects": [{"label": "tv", "points": [[1e30, 0, 0]]}]}, "objects.0.points.0.0"),
        ({"odometry": [math.inf, [0, 0, 0], [0, 0, 0]]}, "odometry"),
        (b"\x80\x04cos\nsystem\n.", "not valid JSON"),
        (b" " * (17 << 20), "over 16 MiB"),
        (None, "No such file"),
    ],
    ids=["newer", "nan", "far", "infinite", "pickle", "huge", "missing"],
)
def test_a_bad_sidecar_is_refused_with_the_cause(path, change, problem):
    sidecar = read_map(path).sidecar
    if isinstance(change, dict):
        change = json.dumps(json.loads(sidecar.read_text()) | change).encode()
    sidecar.unlink()
    if change:
        sidecar.write_bytes(change)
    with pytest.raises(InputError, match=problem):
        check(load=path)


@pytest.mark.parametrize(
    ("value", "x_m", "problem"),
    [(0, 0, "no cell is occupied"), (100, 900, "far from"), (100, 5e6, "over 20 km")],
)
def test_a_mask_that_cannot_be_meant_is_refused(path, write_map, value, x_m, problem):
    mask = write_map(path.with_name("mask.yaml"), np.full((2, 2), value), 0.05, Pose(x_m))
    with pytest.raises(InputError, match=problem):
        check(load=path, keep_out=mask)


@pytest.mark.parametrize("cell_m", [0.01, 0.05, 0.13])
@pytest.mark.parametrize("yaw", [0, 0.5, math.pi / 4, -2])
def test_a_wall_of_one_pixel_stays_closed_and_in_place_on_any_grid(cell_m, yaw):
    values, origin = np.zeros((round(2 / cell_m),) * 2, np.int8), Pose(-1.02, 3.3, yaw)
    values[:, column := len(values) // 3] = 100
    row, first_column, cells = vars(resample(OccupancyMap(values, cell_m, origin), 2, 1)).values()
    _, _, stats, _ = cv2.connectedComponentsWithStats((cells == 1).view("u1"), connectivity=4)
    sides_m2 = sorted(stats[1:, cv2.CC_STAT_AREA] * 0.05**2)[-2:]
    pixels = np.array([column, len(values) - column - 1]) * len(values)
    assert sides_m2 == pytest.approx(pixels * cell_m**2, abs=0.2)
    walls = (np.argwhere(cells == 2)[:, ::-1] + (first_column, row) + 0.5) * 0.05
    across_m = origin.inverse().apply(walls)[:, 0] - (column + 0.5) * cell_m
    assert np.abs(across_m).max() <= max(cell_m / 2, 0.036) + 1e-6


def test_nav2s_depot_and_its_mask_load_cell_for_cell(data_dir):
    depot = data_dir / "ros-maps/nav2_depot/depot.yaml"
    mask = data_dir / "ros-maps/nav2_depot_keepout/depot_keepout.yaml"
    heard = Listener(load=depot, keep_out=mask)
    heard.hear([("initialpose", initial_pose(Pose(5, 5))), ("odometry", odometry(1, Pose()))])
    for file, flag in ((depot, OBSTACLE), (mask, KEEP_OUT)):
        plan = read_map(file)
        (x, y, _), (rows, columns) = plan.origin, plan.values.shape
        cells = heard.cells(x, y, x + columns * 0.05, y + rows * 0.05)
        np.testing.assert_array_equal((cells & flag) != 0, plan.values == 100)
