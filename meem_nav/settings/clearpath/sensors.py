"""The camera's and the scanner's topics, from the sensors section."""

from typing import Any, NamedTuple

from pydantic import Field

from meem_nav.settings.clearpath.section import Section, dotted
from meem_nav.settings.ros import RosSettings


class _Camera(NamedTuple):
    """Where a model puts its depth, and the driver's parameter that can switch it off."""

    stream: str
    switches: tuple[str, ...]
    """The parameter's names, the current one first."""
    on: tuple[str, ...]
    """Values that give depth, as the driver's default does. The first is the one to advise."""


_CAMERAS = {
    "intel_realsense": _Camera("depth", ("intel_realsense.enable_depth",), ("true",)),
    "stereolabs_zed": _Camera(
        "depth",
        ("stereolabs_zed.depth.depth_mode",),
        ("ULTRA", "PERFORMANCE", "QUALITY", "NEURAL", "NEURAL_LIGHT", "NEURAL_PLUS"),
    ),
    "luxonis_oakd": _Camera(
        "stereo",
        ("luxonis_oakd.camera.i_pipeline_type", "oakd.camera.i_pipeline_type"),
        ("RGBD", "Depth"),
    ),
}


class _Sensor(Section):
    model: str
    launch_enabled: bool = True
    ros_parameters: dict[str, Any] = Field(default_factory=dict)

    def lack_of_depth(self) -> str:
        """Return what to change for this depth camera to give depth, if anything."""
        camera = _CAMERAS[self.model]
        if not self.launch_enabled:
            return "launch_enabled: true"
        given = dotted(self.ros_parameters)
        value = next((given[name] for name in camera.switches if name in given), camera.on[0])
        if str(value).lower() not in map(str.lower, camera.on):
            return f"{camera.switches[0]}: {camera.on[0]} in its ros_parameters"
        return ""


class Sensors(Section):
    """The cameras and laser scanners."""

    camera: tuple[_Sensor, ...] = ()
    lidar2d: tuple[_Sensor, ...] = ()

    def settings(self) -> dict[str, str]:
        """Return the topics of the first usable ones, under names such as "ros.depth_topic"."""
        values = {}
        # Sensors are numbered by their place in the list, whether launched or not.
        for index, camera in enumerate(self.camera):
            if camera.model in _CAMERAS and not camera.lack_of_depth():
                folder, stream = f"sensors/camera_{index}", _CAMERAS[camera.model].stream
                values["ros.depth_topic"] = f"{folder}/{stream}/image"
                values["ros.depth_info_topic"] = f"{folder}/{stream}/camera_info"
                values["ros.colour_topic"] = f"{folder}/color/image"
                values["ros.colour_info_topic"] = f"{folder}/color/camera_info"
                break
        for index, lidar in enumerate(self.lidar2d):
            if lidar.launch_enabled:
                values["ros.scan_topic"] = f"sensors/lidar2d_{index}/scan"
                break
        return values

    def lack(self, ros: RosSettings) -> str:
        """Return how to get depth, if the settings have none."""
        if "depth_topic" in ros.model_fields_set:
            return ""
        for index, camera in enumerate(self.camera):
            if camera.model in _CAMERAS:
                return f"camera {index} gives no depth: set {camera.lack_of_depth()}"
        return (
            "no depth camera: under sensors.camera add an entry such as"
            " '- {model: intel_realsense, parent: base_link, xyz: [0.4, 0.0, 0.47],"
            " rpy: [0.0, 0.26, 0.0]}' with its true mount, or give ros.depth_topic in a config file"
        )
