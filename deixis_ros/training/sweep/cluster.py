"""`parallel.in_parallel` on a Ray cluster that is already running."""

import logging
import os
import re
import socket
from collections.abc import Callable, Generator, Iterable
from typing import Any

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.training.parallel import Finished, attempt

CONNECT_S, WATCH_S = 10, 2
RETRIES = 3  # of a job whose worker or machine is lost


def on_ray(
    work: Callable[[Any], Any], jobs: Iterable[Any], address: str
) -> Generator[Finished, None, None]:
    """Closing the iterator cancels what is left."""
    ray = _connect(address.strip())
    try:
        remote = ray.remote(max_retries=RETRIES)(attempt)
        waiting = dict(enumerate(jobs))
        running: dict[Any, int] = {}  # each task's job; a job may have several
        lost_hosts = -1
        while waiting:
            # Ray notices a host that falls silent, but for minutes waits on the tasks that it had.
            # So every unfinished job is queued again, and its first result cancels the other.
            if (lost := sum(not node["Alive"] for node in ray.nodes())) > lost_hosts:
                running |= {remote.remote(work, job): n for n, job in waiting.items()}
            lost_hosts = lost
            for ready in ray.wait(list(running), timeout=WATCH_S)[0]:
                number = running.pop(ready)
                for twin in [task for task, n in running.items() if n == number]:
                    del running[twin]
                    ray.cancel(twin)
                yield Finished(waiting.pop(number), *_outcome(ray, ready))
    finally:
        ray.shutdown()


def _outcome(ray: Any, task: Any) -> tuple[Any, str]:
    try:
        return ray.get(task)
    except ray.exceptions.RayError as error:
        return None, f"{type(error).__name__}: {' '.join(str(error).split())}"


def _connect(address: str) -> Any:
    # Any other address would make Ray start a cluster of its own, open to the whole network.
    if not (given := re.fullmatch(r"auto|\[?([\w.:-]+)\]?:(\d{1,5})", address)):
        raise InputError(f"--ray {address!r}; allowed: HOST:PORT of a cluster's head, or auto")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # it uploads the working folder
    try:
        import ray
    except ImportError:
        raise DeixisError("--ray needs Ray; install the `ray` extra of deixis_ros") from None
    try:
        if given[1]:  # Ray itself would try for minutes
            socket.create_connection((given[1], int(given[2])), CONNECT_S).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, OverflowError) as error:
        raise DeixisError(f"--ray {address}: cannot join a cluster there: {error}") from None
    return ray
