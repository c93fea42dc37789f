"""`meem-nav bench`: time the hot paths on this computer."""

import json
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli import options


def bench(
    data: Annotated[
        Path | None,
        typer.Option(help="A folder with nav2_warehouse/ and ipa_production_plant/ maps."),
    ] = None,
    policy: Annotated[str | None, typer.Option(help="What chooses sub-goals.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Time fast marching, a frame, the detector and, with ROS, the nodes. Takes minutes."""
    options.needs("psutil", "eval", "the benchmark")
    from rich.console import Console
    from rich.table import Table

    from meem_nav.evaluation.speed import Bench, measure
    from meem_nav.settings import load_settings

    settings = load_settings(None, {} if policy is None else {"search.policy": policy})
    with Console(stderr=True).status("timing"):
        rows = list(measure(Bench(settings, data)))
    if as_json:
        print(json.dumps(rows))
        return
    columns = "case", "ms", "p99_ms", "baseline", "ratio"
    table = Table(*columns, box=None, caption="ratio: the baseline's time over ours")
    for row in rows:
        table.add_row(*(str(row.get(column, "")) for column in columns))
    Console().print(table)
