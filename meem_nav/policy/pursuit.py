"""What to do about the objects that may be the goal: check them, go to one, or let them be."""

import math
from collections.abc import Sequence

import numpy as np

from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import BELIEVED_EVIDENCE, MapObject
from meem_nav.policy.approach import Stand, best_stand, review_stand
from meem_nav.policy.checking import best_check
from meem_nav.policy.survey import Survey
from meem_nav.sensing.geometry import Pose
from meem_nav.settings.core import RobotSettings

_URGENT_EVIDENCE, _FAINT_EVIDENCE = (1.2, 0.7), (0.5, 0.5)
"""What a first check takes, and each further one: at once, or when nothing else is left."""
_MAX_CHECKS = 7
_MAX_FAILED_STANDS = 5
_SAME_THING_M = 1.0
_EVIDENCE_WORTH_M = 1.0


class Pursuit:
    """One task's dealings with candidates."""

    def __init__(self, goal: str, robot: RobotSettings, replica: MapReplica) -> None:
        self._goal, self._robot, self._replica = goal, robot, replica
        # By place and not by id, as a false object may go and come back.
        self._checks: list[tuple[tuple[float, float], Pose]] = []
        self._failed_stands: dict[int | None, list[Pose]] = {}
        self._accepted: set[int] = set()

    def is_believed(self, item: MapObject) -> bool:
        """Whether to stop at it. The misses of a close approach do not undo a belief at once."""
        if not item.is_likely:
            self._accepted.discard(item.id)
        return item.label == self._goal and (item.settled or item.id in self._accepted)

    def hopeful(self, items: Sequence[MapObject], faint: bool = False) -> list[MapObject]:
        """Return those worth a trip now or, with `faint`, when nothing else is left."""
        return [
            item
            for item in items
            if len(self._failed_stands.get(item.id, ())) < _MAX_FAILED_STANDS
            and (self.is_believed(item) or self._is_worth_a_check(item, faint))
        ]

    def best(
        self, survey: Survey, items: Sequence[MapObject], retried: Sequence[Pose] | None = None
    ) -> Stand | None:
        """Return the best pose at or before any of them, away from the `retried` if given."""
        best = None
        for item in sorted(items, key=lambda o: math.dist(o.points[0], survey.pose[:2])):
            believed = self.is_believed(item)
            worth_m = _EVIDENCE_WORTH_M * min(item.evidence, BELIEVED_EVIDENCE) + 5 * believed
            # Travel is never shorter than the straight line, so most objects need no work.
            nearest_m = min(math.dist(point, survey.pose[:2]) for point in item.points)
            if (
                best
                and nearest_m - (self._robot.length_m + 1 if believed else 4) - worth_m
                > best.cost_m
            ):
                continue
            stand = self._stand_for(survey, item, retried)
            if stand and (best is None or stand.cost_m - worth_m < best.cost_m):
                best = stand._replace(cost_m=stand.cost_m - worth_m)
        return best

    def is_outdated(self, pose: Pose, item: MapObject, final: bool) -> bool:
        """Whether a pose chosen for an object no longer serves."""
        if not self.is_believed(item):
            return final or not self._is_worth_a_check(item, faint=True)
        suits, sure = review_stand(self._replica, pose, item, self._robot)
        return not (suits and sure) if final else suits and sure

    def conclude(self, pose: Pose, item: MapObject | None, object_id: int | None) -> None:
        """Record that a pose has been tried, and did not end the search."""
        if item is None or self.is_believed(item):
            self._failed_stands.setdefault(object_id, []).append(pose)
        if item is not None:
            self._checks.append((_centre(item), pose))

    def forgive(self, object_id: int | None) -> None:
        """Allow new tries at an object, as the way to it has cleared."""
        self._failed_stands.pop(object_id, None)

    def _stand_for(
        self, survey: Survey, item: MapObject, retried: Sequence[Pose] | None
    ) -> Stand | None:
        tried, check = self._tried(item), None
        if not self.is_believed(item) and item.views:
            check = best_check(survey, item, tried) if len(tried) < _MAX_CHECKS else None
            if check or item.evidence < BELIEVED_EVIDENCE:
                return check
            # It can be seen from no other side, so the evidence has to do.
            self._accepted.add(item.id)
        failed = self._failed_stands.get(item.id, []) if retried is None else retried
        if self.is_believed(item):
            self._accepted.add(item.id)
            stand = best_stand(survey, item, self._robot, failed)
            if stand is None and all(review_stand(self._replica, survey.pose, item, self._robot)):
                return Stand(0.0, survey.pose, item.id, sure=True)
            # A detector does not recognise what fills the picture, so a new side is seen from afar.
            if item.views and item.views[0].confidence < 1 and not (stand and stand.sure):
                check = best_check(survey, item, tried) if retried is None else None
            return check or stand
        if item.views:
            return None
        # Known only from a stored map: go to it, which shows it on the way if it is there.
        stand = None if tried else best_stand(survey, item, self._robot, failed)
        return stand or best_check(survey, item, tried)

    def _is_worth_a_check(self, item: MapObject, faint: bool) -> bool:
        tried = len(self._tried(item))
        if item.evidence >= BELIEVED_EVIDENCE and item.id not in self._accepted:
            return True
        first, each = _FAINT_EVIDENCE if faint else _URGENT_EVIDENCE
        return tried < _MAX_CHECKS and item.evidence >= first + each * tried

    def _tried(self, item: MapObject) -> list[Pose]:
        centre = _centre(item)
        return [pose for place, pose in self._checks if math.dist(place, centre) < _SAME_THING_M]


def _centre(item: MapObject) -> tuple[float, float]:
    x, y = np.mean(item.points, axis=0).tolist()
    return x, y
