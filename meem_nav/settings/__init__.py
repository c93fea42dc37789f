"""Every setting, in typed groups, and the YAML file that overrides them."""

from meem_nav.settings.core import MappingSettings, RobotSettings, SafetySettings, SearchSettings
from meem_nav.settings.group import Group
from meem_nav.settings.ros import RosSettings


class Settings(Group):
    """The whole configuration."""

    robot: RobotSettings = RobotSettings()
    mapping: MappingSettings = MappingSettings()
    search: SearchSettings = SearchSettings()
    safety: SafetySettings = SafetySettings()
    ros: RosSettings = RosSettings()
