"""A short-lived node for commands that only look at the ROS graph."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from meem_nav.settings import Settings


@contextmanager
def visit(name: str, settings: Settings) -> Iterator[tuple[Node, SingleThreadedExecutor]]:
    """Yield a node in the robot's namespace and on its clock, with a context of its own."""
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = Node(
        f"{name}_{os.getpid()}",
        namespace=f"/{settings.ros.namespace}",
        context=context,
        parameter_overrides=[Parameter("use_sim_time", value=settings.ros.use_sim_time)],
        start_parameter_services=False,
    )
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node, executor
    finally:
        executor.shutdown()
        node.destroy_node()
        context.shutdown()
