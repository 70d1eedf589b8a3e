"""One run of a sweep. It needs no file, so it gives the same result in any process or cluster."""

import functools
import hashlib
import inspect
import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deixis_ros.compiled import PACKAGE
from deixis_ros.errors import DeixisError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.registry import BUILT_IN, factory_of
from deixis_ros.training.choices import Choices
from deixis_ros.training.curves import Point
from deixis_ros.training.evaluation import frozen_test
from deixis_ros.training.loop import limits_of
from deixis_ros.training.symbolic import symbolic_training
from deixis_ros.world.task import Task

TRAINING = ("loop", "evaluation", "curves", "choices", "symbolic", "sweep/job")
CODE = ("world/**/*.py", "learners/**/*.py", *(f"training/{name}.py" for name in TRAINING))
SOURCE = b"".join(path.read_bytes() for each in CODE for path in sorted(PACKAGE.glob(each)))


@dataclass(frozen=True)
class Job:
    """Everything that a run's result depends on."""

    task: Task
    learner: str
    view: str
    actions: str
    parameters: dict[str, Any]
    seed: int
    budget: Budget
    test_episodes: int
    code: str  # a `code_digest`

    @functools.cached_property
    def folder(self) -> str:
        """Named after all that, so that no other job can take this one's result for its own."""
        fields = json.dumps(vars(self), default=Task.as_fields, sort_keys=True)
        return f"runs/{hashlib.sha256(fields.encode()).hexdigest()[:16]}"


@functools.cache
def code_digest(learner: str) -> str:
    """Of the source of the worlds, the learners and, for a user's own learner, its module."""
    digest = hashlib.sha256(SOURCE)
    if learner not in BUILT_IN:
        for module in (factory_of(learner).__module__, learner.partition(":")[0]):
            digest.update(Path(inspect.getfile(sys.modules[module])).read_bytes())
    return digest.hexdigest()


def run_job(job: Job) -> tuple[dict[str, Any], list[Point]]:
    """Learn as `deixis train` does and test as `deixis eval` does. Returns summary and curve."""
    if code_digest(job.learner) != job.code:
        raise DeixisError("the worker's deixis_ros or learner is not the one the sweep began with")
    chosen = {name: getattr(job, name) for name in ("learner", "view", "actions", "parameters")}
    choices = Choices(**chosen, seed=job.seed, **limits_of(job.budget))
    training, began = symbolic_training(choices, job.task), time.perf_counter()
    training.learn(lambda share: None)
    totals = {**training.curve.points[-1]._asdict(), "seconds": time.perf_counter() - began}
    if job.test_episodes:
        totals |= frozen_test(training.policy, job.task, job.seed, job.test_episodes)
    return training.description.summary(totals), training.curve.points
