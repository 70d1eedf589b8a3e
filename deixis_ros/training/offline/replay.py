"""Living a recorded run again, step by step."""

from deixis_ros.bags.reader import Warn
from deixis_ros.bags.sessions import Session, checked_percepts
from deixis_ros.learners.base import Agent
from deixis_ros.messages.topics import RESET
from deixis_ros.world.base import GOING_ON, INTERRUPTED, SOLVED


def replay(learner: Agent, session: Session, warn: Warn, frozen_too: bool = False) -> None:
    """Give a learner with the session's senses all that the session's learner was given."""
    last_id, in_episode, skipped = None, False, 0
    for step, percept in zip(session.steps, checked_percepts(session), strict=True):
        follows, last_id = step.id - 1 == last_id, step.id
        if step.frozen and not frozen_too:
            in_episode = False
        elif step.action == RESET:
            learner.start(percept)
            in_episode = True
        elif in_episode := in_episode and follows:
            if step.ending != INTERRUPTED:
                learner.observe(step.action, step.reward, percept, step.ending == SOLVED)
            in_episode = step.ending == GOING_ON
        else:
            skipped += 1
    if skipped:
        warn(f"{session.path}: {skipped} steps are left out, as earlier ones of theirs are missing")
