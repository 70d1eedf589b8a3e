"""One learner on one task, with every move counted, and the test of whether it has learned."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any

from benchmarks.learning.noise import NoisyWorld
from deixis_ros.learners.loop import Budget, new_tally
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.learners.relational.lesson import Lesson
from deixis_ros.training.choices import Choices, explorer_and_pupil
from deixis_ros.training.evaluation import (
    LEARNED_SHARE,
    OPTIMUM_EFFORT,
    TEST_SEEDS_FROM,
    Evaluation,
    evaluate,
    score,
)
from deixis_ros.training.imagining import teach_in_imagination
from deixis_ros.training.loop import train
from deixis_ros.training.teaching import solved_scene
from deixis_ros.world.base import World
from deixis_ros.world.cells import after, move_at
from deixis_ros.world.patterns import holds
from deixis_ros.world.planning.goal_planning import plan_to_meet
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.state import limits_for
from deixis_ros.world.symbolic import symbolic_world, without_resets
from deixis_ros.world.task import Task

FAILING, MISREADING = 0.05, 0.01
PASSING_SCORE = 0.9
IMAGINING_MOVES = 25
TEST_SCENES = 40


class Trial:
    """Training that can be stopped at any number of moves, tested, and taken up again."""

    def __init__(
        self, task: Task, seed: int, policy: Policy | None = None, mishaps: bool = False
    ) -> None:
        self.task, self.seed, self.tally = task, seed, new_tally()
        self.policy = policy or new_policy("dyna-rules", senses_for(task), seed)
        table = symbolic_world(task, self.policy.senses, seed)
        self.world: World = without_resets(table)
        if mishaps:
            self.world = NoisyWorld(table, FAILING, MISREADING, seed)

    @property
    def moves(self) -> int:
        return int(self.tally.moves)

    def train(self, moves: int | None = None) -> Policy:
        """Until it has made so many moves in all or, with no budget, is sure or gives up."""
        budget = Budget() if moves is None else Budget(moves=moves)
        train(self.world, self.policy.learner, budget, tally=self.tally)
        return self.policy

    def moves_to_learn(self, checkpoints: Iterable[int]) -> float:
        """The first checkpoint at which it passes, or infinity."""
        examination = Examination(self.task, self.seed)
        passed = (moves for moves in checkpoints if examination.is_passed(self.train(moves)))
        return next(passed, math.inf)


class Examination:
    """`has_learned` without the glances, for testing one run many times: it follows the plans."""

    def __init__(self, task: Task, seed: int) -> None:
        self._world = world = symbolic_world(task, senses_for(task), TEST_SEEDS_FROM + seed)
        self._height, self._most_moves = task.height, limits_for(task, frozen=True).arm_moves
        self._starts = []
        for _ in range(TEST_SCENES):
            world.reset()
            plan = plan_to_meet(world.goal, world.cells(world.scene), OPTIMUM_EFFORT)
            self._starts.append((world.scene, plan.at_least))

    def is_passed(self, policy: Policy) -> bool:
        agent: Any = policy.learner.frozen(0)
        failed = made = fewest = 0
        for scene, optimum in self._starts:
            agent.begin_episode()
            if moves := self._moves_to_solve(scene, agent.make_plan):
                made, fewest = made + moves, fewest + optimum
            elif TEST_SCENES - (failed := failed + 1) < LEARNED_SHARE * TEST_SCENES:
                return False
        return Evaluation(TEST_SCENES, TEST_SCENES - failed, made, fewest, False).is_learned

    def _moves_to_solve(self, scene: Scene, plan: Callable[[Scene], list[int]]) -> int | None:
        slots: list[int] = []
        for moves in range(1, self._most_moves + 1):
            if not (slots := slots or plan(scene)):
                break
            scene = after(scene, move_at(scene, slots.pop(0)))
            if max(scene.heights) > self._height:
                break
            if holds(self._world.goal, self._world.cells(scene)):
                return moves
        return None


def new_lesson(task: Task, seed: int) -> tuple[Policy, Lesson]:
    """With one example shown, as `--teacher scripted` shows it."""
    policy = new_policy("dyna-rules", senses_for(task), seed)
    lesson = Lesson(policy.learner, task.height)
    lesson.show(solved_scene(symbolic_world(task, policy.senses, seed)))
    return policy, lesson


def taught(task: Task, seed: int, wrong_answer: int | None = None) -> tuple[Policy, Lesson, float]:
    """After all its questions, of which one may be answered wrongly.

    Also returns the longest wait for a question, in CPU seconds.
    """
    policy, lesson = new_lesson(task, seed)
    world, longest_s = symbolic_world(task, policy.senses, seed), 0.0
    while True:
        began = time.process_time()
        scene = lesson.question()
        longest_s = max(longest_s, time.process_time() - began)
        if scene is None:
            return policy, lesson, longest_s
        is_wrong = lesson.questions == wrong_answer
        lesson.answer(scene, holds(world.goal, world.cells(scene)) != is_wrong)


def has_learned(policy: Policy, task: Task, seed: int, episodes: int = TEST_SCENES) -> bool:
    return examined(policy, task, seed, episodes).is_learned


def examined(policy: Policy, task: Task, seed: int, episodes: int = 100) -> Evaluation:
    budget = Budget(episodes=episodes)
    return evaluate(policy.learner, policy.senses, task, TEST_SEEDS_FROM + seed, budget)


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
