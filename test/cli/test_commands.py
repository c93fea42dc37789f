"""The commands that need no ROS, run as a user runs them."""

import json

import pytest
from PIL import Image


def test_the_demo_finds_a_chair_and_animates_it(meem_nav, tmp_path):
    done = meem_nav("demo", "--out", tmp_path / "new folder", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["reason"], result["collisions"]) == (0, "reached", 0)
    with Image.open(result["animation"]) as animation:
        assert animation.size == (800, 480) and animation.n_frames > 20


def test_the_demo_exits_with_1_if_the_goal_is_not_reached(meem_nav, tmp_path, room):
    config = tmp_path / "wide.yaml"
    config.write_text("robot: {length_m: 2, width_m: 2}\nsearch: {policy: frontier}")
    done = meem_nav("demo", "--world", room, "--config", config, "--out", tmp_path, "--seed", 1)
    assert done.returncode == 1
    assert "reached" not in done.stdout and (tmp_path / "demo.gif").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["demo", "--goal", "chiar"], "did you mean 'chair'"),
        (["demo", "--world", "nowhere.yaml"], "no such map file"),
        (["demo", "--world", "{junk}"], "junk.txt"),
        (["demo", "--config", "{junk}"], "junk.txt"),
        (["demo", "--weights", "{junk}"], "not a readable safetensors file"),
        (["demo", "--out", "{junk}"], "File exists"),
        (["eval", "mops"], "no suite 'mops'"),
        (["eval", "maps", "--data", "{folder}"], "no map_server YAML file"),
        (["eval", "maps", "--policy", "best"], "'search.policy' is 'best'"),
        (["train", "--out", "{junk}"], "exists already"),
    ],
)
def test_a_mistake_gets_one_line(meem_nav, tmp_path, arguments, cause):
    junk = tmp_path / "junk.txt"
    junk.write_text("just: [some text")
    done = meem_nav(*(word.format(junk=junk, folder=tmp_path) for word in arguments))
    assert (done.returncode, done.stdout, junk.read_text()) == (2, "", "just: [some text")
    (line,) = done.stderr.strip().splitlines()
    assert line.startswith("meem-nav: ") and cause in line


def test_eval_scores_policies_on_the_same_episodes_and_resumes(meem_nav, tmp_path, room):
    command = ["eval", "maps", "--data", room.parent, "--episodes", 4, "--out", tmp_path, "--json"]
    command += ["--policy", "frontier", "--policy", "nearest-frontier"]
    rows = json.loads(meem_nav(*command, "--workers", 2).stdout)
    assert [(row["split"], row["episodes"], row["sr"]) for row in rows] == [
        ("object", 2, 1),
        ("pose", 2, 1),
    ] * 2
    # No policy has a say in a drive to a pose.
    assert rows[3]["spl_difference"] == {"mean": 0, "low": 0, "high": 0}

    log = tmp_path / "episodes.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(lines[:6]) + lines[6][:40])
    assert json.loads(meem_nav(*command).stdout) == rows
    assert sorted(log.read_text().splitlines(keepends=True)[7:]) == sorted(lines[6:])


def test_trained_weights_depend_only_on_the_seed_and_hold_their_recipe(meem_nav, tmp_path):
    from meem_nav.policy.weights import load_weights

    paths = [tmp_path / f"{workers}.safetensors" for workers in (1, 2)]
    for path in paths:
        recipe = "--rounds", 1, "--episodes", 2, "--steps", 3, "--workers", path.stem
        assert meem_nav("train", "--out", path, *recipe).returncode == 0
    first, second = (load_weights(path).state_dict() for path in paths)
    assert all(first[name].equal(second[name]) for name in first)
    shown = json.loads(meem_nav("weights", "show", paths[0], "--json").stdout)
    assert (shown["policy"], shown["training"]["steps"]) == ("eem", 3)
