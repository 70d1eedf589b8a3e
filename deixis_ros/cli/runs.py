"""From the options of `deixis sim` and `deixis run` to a run that is ready for its nodes."""

from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.imagining import hand_over_to_pupil
from deixis_ros.cli.output import print_result
from deixis_ros.errors import InputError
from deixis_ros.executive.table import check_fit
from deixis_ros.files import read_settings, write_yaml
from deixis_ros.learners.policy import load_policy, save_policy
from deixis_ros.nodes.runtime import network
from deixis_ros.nodes.runtime.installation import check_installed
from deixis_ros.nodes.runtime.supervisor import supervise
from deixis_ros.rig import Rig, default_rig_path, load_rig, save_rig
from deixis_ros.runs.folder import Launch, Phase, RunFolder, RunSettings, image_topic
from deixis_ros.runs.resuming import learn_from_the_bag, resumed
from deixis_ros.sim.profile import load_profile
from deixis_ros.training.choices import Choices, explorer_and_pupil, new_run_folder, without_task
from deixis_ros.world.task import Task

DEMONSTRATION = Phase(budget={"episodes": 5, "arm_moves": 60}), Phase(budget={"episodes": 3})


def prepare(
    simulated: bool, rig: str | None, resume: Path | None, options: dict[str, Any], **manner: Any
) -> Launch:
    """Check every choice, and only then write anything. `manner` holds fields of `RunSettings`."""
    check_installed(simulated)
    choices, earlier = Choices(**options), RunFolder.open(resume) if resume else None
    if earlier and earlier.settings.simulated != simulated:
        other = "sim" if earlier.settings.simulated else "run"
        raise InputError(f"--resume {resume}: this run was made by `deixis {other}`")
    manner = _settled(manner, choices, earlier)
    if manner["outside_agent"] and not (choices.learner or choices.policy or earlier):
        choices = choices.model_copy(update={"learner": "q"})  # off-policy, and fits every view
    hardware, whereabouts = _find_rig(simulated, rig, earlier)
    from_topic = not simulated and image_topic(hardware.camera.source) is not None
    domain, claim = network.claim_domain(shared=manner["network"] or from_topic)
    if earlier:
        run = resumed(earlier, choices, hardware, {**manner, **whereabouts})
    else:
        run = _begin(choices, hardware, {**manner, **whereabouts})
    if simulated:
        save_rig(hardware, run.rig)
    pupil = (
        load_policy(run.pupil, run.settings.seed, choices.learner) if run.pupil.exists() else None
    )

    def conclude() -> None:
        claim.close()
        if run.settings.outside_agent:
            learn_from_the_bag(run)
        if pupil:
            hand_over_to_pupil(load_policy(run.policy), pupil, run.policy, run.settings.seed)

    run.summary.unlink(missing_ok=True)
    run.save()
    return Launch(run, domain, _greeting(run, domain), conclude)


def run_to_the_end(launch: Launch, as_json: bool) -> None:
    click.echo(launch.greeting, err=True)
    supervise(launch.run, launch.domain)
    launch.conclude()
    print_result(launch.run.result(), launch.run.in_words(), as_json)


def _settled(manner: dict[str, Any], choices: Choices, earlier: RunFolder | None) -> dict[str, Any]:
    """Who acts and who rewards. A resumed run goes on as it began."""
    before = earlier.settings if earlier else None
    reward = manner["reward"] or (before.reward if before else "task")
    manual = manner["manual"] or bool(before and before.manual)
    outside_agent = manner["outside_agent"] or manual or bool(before and before.outside_agent)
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


def _begin(choices: Choices, rig: Rig, manner: dict[str, Any]) -> RunFolder:
    task, policy, pupil = explorer_and_pupil(choices)
    if manner["reward"] == "human" and not choices.frozen:
        policy, pupil = without_task(policy), pupil and without_task(pupil)
    check_fit(task, rig.layout)
    learning, testing = DEMONSTRATION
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
        **manner,
    )
    run = RunFolder(new_run_folder(choices.out), settings)
    run.create()
    write_yaml(run.task, task.as_fields())
    save_policy(policy, run.first_policy)
    if pupil:
        save_policy(pupil, run.pupil)
    save_policy(policy, run.policy)
    return run


def _greeting(run: RunFolder, domain: int) -> str:
    settings, about = run.settings, " ".join(run.about(read_settings(run.task, Task).name))
    scope = "the network" if settings.network else "this machine only"
    return (
        f"{about}, recording into {run.folder}.\n"
        f"ROS 2: {network.namespace(settings.network)} with ROS_DOMAIN_ID={domain}, on {scope}."
    )
