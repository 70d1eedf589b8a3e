"""From the options of `deixis sim` and `deixis run` to a run that is ready for its nodes."""

import uuid
from pathlib import Path
from typing import Any, NamedTuple

from deixis_ros.errors import InputError
from deixis_ros.executive.table import check_fit
from deixis_ros.files import read_json, read_settings, write_json, write_yaml
from deixis_ros.learners.policy import load_policy, save_policy
from deixis_ros.rig import Rig, default_rig_path, load_rig, save_rig
from deixis_ros.runs.describing import describe_graph_run
from deixis_ros.runs.folder import Phase, Reporter, RunFolder, RunSettings, image_topic
from deixis_ros.runs.ownership import FolderLock, claim_folder
from deixis_ros.runs.resuming import rebuild_policy, resume
from deixis_ros.runs.stopping import stop_requests
from deixis_ros.runs.training import teach_pupil
from deixis_ros.sim.profile import load_profile
from deixis_ros.training.choices import Choices, describe_run, explorer_and_pupil, without_task
from deixis_ros.training.loop import stops_by_itself
from deixis_ros.vision.detector import users_class
from deixis_ros.world.task import Task

# With no budget. A learner that can be `sure` learns until it is.
LEARNING, TESTING = Phase(budget={"episodes": 5, "arm_moves": 60}), Phase(budget={"episodes": 3})


class RunRequest(NamedTuple):
    choices: Choices
    rig: Rig
    manner: dict[str, Any]  # fields of `RunSettings`
    earlier: RunFolder | None  # to be resumed
    shares_domain: bool  # with ROS nodes that are not ours


def check_request(
    simulated: bool, rig: str | None, folder: Path | None, choices: Choices, manner: dict[str, Any]
) -> RunRequest:
    """Writes nothing. `folder` is that of a run to resume."""
    earlier = None
    if folder:
        lock = FolderLock(folder) if folder.is_dir() else None
        earlier = RunFolder.open(folder)
        earlier.lock = lock
        if earlier.settings.simulated != simulated:
            other = "sim" if earlier.settings.simulated else "run"
            raise InputError(f"--resume {folder}: this run was made by `deixis {other}`")
    manner = _settled(manner, choices, earlier)
    if manner["outside_agent"] and not (choices.learner or choices.policy or earlier):
        choices = choices.model_copy(update={"learner": "q"})  # off-policy, and fits every view
    if manner["outside_agent"] and not (choices.resets or earlier):
        choices = choices.model_copy(update={"resets": "random"})
    hardware, location = _find_rig(simulated, rig, earlier)
    from_topic = not simulated and image_topic(hardware.camera.source) is not None
    from_others = (
        from_topic or manner.get("without") or (not simulated and hardware.arm.ros2_control)
    )
    shares_domain = bool(manner["network"] or from_others)
    return RunRequest(choices, hardware, {**manner, **location}, earlier, shares_domain)


def write_folder(request: RunRequest, reporter: Reporter) -> RunFolder:
    """Leaves the run locked, and ready for its nodes."""
    choices, rig, manner, run, _ = request
    if run:
        resume(run, choices, rig, manner, reporter.warn)
    else:
        run = _begin(choices, rig, manner)
    if run.settings.simulated:
        save_rig(with_task_colours(rig, read_settings(run.task, Task), manner), run.rig)
    write_json(run.description_file, describe_graph_run(run, choices.learner).model_dump())
    run.summary.unlink(missing_ok=True)
    run.save()
    return run


def conclude(run: RunFolder, reporter: Reporter) -> None:
    """The learning that is left when the nodes have ended."""
    seed = run.settings.seed
    with stop_requests() as stop:
        if run.settings.outside_agent:
            rebuild_policy(run, reporter.warn)
        if run.pupil.exists():
            pupil = load_policy(run.pupil, seed, run.description.learner)
            tested = teach_pupil(load_policy(run.policy), pupil, run.folder, seed, stop, reporter)
            run.save_summary({**read_json(run.summary), **tested})


def _settled(manner: dict[str, Any], choices: Choices, earlier: RunFolder | None) -> dict[str, Any]:
    """Who acts and who rewards. A resumed run goes on as it began."""
    before = earlier.settings if earlier else None
    reward = manner["reward"] or (before.reward if before else "task")
    manual = manner["manual"] or bool(before and before.manual)
    outside_agent = manner["outside_agent"] or manual or bool(before and before.outside_agent)
    if detector := manner.get("detector") or (before and before.detector):
        users_class(detector)
        manner = {**manner, "detector": detector}
    if manner.get("without") and choices.imagine:
        raise InputError("--imagine needs every node; leave out --without")
    if manner.get("wrist_camera") and not manner["video"]:
        raise InputError("--wrist-camera is only recorded with --video; add that")
    if manual and reward == "human":
        raise InputError("--manual hides the table, which --reward human must see; choose one")
    if outside_agent and (choices.frozen or choices.budget):
        option = "--manual" if manual else "--outside-agent"
        raise InputError(f"{option} takes no budget and no --frozen; Ctrl-C ends the run")
    return {**manner, "reward": reward, "manual": manual, "outside_agent": outside_agent}


def _find_rig(
    simulated: bool, given: str | None, earlier: RunFolder | None
) -> tuple[Rig, dict[str, Any]]:
    """The rig, and the settings by which the nodes find it."""
    if simulated:
        name = given or (earlier and earlier.settings.simulator) or "ideal"
        rig, path = load_profile(name).rig, Path(name).expanduser()
        return rig, {
            "rig": "rig.yaml",
            "simulator": str(path.resolve()) if path.is_file() else name,
        }
    file = given or (earlier.rig if earlier else None)
    return load_rig(file), {"rig": Path(file or default_rig_path()).expanduser().resolve()}


def with_task_colours(rig: Rig, task: Task, manner: dict[str, Any]) -> Rig:
    """A rig whose camera knows the task's colours. A real one must have been set up with them."""
    if manner.get("simulator"):
        from deixis_ros.sim.profile import with_palette

        return with_palette(rig, task.palette)
    known = rig.camera.colour_names
    is_ours = not manner.get("detector") and "detector" not in (manner.get("without") or ())
    if is_ours and (unknown := sorted(set(task.first_scene.cubes) - set(known))):
        raise InputError(
            f"task {task.name} has {', '.join(unknown)} cubes; this rig knows {', '.join(known)}"
            f"; run `deixis setup --redo cubes --colours {','.join(task.palette.names)}`"
        )
    return rig


def _begin(choices: Choices, rig: Rig, manner: dict[str, Any]) -> RunFolder:
    task, policy, pupil = explorer_and_pupil(choices)
    if manner["reward"] == "human" and not choices.frozen:
        policy, pupil = without_task(policy), pupil and without_task(pupil)
    check_fit(task, rig.layout)
    if manner.get("simulator"):
        task.check_colours_are_defined()
    with_task_colours(rig, task, manner)
    learning, testing = Phase(budget={}) if stops_by_itself(policy.learner) else LEARNING, TESTING
    description = describe_run(choices, task, policy, pupil)
    if (budget := choices.limits) or manner["outside_agent"]:
        learning, testing = Phase(budget=budget), Phase()
    settings = RunSettings(
        learner=policy.name,
        senses=policy.senses.spec.model_dump(mode="json"),
        parameters=policy.parameters,
        from_policy=choices.policy is not None,
        seed=choices.seed,
        learning=Phase() if choices.frozen else learning,
        testing=Phase(budget=budget) if choices.frozen and budget else testing,
        resets=description.resets,
        showcase=not (budget or choices.frozen or manner["outside_agent"]),
        **manner,
    )
    if settings.reward == "human":
        description = description.rewarded_by_a_person(uuid.uuid4().hex[:12])
    lock = claim_folder(choices.out)
    run = RunFolder(lock.folder, settings)
    run.lock = lock
    write_json(run.description_file, description.model_dump())
    write_yaml(run.task, task.as_fields())
    save_policy(policy, run.first_policy)
    if pupil:
        save_policy(pupil, run.pupil)
    save_policy(policy, run.policy)
    return run
