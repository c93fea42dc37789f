# What isaac.launch.py changes of the defaults. Your own config file overrides it.
ros:
  use_sim_time: true
  odometry_topic: odom
  depth_topic: depth
  depth_info_topic: camera_info
  labels_info_topic: camera_info
  cmd_vel_type: Twist
