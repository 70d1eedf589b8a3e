from hypothesis import settings

from deixis_ros.nodes.runtime.installation import restore_ros_wheels

restore_ros_wheels()  # or the graph's tests would skip
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
