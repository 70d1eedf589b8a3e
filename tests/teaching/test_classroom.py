"""The dialogue, with the real learner, episodes and skill store, on a table that never errs."""

import json

import pytest

from deixis_ros.executive.episodes import Episodes
from deixis_ros.learners.policy import new_policy
from deixis_ros.messages.teaching import NO_SCENE, Reply
from deixis_ros.messages.topics import RESET, Action, Status
from deixis_ros.runs import skills
from deixis_ros.runs.effects import with_known_effects
from deixis_ros.teaching.classroom import Classroom
from deixis_ros.teaching.performer import Performer
from deixis_ros.world.cells import after
from deixis_ros.world.goal import Goal
from deixis_ros.world.senses import senses_for
from deixis_ros.world.task import Task
from deixis_ros.world.typed_scenes import read_scene

CUBES = {"red": 1, "green": 1, "blue": 1, "yellow": 1}
TABLE = Task(slots=4, height=4, cubes=CUBES, goal={"flat": True})
EXAMPLE = "[blue red] [] [green] []"
RED_ON_BLUE = Goal(stack=["blue", "red"])


class FlawlessTable:
    """An executive to `Episodes`, and through them the `Workspace` of a `Performer`."""

    status = Status()

    def __init__(self, scene):
        self.scene, self.moves, self.meddling = read_scene(scene), [], {}
        self._episodes = Episodes(self, TABLE, senses_for(TABLE), seed=0)

    def survey(self):
        return self.scene

    look = survey

    def expect_cubes(self, *cubes):
        pass

    def move(self, move, resetting):
        self.moves.append(resetting)
        self.scene = self.meddling.pop(len(self.moves), after(self.scene, move))

    def lay_out(self, scene):
        self.scene = scene

    def begin(self, goal, fresh):
        text = goal.model_dump_json(by_alias=True, exclude_none=True)
        step = self._episodes.take(Action(0, RESET, True, "nearby" if fresh else "table", text))
        return step.ending, step.refusal

    def step(self, action):
        step = self._episodes.take(Action(0, action, True))
        return step.reward, step.ending, step.arm_moved

    @property
    def percept(self):
        return self._episodes.world.percept


class Teacher:
    """Gives the scripted replies in turn. "answer" judges every question until there is none."""

    def __init__(self, *script):
        self.script, self.prompts = list(script), []

    def tell(self, prompt):
        pass

    def ask(self, prompt):
        self.prompts.append(prompt)
        if self.script[0] == "answer":
            if prompt.phase == "question":
                return Reply(prompt.id, "yes" if "blue red" in str(prompt.scene) else "no")
            self.script.pop(0)
        verb, _, rest = self.script.pop(0).partition(" ")
        assert verb in prompt.verbs, prompt
        is_scene = rest.startswith("[")
        return Reply(
            prompt.id, verb, "" if is_scene else rest, read_scene(rest) if is_scene else NO_SCENE
        )


def classroom(table, *script, simulated=False):
    teacher, policy = Teacher(*script), new_policy("dyna-rules", senses_for(TABLE), 0)
    return Classroom(
        teacher, Performer(table, with_known_effects(policy)), TABLE, simulated
    ), teacher


def saved():
    return {each.name: each.words for each in skills.list_skills()}


def test_a_skill_is_taught_proved_kept_and_called_up():
    table = FlawlessTable(EXAMPLE)
    lesson = "teach My Roof", "example", "answer", "accept", "yes"
    calls = "do my-roof", "do-fresh my-roof", "do nothing-like-it", "teach ../x", "quit"
    room, teacher = classroom(table, *lesson, *calls)
    room.serve()

    assert saved() == json.loads(teacher.prompts[-1].skills)
    assert saved() == {"my-roof": RED_ON_BLUE.in_words()}
    assert (room.result["saved"], room.result["shown"]) == (True, 1)
    assert table.moves[0]  # no move before the proof, which begins with a new scene
    met, done, unknown, badly_named = (prompt.notice for prompt in teacher.prompts[-4:])
    assert "met already" in met
    assert "Done in" in done
    assert "no skill" in unknown
    assert "cannot name" in badly_named
    assert "blue red" in str(table.scene)


def test_a_taken_back_answer_leaves_no_trace_and_a_lesson_can_be_resumed():
    bad = "example [purple]", "example [red] [] [] [] []", "example [red red red red red]"
    script = f"example {EXAMPLE}", "yes", "take-back", "no", "more", "counter-example [red blue]"
    room, teacher = classroom(table := FlawlessTable(EXAMPLE), *bad, *script, "cancel")
    room.teach("roof")

    for prompt, cause in zip(
        teacher.prompts[1:], ("'purple'", "4 slots", "at most 4"), strict=False
    ):
        assert cause in prompt.notice
    first, _, again = teacher.prompts[4:7]
    assert (again.scene, again.guess, again.lesson) == (first.scene, first.guess, first.lesson)
    last = teacher.prompts[-1]
    assert [each[1:] for each in last.evidence] == [(True, True), (False, False), (False, True)]
    assert (saved(), table.moves) == ({}, [])

    room, teacher = classroom(table, "cancel")
    room.teach("roof", last.evidence)
    assert (teacher.prompts[0].scene, teacher.prompts[0].guess) == (last.scene, last.guess)


def test_a_no_after_the_proof_is_evidence():
    script = "example [blue red] [yellow] [] []", "accept", "no", "cancel"
    room, teacher = classroom(table := FlawlessTable("[green] [] [] []"), *script, simulated=True)
    room.teach("roof")

    verdict, next_question = teacher.prompts[-2:]
    assert table.scene == verdict.scene
    assert table.scene.cubes == ["blue", "red", "yellow"]  # the example's were laid out
    assert next_question.evidence[-1] == (verdict.scene, False, False)
    assert next_question.guess != verdict.guess


def test_a_guess_that_the_cubes_cannot_prove_may_be_saved_and_is_replaced_only_on_a_yes():
    table, lesson = FlawlessTable("[green] [yellow] [] []"), (f"example {EXAMPLE}", "answer")
    room, teacher = classroom(table, *lesson, "accept", "save")
    room.teach("roof")
    assert "cannot be met" in teacher.prompts[-1].notice
    kept = skills.list_skills()[0].path.read_bytes()

    for script in (["no"], ["yes", "example [green] [yellow]", "cancel"]):
        classroom(table, *script)[0].teach("roof")
        assert skills.list_skills()[0].path.read_bytes() == kept
    classroom(table, "yes", "example [green yellow]", "accept", "yes")[0].teach("roof")
    assert saved() != {"roof": RED_ON_BLUE.in_words()}


@pytest.mark.parametrize(
    ("scene", "meddling", "solved", "moves", "said"),
    [
        ("[red green] [blue] [] []", {}, True, 4, "Done in 4 moves"),
        ("[red] [blue] [blue blue] [red]", {}, True, 2, "Done in 2 moves"),
        ("[red] [blue] [] []", {1: "[red blue] [] [] []"}, True, 5, "Done in 5 moves"),
        (EXAMPLE, {}, True, 0, "met already"),
        ("[red] [green] [] []", {}, False, 0, "cannot be met"),
    ],
)
def test_a_goal_is_met_by_the_shortest_way_from_what_lies_there(
    scene, meddling, solved, moves, said
):
    table = FlawlessTable(scene)
    table.meddling = {move: read_scene(changed) for move, changed in meddling.items()}
    attempt = classroom(table)[0].do("roof", RED_ON_BLUE)

    assert (attempt.solved, attempt.moves, table.moves) == (solved, moves, [False] * moves)
    assert said in attempt.in_words()


@pytest.mark.parametrize(("scene", "said"), [(EXAMPLE, "3 of 3"), ("[red] [] [] []", "0 of 1")])
def test_more_episodes_go_on_to_new_scenes_if_the_goal_can_be_met(scene, said):
    room, _ = classroom(FlawlessTable(scene))
    room.repeat("roof", RED_ON_BLUE, episodes=3)
    assert room.log[-1] == f"Solved {said} scenes."
