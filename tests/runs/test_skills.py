"""The skill store and `deixis skills`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import load_policy, save_policy
from deixis_ros.runs.skills import check_name, load_skill, save_skill, skills_folder
from deixis_ros.training.choices import Choices
from deixis_ros.training.loop import train
from deixis_ros.training.symbolic import symbolic_training
from deixis_ros.world.state import limits_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task
from tests.cli.commands import result_of

TABLE = load_task("tower")


@pytest.fixture(scope="module")
def lifter():
    training = symbolic_training(Choices(task="lift-green"))
    training.learn(lambda share: None)
    return training.policy._replace(task=None)


@pytest.fixture(autouse=True)
def _data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def solved_of_5(skill, task):
    world = symbolic_world(task, skill.policy.senses, 7, limits_for(task, frozen=True))
    return train(world, skill.agent(0), Budget(episodes=5)).solved


def test_a_skill_is_listed_in_words_and_called_up_however_it_is_typed(lifter):
    assert result_of("skills")["skills"] == []
    path = save_skill(" Lift  It", lifter, TABLE)
    [listed] = result_of("skills")["skills"]
    assert listed["name"] == "lift-it"
    assert "green" in listed["words"]
    assert solved_of_5(load_skill("LIFT IT"), load_task("lift-green")) == 5
    assert load_policy(path).name == "dyna-rules"


def test_no_skill_is_replaced_unasked_and_a_damaged_one_harms_no_other(lifter):
    saved = save_skill("one", lifter, TABLE).read_bytes()
    save_skill("two", lifter, TABLE).write_text("torn")
    with pytest.raises(InputError, match="a skill one already"):
        save_skill("ONE", lifter, load_task("sort"))
    assert [each["damaged"] for each in result_of("skills")["skills"]] == [False, True]
    with pytest.raises(InputError, match="not a whole skill file"):
        load_skill("two")
    save_skill("two", lifter, TABLE, replace=True)
    assert load_skill("two").words == load_skill("one").words
    assert (skills_folder() / "one.npz").read_bytes() == saved
    assert len(list(skills_folder().iterdir())) == 2


def test_a_task_or_a_policy_is_a_skill_too_and_knows_how_to_pick_and_put(lifter, tmp_path):
    assert not load_skill("tower").policy.learner.effects.counts.any()
    save_skill("lift", lifter, TABLE)
    tower = load_skill("tower")
    assert tower.policy.learner.effects.counts.any()
    assert solved_of_5(tower, TABLE) == 5
    save_policy(lifter, tmp_path / "policy.npz")
    assert load_skill(str(tmp_path)).words == load_skill("lift").words
    with pytest.raises(InputError, match=r"Skills: lift\. Tasks: lift-green"):
        load_skill("lfit")


@given(st.text(max_size=45) | st.text("aÉ ./-\\", max_size=5))
def test_a_name_is_refused_or_names_one_file_in_the_store(typed):
    try:
        name = check_name(typed)
    except InputError:
        return
    assert check_name(name) == name
    assert not set(name) & set("./\\\0 ")
