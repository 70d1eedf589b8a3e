import json
import pkgutil
import subprocess
import sys

import pytest

from deixis_ros.cli import commands
from deixis_ros.cli.main import GROUPS

DEIXIS = [sys.executable, "-m", "deixis_ros"]


@pytest.fixture
def deixis(tmp_path):
    def run(arguments, command=DEIXIS):
        return subprocess.run(
            [*command, *arguments.split()], cwd=tmp_path, capture_output=True, text=True
        )

    return run


def test_train_eval_and_explain(deixis):
    trained = json.loads(deixis("train --task blocks2 --arm-moves 25 --json").stdout)
    tested = json.loads(deixis(f"eval {trained['policy']} --episodes 20 --json").stdout)

    assert trained.keys() >= {"episodes", "solved", "steps", "seconds"}
    assert trained["arm_moves"] == 25
    assert [tested[key] for key in ("episodes", "solved", "arm_moves", "optimal_moves")] == [
        20,
        20,
        60,
        60,
    ]
    assert 0 < tested["score"] < 1
    assert "holds a green cube" in deixis(f"explain {trained['policy']}").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --learner ppo", "unknown learner 'ppo'; allowed: dyna-rules, q"),
        ("train --learner q --set alpha=7", "parameters of q: alpha: "),
        ("train --learner lion --actions reduced", "allowed: original"),
        ("train --frozen", "needs --policy"),
        ("eval absent.npz", "absent.npz: No such file"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(deixis, tmp_path, arguments, message):
    finished = deixis(arguments)
    assert (finished.returncode, finished.stdout, finished.stderr.count("\n")) == (2, "", 1)
    assert message in finished.stderr
    assert not list(tmp_path.iterdir())


def test_a_policy_is_neither_overwritten_nor_used_with_another_view(deixis):
    assert deixis("train --learner q --steps 10 --out run").returncode == 0
    assert "there is a run in it already" in deixis("train --out run").stderr
    assert "fits --view focused, not wide" in deixis("train --policy run --view wide").stderr


def test_the_help_lists_every_command():
    modules = {module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)}
    assert modules == {name for names in GROUPS.values() for name in names}


def test_help_imports_nothing_heavy(deixis):
    imported = deixis("--help", [sys.executable, "-X", "importtime", "-m", "deixis_ros"]).stderr
    modules = {line.split("|")[-1].strip() for line in imported.splitlines()}
    assert "click" in modules
    assert not modules & {"numba", "cv2", "rclpy", "pybullet", "scipy", "pydantic"}
