"""What is particular to the SO-101: its kinematics and LeRobot's calibration files."""
