# What isaac.launch.py changes of the defaults. Your own config file overrides it.
ros:
  use_sim_time: true
  odometry_topic: odom
  depth_topic: depth
  depth_info_topic: camera_info
  colour_topic: rgb
  colour_info_topic: camera_info
  cmd_vel_type: Twist
  # Isaac's own segmentation gives the labels. For the detector's, set labels_topic to null.
  labels_topic: semantic_segmentation
  label_names_topic: semantic_labels
