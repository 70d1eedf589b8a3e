"""The dialogue with a teacher: examples, questions, a proof by the arm, and the list of skills."""

import json
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any, Protocol

from deixis_ros.errors import InputError
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.learners.relational.hypotheses import SHOWN
from deixis_ros.learners.relational.lesson import Lesson
from deixis_ros.messages.teaching import NO_SCENE, Judgement, Prompt, Reply, evidence_as_json
from deixis_ros.runs import skills
from deixis_ros.runs.effects import with_known_effects
from deixis_ros.teaching.performer import Performance, Performer
from deixis_ros.training.teaching import replay_lesson, with_learned_goal
from deixis_ros.world.goal import Goal
from deixis_ros.world.scene import Scene
from deixis_ros.world.task import Task

RIVALS, LOGGED_LINES = 2, 10
TEXTS = {
    "menu": "Call up a skill, or teach another.",
    "example": "Show me what you want.",
    "question": "Is this what you want?",
    "sure": "I have no more questions. Shall I prove it?",
    "verdict": "I built this. Is it what you want?",
    "unproved": "I could not prove it.",
}


class Teacher(Protocol):
    def tell(self, prompt: Prompt) -> None: ...

    def ask(self, prompt: Prompt) -> Reply:
        """Blocks until there is a reply with one of the prompt's verbs."""


class Classroom:
    """Of `table`, only the size and the colours count. `result` and `log` say what happened."""

    def __init__(
        self, teacher: Teacher, performer: Performer, table: Task, simulated: bool
    ) -> None:
        self._teacher, self._performer = teacher, performer
        self._table, self._simulated = table, simulated
        self._name = self._notice = ""
        self._lesson: Lesson | None = None
        self.policy: Policy | None = None  # of the newest lesson
        self.result: dict[str, Any] = {}
        self.log: deque[str] = deque(maxlen=LOGGED_LINES)
        self._list_skills()

    def serve(self) -> None:
        """Offer the skills, until the teacher has had enough."""
        while (reply := self._ask("menu")).verb != "quit":
            try:
                if reply.verb == "teach":
                    self.teach(skills.check_name(reply.skill))
                else:
                    self._call_up(skills.check_name(reply.skill), reply)
            except InputError as error:
                self._notice = str(error)
            self._list_skills()

    def do(self, name: str, goal: Goal, fresh: bool = False) -> Performance:
        self.result |= {"skill": name, "goal": goal.in_words()}
        self._tell(f"I am doing {name}.", guess=_sentence(goal.in_words()))
        attempt = self._performer.perform(goal, fresh)
        self.result["refusal"] = attempt.refusal or None
        self._note(f"{name}: {attempt.in_words()}")
        return attempt

    def repeat(self, name: str, goal: Goal, episodes: int) -> None:
        """On what lies there, and then on new scenes, unless these cubes cannot meet the goal."""
        for episode in range(episodes):
            attempt = self.do(name, goal, fresh=episode > 0)
            if attempt.refusal and not attempt.solved:
                break
        if episodes > 1:
            self._note("Solved {solved} of {episodes} scenes.".format_map(self._performer.totals))

    def teach(
        self, name: str, earlier: Sequence[Judgement] = (), may_replace: bool = False
    ) -> None:
        """`earlier` is the evidence of a lesson that is resumed."""
        self.result = {"skill": name, "saved": False, "shown": 0, "questions": 0}
        is_taken = skills.exists(name)
        if is_taken and not (may_replace or self._confirm_replacing(name)):
            return self._note(f"{name} stays as it was.")
        self.policy = new_policy("dyna-rules", self._performer.policy.senses, seed=0)
        self._name, self._lesson = name, Lesson(self.policy.learner, self._table.height)
        try:
            replay_lesson(self._lesson, earlier)
            if self._converse(self._lesson):
                self._save(self.policy, self._lesson, may_replace or is_taken)
        finally:
            if not self.result["saved"]:
                hint = " `deixis teach --resume` goes on with it." * bool(self._lesson.examples)
                self._note(f"{name} was not saved.{hint}")
            self._name, self._lesson = "", None
            self._list_skills()

    def _converse(self, lesson: Lesson) -> bool:
        """Whether the guess is to be saved."""
        verb = ""
        while verb not in ("cancel", "save"):
            try:
                if verb == "more" or (goal := lesson.guess()) is None:
                    verb = self._take_example(lesson)
                elif verb == "accept":
                    verb = self._prove(lesson, goal)
                else:
                    verb = self._question(lesson)
            except InputError as error:  # such as a colour that it does not know
                self._notice, verb = str(error), "more" if verb == "more" else ""
        return verb == "save"

    def _take_example(self, lesson: Lesson) -> str:
        if self._performer.is_holding and not self._simulated:
            self._tell("I put my cube down first.")
            self._performer.empty_hand()
        reply = self._ask("example")
        if reply.verb in ("example", "counter-example"):
            lesson.show(self._scene_of(reply), wanted=reply.verb == "example")
        return reply.verb

    def _scene_of(self, reply: Reply) -> Scene:
        """On the whole mat."""
        scene, slots = reply.scene, self._table.slots
        if scene == NO_SCENE:
            self._tell("I am looking. Keep your hands away from the mat.")
            scene = self._performer.look()
        if len(scene.stacks) > slots:
            raise InputError(f"{scene}: the mat has only {slots} slots")
        if max(scene.heights) > self._table.height:
            raise InputError(f"{scene}: the arm stacks at most {self._table.height} cubes")
        return scene._replace(stacks=(*scene.stacks, *[()] * (slots - len(scene.stacks))))

    def _question(self, lesson: Lesson) -> str:
        scene = lesson.question()
        verb = (self._ask("question", scene=scene) if scene else self._ask("sure")).verb
        if scene and verb in ("yes", "no"):
            lesson.answer(scene, verb == "yes")
        elif verb == "take-back":
            lesson.take_back()
        return verb

    def _prove(self, lesson: Lesson, goal: Goal) -> str:
        """The arm meets the guess from a new scene, and the teacher judges what it has built."""
        performer, example = self._performer, _last_example(lesson)
        self._tell("Watch me do it on a new scene.")
        if self._simulated:  # on a rig, the teacher's hands have done this
            performer.rearrange(example)
        attempt = performer.perform(goal, fresh=True)
        if attempt.refusal or not attempt.solved:
            self._notice = attempt.in_words()
            return self._ask("unproved").verb
        built = performer.look()
        verb = self._ask("verdict", scene=built).verb
        if verb == "no":
            lesson.answer(built, False)
        return "save" if verb == "yes" else verb

    def _save(self, policy: Policy, lesson: Lesson, may_replace: bool) -> None:
        name, cubes = self._name, dict(Counter(_last_example(lesson).cubes))
        # Another run may have taken the name during this lesson.
        if not may_replace and skills.exists(name):
            may_replace = self._confirm_replacing(name)
            if not may_replace:
                return
        table = self._table.model_copy(update={"name": name, "start": None, "cubes": cubes})
        self.policy = with_known_effects(policy._replace(task=with_learned_goal(policy, table)))
        skills.save_skill(name, self.policy, table, may_replace)
        self.result["saved"] = True
        self._note(f"Saved {name}: {self.result['goal']}.")

    def _call_up(self, name: str, reply: Reply) -> None:
        task = skills.load_skill(name).task
        if self._simulated and reply.scene != NO_SCENE:
            self._tell("I am setting the table.")
            self._performer.rearrange(self._scene_of(reply))
        self.do(name, task.goal, fresh=reply.verb == "do-fresh")

    def _confirm_replacing(self, name: str) -> bool:
        self._list_skills()
        return self._ask("replace", f"There is a skill {name} already. Replace it?").verb == "yes"

    def _list_skills(self) -> None:
        self._skills = json.dumps({each.name: each.words for each in skills.list_skills()})

    def _note(self, line: str) -> None:
        self._notice = line
        self.log.append(line)

    def _tell(self, text: str, **fields: Any) -> None:
        self._teacher.tell(self._prompt("working", text, **fields))

    def _ask(self, phase: str, text: str = "", **fields: Any) -> Reply:
        return self._teacher.ask(self._prompt(phase, text or TEXTS[phase], **fields))

    def _prompt(self, phase: str, text: str, **fields: Any) -> Prompt:
        notice, self._notice = self._notice, ""
        if lesson := self._lesson:
            evidence = [Judgement(e.scene, e.rewarded, e.source == SHOWN) for e in lesson.examples]
            guess = lesson.guess()
            words = guess.in_words() if guess else ""
            fields |= {"skill": self._name, "lesson": evidence_as_json(evidence)}
            rivals = (f"{share:.0%}  {_sentence(rival)}" for rival, share in lesson.rivals(RIVALS))
            fields |= {"guess": _sentence(words), "rivals": "\n".join(rivals)}
            counts = {"shown": lesson.shown, "questions": lesson.questions}
            self.result |= {**counts, "sure": lesson.sure, "goal": words}
        return Prompt(time.time_ns(), phase, text, notice, skills=self._skills, **fields)


def _last_example(lesson: Lesson) -> Scene:
    """The newest scene that the teacher showed and wants."""
    return max(reversed(lesson.examples), key=lambda each: (each.rewarded, each.source)).scene


def _sentence(words: str) -> str:
    return words and f"{words[0].upper()}{words[1:]}."
