"""One policy on arms behind ros2_control, through the whole graph."""
