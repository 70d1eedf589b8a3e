"""Filmed episodes as a LeRobot dataset."""
