"""When a node's process ends: on a signal or with its launcher, and after those it must outlive."""

import os
import shutil
import signal
import threading
import time

from deixis_ros.errors import DeixisError
from deixis_ros.nodes.runtime import network
from deixis_ros.nodes.runtime.graph import ALONE, SCRATCH, NodeSpec

END_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_S = 45  # to finish a slow move and park; then the process is ended by force
EXPENDABLE_S = 1.5  # the same for a node that has nothing to lose

_has_work = threading.Event()


class Ended(Exception):  # noqa: N818
    """The run is over. Every wait raises it, so that a node's `finally` clauses tidy up."""


def protect_work() -> None:
    """This process now has something to save, so it gets the whole grace period to end."""
    _has_work.set()


def ignore_end_signals() -> None:
    """For a process whose work is done: as Python exits, it would let them kill it again."""
    for number in END_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def remove_scratch() -> None:
    if SCRATCH in os.environ:
        shutil.rmtree(os.environ[SCRATCH], ignore_errors=True)


class Lifetime:
    """Turns the signals that end a process into a flag that its waits look at."""

    def __init__(self, node: NodeSpec) -> None:
        self._node = node
        self._asked = False
        self._domain = int(os.environ.get("ROS_DOMAIN_ID") or 0)
        if ALONE in os.environ:  # others of its name may run in other namespaces
            self._node = node._replace(outlives=())
        elif presence := network.announce(self._domain, node.name):
            self._presence = presence
        else:
            raise DeixisError(f"a {node.name} node is already running in domain {self._domain}")
        for number in END_SIGNALS:
            signal.signal(number, self._ask_to_end)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, END_SIGNALS)
        launcher = int(os.environ.get("DEIXIS_LAUNCHER_PID") or os.getppid())
        threading.Thread(target=self._watch, args=[launcher], daemon=True).start()

    def is_over(self) -> bool:
        return self._asked and not any(
            network.is_present(self._domain, name) for name in self._node.outlives
        )

    def is_first_to(self, deed: str) -> bool:
        """True for only one node of the run, so that a message is printed once."""
        self._claim = network.announce(self._domain, deed)
        return self._claim is not None

    def _ask_to_end(self, *_: object) -> None:
        if not self._asked:
            self._asked = True
            signal.alarm(GRACE_S + 5 * bool(self._node.outlives))

    def _watch(self, launcher: int) -> None:
        while not self.is_over():
            if os.getppid() != launcher:
                self._ask_to_end()
            time.sleep(0.25)
        time.sleep(EXPENDABLE_S)
        if self._node.expendable and not _has_work.is_set():
            remove_scratch()
            os._exit(0)
