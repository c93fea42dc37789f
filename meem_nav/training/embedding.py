"""Trains the embedding by which `explore` tells a new view from an old one."""

import numpy as np
import torch

from meem_nav.policy.mlp import Mlp
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.glance import COLUMNS, ROWS, glance
from meem_nav.sim.buildings import generate_home, generate_office
from meem_nav.sim.rover import Rover
from meem_nav.sim.scenario import standing_room
from meem_nav.training.bonuses import EMBEDDING_SIZES, InverseDynamics
from meem_nav.training.run import Progress

_MOVES_A_BUILDING, _BATCH = 1500, 256
_OVERSAMPLING = 3


def train_embedding(
    buildings: int, steps: int, seed: int, progress: Progress
) -> tuple[Mlp, dict[str, object]]:
    """Return the embedding, and how well its head tells moves in buildings that it did not see."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    moves = [
        _moves(index, random)
        for index in progress(range(buildings + 4), buildings + 4, "buildings")
    ]
    held_out, trained = (
        [torch.from_numpy(np.concatenate(part)) for part in zip(*some, strict=True)]
        for some in (moves[:4], moves[4:])
    )
    model = InverseDynamics(ROWS * COLUMNS, 2)
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in progress(range(steps), steps, "batches"):
        chosen = torch.randint(len(trained[0]), (_BATCH,))
        optimiser.zero_grad()
        model.loss(*(part[chosen] for part in trained)).backward()
        optimiser.step()
        schedule.step()
    network = Mlp("ngu-embedding", (ROWS * COLUMNS, *EMBEDDING_SIZES), "relu")
    network.layers.load_state_dict(model.embed.state_dict())
    explained = 1 - model.loss(*held_out).item() / held_out[1].var().item()
    return network.eval(), {
        "worlds": ["home", "office"],
        "buildings": buildings,
        "steps": steps,
        "seed": seed,
        "moves_explained": round(explained, 3),
    }


def _moves(index: int, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """Return glances before and after random moves, with the actions between them."""
    world = (generate_home, generate_office)[index % 2](random)
    rover = Rover(world, _OVERSAMPLING * ROWS, _OVERSAMPLING * COLUMNS)
    actions = random.uniform(-1, 1, (_MOVES_A_BUILDING, 2)).astype(np.float32)
    glances = []
    starts = world.random_poses(standing_room(world), len(actions), random)
    for rover.pose, action in zip(starts, actions, strict=True):
        before = glance(rover.look()[1])
        rover.drive(*action.tolist())
        glances.append((before.ravel(), glance(rover.look()[1]).ravel()))
    return np.array(glances)[:, 0], actions, np.array(glances)[:, 1]
