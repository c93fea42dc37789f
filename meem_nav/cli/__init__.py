"""The `meem-nav` command. Heavy imports stay inside the commands, so that help is instant."""

import sys

import typer

from meem_nav.cli.bench import bench
from meem_nav.cli.demo import demo
from meem_nav.cli.doctor import doctor
from meem_nav.cli.evaluate import evaluate
from meem_nav.cli.fetch import fetch
from meem_nav.cli.go import go
from meem_nav.cli.goals import goals
from meem_nav.cli.replay import replay
from meem_nav.cli.save import save
from meem_nav.cli.train import train
from meem_nav.cli.up import up
from meem_nav.cli.weights import weights
from meem_nav.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command()(up)
app.command()(go)
app.command()(doctor)
app.command()(fetch)
app.command()(save)
app.command()(replay)
app.command()(train)
app.command("eval")(evaluate)
app.command()(bench)
app.add_typer(goals, name="goals")
app.add_typer(weights, name="weights")


@app.callback()
def _overview() -> None:
    """Go to objects, photos' places and poses with a Clearpath Husky, real or simulated."""


def main() -> None:
    """Run the command line. A mistake in the input gives one line and exit status 2."""
    try:
        app(prog_name="meem-nav")
    except InputError as error:
        print(f"meem-nav: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.filename is None:
            raise
        print(f"meem-nav: {error.filename}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
