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
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.learners.registry import BUILT_IN, factory_of
from deixis_ros.training.curves import Curve, Point, describe_run
from deixis_ros.training.evaluation import TEST_SEEDS_FROM, evaluate, has_score, score
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

TRAINING = ("loop", "evaluation", "curves", "sweep/job")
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
    senses = senses_for(job.task, job.view, job.actions)
    policy, curve = new_policy(job.learner, senses, job.seed, job.parameters), Curve()
    began = time.perf_counter()
    curve.train(symbolic_world(job.task, senses, job.seed), policy.learner, job.budget)
    totals = {**curve.points[-1]._asdict(), "seconds": time.perf_counter() - began}
    return {
        **describe_run(job.task, policy, job.seed),
        **totals,
        **_test(policy, job),
    }, curve.points


def _test(policy: Policy, job: Job) -> dict[str, Any]:
    if not job.test_episodes:
        return {}
    trial = policy.learner, policy.senses, job.task, TEST_SEEDS_FROM + job.seed
    found = evaluate(*trial, Budget(episodes=job.test_episodes))._asdict()
    if has_score(job.task):
        found["score"] = round(score(*trial), 6)
    return {f"test_{name}": value for name, value in found.items()}
