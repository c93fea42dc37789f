"""The robot's size and limits, from its model and the platform section."""

from typing import Any

from pydantic import Field

from meem_nav.settings.clearpath.section import Section, dotted
from meem_nav.settings.core import RobotSettings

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
_A300_WHEELBASE_M = 0.512
# Floor to top, with about 5 cm to spare, by robot, type and model of arch.
_ARCH_HEIGHTS_M = {
    # About 0.66 m, so the default height covers it.
    ("a200", "sensor_arch", "sensor_arch_300"): RobotSettings().height_m,
    ("a200", "sensor_arch", "sensor_arch_510"): 0.92,
    # Clearpath's parser and its URDF default to different models, so this is the taller.
    ("a200", "sensor_arch", ""): 0.92,
    ("a300", "amp_sensor_arch", "amp_sensor_arch"): 1.15,
    ("a300", "amp_sensor_arch", ""): 1.15,
}


class _Attachment(Section):
    type: str = ""
    model: str = ""
    enabled: bool = True
    extension: float = Field(0.0, ge=0, le=0.5)


class _Drivetrain(Section):
    control: str = ""


class _Extras(Section):
    ros_parameters: dict[str, Any] = Field(default_factory=dict)


class Platform(Section):
    """The base and what is bolted to it. Methods take the robot's model, such as a200."""

    attachments: tuple[_Attachment, ...] = ()
    drivetrain: _Drivetrain = _Drivetrain()
    extras: _Extras = _Extras()

    def settings(self, model: str) -> dict[str, Any]:
        """Return the settings that are known, under names such as "robot.length_m"."""
        if model not in _BODIES:
            return {}
        body = _BODIES[model].model_dump()
        body["length_m"] += self._added_length_m(model)
        heights_m = self._arch_heights_m(model).values()
        if None in heights_m:
            del body["height_m"]
        else:
            body["height_m"] = max(filter(None, heights_m), default=body["height_m"])
        given = dotted(self.extras.ros_parameters)
        for name, parameters in _CONTROLLER_LIMITS.items():
            limits = [given.get(f"platform_velocity_controller.{each}") for each in parameters]
            lower = [abs(limit) for limit in limits if limit and isinstance(limit, int | float)]
            body[name] = min([body[name], *lower])
        return {f"robot.{name}": value for name, value in body.items()}

    def lack(self, model: str, robot: RobotSettings) -> str:
        """Return which of the robot's measurements the user still has to give, if any."""
        if not {"length_m", "width_m", "base_height_m"} <= robot.model_fields_set:
            return (
                f"the size of a '{model}' is not known: give robot.length_m, robot.width_m"
                " and robot.base_height_m in a config file"
            )
        for arch, height_m in self._arch_heights_m(model).items():
            if height_m is None and "height_m" not in robot.model_fields_set:
                return (
                    f"the height of the arch '{arch}' is not known: give robot.height_m,"
                    " from the floor to the top of what it carries, in a config file"
                )
        return ""

    def _added_length_m(self, model: str) -> float:
        # The rectangle is centred on the turning axis, so both ends grow as the longer one does.
        extensions_m = [part.extension for part in self.attachments if part.enabled]
        # An A200 is diff_fwd too, but drives all four wheels and turns about its middle.
        about_an_axle = model == "a300" and self.drivetrain.control in ("diff_fwd", "diff_rwd")
        return 2 * max(extensions_m, default=0.0) + (_A300_WHEELBASE_M if about_an_axle else 0.0)

    def _arch_heights_m(self, model: str) -> dict[str, float | None]:
        return {
            part.model or part.type: _ARCH_HEIGHTS_M.get(
                (model, part.type.removeprefix(f"{model}."), part.model)
            )
            for part in self.attachments
            if part.enabled and part.type.endswith("arch")
        }
