"""Settings from the robot.yaml that describes a Clearpath robot."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import field_validator

from meem_nav.errors import InputError
from meem_nav.settings import Settings, load_settings
from meem_nav.settings.clearpath.body import Platform
from meem_nav.settings.clearpath.section import Section
from meem_nav.settings.clearpath.sensors import Sensors
from meem_nav.settings.ros import Namespace
from meem_nav.yaml_files import read_mapping, validate

ROBOT_YAML = Path("/etc/clearpath/robot.yaml")
_SERIAL = re.compile(r"(?:cpr-)?([a-z0-9]+(?:-[a-z0-9]+)?)")


class _Middleware(Section):
    implementation: str = ""
    discovery: str = "simple"


class _Ros2(Section):
    namespace: Namespace | None = None
    domain_id: int = 0
    middleware: _Middleware = _Middleware()
    rmw_implementation: str = "rmw_fastrtps_cpp"
    """Where files from before the middleware section name it."""

    @property
    def rmw(self) -> str:
        """The middleware that the robot's own nodes run under."""
        return self.middleware.implementation or self.rmw_implementation


class _System(Section):
    ros2: _Ros2 = _Ros2()


class RobotYaml(Section):
    """What navigation needs of the file."""

    serial_number: str
    system: _System = _System()
    platform: Platform = Platform()
    sensors: Sensors = Sensors()

    @field_validator("serial_number")
    @classmethod
    def _without_prefix(cls, serial: str) -> str:
        if not (match := _SERIAL.fullmatch(serial.strip().lower())):
            raise ValueError("a serial number is a model and a unit, as in a200-0000")
        return match[1]

    @property
    def model(self) -> str:
        """Such as a200."""
        return self.serial_number.partition("-")[0]

    @property
    def namespace(self) -> str:
        """The one given or, as Clearpath's generators make it, cpr_ and the serial number."""
        given = self.system.ros2.namespace
        return f"cpr_{self.serial_number.replace('-', '_')}" if given is None else given

    def settings(self) -> dict[str, Any]:
        """Return the settings that the file implies, under names such as "ros.namespace"."""
        body = self.platform.settings(self.model)
        return {"ros.namespace": self.namespace} | body | self.sensors.settings()

    def lack(self, settings: Settings) -> str:
        """Return what neither this file nor the user's config gives, and how to add it."""
        return self.platform.lack(self.model, settings.robot) or self.sensors.lack(settings.ros)


class Robot(NamedTuple):
    """The settings for a real robot, and the robot.yaml that went into them, if any."""

    settings: Settings
    described: RobotYaml | None
    lack: str
    """Why the stack cannot be started on it; empty if it can."""


def load_robot(config: Path | None, overrides: Mapping[str, Any], robot_yaml: Path | None) -> Robot:
    """Return the settings under `robot_yaml` or, by default, this computer's if it has one."""
    if robot_yaml is None and not ROBOT_YAML.exists():
        return Robot(load_settings(config, overrides), None, "")
    path = robot_yaml or ROBOT_YAML
    described = validate(RobotYaml, read_mapping(path), path)
    try:
        settings = load_settings(config, overrides, described.settings())
    except InputError as error:
        load_settings(config, overrides)  # Raises if the mistake is not robot.yaml's.
        raise InputError(f"{path}: it implies impossible {error}") from error
    lack = described.lack(settings)
    return Robot(settings, described, lack and f"{path}: {lack}")
