"""Checked moves, recovery, resets, reward sources, and pause and stop. Nothing here imports ROS."""
