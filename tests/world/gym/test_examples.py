"""The examples, run with the commands that the manual gives."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.nodes.harness import needs_ros, running

ROOT = Path(__file__).parents[3]
COMMANDS = re.findall(r"^deixis (.*)", (ROOT / "docs/extending.md").read_text(), re.M)
TRAIN_TASK, EXPLAIN, TRAIN_LEARNER, EVAL, SIM = COMMANDS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(ROOT / "examples", tmp_path_factory.mktemp("user") / "examples")


def output_of(folder, line):
    """By the installed command: `python -m` would put the folder on the path by itself."""
    with running([Path(sys.executable).with_name("deixis"), *line.split()], folder) as command:
        return command.finish().out


@pytest.fixture(scope="module")
def trained(folder):
    output_of(folder, TRAIN_LEARNER)
    return folder


def test_a_users_task_is_learned_and_explained(folder):
    output_of(folder, TRAIN_TASK)
    # With one red cube, which is on no blue, yellow is above a blue just when it lies on one.
    rule = "a yellow cube (lies on|is above) a blue cube.* and no red cube lies on a blue cube"
    assert re.search(rule, output_of(folder, EXPLAIN))


def test_a_users_learner_is_saved_and_tested(trained):
    result = json.loads(output_of(trained, f"{EVAL} --json"))
    assert result["solved"] >= 95
    assert result["score"] > 0.3  # random play scores under 0.1


@needs_ros
def test_a_users_learner_drives_the_simulated_arm(trained):
    assert json.loads(output_of(trained, f"{SIM} --json"))["solved"] == 1


def test_stable_baselines3_learns_the_task(folder):
    pytest.importorskip("stable_baselines3")
    with running([sys.executable, "ppo.py"], folder, OMP_NUM_THREADS="1") as example:
        assert float(example.finish().out.split()[-1]) > 4  # the goal pays 5, and each step costs


@pytest.mark.parametrize("block", range(2))
def test_the_manuals_snippets_run(block):
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S)
    names = {}
    exec(f"import gymnasium\n{snippets[block]}", names)
    assert "arm_moved" in names["info"]
