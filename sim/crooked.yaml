# `worn`, plus errors that no encoder shows, drawn from the seed: see docs/virtual-rig.md.
version: 1
layout: {cube_mm: 25}
arm:
  slow_moves: 0
  joints:
    shoulder_pan: {id: 1, homing_offset: -1210, range_min: 772, range_max: 3276}
    shoulder_lift: {id: 2, homing_offset: 935, range_min: 880, range_max: 3156}
    elbow_flex: {id: 3, homing_offset: 1404, range_min: 961, range_max: 3165}
    wrist_flex: {id: 4, homing_offset: -652, range_min: 940, range_max: 3102}
    wrist_roll: {id: 5, homing_offset: 318, range_min: 0, range_max: 4095}
    gripper: {id: 6, homing_offset: -1731, range_min: 1420, range_max: 2672}
camera:
  lens: {size: [640, 480], focal_px: 579.41, centre_px: [319.5, 239.5]}

simulator:
  crooked: true
  servos: {backlash_deg: 1.0, sag_deg_per_nm: 3.2, bad_frames: 0.01}
  camera:
    noise: 5
    blur_px: 0.7
    jpeg_quality: 70
    exposure: 0.85
    room: {clutter: 6, lamp_colour: [255, 232, 200], glare: 0.2}
