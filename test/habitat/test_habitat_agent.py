import bz2
import json
import os
import pickle

import numpy as np
import pytest
from PIL import Image

from meem_nav.errors import InputError
from meem_nav.evaluation import gibson
from meem_nav.habitat import HabitatAgent
from meem_nav.habitat.conventions import CATEGORIES, Action
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.objectnav import read_scans, read_searches
from meem_nav.sim.plans import FloorPlan
from meem_nav.sim.stepper import Stepper


def two_rooms(goal="bed"):
    """Each 4 m square, with a door between and a bed in the far corner of the east one."""
    solid, categories = np.ones((100, 190), bool), np.zeros((len(CATEGORIES), 100, 190), bool)
    solid[10:90, 10:90] = solid[10:90, 95:175] = solid[15:30, 90:95] = False
    categories[CATEGORIES.index("bed"), 70:90, 95:125] = True
    return Stepper(FloorPlan.around(solid, categories), goal, Pose(2.0, 3.5, 2.0))


def search(stepper, agent):
    while not stepper.is_over:
        stepper.step(agent.act(stepper.observations())["action"])
    return stepper.stopped, stepper.is_there, agent.has_found


@pytest.mark.parametrize("policy", ["eem", "frontier", "nearest-frontier"])
def test_it_stops_at_a_bed_in_the_next_room_and_does_the_same_after_a_reset(policy):
    agent, runs = HabitatAgent(policy, "sensor", 0.1), [two_rooms(), two_rooms()]
    for stepper in runs:
        agent.reset()
        assert search(stepper, agent) == (True, True, True)
    assert runs[0].track == runs[1].track


def test_with_no_such_thing_it_stops_and_claims_nothing():
    assert search(two_rooms("toilet"), HabitatAgent("eem", "sensor", 0.1)) == (True, False, False)


def test_the_sensors_follow_habitats_conventions():
    stepper = two_rooms()
    for action in [Action.LEFT] * 3 + [Action.FORWARD]:
        stepper.step(action)
    seen = stepper.observations()
    assert [*seen["gps"], *seen["compass"]] == pytest.approx([0, -0.25, np.pi / 2], abs=1e-5)
    for _ in range(4):
        stepper.step(Action.LEFT)
    seen = stepper.observations()
    # The lowest row meets the floor at the camera's height over the tangent of half the view.
    assert 0.5 + 4.5 * seen["depth"][-1, 80, 0] == pytest.approx(1.44, abs=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"depth": np.full((120, 160, 1), 2.5)}, "normalize_depth"),
        ({"depth": np.zeros((120, 160))}, r"H x W x 1, found \(120, 160\)"),
        ({"gps": [np.nan, 0]}, "not finite"),
        ({"objectgoal": [15]}, "objectgoal is 15"),
        ({"semantic": np.full((120, 160, 1), 300)}, "instance ids"),
        ({"semantic": None}, "no 'semantic'"),
    ],
)
def test_other_observations_are_refused(change, message):
    seen = {k: v for k, v in (two_rooms().observations() | change).items() if v is not None}
    with pytest.raises(InputError, match=message):
        HabitatAgent("frontier", "sensor").act(seen)


def test_by_default_the_real_detector_labels_a_photo(data_dir):
    agent, labels = HabitatAgent("frontier"), set()
    for path in sorted((data_dir / "coco-indoor").rglob("*.jpg"))[:3]:
        rgb = np.array(Image.open(path).convert("RGB").resize((640, 480)))
        seen = two_rooms().observations() | {"rgb": rgb, "depth": np.full((480, 640, 1), 0.1)}
        agent.reset()
        labels |= {item.label for item in agent.perceive(seen).mapper.objects}
    assert labels and labels <= set(CATEGORIES)
    with pytest.raises(InputError, match="knows no cushion"):
        HabitatAgent("frontier", categories=["cushion"]).act(seen | {"objectgoal": [0]})


def test_the_official_episodes_have_their_published_lengths(data_dir):
    folder = data_dir / "gibson-objectnav"
    scans, lengths_m = read_scans(folder, "val"), []
    for scene, goal, start in read_searches(folder):
        plan = scans[scene].plan
        cell = int(start.y / 0.05), int(start.x / 0.05)
        assert plan.floor[cell]
        lengths_m.append(gibson.distances_m(plan, goal)[cell] + 1)
    assert len(lengths_m) == 1000
    assert (np.mean(lengths_m), max(lengths_m)) == pytest.approx((4.76, 15.83), abs=0.005)


def test_under_detector_errors_each_episode_has_one_of_table_ivs_cases(meem_nav, data_dir):
    command = "eval", "gibson", "--data", data_dir / "gibson-objectnav", "--seed", 1
    (row,) = json.loads(meem_nav(*command, "--episodes", 1, "--detector-errors", "--json").stdout)
    assert sum(row[case] for case in ("tp", "tn", "fp", "fn")) == 1
    assert row["sr"] == row["tp"] + row["fn"] > 0


def test_floor_plans_that_hold_a_call_are_refused(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "val").mkdir()
    (tmp_path / "val/val_info.pbz2").write_bytes(bz2.compress(pickle.dumps(Call())))
    with pytest.raises(InputError, match="more than arrays"):
        read_scans(tmp_path, "val")
    assert not (tmp_path / "made").exists()
