import json
import sys

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from meem_nav.cli import app
from meem_nav.errors import InputError
from meem_nav.evaluation import speed
from meem_nav.evaluation.speed_scenes import Errand, marching_problem
from meem_nav.mapping.cells import CELL_M
from meem_nav.settings import load_settings

SETTINGS = load_settings(None, {"search.policy": "frontier"})


def test_a_row_has_the_median_the_tail_and_the_baselines_time_over_ours():
    row = speed.row_of("case", list(range(101)), theirs=[100, 200, 900])
    assert row == {"case": "case", "ms": 50, "p99_ms": 99, "baseline": "theirs", "ratio": 4}


def test_every_case_is_timed_beside_its_baseline(monkeypatch):
    monkeypatch.setattr(speed, "ROS_PACKAGES", ["no_such_ros"])
    rows = list(speed.measure(speed.Bench(SETTINGS, effort=0.01)))
    assert {row["case"]: row.get("baseline") for row in rows} == {
        "fmm-480": "scikit-fmm",
        "fmm-2000": "scikit-fmm",
        "step": None,
        "frame": None,
        "frame-large": "frame",
        "detector": "pipeline",
    }
    assert all(0 < row["ms"] <= row["p99_ms"] for row in rows)


def test_the_large_map_covers_a_hectare():
    errand = Errand(SETTINGS, 160, 120)
    errand.map_the_site()
    cells = errand.agent.map.cells
    assert np.count_nonzero(cells.read(cells.bounds)) * CELL_M**2 > 100 * 100


def test_a_field_that_differs_from_the_baselines_is_not_timed(monkeypatch):
    march = speed.march
    monkeypatch.setattr(speed, "march", lambda cost, source: march(1.02 * cost, source))
    with pytest.raises(AssertionError, match="Not equal"):
        speed.marching("case", "", (60, 60), 1, speed.Bench(SETTINGS))


def test_a_missing_baseline_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "skfmm", None)
    with pytest.raises(InputError, match="pip install scikit-fmm"):
        next(speed.measure(speed.Bench(SETTINGS)))


def test_a_folder_without_the_maps_is_named(tmp_path):
    with pytest.raises(InputError, match="nav2_warehouse: no map YAML"):
        next(speed.measure(speed.Bench(SETTINGS, tmp_path)))


def test_the_real_square_is_mostly_one_floor_around_the_source(data_dir):
    cost, source = marching_problem(data_dir / "ros-maps", "nav2_warehouse", (480, 480))
    areas = cv2.connectedComponents(np.isfinite(cost).view(np.uint8), connectivity=4)[1]
    assert cost.shape == (480, 480)
    assert cost[tuple(source)] == 1
    assert (areas == areas[tuple(source)]).mean() > 0.7


def test_the_command_prints_only_a_list_of_rows_as_json(monkeypatch):
    monkeypatch.setattr(speed, "CASES", (lambda _: [speed.row_of("case", [2.0])],))
    result = CliRunner().invoke(app, ["bench", "--json"])
    assert json.loads(result.stdout) == [{"case": "case", "ms": 2, "p99_ms": 2}]
