"""What happens when a part of the installation is gone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from deixis_ros.errors import DeixisError
from deixis_ros.nodes.runtime.installation import check_installed
from tests.nodes.harness import needs_ros

pytestmark = needs_ros
CHECK = """
from deixis_ros.nodes.runtime.installation import check_installed
check_installed(simulated=True)
import rclpy, sensor_msgs.msg, std_srvs.srv
"""


@pytest.mark.parametrize(("module", "advice"), [("rclpy", "ROS 2"), ("pybullet", "PyBullet")])
def test_what_is_missing_is_named(module, advice, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DeixisError, match=advice):
        check_installed(simulated=True)


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_ros_works_after_a_second_uv_sync(tmp_path):
    ours = ("VIRTUAL_ENV", "LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")
    environment = {name: value for name, value in os.environ.items() if name not in ours}
    environment.update(UV_PROJECT_ENVIRONMENT=str(tmp_path / "venv"), UV_FROZEN="1", UV_NO_DEV="1")
    for words in (["sync"], ["sync"], ["run", "python", "-c", CHECK]):
        done = subprocess.run(
            ["uv", *words], cwd=Path(__file__).parents[2], env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
