"""Checked moves, recovery, resets and a person's reward. Nothing here imports ROS."""
