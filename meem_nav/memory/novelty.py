"""NGU's episodic novelty (Badia et al., 2020), for a batch of episodes on any device."""

import torch
from torch import Tensor

NEIGHBOURS, CAPACITY = 10, 30_000
_KERNEL, _CLUSTER, _PSEUDO_COUNT, _MOST_SIMILAR = 1e-4, 0.008, 1e-3, 8.0


def episodic_reward(distances: Tensor) -> Tensor:
    """Return the reward for ... x k squared distances, each already divided by their mean."""
    kernels = _KERNEL / ((distances - _CLUSTER).clamp(min=0) + _KERNEL)
    similarity = kernels.sum(dim=-1).sqrt() + _PSEUDO_COUNT
    return torch.where(similarity > _MOST_SIMILAR, 0.0, 1 / similarity)


class EpisodicNovelty:
    """A ring of embeddings for each episode. The mean distance is shared, and outlasts episodes."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._capacity = capacity
        self._memory, self._counts = torch.empty(0, 0, 0), torch.empty(0)
        self._total: Tensor | float = 0.0
        self._measured: Tensor | float = 0.0

    def __call__(self, embeddings: Tensor, ended: Tensor | None = None) -> Tensor:
        """Return the rewards of B x D embeddings, and store them. Then forget the B `ended`.

        An episode's first NEIGHBOURS rewards are 0.
        """
        self._make_room(embeddings)
        memory, counts = self._memory, self._counts
        squared = (memory - embeddings[:, None]).square().sum(dim=2)
        empty = torch.arange(memory.shape[1], device=memory.device) >= counts[:, None]
        nearest = squared.masked_fill(empty, torch.inf).topk(NEIGHBOURS, largest=False).values
        ready = counts >= NEIGHBOURS
        self._total = self._total + torch.where(ready[:, None], nearest, 0.0).sum()
        self._measured = measured = self._measured + NEIGHBOURS * ready.sum()
        rewards = episodic_reward(nearest / (self._total / measured.clamp(min=1) + 1e-12))
        memory[torch.arange(len(counts)), counts % self._capacity] = embeddings
        self._counts = counts + 1 if ended is None else (counts + 1) * ~ended.bool()
        return torch.where(ready, rewards, 0.0)

    def _make_room(self, embeddings: Tensor) -> None:
        """Grow with the longest episode: thousands of full rings would fill any device."""
        episodes, size = embeddings.shape
        if not len(self._counts):
            self._counts = embeddings.new_zeros(episodes, dtype=torch.long)
            self._memory = embeddings.new_zeros(episodes, 0, size)
        held = self._memory.shape[1]
        if held < self._capacity and int(self._counts.max()) >= held:
            more = min(max(held // 2, NEIGHBOURS), self._capacity - held)
            self._memory = torch.cat([self._memory, embeddings.new_zeros(episodes, more, size)], 1)
