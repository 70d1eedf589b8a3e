"""Choosing experiments: the moves, or the imagined scene, whose outcome would tell the most."""

import itertools
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.learners.relational.effects import Effects
from deixis_ros.learners.relational.grammar import ALWAYS, OUTER, colours_of
from deixis_ros.learners.relational.hypotheses import Example, Hypotheses, entropy_bits
from deixis_ros.learners.relational.posterior import scenes_around
from deixis_ros.learners.relational.scenes import distinct, varied_scenes
from deixis_ros.world.cells import AIR, TABLE, exchange, to_cells, to_scene
from deixis_ros.world.planning.goal_planning import plan_or_refute, plan_to_meet
from deixis_ros.world.planning.search import Frontier
from deixis_ros.world.predicates import Formula, compile_formula
from deixis_ros.world.scene import Scene

PLANNING_EFFORT = 100_000  # scenes; about 0.2 s
ROUGH_EFFORT = 2500  # for the way to an experiment, which need not be the shortest
BEAM_WORK, MIN_WIDTH = 2000, 12  # the beam's width times the slots and the cubes
MAX_DEPTH = 10
MAX_PATH_BITS = 2.0  # a path is followed up to its first surprise, which tells at most this
DISTANT_RULES, MAX_DISTANT_RULES = 4, 200  # planned for at a move, and looked at
SHARED_JOURNEY = 8  # the way to one rule also tests others, of about so many times its weight
DISSENTING_RULES = 3
SINGLES_SHARE = 0.8  # of the search for a first reward
NEARBY_SCENES = 1500
SURE_BITS = 0.1  # it is sure once no scene's outcome is expected to tell more

QUESTION_SCENES = 600
CLIMBING_ROUNDS, CLIMBING_PARENTS, CLIMBING_SCENES = 4, 12, 200


class ExperimentPlan(NamedTuple):
    slots: list[int]  # to move at, in turn
    rewarded: list[bool]  # the likelier outcome of each move; at any other it plans again
    bits: float  # the expected information of the whole path
    peak_bits: float  # of the most telling single scene that the search has met

    @property
    def bits_a_move(self) -> float:
        return self.bits / max(1, len(self.slots))


NO_EXPERIMENT = ExperimentPlan([], [], 0.0, 0.0)


class Paths(NamedTuple):
    """Sequences of scenes, each under the assumption that no outcome so far was a surprise."""

    weights: np.ndarray  # [rule, path]: the probability of the rules that predict those outcomes
    bits: np.ndarray
    last_bits: np.ndarray  # the last scene's part of them
    rewarded: np.ndarray  # [path, move]

    def take(self, rows: np.ndarray) -> "Paths":
        return Paths(self.weights[:, rows], *(each[rows] for each in self[1:]))

    def extended(self, truth: np.ndarray, reward_resets: bool) -> "Paths":
        """Each path with one more scene, given which rules hold there as [rule, path]."""
        promising = self.weights * truth
        total, promised = self.weights.sum(axis=0), promising.sum(axis=0)
        bits = total * entropy_bits(promised / np.maximum(total, 1e-30))
        rewarded = (2 * promised > total) & (not reward_resets)
        weights = np.where(rewarded, promising, self.weights - promising)
        return Paths(weights, self.bits + bits, bits, np.column_stack([self.rewarded, rewarded]))


def best_experiment(
    scene: Scene,
    found: Hypotheses,
    examples: Sequence[Example],
    effects: Effects,
    reward_resets: bool,
    out_of_reach: set[Formula],
) -> ExperimentPlan:
    """The most information a move: by a beam search nearby, and by planning for what lies far.

    `reward_resets` says that a reward clears the table, so that no path leads on from one.
    Rules for which no plan is found are added to `out_of_reach`, and are not tried again.
    """
    start = imagined(scene, effects.height_limit, found.vocabulary.colours)

    def way_to(target: Formula) -> ExperimentPlan:
        packed = compile_formula(target, found.vocabulary.colours)
        slots = plan_to_meet(packed, start, ROUGH_EFFORT, effects.possible()).slots
        if slots is None:
            out_of_reach.add(target)
        return _along(start, slots, found, reward_resets) if slots else NO_EXPERIMENT

    nearby, untested = _search_nearby(start, found, effects, reward_resets)
    distant = (
        each
        for each in _worth_a_journey(start, found, untested, nearby)
        if each not in out_of_reach
    )
    options = [nearby, *map(way_to, itertools.islice(distant, DISTANT_RULES))]
    peak_bits = max(each.peak_bits for each in options)
    if peak_bits < SURE_BITS and any(each.rewarded for each in examples):
        telling, bits = most_telling_scene(found, examples, effects.height_limit)
        if bits > SURE_BITS and (far := way_to(_like(telling, found))).slots:
            options.append(far)
            peak_bits = max(peak_bits, far.peak_bits if reward_resets else bits)
    return max(options, key=lambda each: each.bits_a_move)._replace(peak_bits=peak_bits)


def tempered(found: Hypotheses, examples: Sequence[Example]) -> Hypotheses:
    """Weights to search by, until the first reward: the square root, for single conditions.

    By their probabilities, long conditions would be left to the very end.
    """
    is_single = (found.rules[:, 1] == ALWAYS) & ~found.errors(examples).any(axis=1)
    if is_single.all() or not is_single.any():
        return found
    costs = np.where(is_single, found.costs / 2, found.costs)
    for group, share in [(is_single, SINGLES_SHARE), (~is_single, 1 - SINGLES_SHARE)]:
        costs[group] += np.logaddexp2.reduce(-costs[group]) - np.log2(share)
    return found._replace(costs=costs)


def _worth_a_journey(
    start: np.ndarray, found: Hypotheses, untested: np.ndarray, nearby: ExperimentPlan
) -> Iterator[Formula]:
    """The likeliest of the rules that nothing nearby tests, while they could tell more a move."""
    chances = np.where(untested & ~found.truth(start[np.newaxis])[:, 0], found.probabilities, 0)
    bits = entropy_bits(np.minimum(SHARED_JOURNEY * chances, 0.5))
    for rule in np.argsort(-chances, kind="stable")[:MAX_DISTANT_RULES]:
        if bits[rule] / MAX_DEPTH > nearby.bits_a_move:
            yield found.formula(rule)


def _search_nearby(
    start: np.ndarray, found: Hypotheses, effects: Effects, reward_resets: bool
) -> tuple[ExperimentPlan, np.ndarray]:
    """The best path of a beam, and the rules that none of its scenes would put to the test."""
    frontier, chosen = Frontier(start, True, effects.possible()), np.arange(1)
    chances = found.probabilities.astype(np.float32)
    paths, untested = _no_path(chances), np.ones(len(chances), bool)
    best, peak_bits = NO_EXPERIMENT, 0.0
    cubes = np.count_nonzero((start != AIR) & (start != TABLE))
    width = max(MIN_WIDTH, BEAM_WORK // ((len(start) - 1) * int(cubes)))
    while frontier.depth < MAX_DEPTH and best.bits_a_move * (frontier.depth + 1) < MAX_PATH_BITS:
        parents = frontier.advance(chosen)
        if not len(parents):
            break
        truth = found.truth(frontier.scenes)
        promised = chances @ truth
        untested &= (truth == (promised > 0.5)).all(axis=1)
        paths = paths.take(parents).extended(truth, reward_resets)
        # With resets, a scene that lies beyond a reward cannot be tried.
        scene_bits = paths.last_bits if reward_resets else entropy_bits(promised)
        peak_bits = max(peak_bits, scene_bits.max())
        chosen = np.argsort(-paths.bits, kind="stable")[:width]
        if paths.bits[row := chosen[0]] > best.bits_a_move * frontier.depth:
            slots = frontier.way_to(frontier.depth, row)
            best = ExperimentPlan(slots, paths.rewarded[row].tolist(), float(paths.bits[row]), 0.0)
    return best._replace(peak_bits=float(peak_bits)), untested


def _along(
    start: np.ndarray, slots: list[int], found: Hypotheses, reward_resets: bool
) -> ExperimentPlan:
    chances = found.probabilities.astype(np.float32)
    truth, path = found.truth(np.array(list(_scenes_along(start, slots)))), _no_path(chances)
    peak_bits = 0.0
    for move in range(len(slots)):
        path = path.extended(truth[:, [move]], reward_resets)
        peak_bits = max(peak_bits, float(path.last_bits[0]))
    return ExperimentPlan(slots, path.rewarded[0].tolist(), float(path.bits[0]), peak_bits)


def _scenes_along(start: np.ndarray, slots: list[int]) -> Iterator[np.ndarray]:
    for slot in slots:
        start = start.copy()
        exchange(start, slot + 1)
        yield start


def _no_path(chances: np.ndarray) -> Paths:
    return Paths(chances[:, np.newaxis], np.zeros(1), np.zeros(1), np.zeros((1, 0), bool))


def most_telling_scene(
    found: Hypotheses, examples: Sequence[Example], height: int
) -> tuple[np.ndarray, float]:
    """The scene on which the rules disagree most, by hill climbing, and its entropy in bits."""
    rng, chances = np.random.default_rng(len(examples)), found.probabilities.astype(np.float32)
    scenes = scenes_around(examples, found.vocabulary.colours, height, QUESTION_SCENES)
    for rounds_left in reversed(range(CLIMBING_ROUNDS + 1)):
        bits = entropy_bits(chances @ found.truth(scenes))
        best = np.argsort(-bits, kind="stable")[:CLIMBING_PARENTS]
        if rounds_left:
            varied = varied_scenes(scenes[best], CLIMBING_SCENES, rng)
            scenes = distinct(np.concatenate([scenes[best], varied]))
    return scenes[best[0]], float(bits[best[0]])


def _like(cells: np.ndarray, found: Hypotheses) -> Formula:
    """What a scene must share with this one to set the likeliest rules against each other."""
    literals = found.vocabulary.truth(cells[np.newaxis])[:, 0]
    holds, likeliest = found.truth(cells[np.newaxis])[:, 0], np.argsort(found.costs, kind="stable")
    dissenting = likeliest[holds[likeliest] != holds[likeliest[0]]][:DISSENTING_RULES]
    used = np.setdiff1d(found.rules[[likeliest[0], *dissenting], :OUTER], ALWAYS)
    atoms = {found.vocabulary.atoms[each // 2]: literals[each & ~1] for each in used.tolist()}
    met = [part for atom, holds_here in atoms.items() if holds_here for part in atom]
    unmet = [atom[0] for atom, holds_here in atoms.items() if not holds_here and len(atom) == 1]
    return ((*met, *(part.opposite() for part in unmet)),)


def plan_for(scene: Scene, goal: Formula, effects: Effects) -> list[int]:
    """The slots to move at. Empty if the goal holds already or seems out of reach.

    It builds higher than any stack that was ever seen only if it must.
    """
    colours = colours_of(scene.cubes)
    packed = compile_formula(goal, colours)
    for room in sorted({min(effects.tallest, effects.height_limit), effects.height_limit}):
        start = imagined(scene, room, colours)
        plan = plan_to_meet(packed, start, PLANNING_EFFORT, effects.possible())
        if plan.slots is not None:
            return plan.slots
    # On a large table the search can fail where a plan exists.
    return [] if plan.is_shortest else plan_or_refute(packed, start, ROUGH_EFFORT).slots or []


def plan_for_novelty(scene: Scene, met: Container[Scene], effects: Effects) -> list[int]:
    """The way to the nearest scene that has not been met, or else any move."""
    plan = plan_to_nearest(scene, lambda each: each not in met, effects)
    return plan or plan_to_nearest(scene, lambda _: True, effects)


def plan_to_nearest(scene: Scene, wanted: Callable[[Scene], bool], effects: Effects) -> list[int]:
    """By breadth-first search. Empty if no other scene nearby is wanted."""
    colours, searched = colours_of(scene.cubes), 0
    frontier = Frontier(imagined(scene, effects.height_limit, colours), True, effects.possible())
    while searched < NEARBY_SCENES and len(frontier.advance(np.arange(len(frontier.scenes)))):
        searched += len(frontier.scenes)
        for row, cells in enumerate(frontier.scenes):
            if wanted(to_scene(cells, colours)):
                return frontier.way_to(frontier.depth, row)
    return []


def imagined(scene: Scene, room: int, colours: Sequence[str]) -> np.ndarray:
    return to_cells(scene, max(1, min(room, len(scene.cubes)), *scene.heights), colours)
