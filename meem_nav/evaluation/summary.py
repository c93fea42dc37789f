"""From episode results to a table's rows."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from scipy import stats

from meem_nav.evaluation.results import Result

Measure = Callable[[Sequence[Result]], Mapping[str, float | None]]


def driving(group: Sequence[Result]) -> dict[str, float]:
    """Return what is reported of a robot with a body."""
    return {
        "false_stops": round(fmean(result.reason == "false_stop" for result in group), 4),
        "collisions": sum(result.collisions for result in group),
        "time_s": round(fmean(result.time_s for result in group), 1),
    }


def stepping(group: Sequence[Result]) -> dict[str, float]:
    """Return what is reported of an agent with discrete actions."""
    return {"steps": round(fmean(result.steps for result in group), 1)}


def summarise(
    results: Iterable[Result], policies: Sequence[str], measures: Sequence[Measure] = (driving,)
) -> list[dict[str, Any]]:
    """Return a row for each policy and split. Later policies are compared with the first."""
    groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: (policies.index(result.policy), result.index)):
        groups[result.policy, result.split].append(result)
    rows = []
    for (policy, split), group in groups.items():
        row: dict[str, Any] = {
            "policy": policy,
            "split": split,
            "episodes": len(group),
            "sr": round(fmean(result.success for result in group), 4),
            "spl": round(fmean(result.spl for result in group), 4),
            "dts": round(fmean(result.dts for result in group), 3),
            **{name: value for measure in measures for name, value in measure(group).items()},
            "failures": dict(Counter(result.reason for result in group if not result.success)),
        }
        if policy != policies[0]:
            pairs = list(zip(group, groups[policies[0], split], strict=True))
            row["against"] = policies[0]
            row["sr_difference"] = paired_interval([a.success - b.success for a, b in pairs])
            row["spl_difference"] = paired_interval([a.spl - b.spl for a, b in pairs])
        rows.append(row)
    return rows


def paired_interval(differences: Sequence[float]) -> dict[str, float | None]:
    """Return the mean difference and its 95 % Student interval, which one pair cannot give."""
    mean, count = fmean(differences), len(differences)
    if count < 2:
        return {"mean": round(mean, 4), "low": None, "high": None}
    spread = math.sqrt(sum((value - mean) ** 2 for value in differences) / (count - 1) / count)
    half = float(stats.t.ppf(0.975, count - 1)) * spread
    return {"mean": round(mean, 4), "low": round(mean - half, 4), "high": round(mean + half, 4)}
