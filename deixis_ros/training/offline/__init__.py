"""Learning from bags, with neither ROS nor an arm."""
