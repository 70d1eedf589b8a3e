"""Running the `deixis` command as a user does, and watching its processes from outside."""

import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import decoded

needs_ros = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("rclpy", "pybullet"))), reason="needs ROS 2 and PyBullet"
)
DEIXIS = [sys.executable, "-m", "deixis_ros"]
PATIENCE_S = 300  # a first run compiles, perhaps on a busy machine


def environment(**extra):
    """Away from the domain of any real run, and with bytecode kept for the next six processes."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    bytecode = Path(tempfile.gettempdir(), f"deixis-test-bytecode-{os.getuid()}")
    bytecode.mkdir(mode=0o700, exist_ok=True)
    usual = {"ROS_DOMAIN_ID": str(50 + 5 * worker % 50), "PYTHONPYCACHEPREFIX": str(bytecode)}
    return {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **usual, **extra}


def until(condition, what, timeout_s=PATIENCE_S):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


def recorded(folder, topic):
    """The values on one topic of a run's bag, which may still be growing."""
    if not any(Path(folder).glob("bag/*.mcap")):
        return []
    return [value for _, value in decoded(Bag(Path(folder), lambda _: None), [topic])]


class Running:
    """A command in a process group of its own, as a shell would start it."""

    def __init__(self, words, folder, env, stdin=subprocess.DEVNULL):
        self.process = subprocess.Popen(
            list(map(str, words)),
            cwd=folder,
            env=env,
            stdin=stdin,
            stdout=(out := tempfile.TemporaryFile()),  # noqa: SIM115
            stderr=(err := tempfile.TemporaryFile()),  # noqa: SIM115
            start_new_session=True,
        )
        self.files = out, err

    @property
    def out(self):
        return os.pread(self.files[0].fileno(), 10**7, 0).decode()

    @property
    def err(self):
        return os.pread(self.files[1].fileno(), 10**7, 0).decode()

    @property
    def domain(self):
        found = self.until(
            lambda: re.search(r"ROS_DOMAIN_ID=(\d+)", self.err + self.out), "a domain"
        )
        return int(found[1])

    def until(self, condition, what):
        def check():
            assert self.process.poll() is None, f"it ended before {what}:\n{self.out}{self.err}"
            return condition()

        return until(check, what)

    def nodes(self):
        """The process id of each node that is alive."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getpgid(int(folder.name)) == self.process.pid:
                    words = (folder / "cmdline").read_text().split("\0")
                    if "deixis_ros.nodes" in words:
                        found[words[words.index("deixis_ros.nodes") + 1]] = int(folder.name)
        return found

    def signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def finish(self, status=0):
        assert self.process.wait(PATIENCE_S) == status, self.out + self.err
        assert "Traceback" not in self.out + self.err, self.out + self.err
        assert not self.nodes()
        return self

    def result(self):
        return json.loads(self.finish().out)


@contextmanager
def running(words, folder, stdin=subprocess.DEVNULL, **variables):
    started = Running(words, folder, environment(**variables), stdin)
    try:
        yield started
    finally:
        started.signal_all(signal.SIGKILL)
        started.process.wait()
        for file in started.files:
            file.close()


def deixis(folder, line, **variables):
    return running([*DEIXIS, *line.split()], folder, **variables)


def result_of(folder, line):
    with deixis(folder, f"{line} --json") as command:
        return command.result()


def same_knowledge(learner, other):
    ours, theirs = learner.knowledge(), other.knowledge()
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[k], theirs[k]) for k in ours)
