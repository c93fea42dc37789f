"""Checks of the sensors' topics: types, QoS, rates, lost frames and clocks."""

from collections.abc import Iterator
from statistics import median

import numpy as np
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from meem_nav.ros.doctor.finding import Finding
from meem_nav.ros.doctor.listening import Recording, Stream
from meem_nav.ros.drivers import best_reliability, kinds_in_use

_MOST_LOST = 0.2
_COLOUR_STALE_S = 2.0
"""A frame a second is enough for a detector."""


def check_streams(recording: Recording, stale_s: float) -> Iterator[Finding]:
    """Check each stream against the longest silence that the safety monitor allows."""
    if recording.ros.use_sim_time and not recording.now_s:
        fix = "start the simulator, or unset ros.use_sim_time"
        yield Finding("clock", "ros.use_sim_time is set, and /clock is silent", fix)
    for name, stream in recording.streams.items():
        topic = _check_topic(recording.node, name, stream)
        yield topic
        # A calibration is kept, so neither its pace nor its stamp matters.
        if not topic.fix and not name.endswith("camera_info"):
            limit_s = _COLOUR_STALE_S if name == "colour" else stale_s
            yield _check_rate(name, stream, limit_s)
            if stream.ages_s:
                yield _check_clock(name, stream, limit_s)


def _check_topic(node: Node, name: str, stream: Stream) -> Finding:
    publishers = node.get_publishers_info_by_topic(stream.topic)
    if not kinds_in_use(publishers, stream.kinds):
        others = [
            topic
            for topic, _ in node.get_topic_names_and_types()
            if kinds_in_use(node.get_publishers_info_by_topic(topic), stream.kinds)
        ]
        wanted = " or ".join(kind.__name__ for kind in stream.kinds)
        detail = f"nothing publishes {stream.topic}"
        if publishers:
            detail = f"{stream.topic} is {publishers[0].topic_type}, not {wanted}"
        if others:
            fix = f"set ros.namespace or {stream.setting}; {wanted} is on {', '.join(others[:4])}"
        else:
            fix = "start its driver, and check ROS_DOMAIN_ID and ROS_AUTOMATIC_DISCOVERY_RANGE"
        return Finding(name, detail, fix)
    if stream.last is None:
        fix = f"look at the log of its node, {publishers[0].node_name}"
        return Finding(name, f"{stream.topic} has a publisher, but is silent", fix)
    reliable = best_reliability(publishers) == ReliabilityPolicy.RELIABLE
    qos = "reliable" if reliable else "best effort"
    return Finding(name, f"{stream.topic}, {type(stream.last).__name__}, {qos}")


def _check_rate(name: str, stream: Stream, stale_s: float) -> Finding:
    check, gaps_s = f"{name} rate", np.diff(np.unique(stream.stamps_s))
    faster = f"raise its driver's rate to {2 / stale_s:.0f} Hz or more, with a new stamp each time"
    if not gaps_s.size:
        return Finding(check, "only one stamp was heard", faster)
    # The shorter gaps show the driver's own period, even when many messages are lost.
    period_s = float(np.quantile(gaps_s, 0.25))
    lost = 1 - gaps_s.size / np.maximum(np.rint(gaps_s / period_s), 1).sum()
    detail = f"{1 / gaps_s.mean():.1f} Hz, {lost:.0%} lost, longest gap {gaps_s.max():.2f} s"
    if period_s > 0.55 * stale_s:
        return Finding(check, detail, faster)
    if lost > _MOST_LOST or gaps_s.max() > stale_s:
        fix = "make its publisher reliable, send less data, and run the stack on the robot itself"
        return Finding(check, detail, fix)
    return Finding(check, detail)


def _check_clock(name: str, stream: Stream, stale_s: float) -> Finding:
    # The quickest arrivals, as the others have also waited for this process.
    age_s = median(sorted(stream.ages_s)[:5])
    detail = (
        f"stamped {abs(age_s):.2f} s {'behind' if age_s >= 0 else 'ahead of'} the stack's clock"
    )
    fix = "give the driver and ros.use_sim_time the same clock; across computers, run chrony"
    return Finding(f"{name} clock", detail, fix if abs(age_s) > stale_s / 2 else "")
