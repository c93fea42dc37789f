# Every setting, at its default. Copy only the lines that you change, as each one overrides what
# Clearpath's robot.yaml implies. Pass your file as `--config FILE`, or `config:=FILE` to a launch.

# A differential-drive body: a rectangle centred on its turning axis.
robot:
  # Front to back, with everything that is mounted on it.
  length_m: 0.99
  # Side to side, wheels included.
  width_m: 0.67
  # Floor to the top of the payload. The robot passes only under what is 0.2 m higher.
  height_m: 0.8
  # Height of the base frame above the floor.
  base_height_m: 0.132
  # Fastest forward speed.
  max_speed_mps: 0.5
  # Fastest yaw rate.
  max_turn_radps: 0.6
  # What the base achieves, speeding up and braking.
  acceleration_mps2: 1.0
  # The same for turning.
  turn_acceleration_radps2: 1.0
  # Time from a command to the wheels following it.
  latency_s: 0.15

# How depth and labels become a map.
mapping:
  # Depth beyond this is ignored.
  max_range_m: 6.0
  # The highest bump to drive over. A centimetre is added per metre of range, for tilt errors.
  step_height_m: 0.04
  # What the values 1, 2, ... of a label image mean. A detector brings its own classes.
  classes: [chair, couch, potted plant, bed, toilet, tv, table, sink, refrigerator, shelf]

# Which model names the things in the colour image, and how it is run.
detector:
  # A Hugging Face object detector: its name on the hub, or its folder.
  # A relative path starts at this file.
  model: facebook/detr-resnet-50
  # The width that images are scaled to, unless the model has a fixed size.
  width_px: 448
  # How many cores it may use. More than are free make it many times slower.
  threads: 1

# How sub-goals are chosen, and when a goal is reached.
search:
  # What orders the search: our model, the paper's, or a rule.
  # One of eem, meem-paper, frontier, nearest-frontier and random.
  policy: eem
  # A safetensors file from `meem-nav train`. By default, the shipped one.
  # A relative path starts at this file.
  weights: null
  # When a detector is believed: on several viewpoints or, as in MEEM, at first-detection.
  belief: evidence
  # MEEM's beta: how much of a past sub-goal's penalty outlasts each new one.
  forgetting: 0.9
  # How near a pose goal the robot must stop.
  position_tolerance_m: 0.2
  # How near a pose goal's heading.
  yaw_tolerance_rad: 0.2
  # How long to wait at a blocked way when there is no other.
  patience_s: 20.0

# Several goals in one request.
goals:
  # Unless the request says: the shortest tour, GOME's priority, or as given.
  # One of auto, similarity and given.
  order: auto
  # GOME's exponent: a goal's reward is its similarity to the present view, to this power.
  xi: 4.0

# When the robot stops.
safety:
  # Gap that the body keeps from obstacles and from floor that it has not seen.
  margin_m: 0.03
  # An input or a node that is silent for this long stops the robot.
  stale_s: 0.4
  # One that is silent for this long ends the goal.
  give_up_s: 3.0

# Files in map_server's format. A relative path starts at the file that gives it.
maps:
  # A map to start from: one that this stack saved, or your own.
  load: null
  # A mask whose occupied cells the robot never enters.
  keep_out: null

# Topics and frames. A topic without a leading slash is inside the namespace.
ros:
  # The robot's namespace, such as a200_0000. TF is read from inside it too.
  namespace: ""
  # Take the time from /clock.
  use_sim_time: false
  # A SLAM's frame, followed when TF has it. Otherwise the map is in the odometry's frame.
  map_frame: map
  # The odometry that TF follows. Its messages name the odometry and base frames.
  odometry_topic: platform/odom/filtered
  # 16UC1 or 32FC1 images, raw or on a compressedDepth topic.
  depth_topic: sensors/camera_0/depth/image
  # The depth camera's calibration.
  depth_info_topic: sensors/camera_0/depth/camera_info
  # The detector's images, raw or on a compressed topic.
  colour_topic: sensors/camera_0/color/image
  # The colour camera's calibration, which label images share.
  colour_info_topic: sensors/camera_0/color/camera_info
  # Label images from a node of yours, in place of the detector, which is then not started.
  labels_topic: null
  # With Isaac Sim's segmentation as the labels: the JSON that names its ids.
  label_names_topic: null
  # A laser scanner's LaserScan, which adds obstacles and clears no floor.
  scan_topic: null
  # The velocity mux's input for autonomy. Never its output.
  cmd_vel_topic: cmd_vel
  # What the base takes; auto asks the topic's subscribers.
  # One of auto, Twist and TwistStamped.
  cmd_vel_type: auto
  # Locks, besides those that a twist_mux listens to. True on any of them ends the goal.
  stop_topics: [platform/emergency_stop, platform/safety_stop]
  # Inputs for people, besides a twist_mux's. Driving on any of them ends the goal.
  teleop_topics: [joy_teleop/cmd_vel, rc_teleop/cmd_vel, twist_marker_server/cmd_vel]
