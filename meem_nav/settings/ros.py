"""Settings that connect the stack to a robot or a simulator."""

from meem_nav.settings.group import Group


class RosSettings(Group):
    """Topics and frames."""
