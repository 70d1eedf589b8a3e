"""Asking a person whether a scene is the wanted one, for `--reward human`."""

import time
from dataclasses import replace

from deixis_ros.executive.human_reward import Ask
from deixis_ros.messages.topics import QUESTION, VERDICT, Question
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.world.scene import Scene

ANSWER_S = 1800


def asker(link: Link) -> Ask:
    """Only the first verdict with the open question's id counts."""
    send, verdicts = link.sender(QUESTION), link.inbox(VERDICT)

    def ask(scene: Scene, at_start: bool) -> bool:
        send(question := Question(time.time_ns(), scene, at_start))
        what = "an answer on the dashboard"
        verdict = link.receive(verdicts, ANSWER_S, what, lambda given: given.id == question.id)
        send(replace(question, answer="yes" if verdict.wanted else "no"))
        return verdict.wanted

    return ask
