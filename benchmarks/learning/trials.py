"""One learner on one task, with every move counted, and the test of whether it has learned."""

import math
import time
from collections.abc import Iterable
from typing import Any

from benchmarks.learning.noise import NoisyWorld
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.learners.relational.lesson import Lesson
from deixis_ros.training.choices import Choices, explorer_and_pupil
from deixis_ros.training.evaluation import TEST_SEEDS_FROM, Evaluation, evaluate, score
from deixis_ros.training.imagining import teach_in_imagination
from deixis_ros.training.loop import train
from deixis_ros.world.base import World
from deixis_ros.world.cells import after, move_at, to_cells
from deixis_ros.world.patterns import holds
from deixis_ros.world.planning.goal_planning import plan_or_refute
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

FAILING, MISREADING = 0.05, 0.01
SOLVED_SHARE, MOVES_OVER_OPTIMUM, PASSING_SCORE = 0.95, 1.1, 0.9
IMAGINING_MOVES = 25
STEPS_A_MOVE = 2000  # ends a run whose arm has stalled


class Trial:
    """Training that can be stopped at any number of moves, tested, and taken up again."""

    def __init__(
        self, task: Task, seed: int, policy: Policy | None = None, mishaps: bool = False
    ) -> None:
        self.task, self.seed = task, seed
        self.policy = policy or new_policy("dyna-rules", senses_for(task), seed)
        ideal = symbolic_world(task, self.policy.senses, seed)
        rates = (FAILING, MISREADING) if mishaps else (0, 0)
        self.world: World = NoisyWorld(ideal, *rates, seed)
        self.tally = new_tally()

    @property
    def moves(self) -> int:
        return int(self.tally.arm_moves)

    def train(self, moves: int) -> Policy:
        """Until it has made so many moves in all."""
        budget = Budget(arm_moves=moves, steps=STEPS_A_MOVE * moves)
        run(self.world, self.policy.learner, budget, self.tally)
        return self.policy

    def train_until_done(self) -> Policy:
        """As with no budget: until it is sure, or gives up."""
        learner: Any = self.policy.learner
        while not (learner.sure or learner.gave_up):
            run(self.world, learner, Budget(steps=int(self.tally.steps) + 1), self.tally)
        return self.policy

    def moves_to_learn(self, checkpoints: Iterable[int]) -> float:
        """The first checkpoint from which it passes at every later one, or infinity."""
        since, verdicts = math.inf, {}
        for moves in checkpoints:
            policy = self.train(moves)
            goals = tuple(policy.learner.frozen(0).goals)  # type: ignore[attr-defined]
            if goals not in verdicts:
                verdicts[goals] = has_learned(policy, self.task, self.seed)
            since = min(since, moves) if verdicts[goals] else math.inf
        return since


def taught(task: Task, seed: int, wrong_answer: int | None = None) -> tuple[Policy, Lesson, float]:
    """After one example and its questions, of which one may be answered wrongly.

    Also returns the longest wait for a question, in CPU seconds.
    """
    policy = new_policy("dyna-rules", senses_for(task), seed)
    lesson, colours, longest_s = Lesson(policy.learner, task.height), policy.senses.colours, 0.0
    goal = task.goal.compiled(colours)
    lesson.show(solved_scene(task, seed))
    while True:
        began = time.process_time()
        scene = lesson.question()
        longest_s = max(longest_s, time.process_time() - began)
        if scene is None:
            return policy, lesson, longest_s
        wanted = holds(goal, to_cells(scene, task.height, colours))
        lesson.answer(scene, wanted != (lesson.questions == wrong_answer))


def solved_scene(task: Task, seed: int) -> Scene:
    """A random start, solved by the fewest moves."""
    world = symbolic_world(task, senses := senses_for(task), seed)
    world.reset()
    scene = world.scene
    plan = plan_or_refute(world.goal, to_cells(scene, task.height, senses.colours))
    for slot in plan.slots or []:
        scene = after(scene, move_at(scene, slot))
    return scene


def has_learned(policy: Policy, task: Task, seed: int, episodes: int = 40) -> bool:
    return passes(examined(policy, task, seed, episodes))


def examined(policy: Policy, task: Task, seed: int, episodes: int = 100) -> Evaluation:
    budget = Budget(episodes=episodes)
    return evaluate(policy.learner, policy.senses, task, TEST_SEEDS_FROM + seed, budget)


def passes(found: Evaluation) -> bool:
    return (
        found.solved >= SOLVED_SHARE * found.episodes
        and found.arm_moves <= MOVES_OVER_OPTIMUM * found.optimal_moves
    )


def imagined_score(task_name: str, seed: int, arm_moves: int = IMAGINING_MOVES) -> float:
    choices = Choices(task=task_name, learner="sarsa", seed=seed, imagine=True)
    task, explorer, pupil = explorer_and_pupil(choices)
    assert pupil is not None
    world = symbolic_world(task, explorer.senses, seed)
    tally = train(world, explorer.learner, Budget(arm_moves=arm_moves))
    if not tally.solved:
        return 0.0
    taught = teach_in_imagination(explorer, pupil, seed)
    return score(taught.learner, taught.senses, task, TEST_SEEDS_FROM + seed)


def with_more_cubes(task: Task) -> Task:
    """One more of each colour, on five slots, or on as many as `flat` needs."""
    cubes = {colour: count + 1 for colour, count in (task.cubes or {}).items()}
    return task.model_copy(
        update={"cubes": cubes, "slots": sum(cubes.values()) if task.goal.flat else 5}
    )


def on_the_whole_rig(task: Task) -> Task | None:
    """18 cubes on 6 x 6, where the goal allows it."""
    whole = {"cubes": {"red": 6, "green": 6, "blue": 6}, "slots": 6, "height": 6}
    return None if task.goal.flat else task.model_copy(update=whole)
