"""The benchmarks that watch a running graph, and the bare round trip that is their baseline."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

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
    cold, warm = (
        deixis(folder, "sim --arm-moves 4", XDG_CACHE_HOME=str(folder))["wall_s"] for _ in range(2)
    )
    yield Row("compiling on a first run", "deixis sim", "s", cold - warm, 30, 1, "less")
    yield from _watched_demonstration(folder)


def _watched_demonstration(folder: Path) -> Iterator[Row]:
    domain, claim = network.claim_domain(shared=False)
    claim.close()
    environment = {**os.environ, "ROS_DOMAIN_ID": str(domain), "XDG_CACHE_HOME": str(folder)}
    with Link("bench", domain=domain) as link:
        commands, pause, began = link.inbox(COMMAND), link.caller("pause"), time.monotonic()
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            [*DEIXIS, "sim"], cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet
        ) as run:
            try:
                link.receive(commands, START_S, "a move", lambda command: command.verb == "pick")
                yield Row("first move", "deixis sim", "s", time.monotonic() - began, 5, 1, "less")
                link.idle(10)
                memory_mb = memory_of_family_mb(run.pid)
                yield Row("running graph", "deixis sim", "MB", memory_mb, 1000, 1, "less")
                pause()
                link.idle(20)  # the move ends, and the arm parks
                before_s = _cpu_seconds(run.pid)
                time.sleep(PAUSE_S)
                share = 100 * (_cpu_seconds(run.pid) - before_s) / PAUSE_S
                yield Row("paused graph", "deixis sim", "% of a core", share, 5, 1, "less")
            finally:
                run.terminate()


def _cpu_seconds(pid: int) -> float:
    threads = [each for member in family(pid) for each in Path(f"/proc/{member}/task").iterdir()]
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
