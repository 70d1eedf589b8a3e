"""Learning from bags, and the `deixis bag` command."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from rosbags import rosbag2

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import count_steps, read_sessions
from deixis_ros.bags.writer import BagWriter
from deixis_ros.cli.main import deixis
from deixis_ros.errors import InputError
from deixis_ros.messages.codec import DEFINITIONS
from deixis_ros.messages.topics import SIGHTING, STEP
from deixis_ros.training.choices import Choices
from deixis_ros.training.evaluation import evaluate
from deixis_ros.training.offline.training import learn, plan_offline
from deixis_ros.training.offline.world import recorded_moves, recorded_world
from deixis_ros.world.base import GOING_ON, INTERRUPTED
from deixis_ros.world.rng import new_rng, randint
from deixis_ros.world.state import scene_of
from tests.bags.recording import record
from tests.nodes.harness import same_knowledge

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    record(folder / "tower", task="tower", arm_moves=200, seed=11)
    record(folder / "blocks2", task="blocks2", learner="q", arm_moves=200, seed=12)
    return folder


def taught(paths, warn=pytest.fail, **options):
    plan = plan_offline(read_sessions(paths, warn), Choices(**options))
    learn(plan, warn, lambda _: None)
    return plan


def solved_of_100(plan):
    return evaluate(plan.policy.learner, plan.policy.senses, plan.task, seed=99).solved


def result_of(*words):
    return json.loads(
        CliRunner()
        .invoke(deixis, [*map(str, words), "--json"], catch_exceptions=False)
        .stdout.splitlines()[-1]
    )


def test_a_tower_bag_teaches_red_on_blue(bags):
    assert solved_of_100(taught([bags / "tower"], task="red-on-blue")) >= 95


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"learner": "dyna", "view": "wide"},
        {"learner": "q", "view": "propositional"},
        {"learner": "q", "view": "scene"},
        {"learner": "dyna", "actions": "options"},
    ],
)
def test_a_bag_teaches_other_learners_with_other_views(bags, options):
    assert solved_of_100(taught([bags / "blocks2"], **options)) >= 95


def test_a_bag_keeps_the_user_s_colours(tmp_path):
    cubes = "cubes: {orange: 1, light-blue: 1, wood: 2}"
    for name, goal in (("made", "above: [orange, wood]"), ("new", "holding: light-blue")):
        (tmp_path / f"{name}.yaml").write_text(f"{cubes}\ngoal: {{{goal}}}")
    record(tmp_path / "bag", task=str(tmp_path / "made.yaml"), arm_moves=40, seed=1)
    assert solved_of_100(taught([tmp_path / "bag"], task=str(tmp_path / "new.yaml"))) >= 95
    with pytest.raises(InputError, match="light-blue"):
        taught([tmp_path / "bag"], task="tower")


def test_only_recorded_moves_are_ever_learned_from(tmp_path):
    policy = record(tmp_path, task="tower", arm_moves=6)
    moves = recorded_moves(read_sessions([tmp_path], pytest.fail))
    world, _ = recorded_world(moves, policy.task, policy.senses, seed=0)
    made, refused, ending, rng = set(), 0, None, new_rng(0, "test")
    for _ in range(5000):
        if ending != GOING_ON:
            world.reset()
        before = scene_of(world.state)
        _, ending, arm_moved = world.step(randint(rng, len(policy.senses.actions)))
        refused += ending == INTERRUPTED
        if arm_moved:
            made.add((before, scene_of(world.state)))
    assert refused
    assert made
    assert made <= {(move.before, move.after) for move in moves}


def test_a_replay_gives_the_policy_that_made_the_bag(tmp_path):
    options = {"learner": "dyna", "view": "wide", "parameters": {"alpha": 0.5}, "seed": 3}
    policy = record(tmp_path / "dyna", arm_moves=30, **options)
    assert same_knowledge(
        taught([tmp_path / "dyna"], learner="dyna").policy.learner, policy.learner
    )
    policy = record(tmp_path / "rules", arm_moves=12)
    assert same_knowledge(taught([tmp_path / "rules"]).policy.learner, policy.learner)


def test_bags_of_one_task_merge_and_a_copy_counts_once(tmp_path):
    for seed, name in enumerate(("monday", "tuesday")):
        record(tmp_path / name, arm_moves=10, seed=seed)
    shutil.copytree(tmp_path / "monday", tmp_path / "copy")
    paths = [tmp_path / name for name in ("monday", "tuesday", "copy")]
    result = result_of("train", "--out", tmp_path / "out", "--bag", *paths)
    assert result["arm_moves"] == 20
    assert "counted once" in result["warnings"][0]


def test_bags_of_different_tasks_mix_only_under_a_chosen_goal(bags):
    both = [bags / "tower", bags / "blocks2"]
    with pytest.raises(InputError, match=r"different tasks.*tower.*blocks2"):
        taught(both)
    assert solved_of_100(taught(both, task="lift-green")) >= 95


def test_a_goal_that_no_move_reaches_is_reported(tmp_path):
    record(tmp_path, task="blocks1", arm_moves=4)
    taught([tmp_path], (warnings := []).append, task="tower")
    assert "no recorded move reaches the goal" in warnings[0]


def copy_to_sqlite(source, target, keep=lambda number, message: True):
    """As `ros2 bag record` may store a run: other storage, and the description not first."""
    messages = list(Bag(source, pytest.fail).messages())
    with rosbag2.Writer(target, version=8) as writer:
        channels = {message.channel for message in messages}
        to = {each: writer.add_connection(*each, typestore=DEFINITIONS) for each in channels}
        for number, message in enumerate([*messages[1:5], messages[0], *messages[5:]]):
            if keep(number, message):
                writer.write(to[message.channel], number, message.data)


def test_another_recorders_bag_teaches_alike_and_its_gaps_are_reported(tmp_path):
    policy = record(tmp_path / "ours", learner="q", arm_moves=10)
    copy_to_sqlite(tmp_path / "ours", tmp_path / "whole")
    assert same_knowledge(taught([tmp_path / "whole"], learner="q").policy.learner, policy.learner)
    copy_to_sqlite(tmp_path / "ours", tmp_path / "gap", lambda number, _: number != 2)
    taught([tmp_path / "gap"], (warnings := []).append, learner="q")
    assert "steps are left out" in warnings[0]
    copy_to_sqlite(tmp_path / "ours", tmp_path / "part", lambda _, m: "run" not in m.channel.topic)
    with pytest.raises(InputError, match=r"on /deixis/percept.*Missing: /deixis/run\."):
        taught([tmp_path / "part"])


def test_steps_that_do_not_fit_never_reach_a_learner(tmp_path):
    record(tmp_path, learner="q", steps=5)
    last = read_sessions([tmp_path], pytest.fail)[0].steps[-1]
    bag = BagWriter(tmp_path)
    bag.write("/deixis/percept", STEP.ros_type, 0, STEP.encode(replace(last, action=999)))
    bag.close()
    with pytest.raises(InputError, match="does not fit"):
        taught([tmp_path], learner="q")


def test_an_empty_bag_and_a_newer_format_are_refused(tmp_path):
    BagWriter(tmp_path / "empty").close()
    with pytest.raises(InputError, match="Messages found: none"):
        taught([tmp_path / "empty"])
    record(tmp_path / "newer", bag_format=2, steps=1)
    with pytest.raises(InputError, match="bag format 2"):
        taught([tmp_path / "newer"])


def test_pandas_opens_the_exported_tables(bags, tmp_path):
    task = tmp_path / "task.yaml"
    task.write_text("{name: '=1+1', cubes: {green: 1, red: 1}, goal: {holding: green}}")
    record(tmp_path / "lion", task=str(task), learner="lion", steps=20)
    paths = bags / "tower", tmp_path / "lion"
    result_of("bag", "export", *paths, "--out", tmp_path / "steps.csv")
    steps, totals = pd.read_csv(tmp_path / "steps.csv"), count_steps(read_sessions(paths, print))
    assert (len(steps), steps.arm_moved.sum()) == (totals["steps"], totals["arm_moves"])
    assert set(steps.task) == {"tower", "'=1+1"}
    assert set(steps[steps.ending == "solved"].reward) == {5.0}
    picks = steps[steps.arm_moved & (steps.action == "pick-up")]
    assert (picks.next_hand_full - picks.hand_full == 1).all()
    result_of("bag", "export", paths[0], "--table", "moves", "--out", tmp_path / "moves.csv")
    moves = pd.read_csv(tmp_path / "moves.csv")
    assert list(moves.before[1:]) == list(moves.after[:-1])


def test_a_bag_of_format_1_still_opens(tmp_path):
    [run] = result_of("bag", "info", FORMAT_1)["runs"]
    assert (run["task"], run["solved"], run["arm_moves"]) == ("blocks1", 1, 3)
    assert result_of("bag", "reread", FORMAT_1) == {"frames": 4, "disagreements": []}
    assert result_of("train", "--bag", FORMAT_1, "--out", tmp_path)["solved"] == 1


def test_rereading_lists_where_perception_disagrees(tmp_path):
    bag = BagWriter(tmp_path / "bag")
    for (topic, ros_type), time_ns, data in Bag(FORMAT_1, pytest.fail).messages():
        if topic == "/deixis/scene" and (seen := SIGHTING.decode(data)).scene.held == "red":
            data = SIGHTING.encode(replace(seen, scene=seen.scene._replace(held="blue")))
        bag.write(topic, ros_type, time_ns, data)
    bag.close()
    [found] = result_of("bag", "reread", tmp_path, "--out", tmp_path / "drawn")["disagreements"]
    assert found["today"] == found["recorded"].replace("blue", "red")
    assert (tmp_path / f"drawn/frame_{found['frame']}.png").is_file()
