"""Running jobs on all cores, so that one job's failure or death costs no other."""

import contextlib
import multiprocessing
import multiprocessing.resource_tracker
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

import numba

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
    waiting = list(jobs)[::-1]
    workers: list[_Worker] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < (cores or CORES):
                workers.append(_Worker(work))
                workers[-1].give(waiting.pop())
            ready = wait([worker.pipe for worker in workers])
            worker = next(worker for worker in workers if worker.pipe in ready)
            finished = worker.collect()
            if waiting and worker.process.is_alive():
                worker.give(waiting.pop())
            else:
                worker.end()
                workers.remove(worker)
            yield finished
    finally:
        for worker in workers:
            worker.end()


def attempt(work: Callable[[Any], Any], job: Any) -> tuple[Any, str]:
    """The result and the error of a `Finished`."""
    try:
        return work(job), ""
    except DeixisError as error:
        return None, str(error)
    except (Exception, SystemExit) as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        return None, f"{type(error).__name__}: {error} ({Path(where.filename).name}:{where.lineno})"


class _Worker:
    """A process with one job at a time, so that its death is laid to that job alone."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        context = multiprocessing.get_context("spawn")  # forking a process with threads can hang
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(work, far_end), daemon=True)
        # Ctrl-C is the parent's to handle, and a child inherits this mask from its first moment.
        multiprocessing.resource_tracker.ensure_running()  # starting it would clear the mask
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        far_end.close()

    def give(self, job: Any) -> None:
        self.job = job
        with contextlib.suppress(ConnectionError):  # `collect` reports the death
            self.pipe.send(job)

    def collect(self) -> Finished:
        try:
            return Finished(self.job, *self.pipe.recv())
        except (EOFError, OSError):
            self.process.join()
            status = self.process.exitcode or 0
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Finished(self.job, error=f"its process died ({how})")

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _serve(work: Callable[[Any], Any], pipe: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.stdout = sys.stderr  # what a job prints must not mix with the parent's results
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            pipe.send(attempt(work, pipe.recv()))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
