import pytest
from hypothesis import settings

from deixis_ros.nodes.runtime.installation import restore_ros_wheels

restore_ros_wheels()  # or the graph's tests would skip
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_skills(tmp_path_factory, monkeypatch):
    """No test reads or replaces the skills of whoever runs it."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
