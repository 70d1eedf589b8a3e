"""Building a mental scene from glances, and keeping track of the focus in it."""

import itertools
from collections.abc import Generator

import numpy as np

from deixis_ros.compiled import new_record
from deixis_ros.errors import InputError
from deixis_ros.world import actions
from deixis_ros.world.actions import FOCUS, MARKER
from deixis_ros.world.cells import MAX_HEIGHT, MAX_SLOTS, TABLE
from deixis_ros.world.markers import glance, mark
from deixis_ros.world.palette import MAX_COLOURS
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses
from deixis_ros.world.state import STATE, place, set_colours

HAND_FULL, FOCUS_COLOUR, FOCUS_HELD = 1, 2, 3  # in the focused and the wide view alike
MAX_GUESSES_AT_THE_HAND = 300


class SceneScanner:
    """Either a scan is under way and `next_glance` goes on with it, or `scene` is known."""

    def __init__(self, senses: Senses) -> None:
        if senses.view not in ("focused", "wide"):
            raise InputError(
                f"dyna-rules cannot scan the {senses.view} view; allowed: focused, wide"
            )
        self._actions = senses.actions
        self._numbers = {name: number for number, name in enumerate(senses.action_names)}
        sides = ("above", "below", "left", "right")
        self._adjacency = [name.endswith(sides) for name in senses.feature_names]
        # A table may hold colours that these senses have no name for. They are told apart by code.
        unnamed = range(len(senses.colours) + 1, MAX_COLOURS + 1)
        self.colours = (*senses.colours, *(f"colour-{code}" for code in unnamed))
        self._names = ("table", *self.colours)
        self._mental = new_record(STATE)
        set_colours(self._mental, self.colours)
        self._percept, self._reward = np.zeros(len(senses.features), np.int8), 0.0
        self.step_reward = self.failure_reward = np.nan
        self.scene: Scene | None = None
        self.next_glance = 0

    def look_again(self, percept: np.ndarray, probably_held: str | None = None) -> None:
        self.scene, self._percept = None, percept
        self._scan = self._scanning(probably_held)
        self.next_glance = next(self._scan)

    def follow(self, action: int, reward: float, percept: np.ndarray) -> None:
        """Take in a glance. One that loses the focus or belies the scene starts a new scan."""
        self._percept, self._reward = percept, reward
        if self.scene is not None:
            if not self._keeps_track(action):
                self.look_again(percept, self.scene.held)
        elif action != self.next_glance:
            self.look_again(percept)
        else:
            try:
                self.next_glance = next(self._scan)
            except StopIteration as finished:
                self._adopt(finished.value)

    @property
    def focus(self) -> tuple[int, int]:
        """Its slot and level, where level 0 is the table."""
        column, level = self._mental.markers[FOCUS].tolist()
        return column - 1, level

    def glance_towards(self, slot: int, level: int) -> int | None:
        """None once the focus is there. It travels on the table, where every action set lets it."""
        at_slot, at_level = self.focus
        if (at_slot, at_level) == (slot, level):
            return None
        if at_slot == slot or at_level > 0:
            way = "up" if at_slot == slot and at_level < level else "down"
        else:
            way = "right" if at_slot < slot else "left"
        return self._numbers[f"move-focus-{way}"]

    def _adopt(self, scene: Scene) -> None:
        if len(scene.stacks) > MAX_SLOTS or max(scene.heights) > MAX_HEIGHT:
            self.look_again(self._percept)
            return
        self.scene = scene
        self._mental.slots, self._mental.height = len(scene.stacks), MAX_HEIGHT
        place(self._mental, scene)
        mark(self._mental, FOCUS, len(scene.stacks), 0)

    def _keeps_track(self, action: int) -> bool:
        _, verb, marker, argument = self._actions[action]
        if marker == MARKER:
            return True
        if verb in (actions.FIND, actions.JOIN):
            return False
        glance(self._mental, verb, marker, argument)
        return self._mental.cells[tuple(self._mental.markers[FOCUS])] == self._percept[FOCUS_COLOUR]

    def _scanning(self, probably_held: str | None) -> Generator[int, None, Scene]:
        """Read the hand, then each stack from left to right. Ends on the last slot's table."""
        held = (
            (yield from self._reading_the_hand(probably_held)) if self._percept[HAND_FULL] else None
        )
        yield self._numbers["focus-on-table"]
        if np.isnan(self.step_reward):
            yield from self._learning_what_failure_costs()
        while (yield from self._moving("left")):
            pass
        stacks = [(yield from self._reading_a_stack())]
        while (yield from self._moving("right")):
            stacks.append((yield from self._reading_a_stack()))
        return Scene(tuple(stacks), held)

    def _learning_what_failure_costs(self) -> Generator[int, None, None]:
        """The focus has just gone to the table, which always works. Going lower never does."""
        step_reward = self._reward
        yield self._numbers["move-focus-down"]
        self.step_reward, self.failure_reward = step_reward, self._reward
        if step_reward == self._reward and "marker-to-focus" not in self._numbers:
            raise InputError(
                "dyna-rules cannot tell a failed glance: use --actions original, or a task whose "
                "rewards for failure and step differ"
            )

    def _reading_the_hand(self, probably_held: str | None) -> Generator[int, None, str]:
        """Only a lucky jump to a colour lands on the held cube."""
        jumps = [
            number
            for number, action in enumerate(self._actions)
            if action.verb == actions.FIND and action.argument != TABLE
        ]
        for jump in itertools.islice(itertools.cycle(jumps), MAX_GUESSES_AT_THE_HAND):
            if self._percept[FOCUS_HELD]:
                return self._names[self._percept[FOCUS_COLOUR]]
            if probably_held:
                break
            yield jump
        return probably_held or self.colours[len(jumps) % MAX_COLOURS]  # the first with no jump

    def _reading_a_stack(self) -> Generator[int, None, tuple[str, ...]]:
        colours = []
        while (yield from self._moving("up")):
            colours.append(self._names[self._percept[FOCUS_COLOUR]])
        for _ in colours:
            yield self._numbers["move-focus-down"]
        return tuple(colour for colour in colours if colour != "table")

    def _moving(self, way: str) -> Generator[int, None, bool]:
        """Whether the focus moved: told by the reward if it can be, or by a marker left behind."""
        reward_tells = self.step_reward != self.failure_reward
        if not reward_tells:
            yield self._numbers["marker-to-focus"]
        yield self._numbers[f"move-focus-{way}"]
        if reward_tells:
            return self._reward != self.failure_reward
        return bool(self._percept[self._adjacency].any())
