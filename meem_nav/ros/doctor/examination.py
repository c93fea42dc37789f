"""All the checks, in the order in which to fix them."""

from meem_nav.errors import InputError
from meem_nav.ros.doctor.base import check_base
from meem_nav.ros.doctor.camera import check_camera
from meem_nav.ros.doctor.computer import check_environment, check_weights
from meem_nav.ros.doctor.detector import check_colour, check_detector
from meem_nav.ros.doctor.finding import Finding
from meem_nav.ros.doctor.listening import Recording
from meem_nav.ros.doctor.streams import check_streams
from meem_nav.ros.isolation import SIMULATED
from meem_nav.ros.visitor import visit
from meem_nav.settings.clearpath import Robot


def examine(robot: Robot, wait_s: float, duration_s: float) -> list[Finding]:
    """Listen to the robot as `Recording.listen` does, and return what was found."""
    settings = robot.settings
    with visit("meem_doctor", settings) as (node, executor):
        recording = Recording(node, settings.ros)
        recording.listen(executor, wait_s, duration_s)
        simulated = SIMULATED["ros.cmd_vel_topic"]
        if node.count_subscribers(simulated) and settings.ros.cmd_vel_topic != simulated:
            raise InputError("this is the embedded simulator, which needs no check")
        return [
            *check_environment(robot),
            *check_streams(recording, settings.safety.stale_s),
            *check_base(recording),
            *check_camera(recording, settings),
            *check_colour(recording),
            check_weights(settings.search),
            check_detector(settings),
        ]
