"""Telling a dashboard what the learner believes, at next to no cost to the run."""

import time
from collections.abc import Callable

from deixis_ros.learners.policy import Policy
from deixis_ros.messages.topics import BELIEF, Belief
from deixis_ros.nodes.runtime.link import Link

TELL_EVERY_S = 0.5
SHARE_OF_TIME = 0.03
MAX_CHARACTERS = 4000


def tell_belief(link: Link, policy: Policy, steps_learned: Callable[[], int]) -> None:
    """From now on, whenever the node waits, someone listens, and there may be news."""
    send, due_s, told_at = link.sender(BELIEF), 0.0, -1

    def tell() -> None:
        nonlocal due_s, told_at
        if time.monotonic() < due_s or steps_learned() == told_at:
            return
        began_s, told_at = time.thread_time(), steps_learned()
        try:
            text = str(policy.learner.explain(policy.senses))
        except Exception as error:  # a user's learner must not fail only when it is watched
            text = f"This learner cannot explain itself: {error!r}"
        send(Belief(text[:MAX_CHARACTERS]))
        due_s = time.monotonic() + (time.thread_time() - began_s) / SHARE_OF_TIME

    link.every_while_heard(TELL_EVERY_S, send, tell)
