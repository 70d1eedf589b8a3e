"""`dyna-rules` beside the published learners, by the published score."""

import numpy as np

from deixis_ros.experiments.paper.claims import Experiment
from deixis_ros.experiments.paper.learning import TASKS
from deixis_ros.experiments.paper.protocol import (
    SCORE,
    SOLVED_TESTS,
    Schedule,
    blocks,
    curve,
    learn_and_test,
)
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.training.imagining import teach_in_imagination

IMAGINING = "sarsa --imagine"
STEPS_BEFORE_IMAGINING = (0, 50, 200, 600)


def ever_less_often(steps: int, tests: int = SOLVED_TESTS) -> Schedule:
    looks = np.geomspace(10, steps, round(12 * np.log10(steps / 10))).round().astype(int)
    return Schedule((0, *looks.tolist()), tests)


def _taught_in_imagination(seed: int, task: str) -> np.ndarray:
    """A curve of what `dyna-rules` has spent, and the score of a pupil taught in its model."""
    setting = blocks(task, "focused")
    rules = DynaRules(setting.senses, seed)
    world, tally, rows = setting.new_world(seed), new_tally(), []
    for steps in STEPS_BEFORE_IMAGINING:
        run(world, rules, Budget(steps=steps), tally)
        pupil = new_policy("sarsa", setting.senses, seed)
        if tally.solved:
            pupil = teach_in_imagination(Policy("dyna-rules", {}, pupil.senses, rules), pupil, seed)
        [tested] = learn_and_test(setting, pupil.learner, seed, Schedule([0], SOLVED_TESTS))
        rows.append((steps, tally.arm_moves, tested[SCORE], 0))
    return np.array(rows)


SCHEDULES = {
    "dyna-rules": ever_less_often(3000, tests=4),  # it is interpreted, and its tests hardly differ
    "ndp": ever_less_often(200_000),
    "g": ever_less_often(200_000),
    "u-tree": ever_less_often(200_000),
    "sarsa": ever_less_often(1_000_000),
    "q": ever_less_often(1_000_000),
}
LEARNERS = [IMAGINING, *SCHEDULES]

PEERS = {
    (task, name): (
        Experiment(_taught_in_imagination, (task,))
        if name == IMAGINING
        else curve(task, name, schedule=SCHEDULES[name])
    )
    for task in TASKS
    for name in LEARNERS
}
