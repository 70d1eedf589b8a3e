import copy
import os
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from deixis_ros.errors import InputError
from deixis_ros.executive.physical_world import PhysicalWorld
from deixis_ros.world.base import CUT_SHORT, GOING_ON, SOLVED
from deixis_ros.world.gym.single import WorldEnv
from deixis_ros.world.palette import STANDARD
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import ACTION_SETS, senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import BUILT_IN, load_task

BLOCKS, PILE, MAZE = (f"deixis_ros:{name}-v0" for name in ("Blocks", "Pile", "AliasedMaze"))
SENSES = [(view, actions) for view, sets in ACTION_SETS.items() for actions in sets]
NORTH, EAST, SOUTH = range(3)


def act(env, *names):
    return [env.step(env.senses.action_names.index(name)) for name in names][-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("view", "actions"), SENSES)
def test_every_task_passes_check_env(view, actions):
    for task in BUILT_IN:
        check_env(gymnasium.make(BLOCKS, task=task, view=view, actions=actions))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [PILE, MAZE])
def test_the_other_ids_pass_check_env(name):
    check_env(gymnasium.make(name))


@pytest.mark.parametrize(("view", "actions"), SENSES)
def test_an_environment_is_the_symbolic_world_of_its_seed(view, actions):
    env = gymnasium.make(BLOCKS, task="pile", view=view, actions=actions)
    world, endings = symbolic_world(env.task, env.senses, seed=7), set()
    percept, _ = env.reset(seed=7)
    world.reset()
    for action in np.random.default_rng(0).integers(env.action_space.n, size=1500):
        assert percept.tolist() == world.percept.tolist()
        assert percept in env.observation_space
        percept, *outcome = env.step(action)
        reward, ending, moved = world.step(action)
        assert outcome == [reward, ending == SOLVED, ending == CUT_SHORT, {"arm_moved": moved}]
        endings.add(ending)
        if ending != GOING_ON:
            percept, _ = env.reset()
            world.reset()
    assert endings == {GOING_ON, SOLVED} | ({CUT_SHORT} if view == "two-marker" else set())


def test_the_goal_terminates_and_nothing_but_a_reset_may_follow():
    env = gymnasium.make(BLOCKS, task="blocks1")
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    assert act(env, "focus-on-red")[1:] == (-0.1, False, False, {"arm_moved": False})
    assert act(env, "pick-up")[1:] == (-0.1, False, False, {"arm_moved": True})
    last = act(env, "move-focus-left", "put-down", "focus-on-green", "pick-up")
    assert last[1:] == (5.0, True, False, {"arm_moved": True})
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_a_disturbed_table_truncates_and_says_so():
    class Toppling:
        scene = Scene(((), ("green", "red"), ()))

        def look(self):
            return self.scene

        def move(self, move, resetting):
            self.scene = Scene((("red",), (), ("green",)))

    class OnTable(WorldEnv):
        def _begin(self, seed):
            world = PhysicalWorld(task, self.senses, 0, Toppling())
            world.reset()
            self._act = world.step

    task = load_task("blocks1")
    env = OnTable(senses_for(task), render_mode=None)
    env.reset()
    info = {"arm_moved": True, "interrupted": True}
    assert act(env, "focus-on-red", "pick-up")[2:] == (False, True, info)


def test_the_maze_is_aliased_solvable_and_limited_in_time():
    env = gymnasium.make(MAZE)
    env.reset()
    steps = [env.step(action) for action in (SOUTH, SOUTH, SOUTH, EAST)]
    assert steps[0][0].tolist() == steps[2][0].tolist() == [0, 0, 0, 1]
    assert [step[1:4] for step in steps] == [(-0.1, False, False)] * 3 + [(5.0, True, False)]
    env.reset()
    assert [env.step(NORTH)[2:4] for _ in range(200)] == [(False, False)] * 199 + [(False, True)]
    with pytest.raises(ResetNeeded):
        env.step(NORTH)


@pytest.mark.parametrize("action", [-1, 12, 2**70, np.uint64(2**63), 1.0, "1", None, [1, 2]])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env = gymnasium.make(BLOCKS)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(InputError, match="allowed: 0 to 11"):
        env.step(action)
    assert data_equivalence(env.step(np.array(4, np.int8)), twin.step(4))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"task": "towr"}, "tower"),
        ({"view": "narrow"}, "allowed: focused"),
        ({"view": "two-marker", "actions": "reduced"}, "allowed: original"),
    ],
)
def test_a_bad_choice_is_answered_with_the_good_ones(fields, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(BLOCKS, **fields)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_copy_goes_its_own_way(make, clone):
    env = make(BLOCKS, max_episode_steps=1000)
    env.reset(seed=3)
    env.action_space.seed(3)
    actions = [env.action_space.sample() for _ in range(10)]
    twin = clone(env)
    played = [[*map(each.step, actions), each.reset()] for each in (env, twin)]
    assert data_equivalence(*played, exact=True)


def test_renderings_show_the_scene_and_the_markers():
    text, picture = (
        gymnasium.make(BLOCKS, task="blocks2", render_mode=mode) for mode in ("ansi", "rgb_array")
    )
    for env in (text, picture):
        with pytest.raises(ResetNeeded):
            env.render()
        env.reset(seed=0)
        act(env, "focus-on-blue", "marker-to-focus", "focus-on-red", "pick-up")
    assert text.render().splitlines() == [
        "       v",
        "      [R]",
        *[""] * 3,
        " (B)   G",
        "  =    =    =",
        "[focus] (marker)",
        "Sees: hand full, focus colour red, focus held",
    ]
    red, green, blue = (
        np.argwhere((picture.render() == STANDARD.rgb(name)).all(axis=2)).mean(axis=0).round()
        for name in ("red", "green", "blue")
    )
    assert (green - red).tolist() == [4 * 48, 0]
    assert (green - blue).tolist() == [0, 48]


@pytest.mark.parametrize(
    ("name", "fields"),
    [(BLOCKS, {"max_episode_steps": 40}), (PILE, {}), (MAZE, {"render_mode": "ansi"})],
)
def test_the_vector_form_equals_single_environments_side_by_side(name, fields):
    native, sync = (gymnasium.make_vec(name, 5, mode, **fields) for mode in (None, "sync"))
    assert type(native).__name__ == "CompiledVectorEnv"
    assert native.observation_space == sync.observation_space
    native.action_space.seed(0)
    terminated = truncated = 0
    for seed in (11, None, [5, 4, 3, 2, 1]):
        assert data_equivalence(native.reset(seed=seed), sync.reset(seed=seed), exact=True)
        for _ in range(250):
            actions = native.action_space.sample() * [0, 1, 1, 1, 1]
            step = native.step(actions)
            assert data_equivalence(step, sync.step(actions), exact=True)
            terminated, truncated = terminated + step[2].sum(), truncated + step[3].sum()
        assert native.render() == sync.render()
    assert min(terminated, truncated) > 0


@pytest.mark.parametrize("actions", [[8, 12], [8, -1], [8], [8, 0, 0], [[8, 0]], [8.0, 0.0], None])
def test_bad_actions_step_no_world_of_a_vector(actions):
    envs = gymnasium.make_vec(BLOCKS, 2)
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    with pytest.raises(InputError, match="allowed: 2 integers from 0 to 11"):
        envs.step(actions)
    strided = np.array([8, 0, 5, 0], np.uint8)[::2]
    assert data_equivalence(envs.step(strided), twin.step([8, 5]), exact=True)


def test_unseeded_environments_differ():
    first, second = (gymnasium.make_vec(BLOCKS, 50).reset()[0] for _ in range(2))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("imports", ["gymnasium", "deixis_ros, gymnasium"])
def test_the_ids_work_whichever_is_imported_first_even_uncompiled(imports):
    script = f"""import {imports}
env, mazes = gymnasium.make({BLOCKS!r}), gymnasium.make_vec({MAZE!r}, 2)
tables = gymnasium.make_vec({BLOCKS!r}, 2)
env.reset(seed=0), mazes.reset(), tables.reset(seed=0)
print(env.step(5)[1], *mazes.step([0, 2])[1], *tables.step([5, 9])[1])"""
    plain = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=plain)
    assert printed.split() == [b"-0.1", b"-0.2", b"-0.1", b"-0.1", b"-0.2"]
