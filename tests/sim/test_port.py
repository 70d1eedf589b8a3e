import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from deixis_ros.arm.feetech.bus import Bus, BusError

pytest.importorskip("pybullet")


def test_the_port_of_a_killed_rig_never_leads_to_the_terminal_that_gets_its_number():
    command = [sys.executable, "-m", "deixis_ros", "virtual-rig", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as rig:
        try:
            port = Path(json.loads(rig.stdout.readline())["port"])
            Bus(str(port)).close()
            terminal = port.resolve()
        finally:
            rig.kill()
    with ExitStack() as tidy:
        tidy.callback(shutil.rmtree, port.parent)
        while not terminal.exists():  # the lowest free number is given out first
            for end in os.openpty():
                tidy.callback(os.close, end)
        assert not port.exists()
        with pytest.raises(BusError, match="no such port"):
            Bus(str(port))
