"""A Dyna whose model is rules: it scans the scene, learns what moves do and what pays, and plans.

Finney, Gardiol, Kaelbling and Oates (2002) close by proposing this outline: estimate the state,
learn a relational model with deictic names, and plan with it. The design is ours. It knows how its
own markers move, and spends glances freely, since only arm moves take time.
"""

import copy
import logging
from collections import deque

import numpy as np

from deixis_ros.learners.base import Knowledge
from deixis_ros.learners.relational import exploration
from deixis_ros.learners.relational.alternatives import with_alternatives
from deixis_ros.learners.relational.effects import CUBE_PASSES, Effects
from deixis_ros.learners.relational.hypotheses import FORMAT_1, MOVED, SHOWN, STARTED, Example
from deixis_ros.learners.relational.planner import FrozenPlanner
from deixis_ros.learners.relational.posterior import MAX_EXAMPLES, Guess, RulePosterior
from deixis_ros.learners.relational.wording import PUZZLED, say_effects, say_posterior
from deixis_ros.world.cells import MAX_HEIGHT, pack_scenes, to_scene, unpack_scenes
from deixis_ros.world.goal import Goal
from deixis_ros.world.predicates import Condition, Formula
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses

RIVAL_ODDS = 16  # a frozen policy falls back on rules that are at most so many times less likely
MAX_RIVALS = 3
MAX_STARTS = 100
REMEMBERED_GOALS = 16  # rewarded scenes to fall back on, when no rule fits

WORTHWHILE_BITS = 0.02  # of the best scene; below this, it earns reward instead of experimenting
CHECK_AFTER = 20  # moves without reward, after which a sure learner checks that its goal still pays
FORGET_LIMITS_AFTER = 100  # and after which it tries again to stack higher
GIVE_UP_AFTER = 300  # and after which it gives up
MAX_UNSURE_MOVES = 1000


class DynaRules(FrozenPlanner):
    """The learner. Its seed does not matter: what it samples is seeded by its examples.

    `sure` says that no experiment would tell it more, and `gave_up` why it never will be.
    """

    def __init__(self, senses: Senses, seed: int) -> None:
        super().__init__(senses, [], Effects(sum(each.moves_at_marker for each in senses.actions)))
        self.posterior = RulePosterior()
        self.starts: list[Scene] = []
        self.rewards = np.zeros(3)  # for the goal, a step and a failure
        self.taught_height = MAX_HEIGHT  # of the table that a teacher's examples stood on
        self.sure = False
        self._moves = self._dry_moves = 0  # in this run, and since the last reward
        self._expected: list[bool] = []  # whether each move of the plan should be rewarded
        self._last_seen: Scene | None = None
        self._recent_cubes: deque[list[str]] = deque(maxlen=3)
        self._scan_is_trusted = self._said_puzzled = self._was_recalled = False
        self._reward_resets = False
        self._out_of_reach: set[Formula] = set()
        # Each holds the last surprise and the height limit from when that phase began.
        self._settled_since: tuple[int, int] | None = None
        self._resting_since: tuple[int, int] | None = None

    @property
    def gave_up(self) -> str | None:
        advice = "Show it an example instead: `deixis teach`, or `deixis train --examples`."
        if self._dry_moves >= GIVE_UP_AFTER:
            return f"dyna-rules found no reward in {self._dry_moves} moves. {advice}"
        if self._moves >= MAX_UNSURE_MOVES and not self.sure:
            return f"dyna-rules is not sure of the goal after {self._moves} moves. {advice}"
        return None

    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        super().observe(action, reward, percept, ended)
        # The episode's end leaves no time for a scan, so the rewarded scene is the predicted one.
        if ended and self._predicted and self._scan_is_trusted:
            attempt, change, scene = self._predicted
            self.effects.learn(attempt, change)
            self._remember(Example(scene, bool(reward >= self.scanner.step_reward)))
            self.rewards[0] = reward

    def _after_scan(self, scene: Scene) -> None:
        moved = self._predicted is not None and self._predicted[1:] == (CUBE_PASSES, scene)
        super()._after_scan(scene)
        self.rewards[1:] = self.scanner.step_reward, self.scanner.failure_reward
        # Cubes seldom change colour. A misread one would be the only evidence between two rules
        # that agree on every real scene, so a new set of cubes counts from its second sighting.
        self._scan_is_trusted = scene.cubes in self._recent_cubes or not self._recent_cubes
        self._recent_cubes.append(scene.cubes)
        if self._scan_is_trusted and self._last_seen is None:
            self._note_start(scene)
        elif self._scan_is_trusted and moved:
            self._remember(Example(scene, False))
        if moved and self._expected and self._expected.pop(0):
            self._plan = None
        self._last_seen = scene

    def _note_start(self, scene: Scene) -> None:
        """A scene that was laid out anew seldom meets the goal, though no reward says so."""
        last = self.posterior.examples[-1] if self.posterior.examples else None
        carried_on = last is not None and last.scene == scene
        if last and last.rewarded and not self._was_recalled:
            self._reward_resets = not carried_on
        if not carried_on:
            self.starts = [*self.starts, scene][-MAX_STARTS:]
            self._remember(Example(scene, False, STARTED))

    def _remember(self, example: Example) -> None:
        self.posterior.learn(example, new_session=self._was_recalled)
        self.effects.see(example.scene)
        self._was_recalled = False
        if example.source == MOVED:
            self._moves += 1
            self._dry_moves = 0 if example.rewarded else self._dry_moves + 1
            if self._dry_moves % FORGET_LIMITS_AFTER == FORGET_LIMITS_AFTER - 1:
                self.effects.forget_limits()
                self._out_of_reach.clear()

    def begin_episode(self) -> None:
        self._last_seen = None

    def make_plan(self, scene: Scene) -> list[int]:
        """An experiment if one is worth making, or else the way to a reward or a new scene."""
        posterior, self._expected = self.posterior, []
        if not posterior.knows_table_of(scene):  # probably misread: the next scan will tell
            return exploration.plan_for_novelty(scene, (), self.effects)
        experiment, was_rewarded = self._experiment(scene), self._dry_moves < self._moves
        settled, puzzled = experiment.peak_bits < exploration.SURE_BITS, posterior.is_puzzled
        self.sure = settled and was_rewarded and not puzzled
        if puzzled and not self._said_puzzled:
            logging.getLogger(__name__).warning(PUZZLED)
            self._said_puzzled = True
        must_check = settled and (not was_rewarded or self._dry_moves >= CHECK_AFTER)
        if (must_check or not experiment.slots) and (plan := self._plan_for_reward(scene)):
            return plan
        self._expected = list(experiment.rewarded)
        met = {each.scene for each in posterior.examples}
        return experiment.slots or exploration.plan_for_novelty(scene, met, self.effects)

    def _experiment(self, scene: Scene) -> exploration.ExperimentPlan:
        """Once the posterior has settled, it also tries what else might pay.

        Once nothing is worth trying, the search rests until something unexpected happens.
        """
        posterior, effects = self.posterior, self.effects
        if self._resting_since == (now := (posterior.last_surprise, effects.height_limit)):
            return exploration.NO_EXPERIMENT
        self._resting_since = None
        found, present = posterior.hypotheses(), posterior.present_examples
        if is_searching := not any(each.rewarded for each in present):
            found = exploration.tempered(found, present)
        elif self._settled_since == now:
            found = with_alternatives(found, present, effects.height_limit)
        table = effects, self._reward_resets, self._out_of_reach
        best = exploration.best_experiment(scene, found, posterior.examples, *table)
        has_settled = best.peak_bits < exploration.SURE_BITS and not is_searching
        if has_settled and self._settled_since != now:
            self._settled_since = now
            return self._experiment(scene)
        if best.peak_bits >= WORTHWHILE_BITS or (is_searching and best.slots):
            return best
        self._resting_since, self.goals = now, self.likely_goals()
        return exploration.NO_EXPERIMENT

    def _plan_for_reward(self, scene: Scene) -> list[int]:
        goals = self.goals if self._resting_since else self.likely_goals()
        plan = exploration.plan_for(scene, goals[0], self.effects) if goals else []
        self._expected = [move == len(plan) - 1 for move in range(len(plan))]
        return plan

    def best_question(self) -> tuple[Scene, float]:
        """The imagined scene on which a teacher's verdict would tell most, and how many bits."""
        found, examples = self.posterior.hypotheses(), self.posterior.examples
        cells, bits = exploration.most_telling_scene(found, examples, self.taught_height)
        return to_scene(cells, found.vocabulary.colours), bits

    def guesses(self) -> list[Guess]:
        """The likeliest rules that differ on this table, best first."""
        return self.posterior.guesses(min(self.effects.height_limit, self.taught_height))

    def goal(self) -> Goal | None:
        """The likeliest rule as a task's goal, once anything has been rewarded."""
        return next((Goal.of(each.formula) for each in self.guesses()), None)

    def likely_goals(self) -> list[Formula]:
        """What a frozen policy tries, in turn."""
        guesses = self.guesses()[: 1 + MAX_RIVALS]
        close = [g.formula for g in guesses if g.probability * RIVAL_ODDS >= guesses[0].probability]
        if not self.posterior.is_puzzled:
            return close
        latest = {each.scene: each.rewarded for each in self.posterior.examples}
        paid = [scene for scene, rewarded in latest.items() if rewarded][-REMEMBERED_GOALS:]
        return [tuple(map(_exactly, paid)), *close] if paid else close

    def frozen(self, seed: int) -> FrozenPlanner:
        return FrozenPlanner(self.senses, self.likely_goals(), copy.deepcopy(self.effects))

    def told(self, goal: Goal) -> FrozenPlanner:
        """An agent for a given goal. What it finds out about picking and putting is kept here."""
        return FrozenPlanner(self.senses, [goal.formula()], self.effects)

    def adopt_effects(self, other: "DynaRules") -> None:
        """Take over how to pick and put, but no height limit: that belongs to a table."""
        if self.senses.spec.actions == other.senses.spec.actions:
            self.effects.counts[:] = other.effects.counts
            self.effects.forget_limits()

    def knowledge(self) -> Knowledge:
        """Experience, not conclusions: a later release may draw better ones from it."""
        examples, colours = self.posterior.examples, self.scanner.colours
        return {
            "scenes": pack_scenes([each.scene for each in examples], colours),
            "rewarded": np.array([each.rewarded for each in examples], bool),
            "sources": np.array([each.source for each in examples], np.int8),
            "sessions": np.array(self.posterior.sessions, np.int64),
            "taught_height": np.array(self.taught_height),
            "starts": pack_scenes(self.starts, colours),
            "effects": self.effects.counts,
            "rewards": self.rewards,
        }

    def recall(self, knowledge: Knowledge) -> None:
        """A policy of format 1 has no `sources`, `sessions` or `taught_height`."""
        if len(knowledge["scenes"]) > MAX_EXAMPLES or len(knowledge["starts"]) > MAX_STARTS:
            raise ValueError(f"more than the {MAX_EXAMPLES} scenes or {MAX_STARTS} starts allowed")
        scenes = unpack_scenes(knowledge["scenes"], self.scanner.colours)
        sources = [int(each) for each in knowledge.get("sources", [FORMAT_1] * len(scenes))]
        self.taught_height = int(knowledge.get("taught_height", MAX_HEIGHT))
        is_sound = all(STARTED <= each <= SHOWN for each in sources) and all(
            s.cubes for s in scenes
        )
        if not (is_sound and 1 <= self.taught_height <= MAX_HEIGHT):
            raise ValueError("the examples are damaged")
        rows = zip(scenes, map(bool, knowledge["rewarded"]), sources, strict=True)
        sessions = [int(each) for each in knowledge.get("sessions", ())]
        self.posterior = RulePosterior([Example(*row) for row in rows], sessions)
        for scene in scenes:
            self.effects.see(scene)
        self.starts = unpack_scenes(knowledge["starts"], self.scanner.colours)
        self.effects.counts[:], self.rewards[:] = knowledge["effects"], knowledge["rewards"]
        self._was_recalled = True

    def explain(self, senses: Senses) -> str:
        names = [senses.action_names[action] for action in self.arm_actions]
        goal = say_posterior(self.posterior, self.guesses())
        return "\n".join([*goal, "", *say_effects(self.effects, names)])


def _exactly(scene: Scene) -> tuple[Condition, ...]:
    return tuple(Condition("exactly", (slot, *stack)) for slot, stack in enumerate(scene.stacks))
