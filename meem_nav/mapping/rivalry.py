"""Lets classes compete for a place: the end of a couch is often called a chair."""

from collections.abc import Container, Sequence
from dataclasses import replace

from meem_nav.mapping.furniture import rules_out
from meem_nav.messages import MapObject

_COVERED_SHARE = 0.6
_LEFT = 0.25


def contested(objects: Sequence[MapObject], trusted: Container[int]) -> tuple[MapObject, ...]:
    """Return the objects, with less evidence for the untrusted that lie on a likelier one."""
    labels = {item.label for item in objects}
    rivals = [
        (item, set(item.points))
        for item in objects
        if item.is_likely and any(rules_out(item.label, label) for label in labels)
    ]

    def is_beaten(item: MapObject) -> bool:
        return any(
            rules_out(rival.label, item.label)
            and rival.evidence > item.evidence / 2
            and len(points.intersection(item.points)) >= _COVERED_SHARE * len(item.points)
            for rival, points in rivals
        )

    return tuple(
        replace(item, evidence=round(_LEFT * item.evidence, 2), settled=False)
        if item.id not in trusted and is_beaten(item)
        else item
        for item in objects
    )
