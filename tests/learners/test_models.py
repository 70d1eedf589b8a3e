"""The maze, finite worlds and dynamic programming."""

import numpy as np
import pytest

from deixis_ros.errors import InputError
from deixis_ros.learners.dynamic_programming import policy_iteration, value_iteration, warm_start
from deixis_ros.world.base import GOING_ON, SOLVED
from deixis_ros.world.exact import exact_mdp
from deixis_ros.world.finite import finite_world
from deixis_ros.world.maze import CELLS, MAZE_SENSES, maze_mdp, maze_world
from tests.learners.teaching import BLOCKS1, FOCUSED, learner_of, value

NORTH, EAST, SOUTH, WEST = range(4)
MAZE_VALUES = {"5": 5, "4": 4.4, "7": 4.4, "2": 3.86, "1": 3.374, "3": 3.374}


def test_a_walk_through_the_maze():
    world, seen = maze_world(), []
    world.reset()
    for action in (NORTH, SOUTH, EAST, WEST, SOUTH, SOUTH, EAST):
        seen.append((*world.step(action)[:2], CELLS[world.state[0]], world.percept.tolist()))
    assert seen == [
        (-0.2, GOING_ON, "1", [1, 1, 0, 1]),
        (-0.1, GOING_ON, "2", [0, 0, 0, 1]),
        (-0.1, GOING_ON, "3", [1, 1, 1, 0]),
        (-0.1, GOING_ON, "2", [0, 0, 0, 1]),
        (-0.1, GOING_ON, "4", [0, 1, 0, 1]),
        (-0.1, GOING_ON, "5", [0, 0, 0, 1]),
        (5.0, SOLVED, "6", [1, 1, 1, 0]),
    ]
    assert maze_mdp().best_total(100) == pytest.approx(117.5)


def test_a_finite_world_draws_starts_and_outcomes_by_their_chances():
    mdp, action = exact_mdp(BLOCKS1, FOCUSED), FOCUSED.action_names.index("focus-on-table")
    world, reached = finite_world(mdp, seed=0), np.zeros(len(mdp.starts))
    for _ in range(6000):
        world.reset()
        world.step(action)
        reached[world.state[0]] += 1 / 6000
    expected = mdp.starts @ mdp.transitions[action :: len(FOCUSED.actions)]
    np.testing.assert_allclose(reached, expected, atol=0.012)
    assert np.count_nonzero(reached) == 15


def test_both_iterations_find_the_values_of_the_maze():
    *_, (policy, values) = policy_iteration(maze_mdp())
    expected = [MAZE_VALUES[cell] for cell in CELLS[:-1]]
    assert values == pytest.approx(expected)
    assert value_iteration(maze_mdp()).max(axis=1) == pytest.approx(expected)
    assert policy.tolist() == [SOUTH, SOUTH, WEST, SOUTH, EAST, NORTH]


@pytest.mark.parametrize("gamma", [1, -0.1, float("nan")])
def test_a_discount_that_may_never_converge_is_refused(gamma):
    with pytest.raises(InputError, match="gamma"):
        value_iteration(maze_mdp(), gamma)


@pytest.mark.parametrize("name", ["q", "n-step-q", "sarsa", "dyna"])
def test_a_warm_start_averages_the_states_that_look_alike(name):
    learner = learner_of(name, MAZE_SENSES, history=0)
    warm_start(learner, maze_mdp())
    in_1, in_2_or_5 = maze_mdp().percepts[:2]
    assert value(learner, in_1, SOUTH) == pytest.approx(3.374)
    assert value(learner, in_2_or_5, EAST) == pytest.approx((5 - 0.1 + 0.9 * 3.374) / 2)
    with pytest.raises(InputError, match="history=0"):
        warm_start(learner_of(name, MAZE_SENSES), maze_mdp())
