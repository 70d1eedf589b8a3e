# The Franka Panda that comes with PyBullet, behind ros2_control.
version: 1
layout: {cube_mm: 25}
arm:
  base_mm: [-250, 0, 0] # the URDF's root link on the mat: forward, left, up
  slow_moves: 0
  ros2_control:
    urdf: package://pybullet_data/franka_panda/panda.urdf
    trajectory_topic: /panda_arm_controller/joint_trajectory
    joint_states_topic: /joint_states
    joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
    home_deg: [0, 8, 0, -132, 0, 140, -45]
    tool:
      frame: panda_grasptarget
      pitch_deg: 90
      roll_deg: 90 # the hand is 20 cm wide, so its fingers close across the row of slots
      show_turn_deg: -90 # and it turns to show the camera its cube
      grasp_mm: [0, 0, 4]
      fingertip_mm: 3
    gripper: {joint: panda_finger_joint1, closed: 0, open: 0.04, open_mm: 80}
camera:
  lens: {size: [640, 480], focal_px: 579.41, centre_px: [319.5, 239.5]}
