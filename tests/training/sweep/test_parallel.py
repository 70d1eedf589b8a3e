import math
import os
import signal
import subprocess
import sys
import time
from functools import partial
from operator import methodcaller
from pathlib import Path

import pytest

from deixis_ros.errors import one_of
from deixis_ros.training.parallel import in_parallel

call = methodcaller("__call__")

SLEEPERS = """
import multiprocessing, time
from deixis_ros.training.parallel import in_parallel
try:
    for finished in in_parallel(time.sleep, [0, 500, 500], cores=2):
        print(*[child.pid for child in multiprocessing.active_children()], flush=True)
except KeyboardInterrupt:
    pass
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_failed_or_killed_job_is_reported_and_loses_no_other():
    jobs = [
        partial(math.sqrt, 4),
        partial(math.sqrt, -1),
        partial(signal.raise_signal, signal.SIGKILL),
        partial(one_of, "pink", ["red"], "colour"),
        partial(sys.exit, 3),
        partial(math.sqrt, 9),
    ]
    finished = list(in_parallel(call, jobs, cores=2))
    assert [
        (each.result, each.error.partition(" (parallel.py:")[0])
        for each in sorted(finished, key=lambda f: jobs.index(f.job))
    ] == [
        (2, ""),
        (None, "ValueError: math domain error"),
        (None, "its process died (Killed)"),
        (None, "unknown colour 'pink'; allowed: red"),
        (None, "SystemExit: 3"),
        (3, ""),
    ]


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_no_process_outlives_ctrl_c_or_a_killed_parent(send, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SLEEPERS], start_new_session=True, **pipes) as run:
        workers = run.stdout.readline().split()
        assert len(workers) == 2
        send(run.pid, number)
        assert "Traceback" not in run.communicate(timeout=120)[1]  # the workers hold it open too
    deadline = time.monotonic() + 30
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
