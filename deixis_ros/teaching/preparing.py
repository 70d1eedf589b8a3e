"""From the options of `deixis teach` and `deixis do` to a run that is ready for its nodes."""

import dataclasses
import uuid
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from deixis_ros.bags.lessons import recorded_lessons
from deixis_ros.bags.reader import Bag, Warn
from deixis_ros.bags.sessions import count_steps
from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, read_settings, write_json, write_yaml
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.policy import new_policy, save_policy
from deixis_ros.learners.registry import DEFAULT_LEARNER
from deixis_ros.messages.teaching import evidence_as_json
from deixis_ros.rig import save_rig
from deixis_ros.runs import skills
from deixis_ros.runs.describing import describe_graph_run
from deixis_ros.runs.folder import Phase, RunFolder, RunSettings, Teaching
from deixis_ros.runs.ownership import claim_folder
from deixis_ros.runs.preparing import RunRequest, check_request, with_task_colours
from deixis_ros.runs.resuming import recover_sessions
from deixis_ros.training.choices import Choices, describe_run
from deixis_ros.training.teaching import with_learned_goal
from deixis_ros.world.palette import named_rgb
from deixis_ros.world.senses import build_senses, senses_for
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task
from deixis_ros.world.typed_scenes import read_scene

ANY_GOAL = {"flat": True}  # a task needs one, but each episode of these runs brings its own


class ClassOptions(NamedTuple):
    """Those that `teach` and `do` share."""

    simulated: bool
    rig: str | None
    task: str | None
    start: str | None
    speed: str | None
    seed: int
    out: Path | None
    network: bool
    video: bool
    wrist_camera: str
    detector: str | None


class ClassRequest(NamedTuple):
    run: RunRequest
    table: Task  # the whole mat, with the cubes that a simulator starts with
    teaching: Teaching


def plan_lesson(
    name: str | None, replace: bool, resume: Path | None, options: ClassOptions, warn: Warn
) -> ClassRequest:
    """Checks every choice, and writes nothing."""
    if not (name or resume):
        raise InputError("give the new skill's NAME, as in `deixis teach tower`")
    name = skills.check_name(name) if name else ""
    if resume:
        return _plan_resuming(name, replace, resume, options, warn)
    request = _check(options)
    return ClassRequest(request, _table(request, options), Teaching(skill=name, replace=replace))


def plan_performance(
    typed: str | None, episodes: int | None, options: ClassOptions, warn: Warn
) -> ClassRequest:
    if episodes and not typed:
        raise InputError("--episodes needs a SKILL")
    request = _check(options, is_batch=bool(episodes))
    if not typed:
        return ClassRequest(request, _table(request, options), Teaching())
    skill = skills.load_skill(typed)
    task = skill.task
    if not isinstance(skill.policy.learner, DynaRules):
        warn(
            f"{skill.policy.name} holds no goal, so the arm plans for that of its task,"
            f" {task.name}. To watch the policy's own choices, give it as --policy with --frozen"
        )
    elif not skill.is_told:
        task = with_learned_goal(skill.policy, task)
    table = _table(request, options, task)
    goal = table.as_fields()["goal"]
    return ClassRequest(
        request, table, Teaching(skill=skill.name, goal=goal, episodes=episodes or 1)
    )


def write_class_folder(request: ClassRequest) -> RunFolder:
    """Leaves the run locked, and ready for its nodes."""
    run = request.run.earlier or _begin(request)
    if run.settings.simulated:
        save_rig(with_task_colours(request.run.rig, request.table, request.run.manner), run.rig)
    write_json(run.description_file, describe_graph_run(run).model_dump())
    for stale in (run.summary, run.outcome):
        stale.unlink(missing_ok=True)
    run.save()
    return run


def _check(options: ClassOptions, resume: Path | None = None, is_batch: bool = False) -> RunRequest:
    for name in ("start", "speed", "task"):
        if getattr(options, name) and not options.simulated:
            raise InputError(f"--{name} needs --sim; on a rig, the table is as you have laid it")
    if options.start and options.task:
        raise InputError("--start and --task both give the cubes; choose one")
    lockstep = options.simulated and (options.speed == "max" if options.speed else is_batch)
    manner: dict[str, Any] = {"reward": None, "manual": False, "outside_agent": False}
    manner |= {"network": options.network, "video": options.video, "lockstep": lockstep}
    manner |= {"detector": options.detector, "wrist_camera": options.wrist_camera}
    choices = Choices(seed=options.seed, out=options.out)
    return check_request(options.simulated, options.rig, resume, choices, manner)


def _table(request: RunRequest, options: ClassOptions, skill: Task | None = None) -> Task:
    rig = request.rig
    source, slots = load_task(options.task) if options.task else skill, rig.layout.slots
    if options.start:
        scene = read_scene(options.start)
        if scene.held:
            raise InputError(f"--start {scene}: the hand starts empty")
        cubes: dict[str, Any] = {"start": scene.stacks}
    elif options.simulated and source and source.start:
        cubes = {"start": source.start}
    elif options.simulated and source:
        cubes = {"cubes": Counter(source.first_scene.cubes)}
    else:
        cubes = {"cubes": dict.fromkeys(rig.camera.colour_names, 1)}
    if start := cubes.get("start"):
        cubes["start"] = [*start, *[()] * (slots - len(start))]
    # A name that no table of colours knows is drawn as the camera has measured it.
    colours = {name: rgb for name, rgb in rig.camera.colours.items() if not named_rgb(name)}
    for task in filter(None, (skill, source)):
        colours |= task.colours or {}
    fields = {"slots": slots, "height": rig.layout.height, "colours": colours or None, **cubes}
    fields |= {"name": skill.name, "goal": skill.goal} if skill else {"goal": ANY_GOAL}
    table = check_settings(fields, Task, "the table")
    if options.simulated:
        table.check_colours_are_defined()
    with_task_colours(rig, table, request.manner)
    return table


def _begin(request: ClassRequest) -> RunFolder:
    (choices, _, manner, *_), table, teaching = request
    spec = senses_for(table).spec.model_copy(update={"colours": table.palette.names})
    policy = new_policy(DEFAULT_LEARNER, build_senses(spec), choices.seed)
    description = describe_run(choices, table, policy, None)
    if not teaching.goal:
        description = description.rewarded_by_a_person(uuid.uuid4().hex[:12])
    name = teaching.skill or "saved skills"
    settings = RunSettings(
        learner=policy.name,
        senses=spec.model_dump(mode="json"),
        parameters=policy.parameters,
        from_policy=False,
        seed=choices.seed,
        learning=Phase(),
        testing=Phase(budget={"episodes": teaching.episodes} if teaching.goal else None),
        resets="none",
        teaching=teaching,
        **manner,
    )
    lock = claim_folder(choices.out)
    run = RunFolder(lock.folder, settings)
    run.lock = lock
    write_json(run.description_file, {**description.model_dump(), "task": name, "resets": "none"})
    write_yaml(run.task, table.as_fields())
    for path in (run.first_policy, run.policy):
        save_policy(policy, path)
    return run


def _plan_resuming(
    name: str, replace: bool, folder: Path, options: ClassOptions, warn: Warn
) -> ClassRequest:
    """The lesson goes on from the evidence in the bag."""
    for option in ("task", "start", "out", "seed"):
        if getattr(options, option):
            raise InputError(f"--{option}: a resumed lesson keeps its own; leave it out")
    before = RunFolder.open(folder).settings
    if before.teaching is None or before.teaching.goal:
        raise InputError(f"--resume {folder}: this run was not made by `deixis teach`")
    if options.simulated and not before.simulated:
        raise InputError(f"--resume {folder}: this lesson was given on a rig; leave out --sim")
    request = _check(options._replace(simulated=before.simulated), folder)
    run = request.earlier
    assert run
    sessions = recover_sessions(run, warn)
    lessons = recorded_lessons(Bag(run.bag, warn)) if sessions else {}
    if name and lessons and name not in lessons:
        raise InputError(f"{folder} holds no lesson {name}; it holds: {', '.join(lessons)}")
    name = name or next(reversed(lessons), before.teaching.skill)
    teaching = Teaching(skill=name, replace=replace, lesson=evidence_as_json(lessons.get(name, [])))
    status = next((part.status for part in reversed(sessions) if part.status), before.status)
    changes = {
        "teaching": teaching,
        "testing": Phase(done=count_steps(sessions)),
        "resumed": before.resumed + 1,
        "status": dataclasses.replace(status, request=""),
    }
    run.settings = RunSettings(**{**dict(before), **request.manner, **changes})
    return ClassRequest(request, read_settings(run.task, Task), teaching)
