<?xml version="1.0"?>
<!-- The SO-101 in boxes. Joint names, zeros and limits are those of LeRobot's calibration.
     With every joint at zero the upper arm is upright, the forearm points along x and the moving
     jaw is on top; each link's frame is then x forward, z up. Metres, radians, kilograms. -->
<robot name="so101">
  <material name="plastic"><color rgba="0.92 0.92 0.90 1"/></material>
  <material name="servo"><color rgba="0.12 0.12 0.13 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0.014 0 0.033"/><mass value="0.147"/>
      <inertia ixx="115e-6" iyy="136e-6" izz="130e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.012 0 0.006"/><geometry><box size="0.07 0.096 0.016"/></geometry><material name="plastic"/></visual>
    <visual><origin xyz="0.02 0 0.037"/><geometry><box size="0.062 0.048 0.046"/></geometry><material name="plastic"/></visual>
  </link>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/><child link="shoulder_link"/>
    <origin xyz="0.0388353 0 0.0624"/><axis xyz="0 0 -1"/>
    <limit lower="-1.91986" upper="1.91986" effort="1.62" velocity="4.4"/>
  </joint>

  <link name="shoulder_link">
    <inertial>
      <origin xyz="0.031 0 0.025"/><mass value="0.1"/>
      <inertia ixx="84e-6" iyy="81e-6" izz="24e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.018 0 0.01"/><geometry><box size="0.062 0.046 0.02"/></geometry><material name="plastic"/></visual>
    <visual><origin xyz="0.03 0 0.042"/><geometry><box size="0.025 0.036 0.045"/></geometry><material name="servo"/></visual>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/>
    <origin xyz="0.0303992 -0.0182778 0.0542"/><axis xyz="0 1 0"/>
    <limit lower="-1.74533" upper="1.74533" effort="1.62" velocity="4.4"/>
  </joint>

  <link name="upper_arm_link">
    <inertial>
      <origin xyz="0.008 0.018 0.09"/><mass value="0.103"/>
      <inertia ixx="142e-6" iyy="147e-6" izz="41e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.018 0.055"/><geometry><box size="0.024 0.052 0.13"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0 0.018 0.055"/><geometry><box size="0.024 0.052 0.13"/></geometry></collision>
    <visual><origin xyz="0.016 0.018 0.113"/><geometry><box size="0.045 0.036 0.025"/></geometry><material name="servo"/></visual>
  </link>

  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm_link"/><child link="lower_arm_link"/>
    <origin xyz="0.028 0 0.11257"/><axis xyz="0 1 0"/>
    <limit lower="-1.69" upper="1.69" effort="1.62" velocity="4.4"/>
  </joint>

  <link name="lower_arm_link">
    <inertial>
      <origin xyz="0.098 0.018 0.003"/><mass value="0.104"/>
      <inertia ixx="29e-6" iyy="160e-6" izz="145e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.05 0.018 0.003"/><geometry><box size="0.12 0.052 0.024"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.05 0.018 0.003"/><geometry><box size="0.12 0.052 0.024"/></geometry></collision>
    <visual><origin xyz="0.124 0.018 0.005"/><geometry><box size="0.045 0.036 0.025"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.124 0.018 0.005"/><geometry><box size="0.045 0.036 0.025"/></geometry></collision>
  </link>

  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm_link"/><child link="wrist_link"/>
    <origin xyz="0.1349 0 0.0052"/><axis xyz="0 1 0"/>
    <limit lower="-1.65806" upper="1.65806" effort="1.62" velocity="4.4"/>
  </joint>

  <link name="wrist_link">
    <inertial>
      <origin xyz="0.039 0.028 0"/><mass value="0.079"/>
      <inertia ixx="25e-6" iyy="37e-6" izz="21e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.01 0.018 0"/><geometry><box size="0.036 0.052 0.024"/></geometry><material name="plastic"/></visual>
    <visual><origin xyz="0.042 0.022 0"/><geometry><box size="0.036 0.045 0.025"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.042 0.022 0"/><geometry><box size="0.036 0.045 0.025"/></geometry></collision>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/><child link="gripper_link"/>
    <origin xyz="0.0611 0.0181 0" rpy="0.0486795 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-2.74385" upper="2.84121" effort="1.62" velocity="4.4"/>
  </joint>

  <!-- The servo's housing, the root and the shaft of the fixed finger, and its pad. -->
  <link name="gripper_link">
    <inertial>
      <origin xyz="0.025 0 0"/><mass value="0.087"/>
      <inertia ixx="35e-6" iyy="43e-6" izz="28e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.019 0 -0.002"/><geometry><box size="0.038 0.052 0.066"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.019 0 -0.002"/><geometry><box size="0.038 0.052 0.066"/></geometry></collision>
    <visual><origin xyz="0.052 0 -0.022"/><geometry><box size="0.028 0.026 0.016"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.052 0 -0.022"/><geometry><box size="0.028 0.026 0.016"/></geometry></collision>
    <visual><origin xyz="0.08 0 -0.015"/><geometry><box size="0.029 0.013 0.008"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.08 0 -0.015"/><geometry><box size="0.029 0.013 0.008"/></geometry></collision>
    <visual><origin xyz="0.0994 0 -0.0109"/><geometry><box size="0.01 0.01 0.006"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.0994 0 -0.0109"/><geometry><box size="0.01 0.01 0.006"/></geometry></collision>
    <!-- The usual wrist-camera mount: its bracket and its board. -->
    <visual><origin xyz="0.03 0.03 -0.0025"/><geometry><box size="0.006 0.03 0.03"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.03 0.03 -0.0025"/><geometry><box size="0.006 0.03 0.03"/></geometry></collision>
    <visual><origin xyz="0.04 0.06 -0.001" rpy="0 0 -0.55"/><geometry><box size="0.006 0.042 0.042"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.04 0.06 -0.001" rpy="0 0 -0.55"/><geometry><box size="0.006 0.042 0.042"/></geometry></collision>
  </link>

  <joint name="gripper" type="revolute">
    <parent link="gripper_link"/><child link="jaw_link"/>
    <origin xyz="0.0234 0.0188 0.0202"/><axis xyz="0 -1 0"/>
    <limit lower="-0.174533" upper="1.74533" effort="1.62" velocity="4.4"/>
  </joint>

  <link name="jaw_link">
    <inertial>
      <origin xyz="0.03 -0.019 -0.002"/><mass value="0.012"/>
      <inertia ixx="2e-6" iyy="5e-6" izz="7e-6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.018 -0.0188 0"/><geometry><box size="0.05 0.022 0.016"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.018 -0.0188 0"/><geometry><box size="0.05 0.022 0.016"/></geometry></collision>
    <visual><origin xyz="0.057 -0.0188 -0.004"/><geometry><box size="0.029 0.013 0.008"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.057 -0.0188 -0.004"/><geometry><box size="0.029 0.013 0.008"/></geometry></collision>
    <visual><origin xyz="0.076 -0.0188 -0.0093"/><geometry><box size="0.01 0.01 0.006"/></geometry><material name="plastic"/></visual>
    <collision><origin xyz="0.076 -0.0188 -0.0093"/><geometry><box size="0.01 0.01 0.006"/></geometry></collision>
  </link>

  <!-- On the inner face of the fixed pad, with z along the fingers. -->
  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/><child link="gripper_frame_link"/>
    <origin xyz="0.0981274 -0.000218 -0.0079" rpy="0 1.5707963 0"/>
  </joint>

  <link name="gripper_frame_link">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
