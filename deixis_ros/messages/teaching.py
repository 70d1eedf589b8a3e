"""The dialogue of `deixis teach` and `deixis do`: the decision node prompts, a teacher replies."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from deixis_ros.messages.codec import parse_scene, record_topic
from deixis_ros.world.scene import Scene

NO_SCENE = Scene(())
REPLIES = {  # the verbs that each phase takes
    "menu": ("teach", "do", "do-fresh", "quit"),
    "replace": ("yes", "no"),
    "example": ("example", "counter-example", "back", "cancel"),
    "question": ("yes", "no", "take-back", "more", "accept", "cancel"),
    "sure": ("accept", "take-back", "more", "cancel"),
    "verdict": ("yes", "no", "cancel"),
    "unproved": ("accept", "save", "back", "cancel"),
    "working": (),
}
NEED_EVIDENCE = ("counter-example", "back")  # a lesson begins with a wanted scene


class Judgement(NamedTuple):
    scene: Scene
    wanted: bool
    shown: bool  # by the teacher; otherwise it is their answer to a question


@dataclass(frozen=True)
class Prompt:
    """The whole state of a lesson, so the last one in a bag is enough to resume or replay it."""

    id: int
    phase: str  # a key of REPLIES
    text: str  # what is asked, or what the arm is doing
    notice: str = ""  # what came of the last reply
    skill: str = ""  # the one that is being taught or done
    scene: Scene = NO_SCENE  # the one that is asked about
    guess: str = ""  # the goal in words
    rivals: str = ""  # other goals that fit, a line each, with their probabilities
    lesson: str = "[]"  # JSON: a list of [scene, wanted, shown]
    skills: str = "{}"  # JSON: each saved skill's goal in words

    @property
    def evidence(self) -> list[Judgement]:
        return read_evidence(self.lesson)

    @property
    def verbs(self) -> list[str]:
        has_evidence = self.lesson != "[]"
        return [v for v in REPLIES.get(self.phase, ()) if has_evidence or v not in NEED_EVIDENCE]


def read_evidence(text: str) -> list[Judgement]:
    return [Judgement(parse_scene(scene), *map(bool, rest)) for scene, *rest in json.loads(text)]


def evidence_as_json(evidence: list[Judgement]) -> str:
    return json.dumps([(str(scene), *rest) for scene, *rest in evidence])


@dataclass(frozen=True)
class Reply:
    """Only the first reply to the prompt with the same id counts."""

    id: int
    verb: str
    skill: str = ""
    scene: Scene = NO_SCENE  # drawn or typed; without one, the camera looks


@dataclass(frozen=True)
class LayOut:
    """What a teacher's hands would do to the simulated table. It is echoed once it is done."""

    id: int
    scene: Scene


PROMPT = record_topic("lesson/prompt", Prompt, 100)
REPLY = record_topic("lesson/reply", Reply, 100)
LAY_OUT = record_topic("sim/lay_out", LayOut)
LAID_OUT = record_topic("sim/laid_out", LayOut)
