"""How runs end, and what is left of them."""

import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

from deixis_ros.bags.sessions import count_steps, read_sessions
from deixis_ros.learners.policy import load_policy
from deixis_ros.messages.topics import COMMAND, OUTCOME, STEP
from deixis_ros.nodes.runtime.loopback import listening_addresses
from deixis_ros.training.offline.replay import replay
from tests.nodes.harness import (
    DEIXIS,
    PATIENCE_S,
    deixis,
    environment,
    needs_ros,
    recorded,
    result_of,
    same_knowledge,
    until,
)

pytestmark = needs_ros

ENDLESS = "sim --learner q --arm-moves 100000"
KILLS = int(os.environ.get("DEIXIS_TEST_KILLS", "3"))


def wait_for_moves(run, folder, count=1):
    run.until(lambda: len(recorded(folder, OUTCOME)) >= count, f"{count} moves")


def test_two_runs_keep_apart_and_on_loopback_and_end_cleanly(tmp_path):
    opening = {"ROS_LOCALHOST_ONLY": "0", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    with (
        deixis(tmp_path, f"{ENDLESS} --out one --json", **opening) as one,
        deixis(tmp_path, f"{ENDLESS} --out two --seed 1") as two,
    ):
        wait_for_moves(one, tmp_path / "one")
        wait_for_moves(two, tmp_path / "two")
        assert one.domain != two.domain
        assert len(one.nodes()) == 8
        for pid in one.nodes().values():
            assert {ip for ip, _ in listening_addresses(pid)} == {"127.0.0.1"}

        one.signal_all(signal.SIGINT)
        two.process.kill()
        result = one.result()
        until(lambda: not two.nodes(), "the orphans to end")
        assert "Traceback" not in two.err

    ids = [
        {command.id for command in recorded(tmp_path / name, COMMAND)} for name in ("one", "two")
    ]
    assert ids[0].isdisjoint(ids[1])
    assert result["arm_moves"] > 0
    for name in ("one", "two"):
        assert len(read_sessions([tmp_path / name], pytest.fail)) == 1
        assert load_policy(tmp_path / name).learner.knowledge()["values"].any()


def test_ctrl_c_ends_a_node_that_is_still_starting_and_more_of_them_do_no_harm(tmp_path):
    """The learner stands for a long compilation: in the node, its import never returns."""
    (tmp_path / "slow.py").write_text(
        "import pathlib, sys, time\n"
        f"sys.path.append({str(Path(__file__).parents[2] / 'examples')!r})\n"
        "from expected_sarsa import ExpectedSarsa\n"
        "if 'decision' in sys.argv:\n"
        "    pathlib.Path('stuck').touch()\n"
        "    time.sleep(1000)\n"
    )
    with deixis(tmp_path, "sim --learner slow:ExpectedSarsa --json") as run:
        run.until((tmp_path / "stuck").exists, "the decision node")
        until(lambda: run.signal_all(signal.SIGINT) or run.process.poll() is not None, "the end")
        assert (tmp_path / run.result()["policy"]).is_file()


def test_a_reader_that_leaves_does_not_end_the_run(tmp_path):
    words = [*DEIXIS, "sim", "--task", "blocks1", "--episodes", "2", "--out", "run"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(words, cwd=tmp_path, env=environment(), **pipes) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.wait(PATIENCE_S) == 0
    assert count_steps(read_sessions([tmp_path / "run"], pytest.fail))["episodes"] == 2


def test_a_dead_node_ends_the_run_with_a_message(tmp_path):
    with deixis(tmp_path, f"{ENDLESS} --out run") as run:
        wait_for_moves(run, tmp_path / "run")
        os.kill(run.nodes()["sim"], signal.SIGKILL)
        assert "the sim node was killed" in run.finish(status=1).err
    assert "the sim node was killed" in (tmp_path / "run/error.txt").read_text()
    assert read_sessions([tmp_path / "run"], pytest.fail)


def test_a_run_survives_kills_at_random_moments(tmp_path):
    """`DEIXIS_TEST_KILLS=20` gives the long version."""
    chance, folder, steps = random.Random(0), tmp_path / "run", []
    victims = [None, "recorder", "decision", None, "motor", "perception", None, "sim", "console"]
    for kill in range(KILLS):
        line = f"{ENDLESS} --out run" if kill == 0 else "sim --resume run --speed max"
        with deixis(tmp_path, line) as run:
            wait_for_moves(run, folder, len(recorded(folder, OUTCOME)) + 1)
            time.sleep(chance.uniform(0, 0.5))
            before = recorded(folder, STEP)
            if victim := victims[kill % len(victims)]:
                os.kill(run.nodes()[victim], signal.SIGKILL)
                run.finish(status=1)
            else:
                run.signal_all(signal.SIGKILL)
                until(lambda: not run.nodes(), "the nodes to die")
        assert before[: len(steps)] == steps
        steps = recorded(folder, STEP)
        assert steps[: len(before)] == before

    done = count_steps(read_sessions([folder], lambda _: None))
    result = result_of(tmp_path, "sim --resume run --arm-moves 2")
    assert result["arm_moves"] == done["arm_moves"] + 2
    sessions = read_sessions([folder], pytest.fail)
    assert len(sessions) == KILLS + 1
    assert sessions[-1].outcomes[0].before == sessions[-2].outcomes[-1].after
    learner = load_policy(folder / "inputs/policy.npz").learner
    for session in sessions:
        replay(learner, session, pytest.fail)
    assert same_knowledge(learner, load_policy(folder).learner)
    with AnyReader([folder / "bag"]) as reader:
        assert sum(1 for _ in reader.messages()) == reader.message_count


def test_a_full_disk_pauses_the_run_and_loses_nothing(tmp_path):
    folder, unlimited = tmp_path / "run", resource.RLIM_INFINITY
    with deixis(tmp_path, f"{ENDLESS} --out run --json") as run:
        wait_for_moves(run, folder)
        recorder, size = run.nodes()["recorder"], (folder / "bag/bag_0.mcap").stat().st_size
        resource.prlimit(recorder, resource.RLIMIT_FSIZE, (size + 1000, unlimited))
        run.until(lambda: "Make room" in run.err, "the message")

        from deixis_ros.nodes.runtime.link import Link

        with Link("watcher", domain=run.domain) as link:
            steps = link.inbox(STEP)
            link.receive(steps, 60, "the steps so far")

            def is_paused():
                count = steps.count
                return not link.wait(lambda: steps.count > count, 1.5)

            until(is_paused, "the pause", timeout_s=30)
            paused_at = steps.newest.id
            resource.prlimit(recorder, resource.RLIMIT_FSIZE, (unlimited, unlimited))
            link.receive(steps, 60, "the run to go on", lambda step: step.id > paused_at)
        run.process.terminate()
        run.result()
    ids = [step.id for step in read_sessions([folder], pytest.fail)[0].steps]
    assert ids == list(range(ids[0], ids[-1] + 1))
