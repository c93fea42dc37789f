<?xml version="1.0"?>
<package format="3">
  <name>nav2_layouts</name>
  <version>0.0.0</version>
  <description>Humble and Kilted field layouts of the Nav2 actions, for tests</description>
  <maintainer email="maintainers@users.noreply.meemnav.example">meem_nav maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <depend>nav_msgs</depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
