"""A tabletop arm and a webcam learn block tasks from reward alone."""

from deixis_ros.world.gym.ids import is_own_program, register_with_gymnasium

if not is_own_program():
    register_with_gymnasium()
