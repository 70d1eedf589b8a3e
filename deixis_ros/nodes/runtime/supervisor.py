"""Runs the node list as child processes, for those who have no `ros2 launch`."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.nodes.runtime.graph import environment, nodes_for
from deixis_ros.nodes.runtime.lifetime import END_SIGNALS, GRACE_S, ignore_end_signals
from deixis_ros.runs.folder import RunFolder


def supervise(run: RunFolder, domain: int) -> None:
    """Return once a node has finished or a signal has come, and every node has then ended.

    From then on those signals are ignored, so that a late one cannot fail a finished run.
    """
    # Children inherit the mask, so an early Ctrl-C waits until their handlers are in place.
    usual_mask = signal.pthread_sigmask(signal.SIG_BLOCK, END_SIGNALS)
    interrupted: list[int] = []
    for number in END_SIGNALS:
        signal.signal(number, lambda number, _: interrupted.append(number))
    run.error.unlink(missing_ok=True)
    children: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for node in nodes_for(run.settings.simulated, run.settings.without):
            children[node.name] = subprocess.Popen(
                node.command(run.folder), env={**os.environ, **environment(domain)}, stdout=2
            )
        signal.pthread_sigmask(signal.SIG_SETMASK, usual_mask)
        needed = [child for name, child in children.items() if run.settings.needs(name)]
        while not interrupted and all(child.poll() is None for child in needed):
            time.sleep(0.1)
    finally:
        ignore_end_signals()
        first_gone = {name: c.returncode for name, c in children.items() if c.poll() is not None}
        if problem := failure(run, first_gone):
            run.note_error(str(problem))
        _end(list(children.values()))
    statuses = {name: children[name].returncode for name in (*first_gone, *children)}
    if problem := failure(run, statuses):
        raise problem


def failure(run: RunFolder, statuses: dict[str, int]) -> DeixisError | None:
    """What went wrong first, given the nodes' exit statuses in the order in which they ended."""
    for name, status in statuses.items():
        if status == -signal.SIGALRM:
            how = f"did not end within {GRACE_S} s"
        else:
            how = f"was killed by signal {-status}" if status < 0 else "failed"
        if status != 0 and run.settings.needs(name):
            kind = InputError if status == InputError.exit_status else DeixisError
            is_do = run.settings.teaching and not run.settings.has_teacher  # is simply run again
            hint = "" if is_do else f" To go on with this run, add --resume {run.folder}"
            return kind(f"the {name} node {how}.{hint}")
    return None


def _end(children: list[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
        child.send_signal(signal.SIGCONT)  # a suspended process could not act on it
    deadline = time.monotonic() + GRACE_S + 10
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(0.0, deadline - time.monotonic()))
        child.kill()
        child.wait()
