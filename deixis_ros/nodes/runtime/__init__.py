"""What the nodes share: the link to rclpy, the network profile, and starting and ending."""
