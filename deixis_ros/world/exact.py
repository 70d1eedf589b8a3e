"""A small task written out as a finite MDP, by running the world's own rules from every state."""

import itertools
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from deixis_ros.compiled import Record, compiled, compiled_with_allocation
from deixis_ros.errors import InputError
from deixis_ros.world.actions import FIND, FOCUS, MARKER, NAMED, UNDER_HAND
from deixis_ros.world.base import SOLVED
from deixis_ros.world.cells import AIR, hand_is_full
from deixis_ros.world.finite import Mdp
from deixis_ros.world.markers import mark, mark_nth
from deixis_ros.world.patterns import holds
from deixis_ros.world.percepts import perceive
from deixis_ros.world.rules import begin_episode
from deixis_ros.world.senses import PROPOSITIONAL, Senses
from deixis_ros.world.starts import every_start
from deixis_ros.world.state import ANY_BLOCK, FIXED, EpisodeLimits, list_blocks, place
from deixis_ros.world.symbolic import SymbolicWorld, symbolic_world
from deixis_ros.world.task import Task

MAX_STATES = 600_000
BATCH_BYTES = 2**24


def exact_mdp(task: Task, senses: Senses) -> Mdp:
    """For a task with a fixed start. Propositional names are given once: all namings are alike."""
    if task.start is None:
        raise InputError(f"task {task.name}: exact figures need a fixed `start`")
    return write_out(task, senses)[0]


def write_out(task: Task, senses: Senses) -> tuple[Mdp, np.ndarray]:
    """The MDP, and each state's key for `restore`.

    Where starts are random, every possible one counts as equally likely. All else is exact.
    """
    world, actions = symbolic_world(task, senses, 0, EpisodeLimits()), len(senses.actions)
    starts = Counter(_start_keys(world, task, senses))
    numbers = {key: number for number, key in enumerate(starts)}
    width, done, batches = _key_length(world.state), 0, []
    most_outcomes = actions + 2 * (task.slots + len(task.first_scene.cubes))  # two markers search
    while done < len(numbers) <= MAX_STATES:
        batch = itertools.islice(numbers, done, done + BATCH_BYTES // (width * most_outcomes))
        keys = np.frombuffer(bytearray().join(batch), np.int8).reshape(-1, width)
        outcomes, *found = _expand(world, keys, actions, most_outcomes)
        met = outcomes.view(f"V{width}").ravel().tolist()
        successors = np.array([numbers.setdefault(key, len(numbers)) for key in met], np.int32)
        batches.append((keys, successors, *found))
        done += len(keys)
    _check_size(task, len(numbers))
    keys, successors, counts, rewards, moves_arm, percepts = map(
        np.concatenate, zip(*batches, strict=True)
    )
    counts = counts.ravel()
    entries = 1 / np.repeat(counts, counts), successors, np.append(0, counts.cumsum())
    transitions = sparse.csr_array(entries, shape=(rewards.size, done))
    chances = np.pad(list(starts.values()), (0, done - len(starts))) / starts.total()
    return Mdp(transitions, rewards, chances, percepts, moves_arm), keys


def _check_size(task: Task, states: int) -> None:
    if states > MAX_STATES:
        raise InputError(
            f"task {task.name}: it has more than the {MAX_STATES:,} states allowed; "
            "use fewer cubes or slots"
        )


def _start_keys(world: SymbolicWorld, task: Task, senses: Senses) -> Iterator[bytes]:
    key, blocks = np.zeros(_key_length(world.state), np.int8), int(world.state.counts[ANY_BLOCK])
    states_a_scene = blocks**2 if senses.is_deictic else task.slots
    scenes = list(itertools.islice(every_start(task), MAX_STATES // states_a_scene + 1))
    _check_size(task, len(scenes) * states_a_scene)
    for scene in scenes:
        place(world.state, scene)
        begin_episode(world.state, world.percept)
        if not holds(world.goal, world.cells(scene)):
            for _ in _each_marking(world, senses):
                _store(world.state, key)
                yield key.tobytes()


def _each_marking(world: SymbolicWorld, senses: Senses) -> Iterator[None]:
    """Put the markers in each of their equally likely starting places in turn."""
    state = world.state
    if senses.view == "propositional":
        blocks = [(each, nth) for each in range(AIR) for nth in range(state.counts[each])]
        for name, (colour, nth) in enumerate(blocks):
            mark_nth(state, NAMED + name, colour, nth)
        yield
    elif senses.view == "scene" or (senses.view == "two-marker" and 0 in world.scene.heights):
        yield
    else:
        for focus, marker in itertools.product(range(state.counts[ANY_BLOCK]), repeat=2):
            mark_nth(state, FOCUS, ANY_BLOCK, focus)
            mark_nth(state, MARKER, ANY_BLOCK, marker)
            yield


@compiled_with_allocation
def _expand(
    world: SymbolicWorld, keys: np.ndarray, actions: int, most_outcomes: int
) -> tuple[np.ndarray, ...]:
    """Try every action in every state. An action's outcomes are equally likely."""
    state, shape, found = world.state, (len(keys), actions), 0
    outcomes = np.empty((len(keys) * most_outcomes, keys.shape[1]), np.int8)
    counts, rewards = np.zeros(shape, np.int32), np.zeros(shape)
    moves_arm = np.zeros(shape, np.bool_)
    percepts = np.zeros((len(keys), len(world.percept)), np.int8)
    for row in range(len(keys)):
        restore(state, keys[row])
        perceive(state, percepts[row])
        for action in range(actions):
            restore(state, keys[row])
            rewards[row, action], ending, moves_arm[row, action] = world.step(action)
            if ending != SOLVED:
                counts[row, action] = _store_outcomes(state, action, outcomes[found:])
                found += counts[row, action]
    return outcomes[:found], counts, rewards, moves_arm, percepts


@compiled
def _store_outcomes(state: Record, action: int, keys: np.ndarray) -> int:
    """Only a search for a colour can end in more than one way."""
    marker, colour = state.actions[action, 1], state.actions[action, 2]
    choices = int(state.counts[colour]) if state.actions[action, 0] == FIND else 0
    for nth in range(max(choices, 1)):
        if choices:
            mark_nth(state, marker, colour, nth)
        _store(state, keys[nth])
    return max(choices, 1)


def _key_length(state: Record) -> int:
    return int(2 * state.marker_count + (state.slots + 1) * state.height)


@compiled
def _store(state: Record, key: np.ndarray) -> None:
    """A key is the markers, then the cells."""
    is_random_deictic = state.start_kind != FIXED and state.view_kind != PROPOSITIONAL
    if is_random_deictic and not hand_is_full(state.cells):
        mark(state, UNDER_HAND, 1, 0)  # it matters to nothing, and would multiply the states
    for marker in range(state.marker_count):
        key[2 * marker], key[2 * marker + 1] = state.markers[marker, 0], state.markers[marker, 1]
    cells = key[2 * state.marker_count :]
    for column in range(state.slots + 1):
        for level in range(state.height):
            cells[column * state.height + level] = state.cells[column, level + 1]


@compiled
def restore(state: Record, key: np.ndarray) -> None:
    """Put a world in the state that a key stands for."""
    for marker in range(state.marker_count):
        mark(state, marker, key[2 * marker], key[2 * marker + 1])
    cells = key[2 * state.marker_count :]
    for column in range(state.slots + 1):
        for level in range(state.height):
            state.cells[column, level + 1] = cells[column * state.height + level]
    list_blocks(state)
