"""What all of a user's skills share: how picking and putting work."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from deixis_ros.errors import InputError
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.policy import Policy, load_policy, new_policy, save_policy
from deixis_ros.runs.skills import skills_folder


def with_known_effects(policy: Policy) -> Policy:
    """Adds them to a `dyna-rules` policy. No height limit comes along: that belongs to a table."""
    if isinstance(policy.learner, DynaRules):
        _add(_stored(policy), policy.learner)
    return policy


def remember_effects(policy: Policy) -> None:
    if isinstance(policy.learner, DynaRules):
        _add(policy.learner, known := _stored(policy))
        with suppress(OSError):  # they can be learned again, in a few glances
            save_policy(policy._replace(learner=known, task=None), _path(policy))


def _add(source: DynaRules, target: DynaRules) -> None:
    """The larger count, since each may hold the other's experience already."""
    target.effects.counts[:] = np.maximum(target.effects.counts, source.effects.counts)
    target.effects.forget_limits()


def _stored(policy: Policy) -> DynaRules:
    stored = new_policy(policy.name, policy.senses, 0)
    with suppress(InputError):
        stored = load_policy(_path(policy), learner=policy.name)
    assert isinstance(stored.learner, DynaRules)
    return stored.learner


def _path(policy: Policy) -> Path:
    return skills_folder().with_name(f"effects-{policy.senses.spec.actions}.npz")
