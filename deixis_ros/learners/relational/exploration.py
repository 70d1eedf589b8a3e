"""Where to move next: to the most telling scene nearby while in doubt, and else to the goal."""

from typing import NamedTuple

import numpy as np

from deixis_ros.learners.relational.effects import Effects
from deixis_ros.learners.relational.posterior import RulePosterior
from deixis_ros.world.cells import to_cells, to_scene
from deixis_ros.world.planning.goal_planning import plan_to_meet
from deixis_ros.world.planning.heuristic import moves_left
from deixis_ros.world.planning.search import Frontier
from deixis_ros.world.scene import Scene

PLANNING_EFFORT = 100_000  # scenes; about 0.2 s
GLIMPSE_EFFORT = 5000
DISTANT_RULES = 16
NEARBY_SCENES = 1500
SETTLED_BITS = 0.1  # a scene whose outcome would tell less than this is not worth a detour


class Nearby(NamedTuple):
    """The scenes closest to the present one, which is not among them."""

    scenes: np.ndarray
    moves: np.ndarray  # how far away each is
    frontier: Frontier

    def way_to(self, index: int) -> list[int]:
        moves = int(self.moves[index])
        return self.frontier.way_to(moves, index - int(self.moves.searchsorted(moves)))


def plan_for_rule(scene: Scene, condition: np.ndarray, effects: Effects) -> list[int]:
    """The slots to move at. Empty if the rule holds already or seems out of reach.

    It builds higher than any stack that was ever seen only if it must.
    """
    for room in sorted({min(effects.tallest, effects.height_limit), effects.height_limit}):
        plan = plan_to_meet(condition, _imagined(scene, room), PLANNING_EFFORT, effects.possible())
        if plan.slots is not None:
            return plan.slots
    return []


def plan_from_memory(scene: Scene, posterior: RulePosterior, effects: Effects) -> list[int]:
    """The way to the nearest scene that paid when it was last met, or empty."""
    nearby = _nearby(scene, effects, None, slots_matter=True)
    paying = posterior.paying([to_scene(cells) for cells in nearby.scenes])
    return nearby.way_to(paying.index(True)) if any(paying) else []


def plan_to_learn(scene: Scene, posterior: RulePosterior, effects: Effects) -> list[int]:
    """One move of an experiment or, if none nearby is worth making, a whole plan for a rule."""
    best = next(iter(posterior.best_rules()), None)
    goal = None if best is None else posterior.condition(best)
    plan = [] if goal is None else plan_for_rule(scene, goal, effects)
    nearby = _nearby(scene, effects, goal)
    if not len(nearby.scenes):
        return []
    forecast = posterior.forecast(
        nearby.scenes, nearby.frontier.parents()[: len(nearby.scenes)], scene.cubes
    )
    if plan:
        # Of the rules that promise nothing nearby, only the best is known to be possible.
        total_weight = (
            forecast.total_weight + posterior.weight(forecast.silent[forecast.silent == best]).sum()
        )
        telling = _entropy_bits(forecast.reward_weight / (total_weight or 1.0))
        if telling.max() < SETTLED_BITS:
            return plan
        worth = np.where(telling < SETTLED_BITS, 0, telling) / nearby.moves
    else:
        worth = forecast.weight_on_the_way / nearby.moves
        distant = forecast.silent[: DISTANT_RULES if len(nearby.scenes) == NEARBY_SCENES else 0]
        if journey := _plan_for_a_distant_rule(scene, posterior, effects, distant, worth.max()):
            return journey
    chosen = int(worth.argmax())
    out_of_ideas = posterior.is_worn_out(to_scene(nearby.scenes[chosen]))
    return (out_of_ideas and _plan_for_novelty(scene, posterior, effects)) or nearby.way_to(chosen)[
        :1
    ]


def _plan_for_novelty(scene: Scene, posterior: RulePosterior, effects: Effects) -> list[int]:
    """The way to the nearest scene not met since the last reward, or empty."""
    nearby, met = _nearby(scene, effects, None, slots_matter=True), set(posterior.dry_spell())
    new = (index for index, cells in enumerate(nearby.scenes) if to_scene(cells) not in met)
    return next(map(nearby.way_to, new), [])


def _plan_for_a_distant_rule(
    scene: Scene, posterior: RulePosterior, effects: Effects, rules: np.ndarray, to_beat: float
) -> list[int]:
    """On a large table: a long way to a rule whose weight a move is above `to_beat`, or empty."""
    cells = _imagined(scene, effects.height_limit)
    for rule in rules:
        if posterior.weight(rule) > to_beat:
            condition = posterior.condition(rule)
            plan = plan_to_meet(condition, cells, GLIMPSE_EFFORT, effects.possible()).slots
            if plan and posterior.weight(rule) / len(plan) > to_beat:
                return plan
    return []


def rivals_that_matter(
    scene: Scene, posterior: RulePosterior, effects: Effects, bits: float
) -> list[int]:
    """The rules within so many bits of the best that an experiment could tell from it."""
    best, *rivals = posterior.best_rules(bits)
    scenes = _nearby(scene, effects, posterior.condition(best)).scenes
    met = [moves_left(posterior.condition(rule), scenes)[0] == 0 for rule in (best, *rivals)]
    return [rule for rule, where in zip(rivals, met[1:], strict=True) if np.any(where != met[0])]


def _imagined(scene: Scene, room: int) -> np.ndarray:
    return to_cells(scene, max(1, min(room, len(scene.cubes)), *scene.heights))


def _nearby(
    scene: Scene, effects: Effects, goal: np.ndarray | None, slots_matter: bool = False
) -> Nearby:
    """No way leads on from a scene that meets `goal`, where the episode would probably end."""
    frontier = Frontier(_imagined(scene, effects.height_limit), slots_matter, effects.possible())
    frontier.advance(np.arange(1))
    layers = [frontier.scenes]
    while len(frontier.scenes) and sum(map(len, layers)) < NEARBY_SCENES:
        open_ended = np.ones(len(layers[-1])) if goal is None else moves_left(goal, layers[-1])[0]
        frontier.advance(np.flatnonzero(open_ended))
        layers.append(frontier.scenes)
    moves = np.repeat(np.arange(len(layers)) + 1, list(map(len, layers)))
    return Nearby(np.concatenate(layers)[:NEARBY_SCENES], moves[:NEARBY_SCENES], frontier)


def _entropy_bits(chances: np.ndarray) -> np.ndarray:
    yes = np.clip(chances, 1e-12, 1 - 1e-12)
    return -yes * np.log2(yes) - (1 - yes) * np.log2(1 - yes)
