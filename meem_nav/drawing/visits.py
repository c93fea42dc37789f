"""State visits as heat maps."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.world import World


def draw_visits(
    visits: Mapping[str, Array],
    cell_m: float,
    world: World,
    start: Pose,
    goals: Sequence[Pose],
    path: Path,
) -> None:
    """Write a panel for each bonus, on one logarithmic scale."""
    solid = world.clearance_m() <= 0
    height_m, width_m = np.array(solid.shape) * world.cell_m
    size = 1.2 + 3 * len(visits), 0.8 + 3 * height_m / width_m
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(visits), squeeze=False)[0]
    scale = LogNorm(1, max(2, *(counts.max() for counts in visits.values())))
    for (name, counts), panel in zip(visits.items(), panels, strict=True):
        extent = 0, counts.shape[1] * cell_m, 0, counts.shape[0] * cell_m
        heat = panel.imshow(counts, "YlOrRd", scale, origin="lower", extent=extent)
        walls = np.dstack([np.full((*solid.shape, 3), 0.25), solid])
        panel.imshow(walls, origin="lower", extent=(0, width_m, 0, height_m))
        panel.plot(*np.array(goals)[:, :2].T, "*", color="royalblue", markersize=11)
        panel.plot(*start[:2], "o", color="white", markeredgecolor="black")
        panel.set(title=name, xticks=[], yticks=[])
    figure.colorbar(heat, ax=panels, label="visits", shrink=0.8)
    figure.savefig(path, dpi=90)
