"""One run of a sweep. It needs no file, so it gives the same result in any process or cluster."""

import functools
import hashlib
import inspect
import json
import sys
import tempfile
import time
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.compiled import PACKAGE
from deixis_ros.errors import DeixisError
from deixis_ros.learners.policy import Policy, save_policy
from deixis_ros.learners.registry import BUILT_IN, factory_of
from deixis_ros.training.choices import Choices
from deixis_ros.training.curves import POINTS, Point
from deixis_ros.training.evaluation import frozen_test
from deixis_ros.training.imagining import teach_in_imagination
from deixis_ros.training.symbolic import Training, symbolic_training
from deixis_ros.training.teaching import lesson_training
from deixis_ros.world.senses import check_senses_fit
from deixis_ros.world.task import Task

CODE = ("world/**/*.py", "learners/**/*.py", "training/*.py", "training/sweep/job.py")
SOURCE = b"".join(path.read_bytes() for each in CODE for path in sorted(PACKAGE.glob(each)))
SPENT = ("moves", "arm_moves", "steps")

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """Everything that a run's result depends on."""

    task: Task
    family: str  # of a generated goal
    choices: Choices
    test_tasks: tuple[Task, ...]
    test_episodes: int
    test_points: int
    test_at: tuple[int, ...]
    keep_policies: bool
    code: str  # a `code_digest`

    @functools.cached_property
    def folder(self) -> str:
        """Named after all that, so that no other job can take this one's result for its own."""
        fields = json.dumps(vars(self), default=lambda each: each.model_dump(), sort_keys=True)
        return f"runs/{hashlib.sha256(fields.encode()).hexdigest()[:16]}"


class JobResult(NamedTuple):
    summary: Row
    curve: list[Point]
    test_curve: list[Row]
    policies: dict[str, bytes]  # by file name


@functools.cache
def code_digest(learner: str) -> str:
    """Of the source of the worlds, the learners and, for a user's own learner, its module."""
    digest = hashlib.sha256(SOURCE)
    if learner not in BUILT_IN:
        for module in (factory_of(learner).__module__, learner.partition(":")[0]):
            digest.update(Path(inspect.getfile(sys.modules[module])).read_bytes())
    return digest.hexdigest()


def run_job(job: Job) -> JobResult:
    """Learn as `deixis train` does and test as `deixis eval` does."""
    if code_digest(str(job.choices.learner)) != job.code:
        raise DeixisError("the worker's deixis_ros or learner is not the one the sweep began with")
    training = (lesson_training if job.choices.teacher else symbolic_training)(
        job.choices, job.task
    )
    tests = _TestCurve(job, training)
    began, policies = time.perf_counter(), {"policy.npz": training.policy}
    training.learn(lambda share: None)
    if training.pupil:
        pupil = teach_in_imagination(training.policy, training.pupil, job.choices.seed)
        policies = {"policy.npz": pupil, "model.npz": training.policy}
    seconds = time.perf_counter() - began - tests.seconds
    final = tests.finish(policies["policy.npz"])
    totals = {**training.curve.points[-1]._asdict(), **training.totals(), "seconds": seconds}
    description = training.description.model_copy(update={"family": job.family})
    summary = description.summary({**totals, **(final[0] if final else {}), "tests": final})
    files = {name: _as_bytes(each) for name, each in policies.items() if job.keep_policies}
    return JobResult(summary, training.curve.points, tests.rows, files)


class _TestCurve:
    """Frozen tests at the job's checkpoints, and at the end."""

    def __init__(self, job: Job, training: Training) -> None:
        self._job, self._training = job, training
        self.rows: list[Row] = []
        self.seconds = 0.0
        for task in job.test_tasks:
            check_senses_fit((training.pupil or training.policy).senses, task)
        # A pupil does not exist before the end, and a run without a budget has no shares.
        if (budget := training.description.budget) and not training.pupil:
            training.curve.checkpoints = _checkpoints(job, list(budget.values())[-1])
            training.curve.on_checkpoint = self._on_checkpoint

    def finish(self, policy: Policy) -> list[Row]:
        """The last test on each task, and the totals from which every test on it was passed."""
        final = self._test(policy)
        for test in final:
            since: Row = {}
            for row in self.rows:
                if row["test_task"] == test["test_task"]:
                    since = (since or row) if row["test_learned"] else {}
            test |= {f"{unit}_to_learn": since.get(unit) for unit in SPENT}
        return final

    def _on_checkpoint(self) -> None:
        began = time.perf_counter()
        self._test(self._training.policy)
        self.seconds += time.perf_counter() - began

    def _test(self, policy: Policy) -> list[Row]:
        job, point = self._job, self._training.curve.so_far()[-1]
        tests = [
            {"test_task": task.name}
            | frozen_test(policy, task, job.choices.seed, job.test_episodes)
            for task in (job.test_tasks if job.test_episodes else ())
        ]
        self.rows += [{unit: getattr(point, unit) for unit in SPENT} | test for test in tests]
        return tests


def _checkpoints(job: Job, limit: int) -> set[Fraction]:
    """The shares of the budget after which to test, short of the whole."""
    if job.test_at:
        return {Fraction(total, limit) for total in job.test_at if total < limit}
    parts = np.geomspace(POINTS, 1, job.test_points).round()
    return {Fraction(int(part), POINTS) for part in parts if part < POINTS}


def _as_bytes(policy: Policy) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save_policy(policy, path := Path(folder, "policy.npz"))
        return path.read_bytes()
