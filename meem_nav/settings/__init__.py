"""Every setting, in typed groups, and the YAML file that overrides them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import model_validator

from meem_nav.errors import InputError
from meem_nav.settings.core import (
    GoalSettings,
    MappingSettings,
    RobotSettings,
    SafetySettings,
    SearchSettings,
)
from meem_nav.settings.detector import DetectorSettings, anchored
from meem_nav.settings.group import Group
from meem_nav.settings.maps import MapSettings
from meem_nav.settings.ros import RosSettings
from meem_nav.yaml_files import read_mapping, validate

ISAAC = Path(__file__).parents[1] / "config" / "isaac.yaml"
_MOST_LABELS = 255


class Settings(Group):
    """The whole configuration."""

    robot: RobotSettings = RobotSettings()
    mapping: MappingSettings = MappingSettings()
    detector: DetectorSettings = DetectorSettings()
    search: SearchSettings = SearchSettings()
    goals: GoalSettings = GoalSettings()
    safety: SafetySettings = SafetySettings()
    maps: MapSettings = MapSettings()
    ros: RosSettings = RosSettings()

    def with_classes(self, classes: Iterable[str]) -> "Settings":
        """Return the same settings with other `mapping.classes`, each once."""
        mapping = self.mapping.model_copy(update={"classes": tuple(dict.fromkeys(classes))})
        return self.model_copy(update={"mapping": mapping})

    @model_validator(mode="after")
    def _fit_label_images(self) -> "Settings":
        if self.ros.labels_topic and len(self.mapping.classes) > _MOST_LABELS:
            raise ValueError(f"label images can hold only {_MOST_LABELS} of mapping.classes")
        return self


def read_settings(path: Path) -> dict[str, Any]:
    """Return the checked values that a file gives, under names such as "search.policy"."""
    # A group whose lines are all commented out reads as None.
    groups: dict[str, Any] = {
        name: {} if group is None else group for name, group in read_mapping(path).items()
    }
    folder = path.absolute().parent
    given = {
        f"{group}.{name}": folder / it.expanduser() if isinstance(it, Path) else it
        for group, values in validate(Settings, groups, path).model_dump(exclude_unset=True).items()
        for name, it in values.items()
    }
    if model := given.get("detector.model"):
        given["detector.model"] = anchored(str(model), folder)
    return given


def load_settings(
    path: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    platform: Mapping[str, Any] | None = None,
) -> Settings:
    """Return the defaults, changed in turn by a platform's values, a file and the overrides."""
    values: dict[str, Any] = {}
    given = {**(platform or {}), **(read_settings(path) if path else {}), **(overrides or {})}
    for dotted, value in given.items():
        group, dot, name = dotted.partition(".")
        if not dot:
            raise InputError(f"'{dotted}' is not a setting: give group.name, as in search.policy")
        values.setdefault(group, {})[name] = value
    return validate(Settings, values, "settings")
