"""The velocity mux's other inputs: its locks, and the topics that people drive on."""

from typing import NamedTuple

from rclpy.node import Node, NodeNameNonExistentError

from meem_nav.settings.ros import RosSettings


class MuxInputs(NamedTuple):
    """Full topic names."""

    locks: set[str]
    teleops: set[str]


def mux_inputs(node: Node, ros: RosSettings) -> MuxInputs:
    """Return the configured topics, and all others that a twist_mux on our cmd_vel listens to."""
    resolve = node.resolve_topic_name
    inputs = MuxInputs({*map(resolve, ros.stop_topics)}, {*map(resolve, ros.teleop_topics)})
    ours = resolve(ros.cmd_vel_topic)
    for taker in node.get_subscriptions_info_by_topic(ours):
        if "twist_mux" not in taker.node_name:
            continue
        try:
            heard = node.get_subscriber_names_and_types_by_node(
                taker.node_name, taker.node_namespace
            )
        except NodeNameNonExistentError:  # It has just left.
            continue
        for topic, kinds in heard:
            if "std_msgs/msg/Bool" in kinds:
                inputs.locks.add(topic)
            elif topic != ours and kinds[0].startswith("geometry_msgs/msg/Twist"):
                inputs.teleops.add(topic)
    return inputs
