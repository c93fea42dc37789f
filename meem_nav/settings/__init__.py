"""Every setting, in typed groups, and the YAML file that overrides them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from meem_nav.errors import InputError
from meem_nav.settings.core import MappingSettings, RobotSettings, SafetySettings, SearchSettings
from meem_nav.settings.group import Group
from meem_nav.settings.ros import RosSettings
from meem_nav.yaml_files import read_mapping, validate


class Settings(Group):
    """The whole configuration."""

    robot: RobotSettings = RobotSettings()
    mapping: MappingSettings = MappingSettings()
    search: SearchSettings = SearchSettings()
    safety: SafetySettings = SafetySettings()
    ros: RosSettings = RosSettings()


def load_settings(path: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Return the defaults, changed by a YAML file and then by names such as "search.policy"."""
    values: dict[str, Any] = {}
    if path is not None:
        # A group whose lines are all commented out reads as None.
        groups: dict[str, Any] = {
            name: {} if group is None else group for name, group in read_mapping(path).items()
        }
        from_file = validate(Settings, groups, path)
        values = from_file.model_dump(exclude_unset=True)
        if weights := from_file.search.weights:
            values["search"]["weights"] = path.absolute().parent / weights.expanduser()
    for dotted, value in (overrides or {}).items():
        group, dot, name = dotted.partition(".")
        if not dot:
            raise InputError(f"'{dotted}' is not a setting: give group.name, as in search.policy")
        values.setdefault(group, {})[name] = value
    return validate(Settings, values, "settings")
