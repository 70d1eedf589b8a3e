# A worn SO-101 behind ros2_control, with the joint and topic names of the community's packages.
version: 1
layout: {cube_mm: 25}
arm:
  base_mm: [-38.8, 0, 2.4] # the URDF's root link on the mat: forward, left, up
  slow_moves: 0
  ros2_control:
    urdf: package://deixis_ros/sim/so101.urdf
    trajectory_topic: /follower/trajectory_controller/joint_trajectory
    joint_states_topic: /follower/joint_states
    joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll]
    home_deg: [0, -20, 25, 45, -87]
    tool:
      frame: gripper_frame_link
      pitch_deg: 50
      roll_deg: 90
      grasp_mm: [0, 0, 1.9]
      fingertip_mm: 6.6
      fixed_pad_normal: [-1, 0, 0]
    gripper: {joint: gripper, closed: -0.208, open: 0.45, open_mm: 50}
    max_acceleration_rad_s2: 7.7 # what the usual hardware interface sets the servos to
    compliant: true
camera:
  lens: {size: [640, 480], focal_px: 579.41, centre_px: [319.5, 239.5]}

simulator:
  feetech_drives: true
  servos: {backlash_deg: 1.0, sag_deg_per_nm: 3.2}
