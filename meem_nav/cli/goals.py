"""`meem-nav goals`: the places that a running stack knows by name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meem_nav.cli import options
from meem_nav.cli.connection import connected

if TYPE_CHECKING:
    from meem_nav.ros.topics import GoalInfo

goals = typer.Typer(
    no_args_is_help=True,
    help="Name places for `meem-nav go image:NAME`. `meem-nav save` keeps them with the map.",
)
Name = Annotated[list[str], typer.Argument(help="The goal's name.", metavar="NAME")]


@goals.command()
def add(
    photo: Annotated[Path, typer.Argument(help="A photo that was taken at the place.")],
    name: Annotated[str | None, typer.Option(help="By default, the file's.")] = None,
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    wait: options.Wait = 60.0,
    as_json: options.AsJson = False,
) -> None:
    """Store a photo, without driving there."""
    with connected(config, robot_yaml, namespace, wait) as navigator:
        _show([navigator.goals.add_photo(name or name_of(photo), photo)], as_json)


@goals.command()
def name(
    words: Name,
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    wait: options.Wait = 60.0,
    as_json: options.AsJson = False,
) -> None:
    """Store where the robot stands now, and what it sees."""
    with connected(config, robot_yaml, namespace, wait) as navigator:
        _show([navigator.goals.name_view(" ".join(words))], as_json)


@goals.command()
def forget(
    words: Name,
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    wait: options.Wait = 60.0,
    as_json: options.AsJson = False,
) -> None:
    """Drop a goal."""
    with connected(config, robot_yaml, namespace, wait) as navigator:
        _show([navigator.goals.forget(" ".join(words))], as_json, "forgot ")


@goals.command("list")
def list_(
    views: Annotated[bool, typer.Option("--views", help="Also those that explore kept.")] = False,
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    wait: options.Wait = 60.0,
    as_json: options.AsJson = False,
) -> None:
    """Show each goal, and its place if that is known."""
    with connected(config, robot_yaml, namespace, wait) as navigator:
        every = navigator.goals.list()
    _show([goal for goal in every if views or not goal.is_view], as_json)
    if not as_json:
        count = sum(goal.is_view for goal in every)
        print(f"goals: {len(every) - count}, views: {count}")
        if any(goal.is_view and not goal.pose for goal in every):
            print("the robot is not placed in the map that they were stored with")


def name_of(photo: Path) -> str:
    """Return a file's name, without what separates the parts of a request."""
    return photo.stem.translate(str.maketrans(",;=", "   "))


def _show(listed: "list[GoalInfo]", as_json: bool, verb: str = "") -> None:
    from meem_nav.ros.codec import encode

    if as_json:
        print(encode(listed))
    for goal in () if as_json else listed:
        place = goal.pose.in_words() if goal.pose else "its place is not known in this map"
        print(f"{verb}image:{goal.name}: {place}; reward {goal.reward:.2f}")
