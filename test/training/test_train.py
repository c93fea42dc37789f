import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from meem_nav.boards.sub_goals import Choices
from meem_nav.errors import InputError
from meem_nav.mapping.cells import FLOOR, OBSTACLE
from meem_nav.parallel import Workers
from meem_nav.policy.weights import read_weights, shipped
from meem_nav.training import run
from meem_nav.training.q_learning import Transition, q_loss
from meem_nav.training.train import run_folder, train
from meem_nav.training.worlds import check_worlds, draw_drive, draw_walk, is_bare


def recipe(**changes):
    usual = {"policy": "eem", "domain": "buildings", "worlds": ("dwelling",), "start_from": None}
    return run.Recipe(**usual | {"rounds": 2, "episodes": 2, "steps": 3, "seed": 0} | changes)


def quietly(items, *_):
    return items


def until(stage):
    def progress(items, _, name):
        for count, item in enumerate(items):
            if name == stage and count == 1:
                raise KeyboardInterrupt
            yield item

    return progress


def test_a_run_that_is_stopped_again_and_again_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_SAVE_EVERY_S", 0)
    train(recipe(), tmp_path / "whole", Workers(), quietly)
    for stage in ("round 1 of 2: fitting", "round 2 of 2: searching", "round 2 of 2: fitting"):
        with pytest.raises(KeyboardInterrupt):
            train(recipe(), tmp_path / "cut", Workers(), until(stage))
    with pytest.raises(InputError, match="a run whose seed is 0"):
        train(recipe(seed=1), tmp_path / "cut", Workers(), quietly)
    train(recipe(), tmp_path / "cut", Workers(), quietly)
    whole, cut = (read_weights(tmp_path / name)[0].state_dict() for name in ("whole", "cut"))
    assert all(whole[name].equal(cut[name]) for name in whole)
    curves = EventAccumulator(str(run_folder(tmp_path / "whole"))).Reload()
    assert [point.step for point in curves.Scalars("loss")] == list(range(6))


def test_fine_tuning_on_a_bare_map_lets_the_model_speak_in_bare_buildings(tmp_path, room):
    first = shipped("eem", "buildings")
    tuned = recipe(worlds=check_worlds([str(room.parent)]), start_from=first, rounds=1)
    record = train(tuned, tmp_path / "mine", Workers(), quietly)
    before, after = read_weights(first)[0], read_weights(tmp_path / "mine")[0]
    assert (bool(before.knows_bare), bool(after.knows_bare)) == (False, True)
    assert 0 < (after.unet.last.weight - before.unet.last.weight).abs().max() < 0.01
    assert (record["worlds"], record["start_from"]) == (["room.yaml"], "eem.safetensors")


def test_a_saved_map_brings_its_objects(tmp_path):
    from meem_nav.mapping.saving import MapExport, save_map
    from meem_nav.mapping.sidecar import StoredObject
    from meem_nav.messages import MapPatch

    cells = np.pad(np.full((124, 124), FLOOR, np.uint8), 2, constant_values=OBSTACLE)
    bed = StoredObject("bed", ((-2.9, -2.9, 0.3), (-1.5, -2.0, 0.3)))
    save_map(tmp_path / "flat.yaml", MapExport("flat", (MapPatch(-64, -64, cells),), (bed,)))
    (world,) = check_worlds([str(tmp_path)])
    built = draw_drive(world, np.random.default_rng(0)).world
    (thing,) = built.things
    assert not is_bare(world) and draw_walk(world, np.random.default_rng(0)).goal == "bed"
    assert built.origin.compose(thing.pose)[:2] == pytest.approx((-2.2, -2.45))


def test_the_objectnav_data_set_trains_without_its_val_split(tmp_path, data_dir):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/train").symlink_to(data_dir / "gibson-objectnav/train")
    worlds = check_worlds([str(tmp_path / "data")])
    assert train(recipe(worlds=worlds, rounds=1), tmp_path / "w", Workers(), quietly)["samples"]


@pytest.mark.parametrize("domain", ["buildings", "tile"])
def test_q_learning_changes_the_papers_network(tmp_path, domain):
    first = shipped("meem-paper", domain)
    paper = recipe(policy="meem-paper", domain=domain, episodes=2, start_from=first)
    train(paper, tmp_path / "w", Workers(), quietly)
    before, after = (read_weights(path)[0].upper.last.weight for path in (first, tmp_path / "w"))
    assert not before.equal(after)


@pytest.mark.parametrize(("is_rewarded", "wanted"), [(True, 1.0), (False, 0.95 * 0.6)])
def test_equation_8_trains_the_chosen_the_reached_and_an_unreachable_cell(is_rewarded, wanted):
    class Table(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.values = torch.nn.Parameter(torch.tensor([[0.1, 0.2], [0.6, 0.9]]))

        def forward(self, maps):
            return self.values.expand(len(maps), 2, 2)

    state, table = Choices(np.zeros(1), np.array([[True, True], [True, False]])), Table()
    step = Transition(state, (0, 0), (0, 1), state, is_rewarded)
    q_loss(table, Table(), [step], np.random.default_rng(0)).backward()
    errors = 1.5 * table.values.grad.numpy()
    assert errors == pytest.approx(np.array([[0.1 - wanted, 0.2 - wanted], [0, 0.9]]), abs=1e-6)


def test_a_run_with_nothing_to_learn_leaves_its_name_free(tmp_path, monkeypatch):
    monkeypatch.setattr("meem_nav.training.rounds.collect_episode", lambda *_: [])
    with pytest.raises(InputError, match="more episodes"):
        train(recipe(), tmp_path / "w", Workers(), quietly)
    assert not list(tmp_path.iterdir())
