"""The world as `dyna-rules` has come to believe it, for other learners to train in."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled_method
from deixis_ros.errors import DeixisError
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.world.actions import PICK, PICK_TOP, PUT
from deixis_ros.world.base import Outcome
from deixis_ros.world.cells import can_exchange, hand_is_full, top
from deixis_ros.world.rules import NO_MOVE, begin_episode, column_aimed_at, is_covered, take_step
from deixis_ros.world.senses import Senses
from deixis_ros.world.start_sampling import sample_start
from deixis_ros.world.state import cells_of, colours_of, limits_for, new_state
from deixis_ros.world.task import Rewards, Setup


class ImaginedWorld(NamedTuple):
    """A `World` in which markers move as ever, and all that the arm does and earns was learned."""

    state: Record
    goal: np.ndarray
    percept: np.ndarray
    passes: np.ndarray  # [arm verb, hand is full, marker is covered, stack height]

    @compiled_method
    def reset(self) -> None:
        sample_start(self.state, self.goal)
        begin_episode(self.state, self.percept)

    @compiled_method
    def step(self, action: int) -> Outcome:
        state, column = self.state, NO_MOVE
        verb, marker = state.actions[action, 0], state.actions[action, 1]
        if verb >= PICK:
            cells, aimed_at = cells_of(state), column_aimed_at(state, action)
            hand_full, covered = (
                int(hand_is_full(cells)),
                int(marker >= 0 and is_covered(state, marker)),
            )
            expected = self.passes[verb - PICK, hand_full, covered, top(cells, aimed_at)]
            column = aimed_at if expected and can_exchange(cells, aimed_at) else NO_MOVE
        return take_step(state, self.goal, action, column, self.percept)


def imagined_world(model: DynaRules, senses: Senses, seed: int) -> ImaginedWorld:
    goal = model.goal()
    if goal is None:
        raise DeixisError("there is nothing to imagine: no reward was found; allow more arm moves")
    setup = _imagined_setup(model)
    expected = model.effects.expected()
    passes = np.zeros((PUT - PICK + 1, *expected.shape[1:]), bool)
    passes[[model.senses.actions[action].verb - PICK for action in model.arm_actions]] = expected
    passes[PICK_TOP - PICK] |= passes[0, :, :1]  # lifting a top is a pick of an uncovered cube
    state = new_state(setup, senses, seed, limits_for(setup, frozen=False))
    percept = np.zeros(len(senses.features), np.int8)
    return ImaginedWorld(state, goal.compiled(colours_of(state)), percept, passes)


def _imagined_setup(model: DynaRules) -> Setup:
    """One fixed start if most episodes began alike, or else random starts of the usual cubes."""
    [(start, times)] = Counter(model.starts).most_common(1)
    [(cubes, _)] = Counter(tuple(each.cubes) for each in model.starts).most_common(1)
    fixed = times > 1 and times > len(model.starts) / 2
    return Setup(
        name="imagined",
        slots=len(start.stacks),
        height=max(min(model.effects.height_limit, len(cubes)), *start.heights),
        start=start.stacks if fixed else None,
        cubes=None if fixed else Counter(cubes),
        rewards=Rewards(goal=model.rewards[0], step=model.rewards[1], failure=model.rewards[2]),
    )
