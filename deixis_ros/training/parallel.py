"""Running jobs on all cores, so that one job's failure or death costs no other."""

import multiprocessing
import multiprocessing.resource_tracker
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import numba
from pebble import ProcessExpired, ProcessPool

from deixis_ros.errors import DeixisError

CORES: int = numba.config.NUMBA_DEFAULT_NUM_THREADS  # those that this process may use


class Finished(NamedTuple):
    """A job and its result or, if `error` is not empty, why there is none."""

    job: Any
    result: Any = None
    error: str = ""


def in_parallel(
    work: Callable[[Any], Any], jobs: Iterable[Any], cores: int | None = None
) -> Generator[Finished, None, None]:
    """Call `work(job)` for each job in other processes, and yield each as it finishes.

    `work`, jobs and results must be picklable. Closing the iterator ends every process.
    """
    if not (jobs := list(jobs)):
        return
    context: Any = multiprocessing.get_context("spawn")  # forking a process with threads can hang
    pool = ProcessPool(min(cores or CORES, len(jobs)), initializer=_start_worker, context=context)
    # Ctrl-C is the parent's to handle. Workers inherit this mask, so it holds while they import.
    multiprocessing.resource_tracker.ensure_running()  # starting it would clear the mask
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        running: dict[Future[Any], Any] = {pool.schedule(attempt, (work, job)): job for job in jobs}
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for future in as_completed(running):
            try:
                outcome = future.result()
            except ProcessExpired as death:
                status = death.exitcode
                how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                outcome = None, f"its process died ({how})"
            yield Finished(running.pop(future), *outcome)
    finally:
        pool.stop()
        pool.join()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def attempt(work: Callable[[Any], Any], job: Any) -> tuple[Any, str]:
    """The result and the error of a `Finished`."""
    try:
        return work(job), ""
    except DeixisError as error:
        return None, str(error)
    except (Exception, SystemExit) as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        return None, f"{type(error).__name__}: {error} ({Path(where.filename).name}:{where.lineno})"


def _start_worker() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.stdout = sys.stderr  # what a job prints must not mix with the parent's results
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Python's handlers wait for compiled code


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
