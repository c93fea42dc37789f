"""Worked values are from rlax's and deep_rl_zoo's formulas."""

import json
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.cli import app
from meem_nav.memory.novelty import EpisodicNovelty, episodic_reward
from meem_nav.memory.priority import goal_rewards
from meem_nav.policy.weights import load_weights
from meem_nav.sensing.glance import glance
from meem_nav.sim.rover import Rover
from meem_nav.training.bonuses import BONUSES, Icm, Moments, Rnd, modulator, ngu_policy
from meem_nav.training.embedding import train_embedding
from meem_nav.training.goals_env import GoalsEnv, course

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.mark.parametrize(
    ("distances", "reward"),
    [
        ([0] * 10, 0.31613),
        ([0] * 4 + [1] * 6, 0.49971),
        ([0] + [1] * 9, 0.99855),
        ([1] * 10, 30.5358),
        ([4] * 10, 59.4282),
        ([0] * 65, 0),
    ],
)
def test_the_episodic_reward_has_the_worked_values(distances, reward):
    assert episodic_reward(torch.tensor(distances).float()) == pytest.approx(reward, rel=2e-5)


@pytest.mark.parametrize(
    ("index", "weight", "discount"),
    [
        (0, 0, 0.997),
        (8, 0.00279, 0.99591),
        (15, 0.15, 0.99463),
        (23, 0.29856, 0.99267),
        (31, 0.3, 0.99),
    ],
)
def test_the_family_of_policies_has_the_worked_values(index, weight, discount):
    assert ngu_policy(index) == pytest.approx((weight, discount), abs=1e-5)


def test_an_episode_remembers_its_own_embeddings_until_it_ends():
    novelty, corners = EpisodicNovelty(), torch.eye(11)
    for step in range(10):
        assert not novelty(corners[[step, step]], torch.tensor([False, step == 9])).any()
    # All ten neighbours are at the mean distance.
    assert novelty(corners[[10, 10]]).tolist() == pytest.approx([30.5358, 0], rel=1e-4)
    assert novelty(corners[[10, 10]])[0] < 1


def test_a_full_ring_forgets_the_oldest():
    novelty, corners = EpisodicNovelty(capacity=10), torch.eye(11)
    assert [novelty(corners[[step % 11]]).item() for step in range(12)][-1] > 30


def test_the_modulator_only_raises_and_at_most_five_times():
    errors = torch.tensor([0.0, 1, 2, 99])
    assert modulator(errors, torch.tensor(1.0), torch.tensor(0.5)).tolist() == [1, 1, 3, 5]


def test_icm_pays_eta_times_half_the_squared_error():
    icm = Icm(4, 2)
    for last, bias in ((icm.inverse.embed[-1], 1), (icm.forward_model[-1], 3)):
        torch.nn.init.zeros_(last.weight)
        torch.nn.init.constant_(last.bias, bias)
    seen = torch.rand(1, 4)
    assert icm.raw(seen, torch.tensor([1]), seen, None).item() == pytest.approx(0.01 * 32 * 4 / 2)


@given(st.lists(st.lists(st.integers(-99, 99), min_size=1, max_size=5), min_size=1, max_size=5))
def test_running_moments_are_those_of_all_the_values(batches):
    moments, values = Moments(), np.concatenate(batches)
    for batch in batches:
        moments.add(torch.tensor(batch).float())
    assert [moments.mean, moments.variance] == pytest.approx(
        [values.mean(), values.var()], abs=0.01
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("name", BONUSES)
def test_a_bonus_learns_inside_a_trainers_inference_mode(name, discrete, device):
    torch.manual_seed(0)
    bonus = BONUSES[name](12, 3).to(device)
    first = torch.nn.utils.parameters_to_vector(bonus.parameters())
    with torch.inference_mode(), torch.device(device):
        for _ in range(12):
            actions = torch.randint(3, (64,)) if discrete else torch.rand(64, 3)
            rewards = bonus(
                torch.rand(64, 3, 2, 2), actions, torch.rand(64, 3, 2, 2), torch.zeros(64)
            )
    assert (rewards.shape, rewards.device.type) == ((64,), device)
    assert rewards.isfinite().all() and (rewards > 0).all()
    assert not torch.equal(first, torch.nn.utils.parameters_to_vector(bonus.parameters()))


def test_rnd_comes_to_pay_less_for_what_it_has_seen():
    torch.manual_seed(0)
    rnd, seen = Rnd(8), torch.rand(4, 8).repeat(64, 1)
    for _ in range(100):
        rnd(seen, seen, seen, torch.zeros(256))
    assert rnd.raw(seen, seen, seen, None).mean() < rnd.raw(seen, seen, 1 - seen, None).mean() / 3


def test_gomes_reward_favours_the_similar_goal_in_numpy_and_torch():
    view, goals = [[2.0, 0]], [[[3.0, 0], [1, 1], [-1, 0]]]
    for kind in (np.array, torch.tensor):
        assert goal_rewards(kind(view), kind(goals), 2).tolist()[0] == pytest.approx([1, 0.5, 0])


def test_the_environment_keeps_gymnasiums_contract_and_pays_each_goal_once():
    check_env(gymnasium.make("meem_nav/Goals-v0", anywhere=True).unwrapped, skip_render_check=True)
    env = GoalsEnv(xi=4)
    goal = env.course.goals[2]
    seen, _ = env.reset(options={"start": goal._replace(x=goal.x - 0.9, yaw=0.0)})
    assert 0 < seen[-5:].min() < seen[-5:].max() == 1
    steps = [env.step(np.zeros(2)) for _ in range(200)]
    assert [step[1] for step in steps] == [seen[-3]] + [0] * 199
    assert (steps[-1][0][-3], steps[-1][3]) == (0, True)


def test_the_shipped_embedding_puts_a_small_move_nearer_than_another_place():
    world, embed = course(0).world, load_weights(None, "ngu-embedding")
    rover, glances = Rover(world, 24, 48), []
    for rover.pose in world.random_poses(course(0).starts, 100, np.random.default_rng(0)):
        glances.append(glance(rover.look()[1]))
        rover.drive(0.2, 0.05)
        glances.append(glance(rover.look()[1]))
    before, after = embed(torch.tensor(np.array(glances))).reshape(100, 2, -1).unbind(1)
    assert ((before - after).norm(dim=1) < (before - after.roll(1, 0)).norm(dim=1)).sum() > 90


def test_training_the_embedding_learns_something_of_the_moves(monkeypatch):
    monkeypatch.setattr("meem_nav.training.embedding._MOVES_A_BUILDING", 500)
    assert train_embedding(4, 300, 0, lambda items, *_: items)[1]["moves_explained"] > 0.05


def test_the_explore_suite_trains_draws_and_resumes(tmp_path, capsys):
    command = ["eval", "explore", "--policy=icm", "--seeds=1", "--steps=6400", "--json"]
    printed = []
    for _ in range(2):
        app([*command, f"--out={tmp_path}"], standalone_mode=False)
        printed.append(
            (json.loads(capsys.readouterr().out), next(tmp_path.glob("*.json")).stat().st_mtime_ns)
        )
    assert printed[0] == printed[1]
    [row] = printed[0][0]
    assert 0 < row["episode_coverage"] < row["coverage"] < 1
    assert (tmp_path / "visits.png").exists()


@pytest.mark.parametrize("name", BONUSES)
def test_depth_without_a_reading_spoils_no_reward(name):
    bonus, seen = BONUSES[name](4, 2), torch.rand(12, 256, 4)
    seen[1, 0] = torch.tensor([torch.inf, -torch.inf, torch.nan, 0])
    for before, after in pairwise(seen):
        assert bonus(before, torch.rand(256, 2), after, torch.zeros(256)).isfinite().all()
