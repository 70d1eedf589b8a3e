"""Runs on the node graph, up to where their nodes would start."""

import shutil

import pandas as pd
import pytest

from deixis_ros.bags.sessions import count_steps, read_sessions
from deixis_ros.bags.writer import BagWriter
from deixis_ros.cli import output
from deixis_ros.errors import InputError
from deixis_ros.learners.policy import load_policy, save_policy
from deixis_ros.messages.topics import RESET, STEP, Step
from deixis_ros.runs.folder import RunFolder
from deixis_ros.runs.preparing import check_request, write_folder
from deixis_ros.training.choices import Choices
from deixis_ros.world.base import CUT_SHORT
from tests.bags.recording import record
from tests.cli.commands import result_of
from tests.nodes.harness import same_knowledge
from tests.ui.report.pages import rows_of

MANNER = {"reward": None, "manual": False, "outside_agent": False, "network": False}


def prepared(resume=None, **options):
    manner = {name: options.pop(name, usual) for name, usual in MANNER.items()}
    return write_folder(check_request(True, None, resume, Choices(**options), manner), output)


def recorded(out, seed=0, **options):
    """A run with the bag and the policy that its nodes would leave."""
    run = prepared(out=out, seed=seed, **options)
    played = {
        "learner": run.settings.learner,
        "seed": seed,
        "arm_moves": 8,
        "reward": run.settings.reward,
    }
    policy = record(run.bag, description=run.description.model_dump_json(), **played)
    save_policy(policy, run.policy)
    run.lock.release()
    return policy


def test_a_run_that_is_still_starting_cannot_be_resumed(tmp_path):
    run = prepared(out=tmp_path)
    with pytest.raises(InputError, match="another run is using it"):
        prepared(tmp_path)
    run.lock.release()
    assert prepared(tmp_path).settings.resumed == 1


def test_another_starting_policy_is_refused(tmp_path):
    for name, steps in (("one", 100), ("two", 200)):
        result_of(f"train --learner q --steps {steps} --out", tmp_path / name)
    prepared(out=tmp_path / "run", policy=tmp_path / "one")
    assert prepared(tmp_path / "run", policy=tmp_path / "one").settings.resumed == 1
    with pytest.raises(InputError, match="--policy differs"):
        prepared(tmp_path / "run", policy=tmp_path / "two")


def test_a_killed_run_keeps_its_policy_though_its_bag_is_gone(tmp_path, capsys):
    learned = recorded(tmp_path).learner
    shutil.rmtree(tmp_path / "bag")
    for _ in range(2):
        prepared(tmp_path)
        assert same_knowledge(load_policy(tmp_path).learner, learned)
    assert capsys.readouterr().err.count("the recording is missing") == 1


def test_a_folder_without_a_description_still_resumes(tmp_path):
    recorded(tmp_path, learner="sarsa", imagine=True, arm_moves=8)
    (file := tmp_path / "inputs/description.json").rename(tmp_path / "was.json")
    prepared(tmp_path)
    assert file.read_text() == (tmp_path / "was.json").read_text()


def test_runs_whose_budget_ends_before_a_reset_are_complete(tmp_path):
    for seed in range(2):
        recorded(folder := tmp_path / str(seed), seed, moves=500)
        before = count_steps(read_sessions([folder], pytest.fail))
        refused = Step(0, 0, RESET, False, 0.0, CUT_SHORT, False, (), refusal="It is spent.")
        bag = BagWriter(folder / "bag")
        bag.write("/deixis/percept", STEP.ros_type, 10**18, STEP.encode(refused))
        bag.close()
        assert count_steps(read_sessions([folder], pytest.fail)) == before
    assert [row["runs"] for row in rows_of(tmp_path, *"01")] == ["1", "1"]  # as if killed
    for name in "01":
        RunFolder.open(tmp_path / name).save_summary({"refusal": refused.refusal})
    assert [row["runs"] for row in rows_of(tmp_path, *"01")] == ["2"]


def test_a_persons_goal_and_play_are_theirs_everywhere(tmp_path):
    for name in ("ann", "bob"):
        recorded(tmp_path / name, reward="human", arm_moves=8)
    recorded(tmp_path / "played", manual=True)
    table = tmp_path / "steps.csv"
    result_of("bag export --out", table, tmp_path / "ann", tmp_path / "played")
    expected = [("a person's reward", "dyna-rules"), ("lift-green", "a person")]

    info = [result_of("bag info", tmp_path / name)["runs"][0] for name in ("ann", "played")]
    assert [(run["task"], run["learner"]) for run in info] == expected
    steps = pd.read_csv(table)
    assert sorted(set(zip(steps.task, steps.learner, strict=True))) == expected
    trained = result_of("train --out", tmp_path / "again", "--bag", tmp_path / "ann", table)
    assert (trained["task"], trained["task_fields"]) == ("a person's reward", None)
    assert "steps.csv: holds no recording" in trained["warnings"][0]
    rows = rows_of(tmp_path, "ann", "bob", "played")
    assert [(row[""], row["runs"]) for row in rows] == [
        *[("dyna-rules", "1")] * 2,
        ("a person", "1"),
    ]
