"""How `meem-nav eval` prints its rows."""

import json
from typing import Any

from meem_nav.evaluation.suites import SUITES, Suite


def report(rows: list[dict[str, Any]], suite: str, as_json: bool) -> None:
    """Print them as JSON, or as a table with the comparisons and the published figures."""
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        _print_table(rows, SUITES[suite])


def _print_table(rows: list[dict[str, Any]], suite: Suite) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    columns = ("policy", "split", "episodes", "sr", "spl", "dts", *suite.columns)
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for row in rows:
        table.add_row(*(str(row.get(column, "")) for column in columns))
    Console(width=120).print(table)
    for row in rows:
        name = f"{row['policy']}, {row['split']}"
        if row.get("failures"):
            print(f"{name}: failed by", ", ".join(f"{k} ({n})" for k, n in row["failures"].items()))
        for score in ("sr", "spl") if row["episodes"] > 1 and "against" in row else ():
            interval = "{mean:+.3f} (95 %: {low:+.3f} to {high:+.3f})"
            difference = interval.format(**row[f"{score}_difference"])
            print(f"{name}: {score} against {row['against']} {difference}")
    for line in suite.published:
        print(line)
