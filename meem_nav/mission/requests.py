"""Reading what a user types, such as `chair, tv, image:dock order=given`."""

import math
import re
import unicodedata
from dataclasses import replace
from typing import get_args

from meem_nav.errors import InputError
from meem_nav.messages import Task
from meem_nav.mission.goals import Goal, checked_pose, parse_class
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.settings.core import Order
from meem_nav.words import tidy

MOST_GOALS, MOST_CHARACTERS = 20, 4000
_ORDER = re.compile(r"\border\s*=\s*(\w*)", re.IGNORECASE)
_KIND = re.compile(r"(image|pose) ?:(.*)")


def read_request(goal_id: str, text: str, settings: Settings, hint: Pose | None = None) -> Goal:
    """Return the goal that `text` asks for. The first search in it starts at `hint`."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"the goal is over {MOST_CHARACTERS} characters long")
    text, classes = unicodedata.normalize("NFKC", text), settings.mapping.classes
    orders = {order.lower() for order in _ORDER.findall(text)} or {settings.goals.order}
    if len(orders) > 1 or not orders <= set(get_args(Order)):
        raise InputError(f"give one order, of {', '.join(f'order={it}' for it in get_args(Order))}")
    # Some detectors' classes have commas.
    parts = [text] if tidy(text) in classes else re.split(r"[,;\n]", _ORDER.sub(",", text))
    parts = [*filter(None, map(tidy, parts))] or [""]
    if len(parts) > MOST_GOALS:
        raise InputError(f"{len(parts)} goals are more than the {MOST_GOALS} of one request")
    tasks = [_task(part, classes) for part in parts]
    if hint and (searches := [n for n, task in enumerate(tasks) if task.label or task.image]):
        tasks[searches[0]] = replace(tasks[searches[0]], pose=checked_pose(hint))
    several = len(tasks) > 1
    return Goal(goal_id, tuple(tasks), may_skip=several, order=orders.pop() if several else "")


def _task(text: str, classes: tuple[str, ...]) -> Task:
    if text == "explore":
        return Task("", explore=True)
    if not (kind := _KIND.fullmatch(text)):
        try:
            return Task("", parse_class(text, classes))
        except InputError as error:
            others = "a stored goal is image:NAME, a photo takes --image, and there is explore"
            raise InputError(f"{error}. Put commas between goals; {others}") from error
    if kind[1] == "image":
        if not (name := tidy(kind[2])):
            raise InputError("image: needs the name of a stored goal, as in image:dock")
        return Task("", image=name)
    try:
        x, y, heading_deg = map(float, kind[2].split())
    except ValueError as error:
        raise InputError(
            f"{text!r:.60}: give metres, metres and degrees between spaces, as in pose:2.5 -1 90"
        ) from error
    return Task("", pose=checked_pose(Pose(x, y, math.radians(heading_deg))))
