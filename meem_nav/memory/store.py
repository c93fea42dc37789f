"""What the goal memory holds: named goals, and the views that may become goals."""

import math
import uuid
from dataclasses import dataclass, field

import numpy as np

from meem_nav.errors import InputError
from meem_nav.perception.photos import decode_photo
from meem_nav.perception.relief import Patches, Relief, relief_of
from meem_nav.sensing.frames import Frame, Intrinsics
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.words import VIEW_PREFIX
from meem_nav.yaml_files import suggestion

MOST_GOALS, MOST_VIEWS = 500, 1000
_REPLACED_M, _REPLACED_RAD = 0.5, 0.3


@dataclass(eq=False, kw_only=True)
class StoredGoal:
    """GOME's (image, feature, reward), with a pose once the robot has been there."""

    name: str
    jpeg: bytes
    feature: Array
    reward: float = 0.0
    pose: Pose | None = None
    lineage: str = ""
    """Of the map that the pose is in. In any other, the pose means nothing."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def place_in(self, lineage: str) -> Pose | None:
        """Return the pose, if it can be trusted in a map."""
        return self.pose if self.lineage == lineage else None


@dataclass(eq=False, kw_only=True)
class StoredView(StoredGoal):
    """A goal candidate. Its depth lets photos be placed by it."""

    depth_mm: Array
    intrinsics: Intrinsics
    map_from_camera: Array
    _relief: Relief | None = None

    def relief(self, patches: Patches) -> Relief:
        """Return its local features, which are worked out once and never saved."""
        if self._relief is None:
            colour = Frame(0.0, decode_photo(self.jpeg), self.intrinsics, self.map_from_camera)
            self._relief = relief_of(colour, self.depth_mm, patches)
        return self._relief


class GoalStore:
    """Goals and views share one set of names."""

    def __init__(self, entries: tuple[StoredGoal, ...] = (), last_view: int = 0) -> None:
        self.entries = {entry.name: entry for entry in entries}
        self.last_view = last_view
        """Numbers are not used again, so that a view's name never comes to mean another place."""
        self.ever_held = {entry.id for entry in entries}

    @property
    def goals(self) -> list[StoredGoal]:
        """Those that a user has named."""
        return [it for it in self.entries.values() if not isinstance(it, StoredView)]

    def views(self, lineage: str) -> list[StoredView]:
        """Return those that were taken in a map."""
        every = self.entries.values()
        return [it for it in every if isinstance(it, StoredView) and it.lineage == lineage]

    def find(self, name: str) -> StoredGoal:
        """Return a goal or a view, or say which names there are."""
        if name not in self.entries:
            names = [goal.name for goal in self.goals]
            known = f"there are {', '.join(names):.200}" if names else "see `meem-nav goals --help`"
            raise InputError(f"no stored goal is named {name!r}{suggestion(name, names)}; {known}")
        return self.entries[name]

    def add(self, goal: StoredGoal) -> None:
        """Store a goal, in place of any with its name."""
        if goal.name not in self.entries and len(self.goals) >= MOST_GOALS:
            raise InputError(f"the memory holds {MOST_GOALS} goals: forget one first")
        self._put(goal)

    def add_view(self, view: StoredView) -> None:
        """Name and store a view, in place of an older one from the same pose."""
        assert view.pose
        others = [it for it in self.entries.values() if isinstance(it, StoredView)]
        same_map = [it for it in others if it.lineage == view.lineage]
        name = next((it.name for it in same_map if _is_same(it, view.pose)), "")
        if not name and len(others) >= MOST_VIEWS:
            strays = (it for it in others if it.lineage != view.lineage)
            del self.entries[(next(strays, None) or _most_crowded(others)).name]
        self.last_view += not name
        view.name = name or f"{VIEW_PREFIX}{self.last_view}"
        self._put(view)

    def _put(self, entry: StoredGoal) -> None:
        self.entries[entry.name] = entry
        self.ever_held.add(entry.id)


def _is_same(view: StoredView, pose: Pose) -> bool:
    return view.pose is not None and view.pose.is_near(pose, _REPLACED_M, _REPLACED_RAD)


def _most_crowded(views: list[StoredView]) -> StoredView:
    looked_at = np.array([(it.pose or Pose()).compose(Pose(2.0))[:2] for it in views])
    apart_m = np.linalg.norm(looked_at[:, None] - looked_at, axis=2)
    np.fill_diagonal(apart_m, math.inf)
    return views[apart_m.min(axis=1).argmin()]
