import pytest

from meem_nav.errors import InputError
from meem_nav.settings import Settings, clearpath
from meem_nav.settings.clearpath import load_robot

A200 = "serial_number: a200-0042\n"
A300 = "serial_number: a300-00001\n"
REALSENSE = "sensors: {camera: [{model: intel_realsense}]}\n"


@pytest.fixture
def load(tmp_path):
    def read(description, config="", overrides=None):
        (tmp_path / "robot.yaml").write_text(description)
        (tmp_path / "mine.yaml").write_text(config)
        return load_robot(tmp_path / "mine.yaml", overrides or {}, tmp_path / "robot.yaml")

    return read


def test_the_computers_own_file_is_read_if_it_has_one(tmp_path, monkeypatch):
    monkeypatch.setattr(clearpath, "ROBOT_YAML", tmp_path / "robot.yaml")
    assert load_robot(None, {}, None) == (Settings(), None, "")

    clearpath.ROBOT_YAML.write_text(A200 + REALSENSE + "system: {ros2: {namespace: rover}}")
    robot = load_robot(None, {}, None)
    assert (robot.settings.ros.namespace, robot.lack) == ("rover", "")


@pytest.mark.parametrize(
    ("description", "namespace"),
    [
        (A200, "cpr_a200_0042"),
        ("serial_number: CPR-A300-00007\nsystem:\n", "cpr_a300_00007"),
        (A200 + "system: {ros2: {namespace: /}}", ""),
    ],
)
def test_the_namespace_is_the_one_that_clearpath_generates(load, description, namespace):
    assert load(description).settings.ros.namespace == namespace


def test_an_a300_has_its_own_body_and_the_same_cautious_speed(load):
    body = load("serial_number: a300-00001").settings.robot
    assert (body.width_m, body.base_height_m, body.max_speed_mps) == (0.7, 0.136, 0.5)


@pytest.mark.parametrize(
    ("robot", "control", "length_m"),
    [
        # The far end is 0.495 m from the middle, and the driven axle 0.256 m the other way.
        (A300, "diff_rwd", 1.502),
        (A300, "diff_fwd", 1.502),
        (A300, "diff_4wd", 0.99),
        (A300, "omni_4wd", 0.99),
        (A200, "diff_fwd", 0.99),
    ],
)
def test_only_a_two_wheel_drive_a300_turns_about_an_axle(load, robot, control, length_m):
    body = load(robot + f"platform: {{drivetrain: {{control: {control}}}}}").settings.robot
    assert body.length_m == pytest.approx(length_m)


@pytest.mark.parametrize(
    ("robot", "attachment", "height_m"),
    [
        (A300, "type: a300.amp_sensor_arch", 1.15),
        (A300, "type: amp_sensor_arch, model: amp_sensor_arch", 1.15),
        (A200, "type: a200.sensor_arch, model: sensor_arch_510", 0.92),
        (A200, "type: a200.sensor_arch, model: sensor_arch_300", 0.8),
        (A200, "type: sensor_arch", 0.92),
        (A300, "type: a300.observer_arch, enabled: false", 0.8),
        (A300, "type: a300.wireless_charger", 0.8),
    ],
)
def test_an_arch_raises_the_robot(load, robot, attachment, height_m):
    loaded = load(robot + REALSENSE + f"platform: {{attachments: [{{{attachment}}}]}}")
    assert (loaded.settings.robot.height_m, loaded.lack) == (height_m, "")


@pytest.mark.parametrize(
    ("robot", "attachments", "arch"),
    [
        (A200, "{type: a200.sensor_arch, model: sensor_arch_700}", "sensor_arch_700"),
        (A300, "{type: a300.amp_sensor_arch}, {type: a300.observer_arch}", "a300.observer_arch"),
        (A300, "{type: a200.sensor_arch}", "a200.sensor_arch"),
    ],
)
def test_any_other_arch_needs_its_height(load, robot, attachments, arch):
    described = robot + REALSENSE + f"platform: {{attachments: [{attachments}]}}"
    assert f"'{arch}' is not known: give robot.height_m" in load(described).lack
    assert load(described, "robot: {height_m: 0.8}").lack == ""


@pytest.mark.parametrize(
    ("ros2", "rmw"),
    [
        ("", "rmw_fastrtps_cpp"),
        ("rmw_implementation: rmw_old, middleware: {discovery: simple}", "rmw_old"),
        ("rmw_implementation: rmw_old, middleware: {implementation: rmw_new}", "rmw_new"),
    ],
)
def test_the_middleware_falls_back_to_its_older_key(load, ros2, rmw):
    assert load(A200 + f"system: {{ros2: {{{ros2}}}}}").described.system.ros2.rmw == rmw


def test_an_extended_bumper_and_a_gentler_controller_are_allowed_for(load):
    platform = """
platform:
  attachments: [{name: front, extension: 0.1}, {name: rear, extension: 0.2, enabled: false}]
  extras:
    ros_parameters:
      platform_velocity_controller: {linear.x.min_acceleration: -0.5, linear.x.max_velocity: 1.5}
"""
    body = load(A200 + platform).settings.robot
    assert (body.length_m, body.acceleration_mps2) == pytest.approx((1.19, 0.5))
    assert body.max_speed_mps == 0.5


@pytest.mark.parametrize(
    ("camera", "stream"),
    [
        ("{model: intel_realsense}", "depth"),
        ("{model: stereolabs_zed}", "depth"),
        ("{model: luxonis_oakd}", "stereo"),
        ("{model: luxonis_oakd, ros_parameters: {oakd: {camera.i_pipeline_type: RGBD}}}", "stereo"),
        (
            "{model: luxonis_oakd, ros_parameters: {oakd.camera.i_pipeline_type: RGB,"
            " luxonis_oakd: {camera: {i_pipeline_type: RGBD}}}}",
            "stereo",
        ),
    ],
)
def test_the_first_camera_with_depth_is_used_under_its_number(load, camera, stream):
    unusable = "{model: flir_blackfly}, {model: intel_realsense, launch_enabled: false}"
    ros = load(A200 + f"sensors: {{camera: [{unusable}, {camera}]}}").settings.ros
    assert (ros.depth_topic, ros.depth_info_topic, ros.colour_topic, ros.colour_info_topic) == (
        f"sensors/camera_2/{stream}/image",
        f"sensors/camera_2/{stream}/camera_info",
        "sensors/camera_2/color/image",
        "sensors/camera_2/color/camera_info",
    )


def test_a_lidar_is_used_unless_the_config_says_not(load):
    described = A200 + "sensors: {lidar2d: [{model: a, launch_enabled: false}, {model: b}]}"
    assert load(described).settings.ros.scan_topic == "sensors/lidar2d_1/scan"
    assert load(described, "ros: {scan_topic: null}").settings.ros.scan_topic is None


@pytest.mark.parametrize(
    ("cameras", "advice"),
    [
        ("", "model: intel_realsense"),
        (
            "[{model: luxonis_oakd, ros_parameters: {luxonis_oakd.camera.i_pipeline_type: RGB}}]",
            "set luxonis_oakd.camera.i_pipeline_type: RGBD",
        ),
        (
            "[{model: luxonis_oakd, ros_parameters: {oakd.camera.i_pipeline_type: RGB}}]",
            "set luxonis_oakd.camera.i_pipeline_type: RGBD",
        ),
        ("[{model: stereolabs_zed, launch_enabled: false}]", "launch_enabled: true"),
        (
            "[{model: intel_realsense, ros_parameters: {intel_realsense: {enable_depth: false}}}]",
            "enable_depth: true",
        ),
    ],
)
def test_without_depth_it_says_what_to_add_unless_the_config_has_a_camera(load, cameras, advice):
    described = A200 + f"sensors:\n  camera: {cameras}"
    assert advice in load(described).lack
    assert load(described, "ros: {depth_topic: my/depth}").lack == ""


def test_another_clearpath_model_needs_its_size(load):
    described = "serial_number: j100-0001\n" + REALSENSE
    assert "robot.length_m" in load(described).lack
    assert load(described, "robot: {length_m: 0.5, width_m: 0.4, base_height_m: 0.06}").lack == ""


def test_an_argument_beats_the_config_and_the_config_beats_the_robot(load):
    config = "{robot: {width_m: 0.8}, ros: {namespace: mine}}"
    settings = load("serial_number: a300-1", config, {"ros.namespace": "given"}).settings
    assert (settings.ros.namespace, settings.robot.width_m) == ("given", 0.8)
    assert settings.robot.base_height_m == 0.136


@pytest.mark.parametrize(
    ("description", "problem"),
    [
        ("robot: {}", "'serial_number' is missing"),
        ("serial_number: my husky", "as in a200-0000"),
        (A200 + "sensors: {camera: [{parent: base_link}]}", "sensors.camera.0.model"),
        (A200 + "system: {ros2: {namespace: a200-0042}}", "system.ros2.namespace"),
        (
            A200 + "platform: {extras: {ros_parameters:"
            " {platform_velocity_controller.linear.x.max_velocity: 0.01}}}",
            "robot.max_speed_mps",
        ),
    ],
)
def test_a_wrong_file_is_named_in_one_line(load, description, problem):
    with pytest.raises(InputError) as error:
        load(description)
    [line] = str(error.value).splitlines()
    assert "robot.yaml: " in line
    assert problem in line
