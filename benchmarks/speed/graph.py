"""The benchmarks that watch a running graph, and the bare round trip that is their baseline."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Int64

from benchmarks.endurance.scoring import family, memory_of_family_mb
from benchmarks.speed.rows import DEIXIS, Row, deixis, least_seconds, tasks
from deixis_ros.messages.topics import COMMAND
from deixis_ros.nodes.runtime import loopback, network
from deixis_ros.nodes.runtime.link import START_S, Link

GLANCES = 4000
PAUSE_S = 5.0
FIRST_MOVES = ("touch", "pick")  # a run begins by checking its aim


def glances(folder: Path) -> Iterator[Row]:
    bare_ms = _bare_round_trip_ms()
    for name, task in tasks(folder).items():
        line = f"sim --task {task} --learner benchmarks.speed.plain:Glancer --steps"
        # The difference leaves out the first look at the table.
        _, few, many = (deixis(folder, f"{line} {steps}") for steps in (1, 500, 500 + GLANCES))
        ours_ms = 1000 * (many["seconds"] - few["seconds"]) / GLANCES
        yield Row("a glance through the graph", name, "ms", ours_ms, bare_ms, 1 / 5, "less")


def _bare_round_trip_ms() -> float:
    domain, claim = network.claim_domain(shared=False)
    echo = [DEIXIS[0], "-c", f"from {__name__} import bounce; bounce({domain}, 'ping', 'pong')"]
    with closing(claim), subprocess.Popen(echo) as other:
        try:
            return 1000 * bounce(domain, "pong", "ping") / GLANCES
        finally:
            other.kill()


def bounce(domain: int, hears: str, says: str) -> float:
    """Answer each message at once. Returns the seconds that GLANCES of them took."""
    loopback.stay_on_loopback()
    rclpy.init(domain_id=domain)
    node, executor, times = rclpy.create_node(says), SingleThreadedExecutor(), []
    publisher = node.create_publisher(Int64, says, 10)

    def answer(message: Int64) -> None:
        times.append(time.perf_counter())
        publisher.publish(message)

    node.create_subscription(Int64, hears, answer, 10)
    executor.add_node(node)
    deadline = time.monotonic() + START_S
    while len(times) <= GLANCES + 100 and time.monotonic() < deadline:
        if not times and says == "ping":
            publisher.publish(Int64())
        executor.spin_once(1.0)
    rclpy.shutdown()
    return times[-1] - times[-1 - GLANCES] if says == "ping" else 0.0


def waiting(folder: Path) -> Iterator[Row]:
    """Each baseline here is a limit."""
    help_s = least_seconds(lambda: subprocess.run([*DEIXIS, "--help"], capture_output=True))
    yield Row("deixis --help", "", "s", help_s, 0.3, 1, "less")
    with _until_first_move(folder, "sim") as (_, _, cold_s):
        pass
    deixis(folder, "do tower --sim --speed max", XDG_CACHE_HOME=str(folder))  # compiles the rest
    with _until_first_move(folder, "do tower --sim") as (_, _, warm_s):
        yield Row("first move", "deixis do", "s", warm_s, 5, 1, "less")
    with _until_first_move(folder, "sim") as (link, pid, warm_s):
        yield Row("first move", "deixis sim", "s", warm_s, 5, 1, "less")
        yield Row("its delay on a first run", "deixis sim", "s", cold_s - warm_s, 15, 1, "less")
        link.idle(10)
        yield Row("running graph", "deixis sim", "MB", memory_of_family_mb(pid), 1000, 1, "less")
        link.caller("pause")()
        link.idle(20)  # the move ends, and the arm parks
        before_s = _cpu_seconds(pid)
        time.sleep(PAUSE_S)
        share = 100 * (_cpu_seconds(pid) - before_s) / PAUSE_S
        yield Row("paused graph", "deixis sim", "% of a core", share, 5, 1, "less")


@contextmanager
def _until_first_move(folder: Path, line: str) -> Iterator[tuple[Link, int, float]]:
    """A link to the run, its process id, and the seconds until the arm was told to move."""
    domain, claim = network.claim_domain(shared=False)
    claim.close()
    env = {**os.environ, "ROS_DOMAIN_ID": str(domain), "XDG_CACHE_HOME": str(folder)}
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with Link("bench", domain=domain) as link:
        commands, began = link.inbox(COMMAND), time.monotonic()
        with subprocess.Popen([*DEIXIS, *line.split()], cwd=folder, env=env, **quiet) as run:
            try:
                link.receive(commands, START_S, "a move", lambda each: each.verb in FIRST_MOVES)
                yield link, run.pid, time.monotonic() - began
            finally:
                run.terminate()


def _cpu_seconds(pid: int) -> float:
    threads = [each for member in family(pid) for each in Path(f"/proc/{member}/task").iterdir()]
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
