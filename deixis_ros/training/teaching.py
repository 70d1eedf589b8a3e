"""Lessons without an arm: examples from a file or a bag, or a goal in the teacher's place."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from deixis_ros.bags.lessons import recorded_lessons
from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import sessions_in
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.files import Settings, check_settings, read_settings
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.learners.registry import DEFAULT_LEARNER
from deixis_ros.learners.relational.lesson import MAX_EXAMPLES, MAX_QUESTIONS, Lesson
from deixis_ros.messages.teaching import Judgement
from deixis_ros.training.choices import Choices, describe_run, task_and_policy, without_task
from deixis_ros.training.curves import Curve
from deixis_ros.training.symbolic import Training
from deixis_ros.world.cells import MAX_HEIGHT, MAX_SLOTS, after, move_at
from deixis_ros.world.palette import ColourName, Rgb
from deixis_ros.world.patterns import holds
from deixis_ros.world.planning.goal_planning import plan_or_refute
from deixis_ros.world.scene import Scene
from deixis_ros.world.symbolic import SymbolicWorld, symbolic_world
from deixis_ros.world.task import Setup, Stack, Task

USUAL_HEIGHT = Setup.model_fields["height"].default


class ExampleScene(Settings):
    """A task's `start`, or that and a cube in the hand."""

    start: tuple[Stack, ...] = Field(min_length=1, max_length=MAX_SLOTS)
    holding: ColourName | None = None

    @property
    def scene(self) -> Scene:
        return Scene(self.start, self.holding)


def _as_mapping(scene: Any) -> Any:
    if isinstance(scene, list) and any(isinstance(stack, str) for stack in scene):
        raise ValueError("a scene is a list of stacks, so a list of one is [[[blue, red], []]]")
    return {"start": scene} if isinstance(scene, list) else scene


Scenes = Annotated[
    tuple[Annotated[ExampleScene, BeforeValidator(_as_mapping)], ...],
    Field(max_length=MAX_EXAMPLES // 2),
    BeforeValidator(lambda scenes: () if scenes is None else scenes),
]


class ExamplesFile(Settings):
    wanted: Scenes
    unwanted: Scenes = ()
    height: Annotated[int, Field(ge=1, le=MAX_HEIGHT)] | None = None
    colours: dict[ColourName, Rgb] | None = None

    @model_validator(mode="after")
    def _can_be_learned(self) -> "ExamplesFile":
        if not self.wanted:
            raise ValueError("wanted: give at least one scene")
        first = self.wanted[0].scene
        for scene, _ in self.verdicts:
            if len(scene.stacks) != len(first.stacks):
                raise ValueError(f"{scene} and {first} differ in slots; write an empty one as []")
        for both in set(self.wanted) & set(self.unwanted):
            raise ValueError(f"{both.scene} is both wanted and unwanted")
        return self

    @property
    def verdicts(self) -> list[tuple[Scene, bool]]:
        lists = (self.unwanted, False), (self.wanted, True)
        return [(each.scene, wanted) for scenes, wanted in lists for each in dict.fromkeys(scenes)]


def lesson_training(choices: Choices, default_task: Task | None = None) -> Training:
    """The examples come first. A scripted teacher shows one if there is none, and then answers."""
    _refuse_arm_options(choices)
    examples = read_settings(choices.examples, ExamplesFile) if choices.examples else None
    if examples and not (choices.task or choices.teacher):
        scenes = [scene for scene, _ in examples.verdicts]
        default_task = _table_of(scenes, examples.height, str(choices.examples), examples.colours)
    task, policy = task_and_policy(choices, default_task)
    lesson = Lesson(policy.learner, (examples and examples.height) or task.height)
    description = describe_run(choices, task, policy, None, teacher=choices.teacher or "examples")
    changes: dict[str, Any] = {"resets": "none"}
    if examples and choices.examples:
        _show(lesson, examples, task, choices.examples)
        changes["goal_id"] = hashlib.sha256(str(examples.verdicts).encode()).hexdigest()[:12]
        if not (choices.task or choices.teacher):
            changes |= {"task": choices.examples.stem, "task_fields": None}
            policy = without_task(policy)

    def learn(on_progress: Callable[[float], None]) -> None:
        if choices.teacher:
            world = symbolic_world(task, policy.senses, choices.seed)
            if not examples:
                lesson.show(solved_scene(world))
            while (scene := lesson.question()) is not None:
                on_progress(lesson.questions / MAX_QUESTIONS)
                lesson.answer(scene, bool(holds(world.goal, world.cells(scene))))

    curve, totals = Curve(counts_moves=True), partial(_totals, lesson)
    return Training(description.model_copy(update=changes), policy, None, learn, curve, totals)


def replay_lesson(lesson: Lesson, evidence: Iterable[Judgement]) -> None:
    for scene, wanted, shown in evidence:
        (lesson.show if shown else lesson.answer)(scene, wanted)


def _totals(lesson: Lesson) -> dict[str, Any]:
    counts = {"shown": lesson.shown, "questions": lesson.questions}
    return {**counts, "sure": lesson.sure, "guess": lesson.words()}


def recorded_lesson_training(bag: Bag, name: str | None, choices: Choices) -> Training:
    """Replays the lesson of this name in a bag of `deixis teach`, by default the last."""
    _refuse_arm_options(choices)
    lessons = {skill: evidence for skill, evidence in recorded_lessons(bag).items() if evidence}
    name = name or next(reversed(lessons), "")
    if name not in lessons:
        held = ", ".join(lessons) or "none with an example"
        raise InputError(f"{bag.path}: holds no such lesson; it holds {held}")
    session = sessions_in(bag)[0]
    policy = new_policy(choices.learner or DEFAULT_LEARNER, session.senses, 0, choices.parameters)
    lesson = Lesson(policy.learner, session.task.height)
    replay_lesson(lesson, lessons[name])
    description = describe_run(choices, session.task, policy, None, place="bags")
    description = description.rewarded_by_a_person(session.description.goal_id)
    description = description.model_copy(update={"task": name, "resets": "none"})
    curve, totals = Curve(counts_moves=True), {**_totals(lesson), "replayed": True}
    return Training(description, policy, None, lambda _: None, curve, lambda: totals)


def solved_scene(world: SymbolicWorld) -> Scene:
    """The next start, solved by the fewest moves."""
    world.reset()
    scene = world.scene
    if (slots := plan_or_refute(world.goal, world.cells(scene)).slots) is None:
        raise DeixisError(f"the teacher found no way to meet the goal from {scene}")
    for slot in slots:
        scene = after(scene, move_at(scene, slot))
    return scene


def with_learned_goal(policy: Policy, table: Task | None = None) -> Task:
    """A task for a goal that no file states. The table is by default that of the last reward."""
    learner = policy.learner
    if not isinstance(learner, DynaRules):
        if task := policy.task:
            return task
        raise InputError(f"a {policy.name} policy cannot state the goal that a person rewarded")
    if (goal := learner.goal()) is None:
        raise InputError("this policy knows no goal: it has seen no reward and no example")
    if table is None:
        rewarded = [each.scene for each in learner.posterior.examples if each.rewarded]
        height = max(learner.effects.tallest, USUAL_HEIGHT)
        table = _table_of(rewarded[-1:], height, "the policy")
    return table.model_copy(update={"goal": goal})


def _table_of(
    scenes: list[Scene], height: int | None, source: str, colours: dict[str, Any] | None = None
) -> Task:
    """With enough cubes for each scene. Its goal only fills the field: no learner sees it."""
    cubes: Counter[str] = Counter()
    for scene in scenes:
        cubes |= Counter(scene.cubes)
    slots, tallest = len(scenes[0].stacks), max(max(scene.heights) for scene in scenes)
    height = height or max(USUAL_HEIGHT, tallest, -(-cubes.total() // slots))
    table = {"name": "taught", "slots": slots, "height": height, "cubes": dict(cubes)}
    return check_settings({**table, "colours": colours, "goal": {"flat": True}}, Task, source)


def _show(lesson: Lesson, examples: ExamplesFile, task: Task, path: Path) -> None:
    try:
        if (slots := len(examples.wanted[0].start)) != task.slots:
            raise InputError(f"its scenes have {slots} slots, and {task.name} has {task.slots}")
        for scene, wanted in examples.verdicts:
            lesson.show(scene, wanted)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _refuse_arm_options(choices: Choices) -> None:
    flags = [name for name in ("frozen", "imagine", "resets") if getattr(choices, name)]
    for name in (*choices.limits, *flags):
        raise InputError(
            f"--{name.replace('_', '-')}: the arm does not move in a lesson. To go on by reward"
            " afterwards, give its folder as --policy"
        )
