"""G and U-Tree: their test, their growth, their values and their drawing."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from deixis_ros.learners.fringe import as_sample, compare, new_fringe
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.tree import new_tree
from deixis_ros.training.loop import train
from deixis_ros.world.maze import MAZE_SENSES, maze_world
from deixis_ros.world.senses import Feature
from deixis_ros.world.symbolic import symbolic_world
from tests.learners.teaching import BLOCKS1, BLUE, FOCUSED, GREEN, RED, TABLE, learner_of, teach

TREES = [("g", {}), ("u-tree", {"variant": "stale"}), ("u-tree", {"variant": "exact"})]
COLOUR = 2


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 300), st.sampled_from([2, 5, 1000]))
def test_the_fringe_agrees_with_scipy_s_statistic(seed, count, distinct_values):
    rng = np.random.default_rng(seed)
    histories = rng.integers((2, 3), size=(count, 2), dtype=np.int8)
    actions = rng.integers(2, size=count, dtype=np.int8)
    values = (rng.integers(distinct_values, size=count) - histories[:, 1] * actions) / 10
    tree = new_tree([Feature("bit"), Feature("trit", ("a", "b", "c"))], 2, 100, 100)
    fringe = new_fringe(tree, count)
    fringe.samples[:] = list(map(as_sample, values, range(count)))
    compare(tree, fringe, count, (histories, actions), (0, 2))

    expected = np.zeros(2)
    for entry, answer, parent in itertools.product(
        range(2), range(3), (actions >= 0, actions == 0, actions == 1)
    ):
        child = parent & (histories[:, entry] == answer)
        n, m = child.sum(), parent.sum()
        if n >= 20 and m >= 40:
            distance = ks_2samp(values[child], values[parent], method="asymp").statistic
            expected[entry] = min(expected[entry], np.log(2) - 2 * distance**2 * n * m / (n + m))
    np.testing.assert_allclose(fringe.log_p, expected, atol=1e-9)


def test_g_s_root_learns_by_sarsa():
    learner = learner_of("g", alpha=0.5, gamma=0.5)
    teach(learner, RED, (2, 8, None))
    teach(learner, RED, (1, 2, None))
    teach(learner, RED, (0, 1, GREEN), (1, 3, None))
    assert learner.knowledge()["values"][0, :3].tolist() == [0.75, 2, 4]


@pytest.mark.parametrize(("name", "parameters"), TREES)
def test_a_tree_splits_on_what_matters_and_is_drawn(name, parameters):
    learner, rng = learner_of(name, history=0, **parameters), np.random.default_rng(0)
    for _ in range(1000):
        percept, action = (RED, GREEN)[rng.integers(2)].copy(), int(rng.integers(2))
        percept[4:] = rng.integers(2, size=4)
        teach(learner, percept, (action, (1 + action) * (percept[COLOUR] == 1 + action), None))
    assert learner.explain(FOCUSED).splitlines()[2:] == [
        "focus colour?",
        "├─ red: move-focus-up (worth 1.0)",
        "└─ green: move-focus-down (worth 2.0)",
    ]


def test_u_tree_s_values_are_those_of_its_counted_model():
    learner = learner_of("u-tree", history=0, gamma=0.5)
    for _ in range(100):
        teach(learner, RED, (0, 1, RED), (0, 3, None))
    # A try pays 2 on average and goes on half the time: Q = 2 + 0.5 * 0.5 * Q.
    assert learner.knowledge()["values"][:, 0] == pytest.approx([8 / 3])


@pytest.mark.parametrize(("variant", "splits"), [("stale", 0), ("exact", 1)])
def test_only_the_exact_variant_sees_what_a_split_would_reveal(variant, splits):
    """Red and blue stay so for long, and pay alike but for rare rewards that only red gets."""
    learner = learner_of("u-tree", history=0, variant=variant)
    for _ in range(2):
        teach(learner, RED, *[(0, step == 0, RED) for step in range(50)])
        teach(learner, BLUE, *[(0, 0, BLUE)] * 50)
    assert learner.knowledge()["splits"].tolist() == [[0, COLOUR]] * splits


@pytest.mark.parametrize(("name", "parameters"), TREES)
def test_trees_find_the_way_through_the_maze(name, parameters):
    totals = []
    for seed in range(5):
        learner = learner_of(name, MAZE_SENSES, seed, **parameters)
        train(maze_world(), learner, Budget(steps=20_000))
        totals.append(train(maze_world(), learner.frozen(seed), Budget(steps=100)).reward)
    assert np.median(totals) == pytest.approx(117.5)


@pytest.mark.parametrize(("name", "parameters"), TREES)
def test_growth_stops_at_the_limit_which_counts_the_fringe(name, parameters):
    learner = learner_of(name, max_nodes=1500, **parameters)
    train(symbolic_world(BLOCKS1, FOCUSED, 0), learner, Budget(steps=30_000))
    sizes = np.array([*FOCUSED.sizes, *[13, *FOCUSED.sizes] * 2])
    unused, nodes = {0: sizes.sum()}, 1
    for node, entry in learner.knowledge()["splits"]:
        left = unused.pop(node) - sizes[entry]
        unused.update(dict.fromkeys(range(nodes, nodes + sizes[entry]), left))
        nodes += sizes[entry]
    assert 1400 < nodes + sum(unused.values()) == learner.tree.growth.with_fringe <= 1500


def test_u_tree_forgets_the_older_half_of_a_full_memory():
    learner = learner_of("u-tree", history=0, max_instances=1000)
    for step in range(1100):
        teach(learner, TABLE, (0, step, None))
    assert learner.knowledge()["rewards"].tolist() == list(range(500, 1100))
    assert learner.knowledge()["values"][0, 0] == pytest.approx(799.5)
