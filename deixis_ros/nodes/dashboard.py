"""The dashboard node. Until a browser calls, it only holds a port and notes the learning curve."""

import select
import socket
import sys
from contextlib import redirect_stdout, suppress
from io import StringIO

from deixis_ros.messages.topics import PROGRESS, Progress
from deixis_ros.nodes.runtime.link import TICK_S, Link
from deixis_ros.runs.folder import RunFolder

PORTS = range(8080, 8100)


class CurveHistory:
    """The newest totals, and the arm moves and solved episodes at the end of each episode."""

    def __init__(self) -> None:
        self.progress = Progress()
        self.curve: list[tuple[int, int]] = []

    def add(self, progress: Progress) -> None:
        if not self.curve or progress.episodes != self.progress.episodes:
            self.curve.append((progress.arm_moves, progress.solved))
        self.progress = progress


def open_door() -> socket.socket:
    """Listen on loopback, at the first of the usual ports that is free, or else at any."""
    for port in PORTS:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", port))
    return socket.create_server(("127.0.0.1", 0))


def main(link: Link, run: RunFolder) -> None:
    door, history = open_door(), CurveHistory()
    link.listen(PROGRESS, history.add)
    hint = " (the run waits for you there)" * run.settings.needs("dashboard")
    print(f"Dashboard: http://127.0.0.1:{door.getsockname()[1]}/{hint}", file=sys.stderr)
    while not select.select([door], [], [], TICK_S)[0]:
        link.idle(0)
        link.drain(0)

    from deixis_ros.ui.dashboard.page import serve_page

    with redirect_stdout(StringIO()):  # viser prints a banner
        serve_page(link, run, door, history)
