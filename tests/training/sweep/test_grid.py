import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import new_policy
from deixis_ros.training.curves import Curve, Point, write_table
from deixis_ros.training.loop import train
from deixis_ros.training.sweep.grid import load_grid
from deixis_ros.training.sweep.results import Sweep
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task

TASK = "cubes: {red: 1, green: 1}\ngoal: {holding: green}\n"


def grid_of(folder, text):
    (folder / "sweep.yaml").write_bytes(text.encode())
    return load_grid(folder / "sweep.yaml")


def folders_of(folder, text):
    return [job.folder for job in grid_of(folder, text).jobs]


def test_the_example_is_the_whole_product_of_its_lists():
    assert len(load_grid(Path(__file__).parents[3] / "examples/views.yaml").jobs) == 120


def test_a_learner_is_not_repeated_for_what_it_lacks(tmp_path):
    grid = grid_of(
        tmp_path,
        "learners: [q, dyna-rules]\nviews: [focused, propositional]\n"
        "actions: [original, reduced]\nparameters: {alpha: [0.1, 0.2, 0.10]}\nseeds: [4, 4]",
    )
    assert [job.choices.learner for job in grid.jobs] == ["q"] * 6 + ["dyna-rules"] * 3
    assert grid.notes == [
        "The propositional view has no reduced actions, so that pair is left out."
    ]


def test_a_learners_own_axes_replace_the_files_and_budgets_may_be_lists(tmp_path):
    text = "moves: [10, 20]\nlearners: [dyna-rules, {learner: q, steps: 5, imagine: [false, true]}]"
    assert [(job.choices.limits, job.choices.imagine) for job in grid_of(tmp_path, text).jobs] == [
        *(({"moves": 10}, False), ({"moves": 20}, False)),
        *(({"steps": 5}, False), ({"steps": 5}, True)),
    ]


def test_more_generated_goals_keep_the_first_ones(tmp_path):
    two, three = (folders_of(tmp_path, f"tasks: {{random: {count}}}") for count in (2, 3))
    assert three[:2] == two
    assert len(set(three)) == 3


def test_a_file_as_people_type_it_means_the_same_runs(tmp_path):
    clean = "tasks: [blocks1]\nlearners: [q]\nviews: [wide]\nseeds: [0, 1]\nsteps: 1000\n"
    typed = "\ufeffSteps: 1e3\r\nTasks: Blocks1 \r\nlearners: ' Q'\r\nviews: WIDE\r\nseeds: 2\r\n"
    assert folders_of(tmp_path, typed) == folders_of(tmp_path, clean)


@pytest.mark.parametrize(
    "change", ["steps: 5", "test_episodes: 5", "parameters: {gamma: 0.5}", "views: wide", ""]
)
def test_any_change_makes_another_run(tmp_path, change):
    (tmp_path / "mine.yaml").write_text(TASK)
    before = folders_of(tmp_path, "tasks: mine.yaml\nlearners: q\n")
    if not change:
        (tmp_path / "mine.yaml").write_text(f"{TASK}rewards: {{goal: 4}}")
    assert folders_of(tmp_path, f"tasks: mine.yaml\nlearners: q\n{change}") != before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "allowed keys: episodes, steps, arm_moves, moves"),
        ("task: tower", "unknown key 'task'; allowed: episodes, steps, arm_moves, moves"),
        ("test_points: 3\ntest_at: [5]", "test_points or test_at, not both"),
        ("tasks: []", "tasks: .*at least 1"),
        ("tasks: towr", "tasks: no task .*tower"),
        ("tasks: [tower, tower.yaml]", "two tasks are called tower"),
        ("learners: qq", "learners: unknown learner 'qq'; allowed: dyna-rules"),
        ("learners: this:Class", "if you trust .* add --learner this:Class"),
        ("views: narrow", "unknown view 'narrow'; allowed: focused"),
        ("learners: lion\nactions: reduced", "two-marker view allows only original"),
        ("learners: q\nparameters: {alfa: 1}", "unknown parameter 'alfa'; allowed: alpha"),
        ("learners: q\nparameters: {alpha: [0.1, 2]}", "of q: alpha: .* less than or equal to 1"),
        ("seeds: 0", "seeds: expected how many"),
        ("seeds: 99999999999", "seeds: expected how many"),
        ("seeds: [-1]", "seeds.0: "),
        ("steps: true", "steps.0: expected a number, not true"),
        ("resets: sometimes", "resets.0: unknown resets 'sometimes'; allowed: none, random"),
        ("tasks: {conditions: 2}", "tasks: give a name, a file, or generated goals"),
        ("tasks: {random: 5000}", "tasks.0.random: "),
        ("learners: q\nteacher: scripted", "no run is left"),
        ("learners: {learner: q, parameters: {beta: 1}}", "unknown parameter 'beta'"),
        ("learners: [q, sarsa]\nseeds: 5001", "10,002 runs; allowed: at most 10,000"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "tower.yaml").write_text(TASK)
    with pytest.raises(InputError, match=f"sweep.yaml: .*{message}"):
        grid_of(tmp_path, text)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="something other than a sweep"):
        Sweep(grid_of(tmp_path, "seeds: 1"), tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text('=+-@\t\r\n",;1aé ', min_size=1))
def test_text_stays_one_cell_of_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    write_table(path, ["name", "reward"], [[text, -1.5]])
    with path.open(newline="", encoding="utf-8") as file:
        _, (cell, reward) = csv.reader(file)
    assert (cell, reward) == (text if text[0] in "aé" else f"'{text}", "-1.5")


@pytest.mark.parametrize(
    ("budget", "axis", "marks"),
    [
        (Budget(steps=5000), "steps", range(0, 5001, 50)),
        (Budget(arm_moves=30, steps=10**9), "arm_moves", range(31)),
        (Budget(episodes=0), "episodes", [0]),
    ],
)
def test_a_curve_marks_even_parts_of_the_budget_and_changes_nothing(budget, axis, marks):
    task, curve = load_task("blocks1"), Curve()
    senses = senses_for(task)
    marked, plain = (
        (symbolic_world(task, senses, 0), new_policy("q", senses, 0).learner) for _ in range(2)
    )
    curve.train(*marked, budget)
    tally = train(*plain, budget)
    assert [getattr(point, axis) for point in curve.points] == list(marks)
    assert curve.points[-1][:5] == pytest.approx([tally[name] for name in Point._fields[:5]])
