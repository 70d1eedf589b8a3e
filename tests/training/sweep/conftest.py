import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"

# Each file named after a seed tells that seed's run how to go wrong, once. On a cluster, the
# second host finishes one run and asks to be unplugged in the next.
MOODY = """
import os, pathlib, signal, time
from expected_sarsa import ExpectedSarsa

begun = []

class Moody(ExpectedSarsa):
    def __init__(self, senses, seed, label="plain"):
        super().__init__(senses, seed)
        host, unplug = os.environ.get("MOODY_HOST"), pathlib.Path(__file__).with_name("unplug")
        begun.append(seed)
        if host == "second" and len(begun) == 2:
            unplug.touch()
            time.sleep(500)
        while host == "first" and not unplug.exists():
            time.sleep(0.1)
        if (order := pathlib.Path(__file__).with_name(f"{seed}.order")).exists():
            mood = order.read_text()
            order.unlink()
            if mood == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(500 if mood == "hang" else 0)
            raise RuntimeError(mood)
"""


@pytest.fixture
def folder(tmp_path):
    """A user's working folder, with a learner of their own."""
    shutil.copy(EXAMPLES / "expected_sarsa.py", tmp_path)
    (tmp_path / "moody.py").write_text(MOODY)
    return tmp_path
