"""The commands that run the real detector in MuJoCo."""

import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from meem_nav.cli import app
from meem_nav.sim.detector_errors import CONFIDENCES

pytest.importorskip("mujoco")


def printed_by(*arguments):
    """In this process, so that the model is loaded once."""
    done = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def test_the_demo_finds_a_couch_and_shows_its_box(tmp_path):
    world = "--world", "home3d", "--goal", "couch", "--seed", 36
    result = printed_by("demo", *world, "--out", tmp_path)
    assert (result["reason"], result["labels"]) == ("reached", "facebook/detr-resnet-50")
    with Image.open(result["animation"]) as animation:
        animation.seek(animation.n_frames - 1)
        red, green, _ = np.asarray(animation.convert("RGB"))[:240, :320].T.astype(int)
    assert (red - green > 150).sum() > 500


def test_eval_house_scores_evidence_beside_the_papers_rule(data_dir):
    policies = "--policy", "eem", "--policy", "first-detection"
    house = "--data", data_dir / "small-house", "--episodes", 1, "--seed", 5
    rows = printed_by("eval", "house", *house, *policies)
    assert [(row["policy"], row["episodes"], row["collisions"]) for row in rows] == [
        ("eem", 1, 0),
        ("first-detection", 1, 0),
    ]
    assert rows[0]["sr"] == 1


def test_eval_detector_gives_rows_for_the_error_model(data_dir):
    house = "--data", data_dir / "small-house", "--episodes", 40
    rows = printed_by("eval", "detector", *house)
    (shares,) = (row["called"]["chair"] for row in rows if row["class"] == "chair")
    assert len(shares) == len(CONFIDENCES) - 1 and 0.3 < sum(shares) <= 1
