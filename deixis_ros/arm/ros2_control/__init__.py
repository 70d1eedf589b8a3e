"""Any arm behind ros2_control: its profile, its model from a URDF, and its controller."""
