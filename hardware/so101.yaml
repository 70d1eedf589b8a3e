# The profile of an SO-101 follower: a rig file with nominal values, and what each one means.
# `deixis setup` writes yours. No real arm matches these offsets, so the driver refuses this one.
version: 1
layout:
  cube_mm: 25 # 20 to 40; the mat must be printed for the same size
arm:
  port: /dev/deixis_arm # from the udev rule, or a path under /dev/serial/by-id
  # homing_offset, range_min and range_max are ticks (4096 a turn), and must equal what the servo
  # stores. A joint's angle is sign * (ticks - the middle of its range), plus trim_deg. The
  # gripper's is counted from closed, which is -10 degrees.
  joints:
    shoulder_pan: {id: 1, homing_offset: 0, range_min: 795, range_max: 3299, sign: 1, trim_deg: 0}
    shoulder_lift: {id: 2, homing_offset: 0, range_min: 909, range_max: 3185, sign: 1, trim_deg: 0}
    elbow_flex: {id: 3, homing_offset: 0, range_min: 945, range_max: 3149, sign: 1, trim_deg: 0}
    wrist_flex: {id: 4, homing_offset: 0, range_min: 966, range_max: 3128, sign: 1, trim_deg: 0}
    wrist_roll: {id: 5, homing_offset: 0, range_min: 0, range_max: 4095, sign: 1, trim_deg: 0}
    gripper: {id: 6, homing_offset: 0, range_min: 1421, range_max: 2673, sign: 1, trim_deg: 0}
  base_mm: [0, 0, 0] # the foot of the pan axis on the mat: forward, left, up
  speed: 1.0 # 0.1 to 1; at 1 the fastest joint turns 3.3 rad/s
  slow_moves: 10 # every run makes its first moves at 35% of full speed
camera:
  source: "0" # a device number or path, a stream URL, or ros:/topic
  size: [640, 480]
  # `deixis setup` adds focus, lag_s, lens, colours and empty_scene.
