<?xml version="1.0"?>
<package format="3">
  <name>deixis_ros</name>
  <version>0.1.0</version>
  <description>A tabletop arm and a webcam learn block tasks from reward alone, with deictic percepts</description>
  <maintainer email="maintainers@deixis-ros.invalid">The deixis_ros authors</maintainer>
  <license>MIT</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rmw_fastrtps_cpp</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- Several Python libraries are needed in newer versions than Ubuntu's, or have no rosdep key.
       pyproject.toml lists them all, and docs/ros.md says how to install them beside a stock ROS 2. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-serial</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
