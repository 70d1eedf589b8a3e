"""Learners that share dyna-rules' scanner, model of moves and memory, and differ in the rest.

Each is a `module:Class` learner, so `deixis train` and sweeps take it too.
"""

import copy
from collections.abc import Container

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.relational.effects import Effects
from deixis_ros.learners.relational.exploration import plan_for_novelty, plan_to_nearest
from deixis_ros.learners.relational.grammar import ALWAYS, vocabulary_for
from deixis_ros.learners.relational.hypotheses import SUGGESTING_SCENES, domain_of
from deixis_ros.learners.relational.planner import FrozenPlanner
from deixis_ros.learners.relational.scenes import random_scenes
from deixis_ros.world.cells import pack_scenes, to_cells, to_scene
from deixis_ros.world.predicates import Condition, Formula, in_words
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses


def legal_slots(scene: Scene, effects: Effects) -> np.ndarray:
    """For each slot, whether a cube can be picked or put there."""
    heights, holding = np.array(scene.heights), scene.held is not None
    return effects.possible()[int(holding), heights] & (holding | (heights > 0))


class RandomQuestions(DynaRules):
    """dyna-rules, asking about any scene of the shown cubes. It stops by the same test."""

    def __init__(self, senses: Senses, seed: int) -> None:
        super().__init__(senses, seed)
        self._rng = np.random.default_rng(seed)

    def best_question(self) -> tuple[Scene, float]:
        telling, bits = super().best_question()
        like = to_cells(telling, self.taught_height, self.senses.colours)
        return to_scene(random_scenes(like, 1, self._rng)[0], self.senses.colours), bits


class RandomExploration(DynaRules):
    """dyna-rules, with any legal move but the one that would undo the last."""

    def __init__(self, senses: Senses, seed: int) -> None:
        super().__init__(senses, seed)
        self._rng, self._last_slot = np.random.default_rng(seed), -1

    def make_plan(self, scene: Scene) -> list[int]:
        legal = np.flatnonzero(legal_slots(scene, self.effects)).tolist()
        self._last_slot = self._rng.choice([s for s in legal if s != self._last_slot] or legal)
        return [int(self._last_slot)]


class DecisionTree(RandomExploration):
    """CART on the same conditions. Of those that agree on all examples it gets the cheapest."""

    def __init__(
        self, senses: Senses, seed: int, criterion: str = "entropy", ccp_alpha: float = 0.0
    ) -> None:
        super().__init__(senses, seed)
        self._tree = DecisionTreeClassifier(
            criterion=criterion, ccp_alpha=ccp_alpha, random_state=0
        )

    def likely_goals(self) -> list[Formula]:
        scenes = [each.scene for each in self.posterior.examples]
        labels = [each.rewarded for each in self.posterior.examples]
        if len(set(labels)) < 2:
            return []
        rewarded = [scene for scene, label in zip(scenes, labels, strict=True) if label]
        vocabulary = vocabulary_for(domain_of(scenes), tuple(rewarded[-SUGGESTING_SCENES:]))
        truth = vocabulary.truth(pack_scenes(scenes, vocabulary.colours))[:ALWAYS:2]
        simple = [atom for atom in np.argsort(vocabulary.bits) if len(vocabulary.atoms[atom]) == 1]
        splits = truth[simple] ^ truth[simple, :1]  # a condition splits as its negation does
        features = np.array(simple)[np.unique(splits, axis=0, return_index=True)[1]]
        tree = self._tree.fit(truth[features].T, labels).tree_

        def rewarded_leaves(node: int, path: tuple[Condition, ...]) -> Formula:
            if tree.children_left[node] < 0:
                return (path,) if path and tree.value[node].argmax() else ()
            [test] = vocabulary.atoms[features[tree.feature[node]]]
            unmet = rewarded_leaves(tree.children_left[node], (*path, test.opposite()))
            return unmet + rewarded_leaves(tree.children_right[node], (*path, test))

        return [formula] if (formula := rewarded_leaves(0, ())) else []

    def explain(self, senses: Senses) -> str:
        return next((f"Rewarded when {in_words(f)}." for f in self.likely_goals()), "No tree yet.")


class RMax(DynaRules):
    """Tabular R-max (Brafman and Tennenholtz 2002) that is given what moves do.

    Only each scene's reward is unknown, so optimism leads to the nearest scene not yet met.
    """

    def make_plan(self, scene: Scene) -> list[int]:
        met = {each.scene for each in self.posterior.examples}
        return plan_for_novelty(scene, met, self.effects)

    def frozen(self, seed: int) -> FrozenPlanner:
        paid = {each.scene for each in self.posterior.examples if each.rewarded}
        return _ToRewardedScenes(self.senses, paid, copy.deepcopy(self.effects))

    def explain(self, senses: Senses) -> str:
        return f"A table of the rewards of {len(set(self.posterior.examples)):,} scenes."


class _ToRewardedScenes(FrozenPlanner):
    def __init__(self, senses: Senses, paid: Container[Scene], effects: Effects) -> None:
        super().__init__(senses, [], effects)
        self._paid = paid

    def make_plan(self, scene: Scene) -> list[int]:
        return plan_to_nearest(scene, self._paid.__contains__, self.effects) if self._paid else []
