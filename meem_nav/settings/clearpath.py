"""Settings from the robot.yaml that describes a Clearpath robot."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, field_validator, model_validator

from meem_nav.errors import InputError
from meem_nav.settings import Settings, load_settings
from meem_nav.settings.core import RobotSettings
from meem_nav.settings.ros import Namespace
from meem_nav.yaml_files import read_mapping, validate

ROBOT_YAML = Path("/etc/clearpath/robot.yaml")
_SERIAL = re.compile(r"(?:cpr-)?([a-z0-9]+(?:-[a-z0-9]+)?)")
_BODIES = {
    "a200": RobotSettings(),
    # The lowest acceleration that any release of the A300's controller allows.
    "a300": RobotSettings(
        width_m=0.7, base_height_m=0.136, acceleration_mps2=2.0, turn_acceleration_radps2=2.0
    ),
}
_CONTROLLER_LIMITS = {
    "max_speed_mps": ("linear.x.max_velocity",),
    "max_turn_radps": ("angular.z.max_velocity",),
    "acceleration_mps2": (
        "linear.x.max_acceleration",
        "linear.x.min_acceleration",
        "linear.x.max_deceleration",
    ),
    "turn_acceleration_radps2": (
        "angular.z.max_acceleration",
        "angular.z.min_acceleration",
        "angular.z.max_deceleration",
    ),
}


class _Camera(NamedTuple):
    """Where a model puts its depth, and the driver's parameter that can switch it off."""

    stream: str
    switch: str
    default: str
    on: tuple[str, ...]
    advice: str


_CAMERAS = {
    "intel_realsense": _Camera("depth", "intel_realsense.enable_depth", "true", ("true",), "true"),
    "stereolabs_zed": _Camera(
        "depth",
        "stereolabs_zed.depth.depth_mode",
        "ultra",
        ("performance", "quality", "ultra", "neural", "neural_light", "neural_plus"),
        "ULTRA",
    ),
    "luxonis_oakd": _Camera(
        "stereo", "oakd.camera.i_pipeline_type", "rgb", ("rgbd", "depth"), "RGBD"
    ),
}


def _dotted(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return ROS parameters under their full names, whether they were nested or dotted."""
    flat: dict[str, Any] = {}
    for name, value in nested.items():
        full = f"{prefix}{name}"
        flat |= _dotted(value, f"{full}.") if isinstance(value, dict) else {full: value}
    return flat


class _Section(BaseModel):
    """Part of the file. Keys that do not concern navigation are ignored."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given


class _Sensor(_Section):
    model: str
    launch_enabled: bool = True
    ros_parameters: dict[str, Any] = Field(default_factory=dict)

    def lack_of_depth(self) -> str:
        """Return what to change for this depth camera to give depth, if anything."""
        camera = _CAMERAS[self.model]
        if not self.launch_enabled:
            return "launch_enabled: true"
        value = _dotted(self.ros_parameters).get(camera.switch, camera.default)
        if str(value).lower() not in camera.on:
            return f"{camera.switch}: {camera.advice} in its ros_parameters"
        return ""


class _Sensors(_Section):
    camera: tuple[_Sensor, ...] = ()
    lidar2d: tuple[_Sensor, ...] = ()


class _Middleware(_Section):
    implementation: str = "rmw_fastrtps_cpp"
    discovery: str = "simple"


class _Ros2(_Section):
    namespace: Namespace | None = None
    domain_id: int = 0
    middleware: _Middleware = _Middleware()


class _System(_Section):
    ros2: _Ros2 = _Ros2()


class _Attachment(_Section):
    enabled: bool = True
    extension: float = Field(0.0, ge=0, le=0.5)


class _Extras(_Section):
    ros_parameters: dict[str, Any] = Field(default_factory=dict)


class _Platform(_Section):
    attachments: tuple[_Attachment, ...] = ()
    extras: _Extras = _Extras()


class RobotYaml(_Section):
    """What navigation needs of the file."""

    serial_number: str
    system: _System = _System()
    platform: _Platform = _Platform()
    sensors: _Sensors = _Sensors()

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
        values = {"ros.namespace": self.namespace} | self._body()
        # Sensors are numbered by their place in the list, whether launched or not.
        for index, camera in enumerate(self.sensors.camera):
            if camera.model in _CAMERAS and not camera.lack_of_depth():
                folder, stream = f"sensors/camera_{index}", _CAMERAS[camera.model].stream
                values["ros.depth_topic"] = f"{folder}/{stream}/image"
                values["ros.depth_info_topic"] = f"{folder}/{stream}/camera_info"
                values["ros.labels_info_topic"] = f"{folder}/color/camera_info"
                break
        for index, lidar in enumerate(self.sensors.lidar2d):
            if lidar.launch_enabled:
                values["ros.scan_topic"] = f"sensors/lidar2d_{index}/scan"
                break
        return values

    def lack(self, settings: Settings) -> str:
        """Return what neither this file nor the user's config gives, and how to add it."""
        if not {"length_m", "width_m", "base_height_m"} <= settings.robot.model_fields_set:
            return (
                f"the size of a '{self.model}' is not known: give robot.length_m, robot.width_m"
                " and robot.base_height_m in a config file"
            )
        if "depth_topic" in settings.ros.model_fields_set:
            return ""
        for index, camera in enumerate(self.sensors.camera):
            if camera.model in _CAMERAS:
                return f"camera {index} gives no depth: set {camera.lack_of_depth()}"
        return (
            "no depth camera: under sensors.camera add an entry such as"
            " '- {model: intel_realsense, parent: base_link, xyz: [0.4, 0.0, 0.47],"
            " rpy: [0.0, 0.26, 0.0]}' with its true mount, or give ros.depth_topic in a config file"
        )

    def _body(self) -> dict[str, Any]:
        if self.model not in _BODIES:
            return {}
        body = _BODIES[self.model].model_dump()
        # The rectangle is centred, so a bumper that is moved out lengthens both ends.
        extensions_m = [part.extension for part in self.platform.attachments if part.enabled]
        body["length_m"] += 2 * max(extensions_m, default=0.0)
        given = _dotted(self.platform.extras.ros_parameters)
        for name, parameters in _CONTROLLER_LIMITS.items():
            limits = [given.get(f"platform_velocity_controller.{each}") for each in parameters]
            lower = [abs(limit) for limit in limits if limit and isinstance(limit, int | float)]
            body[name] = min([body[name], *lower])
        return {f"robot.{name}": value for name, value in body.items()}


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
