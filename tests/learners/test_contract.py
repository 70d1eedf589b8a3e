"""What every built-in learner promises."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import HEADER, load_policy, new_policy, save_policy
from deixis_ros.learners.registry import BUILT_IN
from deixis_ros.training.evaluation import evaluate
from deixis_ros.training.loop import train
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task

TASK = load_task("blocks1")
BUDGET = Budget(steps=3000)
STORED = Path(__file__).parents[1] / "stored"


class Diary:
    """Interpreted, and so run by the loop that is not compiled."""

    def __init__(self, agent):
        self.agent, self.calls = agent, []

    def start(self, percept):
        self.calls.append(("start", (percept.copy(),)))
        self.agent.start(percept)

    def act(self):
        return self.agent.act()

    def observe(self, action, reward, percept, ended):
        self.calls.append(("observe", (action, reward, percept.copy(), ended)))
        self.agent.observe(action, reward, percept, ended)


def fresh(name):
    return new_policy(name, senses_for(TASK, BUILT_IN[name].view), seed=1)._replace(task=TASK)


def trained(name):
    policy = fresh(name)
    train(symbolic_world(TASK, policy.senses, 1), policy.learner, BUDGET)
    return policy


def knowledge(policy):
    return {name: array.tolist() for name, array in policy.learner.knowledge().items()}


@pytest.mark.parametrize("name", BUILT_IN)
def test_running_interpreted_or_replaying_gives_the_same_policy(name):
    interpreted, replayed = fresh(name), fresh(name)
    diary = Diary(interpreted.learner)
    train(symbolic_world(TASK, interpreted.senses, 1), diary, BUDGET)
    for method, arguments in diary.calls:
        getattr(replayed.learner, method)(*arguments)

    assert knowledge(trained(name)) == knowledge(interpreted) == knowledge(replayed)
    assert knowledge(replayed) != knowledge(fresh(name))


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_saved_policy_plays_alike_and_freezing_changes_nothing(name, tmp_path):
    policy = trained(name)
    save_policy(policy, tmp_path / "policy.npz")
    loaded = load_policy(tmp_path)
    played = [
        evaluate(each.learner, each.senses, TASK, 2, Budget(episodes=5))
        for each in (policy, loaded)
    ]

    assert played[0] == played[1]
    assert knowledge(loaded) == knowledge(policy) == knowledge(trained(name))
    assert loaded._replace(learner=None) == policy._replace(learner=None)
    assert loaded.learner.explain(loaded.senses) == policy.learner.explain(policy.senses)


@pytest.mark.parametrize("name", ["dyna-rules", "red-on-blue", "sarsa"])
def test_policies_of_format_1_still_open_and_solve(name):
    """No scene that `red-on-blue` met tells `stack` from `above`, which it could not think of."""
    policy = load_policy(STORED / f"policy-1-{name}.npz")
    assert evaluate(policy.learner, policy.senses, policy.task, 0, Budget(episodes=10)).solved == 10


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.npz"
    save_policy(trained("dyna"), path)
    return path


def rewritten(saved, path, header=(), **arrays):
    with np.load(saved) as archive:
        contents = dict(archive)
    fields = {**json.loads(contents[HEADER].item()), **dict(header)}
    np.savez(path, **{**contents, HEADER: np.array(json.dumps(fields).encode()), **arrays})
    return path


@given(st.floats(0, 1, exclude_max=True))
def test_a_policy_cut_off_at_any_byte_is_refused(saved, share):
    cut = saved.with_name("cut.npz")
    cut.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(InputError, match=r"cut\.npz"):
        load_policy(cut)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"version": 2}}, "needs a newer deixis_ros"),
        ({"header": {"learner": "this:Zen"}}, "if you trust its learner"),
        ({"header": {"senses": {"view": "wide", "actions": "original"}}}, "do not fit"),
        ({"values": np.array([{}], object)}, "not a whole deixis policy"),
        ({"steps": np.full((1, 3), 10**9), "rewards": np.zeros(1)}, "do not fit"),
    ],
)
def test_a_policy_file_is_not_trusted(saved, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_policy(rewritten(saved, tmp_path / "changed.npz", **changes))


def test_a_failed_save_leaves_the_old_policy(saved, tmp_path, monkeypatch):
    path = tmp_path / "policy.npz"
    path.write_bytes(saved.read_bytes())

    def disk_fills(*arguments, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "open", disk_fills)
    with pytest.raises(OSError, match="No space"):
        save_policy(trained("q"), path)
    assert path.read_bytes() == saved.read_bytes()
    assert list(tmp_path.iterdir()) == [path]
