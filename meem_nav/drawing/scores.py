"""A suite's rows as a chart."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def draw_scores(title: str, rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    """Write a panel for each split, with each policy's SR and SPL."""
    splits = list(dict.fromkeys(row["split"] for row in rows))
    size = 2.4 + 3 * len(splits), 1.3 + 0.4 * len(rows) / len(splits)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(splits), sharey=True, squeeze=False)[0]
    for split, panel in zip(splits, panels, strict=True):
        shown = [row for row in reversed(rows) if row["split"] == split]
        for score, height, colour in (("sr", 0.75, "#c5d5e8"), ("spl", 0.4, "#24558f")):
            names, values = zip(*((row["policy"], row[score]) for row in shown), strict=True)
            panel.barh(names, values, height, color=colour, label=score.upper())
        panel.set(title=f"{title}: {split}", xlim=(0, 1))
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=90)
