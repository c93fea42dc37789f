"""The Gymnasium environment, and checkpoints from other libraries' trainers."""

import json
import os
import sys
import types

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from rsl_rl.runners import OnPolicyRunner
from tensordict import TensorDict

from meem_nav.cli import app
from meem_nav.errors import InputError
from meem_nav.habitat import HabitatAgent
from meem_nav.policy.eem_network import OBSERVATION
from meem_nav.policy.mlp import OBSERVATION_SIZE
from meem_nav.policy.weights import load_weights
from meem_nav.training.actor import SIZES, EemActor
from meem_nav.training.checkpoints import import_checkpoint
from meem_nav.training.goals_env import GoalsEnv
from meem_nav.training.gym_env import SubGoalEnv
from meem_nav.training.worlds import draw_walk

ACTOR = EemActor(start_from="shipped")
FEATURES = 3 * torch.rand(2, *OBSERVATION, generator=torch.Generator().manual_seed(0))
MEAN, VARIANCE = FEATURES[0] / 3, FEATURES[1] / 30


class OneEnv:
    """What rsl_rl asks of an environment."""

    num_envs, num_actions, max_episode_length, device, cfg = 1, SIZES[1], 500, "cpu", None

    def __init__(self):
        self.cfg, self._env = {}, SubGoalEnv()
        self._seen, _ = self._env.reset(seed=0)

    def get_observations(self):
        return TensorDict({"policy": torch.as_tensor(self._seen).reshape(1, -1)}, [1])

    def step(self, actions):
        self._seen, reward, *ended, _ = self._env.step(actions[0].numpy())
        if any(ended):
            self._seen, _ = self._env.reset()
        return self.get_observations(), torch.tensor([reward]), torch.tensor([any(ended)]), {}


def under(prefix, state=None):
    return {prefix + name: value for name, value in (state or ACTOR.state_dict()).items()}


def imported(tmp_path, checkpoint):
    torch.save(checkpoint, tmp_path / "run.pth")
    return import_checkpoint(tmp_path / "run.pth", load_weights(None))[0]


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
def test_the_environment_keeps_gymnasiums_contract_and_rewards_a_find():
    env = gymnasium.make("meem_nav/SubGoals-v0")
    check_env(env.unwrapped, skip_render_check=True)
    (seen, _), ended = env.reset(seed=3), False
    while not ended:
        action = ACTOR(torch.as_tensor(seen))[0].detach().numpy()
        seen, reward, ended, cut, info = env.step(action)
        assert not cut
    assert info["is_success"] and 0.5 < reward < 1


def test_what_rsl_rl_has_trained_imports_and_gives_the_same_outputs(tmp_path, meem_nav):
    network = {"class_name": "meem_nav.training.actor:EemActor", "start_from": "shipped"}
    config = {
        "num_steps_per_env": 6,
        "save_interval": 1,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "algorithm": {"class_name": "PPO", "num_learning_epochs": 1, "num_mini_batches": 2},
        "actor": {
            "class_name": "MLPModel",
            "network_cfg": network,
            "obs_normalization": True,
            "distribution_cfg": {"class_name": "GaussianDistribution"},
        },
        "critic": {"class_name": "MLPModel", "hidden_dims": [8], "obs_normalization": True},
    }
    runner = OnPolicyRunner(env := OneEnv(), config)
    runner.learn(2)
    runner.save(tmp_path / "model_1.pt")
    out = tmp_path / "imported.safetensors"
    done = meem_nav("weights", "import", tmp_path / "model_1.pt", "--out", out)
    assert "rsl_rl's checkpoint, with its observation normaliser" in done.stdout

    seen = env.get_observations()
    theirs = runner.get_inference_policy()(seen)
    ours = load_weights(out)(seen["policy"].reshape(1, *OBSERVATION)).flatten(1)
    assert torch.allclose(ours, theirs, atol=1e-5)
    assert not torch.allclose(ours, ACTOR(seen["policy"]), atol=0.1)
    stepper, agent = (
        draw_walk("dwelling", np.random.default_rng(3)),
        HabitatAgent("eem", "sensor", 0.1, out),
    )
    while not stepper.is_over and stepper.steps < 40:
        stepper.step(agent.act(stepper.observations())["action"])
    assert stepper.pose.distance_to(stepper.track[0]) > 0.5


def test_rl_games_clips_what_it_normalises_and_may_have_compiled_the_network(tmp_path):
    normaliser = {"running_mean": MEAN.double(), "running_var": VARIANCE.double()}
    model = under("_orig_mod.a2c_network.actor.") | under("running_mean_std.", normaliser)
    model |= under("value_mean_std.", {name: torch.ones(1) for name in normaliser})
    network = imported(tmp_path, {"model": model, "last_mean_rewards": np.float32(1.5)})
    wanted = ACTOR(((FEATURES - MEAN) / (VARIANCE + 1e-5).sqrt()).clamp(-5, 5))
    assert torch.allclose(network(FEATURES).flatten(1), wanted, atol=1e-4)


def test_the_actors_own_state_dict_imports(tmp_path):
    assert torch.equal(imported(tmp_path, ACTOR.state_dict())(FEATURES).flatten(1), ACTOR(FEATURES))


def test_rsl_rl_2_keeps_its_normaliser_beside_the_policy(tmp_path):
    normaliser = {"_mean": MEAN.reshape(1, -1), "_std": VARIANCE.reshape(1, -1)}
    network = imported(
        tmp_path, {"model_state_dict": under("actor."), "obs_norm_state_dict": normaliser}
    )
    wanted = ACTOR((FEATURES - MEAN) / (VARIANCE + 0.01))
    assert torch.allclose(network(FEATURES).flatten(1), wanted, atol=1e-4)


@pytest.mark.parametrize("prefix", ["actor_critic.net.", "net."])
def test_habitats_checkpoint_imports_without_the_library_of_its_config(
    tmp_path, monkeypatch, prefix
):
    module = types.ModuleType("absent_library")
    module.Config = type("Config", (), {"__module__": module.__name__})
    config = module.Config()
    config.content = {"parent": config}
    mean, variance = MEAN[None, :, :1, :1], VARIANCE[None, :, :1, :1]
    state = under(prefix) | under(
        f"{prefix}running_mean_and_var.", {"_mean": mean, "_var": variance}
    )
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, module.__name__, module)
        torch.save({"state_dict": state, "config": config}, tmp_path / "ckpt.0.pth")
    network, record = import_checkpoint(tmp_path / "ckpt.0.pth", load_weights(None))
    wanted = ACTOR((FEATURES - mean) / variance.clamp(min=0.01).sqrt())
    assert torch.allclose(network(FEATURES).flatten(1), wanted, atol=1e-4)
    assert record["trainer"] == "habitat-baselines"


@pytest.mark.parametrize("function", [os.mkdir, torch.hub.set_dir, open])
def test_a_call_in_a_checkpoint_is_never_made(tmp_path, function):
    class Call:
        def __reduce__(self):
            return function, (str(tmp_path / "made"), *["w"] * (function is open))

    try:
        imported(tmp_path, {"model": under("actor."), "config": Call()})
    except InputError as error:
        assert "without running code" in str(error)
    assert not (tmp_path / "made").exists() and "made" not in torch.hub.get_dir()


@pytest.mark.parametrize(
    ("checkpoint", "message"),
    [
        (
            {"model": {"mlp.0.weight": torch.zeros(64, 48)}},
            r"\(24, 40, 3, 3\), or a policy with 521 inputs, found mlp.0.weight \(64, 48\)",
        ),
        (
            {"model": under("") | {"eem.last.bias": torch.zeros(2)}},
            r"expected \(4,\), found \(2,\)",
        ),
        ({"model": under("") | {"eem.last.bias": torch.full((4,), torch.inf)}}, "infinity"),
        ({"model": under("a.") | under("b.")}, "more than one EEM"),
        (
            {"model": under("") | {"n._mean": torch.zeros(7), "n._std": torch.ones(7)}},
            r"found \(7,\)",
        ),
        ({"network.main.1.weight": torch.zeros(1)}, "not a checkpoint of .* found network.main"),
        ([1, 2], "found nothing"),
    ],
)
def test_another_network_is_refused(tmp_path, checkpoint, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, checkpoint)


class OneGoalsEnv(OneEnv):
    num_actions = 2

    def __init__(self):
        self.cfg, self._env = {}, GoalsEnv()
        self._seen, _ = self._env.reset(seed=0)


def test_a_gome_policy_from_rsl_rl_imports_and_runs_in_the_explore_suite(tmp_path, capsys):
    model = {"class_name": "MLPModel", "hidden_dims": [16, 8], "obs_normalization": True}
    config = {
        "num_steps_per_env": 8,
        "save_interval": 1,
        "obs_groups": {"actor": ["policy"], "critic": ["policy"]},
        "algorithm": {"class_name": "PPO", "num_learning_epochs": 1, "num_mini_batches": 2},
        "actor": model | {"distribution_cfg": {"class_name": "GaussianDistribution"}},
        "critic": model,
    }
    runner = OnPolicyRunner(env := OneGoalsEnv(), config)
    runner.learn(1)
    runner.save(tmp_path / "model.pt")
    out = tmp_path / "theirs.safetensors"
    app(["weights", "import", str(tmp_path / "model.pt"), f"--out={out}"], standalone_mode=False)
    seen = env.get_observations()
    ours = load_weights(out, "gome-ngu")(seen["policy"])
    assert torch.allclose(ours, runner.get_inference_policy()(seen), atol=1e-5)

    capsys.readouterr()
    app(["eval", "explore", f"--weights={out}", "--episodes=2", "--json"], standalone_mode=False)
    [row] = json.loads(capsys.readouterr().out)
    assert (row["policy"], row["episodes"], row["sr"]) == ("theirs", 2, 0)


def test_a_gome_policy_from_rl_games_imports_unless_it_is_recurrent(tmp_path):
    hidden, last = torch.nn.Linear(OBSERVATION_SIZE, 8), torch.nn.Linear(8, 2)
    mean, variance = torch.rand(OBSERVATION_SIZE), torch.full((OBSERVATION_SIZE,), 0.01)
    model = under("a2c_network.actor_mlp.0.", hidden.state_dict()) | {"a2c_network.sigma": mean[:2]}
    model |= under("a2c_network.mu.", last.state_dict())
    model |= under("a2c_network.value.", last.state_dict())
    model |= under("running_mean_std.", {"running_mean": mean, "running_var": variance})
    seen = torch.rand(3, OBSERVATION_SIZE)
    wanted = last(
        torch.nn.functional.elu(hidden(((seen - mean) / (variance + 1e-5).sqrt()).clamp(-5, 5)))
    )
    assert torch.allclose(imported(tmp_path, {"model": model})(seen), wanted, atol=1e-5)
    with pytest.raises(InputError, match="only dense layers"):
        imported(tmp_path, {"model": model | {"a2c_network.rnn.rnn.weight_ih_l0": mean}})
