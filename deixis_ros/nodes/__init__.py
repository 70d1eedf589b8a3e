"""The rclpy nodes, one a file."""
