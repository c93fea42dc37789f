"""Checks of the way to the wheels: the base, other drivers and the mux's locks."""

from collections.abc import Iterator

from meem_nav.ros.doctor.finding import Finding
from meem_nav.ros.doctor.listening import Recording
from meem_nav.ros.drivers import TWIST_TYPES, kinds_in_use


def check_base(recording: Recording) -> Iterator[Finding]:
    """Check that commands would be taken, and that nothing would override them."""
    node, ros = recording.node, recording.ros
    topic = node.resolve_topic_name(ros.cmd_vel_topic)
    kinds = kinds_in_use(node.get_subscriptions_info_by_topic(topic), [*TWIST_TYPES.values()])
    names = [kind.__name__ for kind in kinds]
    detail = f"{topic} takes {' and '.join(names)}"
    if not names:
        fix = "start the base, or set ros.cmd_vel_topic to the velocity mux's input"
        yield Finding("base", f"nothing takes {topic}", fix)
    elif any("twist_mux" in it.node_name for it in node.get_publishers_info_by_topic(topic)):
        fix = "set ros.cmd_vel_topic to the mux's input, or the stop buttons are bypassed"
        yield Finding("base", f"{topic} is the velocity mux's output", fix)
    elif ros.cmd_vel_type in names or (ros.cmd_vel_type == "auto" and len(names) == 1):
        yield Finding("base", detail)
    else:
        yield Finding("base", detail, "set ros.cmd_vel_type to the type that the base takes")

    heard = {topic: state for topic, state in recording.locks.items() if state is not None}
    if engaged := [topic for topic, state in heard.items() if state]:
        yield Finding("locks", f"engaged: {', '.join(engaged)}", "release it when it is safe to")
    else:
        yield Finding("locks", f"released: {', '.join(heard)}" if heard else "none was heard")
