# For nodes that are started one by one:
#   ros2 run deixis_ros motor --ros-args --params-file sim_params.yaml
# Each node takes the parameters that it declares.
/**:
  ros__parameters:
    simulated: true
    rig: ideal
    speed: max
    task: blocks1
    episodes: 2
    out: runs/by_hand
