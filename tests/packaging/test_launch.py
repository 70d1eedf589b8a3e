"""The launch files under upstream's launch tools, wherever those are installed."""

import os
import signal
import sys

import pytest

from deixis_ros.bags.sessions import count_steps, read_sessions
from deixis_ros.messages.topics import OUTCOME
from deixis_ros.nodes.runtime.graph import nodes_for
from deixis_ros.paths import data_path
from tests.nodes.harness import needs_ros, recorded, running

pytest.importorskip("launch_ros")
pytest.importorskip("ros2launch")
pytestmark = needs_ros

ROS2 = [sys.executable, "-c", "import sys; from ros2cli.cli import main; sys.exit(main())"]


def launch(folder, name, arguments):
    words = [*ROS2, "launch", data_path("launch", f"{name}.launch.py"), *arguments.split()]
    return running(words, folder, ROS_LOG_DIR=str(folder / "log"), PYTHONUNBUFFERED="1")


@pytest.mark.parametrize("name", ["sim", "arm"])
def test_the_options_are_described_arguments(name, tmp_path):
    with launch(tmp_path, name, "--show-args") as shown:
        text = shown.finish().out
    for (
        argument
    ) in "task learner view actions seed policy frozen out episodes arm_moves rig".split():  # noqa: SIM905
        assert f"'{argument}':" in text
    assert "no description given" not in text


def test_a_launch_runs_to_its_budget(tmp_path):
    with launch(tmp_path, "sim", "learner:=q arm_moves:=2 out:=run") as run:
        assert "in 2 arm moves" in run.finish().out
    assert count_steps(read_sessions([tmp_path / "run"], pytest.fail))["arm_moves"] == 2


@pytest.mark.parametrize("ending", ["ctrl-c", "dead node"])
def test_a_launch_ends_as_the_command_does(ending, tmp_path):
    with launch(tmp_path, "sim", "learner:=q arm_moves:=9999 out:=run") as run:
        run.until(lambda: recorded(tmp_path / "run", OUTCOME), "a move")
        assert set(run.nodes()) == {node.name for node in nodes_for(simulated=True)}
        if ending == "ctrl-c":
            run.signal_all(signal.SIGINT)
            assert "Policy:" in run.finish().out
        else:
            os.kill(run.nodes()["decision"], signal.SIGKILL)
            assert "the decision node was killed" in run.finish(status=1).out
    assert read_sessions([tmp_path / "run"], pytest.fail)


@pytest.mark.parametrize(
    ("argument", "message"),
    [("task:=towr", "no task 'towr'"), ("episode:=3", "did you mean"), ("gui:=1", "true, false")],
)
def test_a_bad_argument_is_named(argument, message, tmp_path):
    with launch(tmp_path, "sim", argument) as run:
        assert message in run.finish(status=1).out
