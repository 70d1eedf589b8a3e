"""`deixis train`"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from deixis_ros.cli.imagining import hand_over_to_pupil
from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option, print_result, progress_bar

if TYPE_CHECKING:
    from deixis_ros.learners.policy import Policy
    from deixis_ros.training.choices import Choices
    from deixis_ros.training.curves import Curve
    from deixis_ros.world.task import Task

PATH = click.Path(path_type=Path)
COUNTS = ("episodes", "solved", "steps", "arm_moves")


class Training(NamedTuple):
    """A policy and what teaches it. `run` is given a function that takes the share done."""

    task: "Task"
    seed: int
    policy: "Policy"
    pupil: "Policy | None"
    source: str
    run: Callable[[Callable[[float], None]], None]
    totals: Callable[[], dict[str, Any]]


@click.command()
@shared_options()
@click.option(
    "--bag",
    "bags",
    type=PATH,
    multiple=True,
    metavar="PATH...",
    help="Learn from recorded runs: their folders, bag folders, or .mcap or .db3 files.",
)
@click.argument("more_bags", type=PATH, nargs=-1, metavar="")
@json_option
def command(
    as_json: bool, bags: tuple[Path, ...], more_bags: tuple[Path, ...], **options: Any
) -> None:
    """Learn a task in the symbolic world, or from bags, without an arm.

    With no budget, each learner gets one that suits it. Ctrl-C stops early and keeps the policy.

    \b
    Examples:
      deixis train --task tower --arm-moves 120 --out runs/tower
      deixis train --task blocks2 --learner sarsa --steps 2000000
      deixis train --task blocks2 --learner sarsa --imagine --arm-moves 25
      deixis train --bag runs/monday runs/tuesday --task red-on-blue
    """
    from numba.core.event import install_timer

    from deixis_ros.learners.policy import save_policy
    from deixis_ros.training.choices import Choices, new_run_folder
    from deixis_ros.training.curves import Curve, describe_run, save_results

    if more_bags and not bags:
        raise click.UsageError(f"unexpected argument '{more_bags[0]}'; a bag follows --bag")
    choices, curve = Choices(**options), Curve()
    bags += more_bags
    training = _from_bags(bags, choices, curve) if bags else _in_symbolic_world(choices, curve)
    policy, path = training.policy, new_run_folder(choices.out) / "policy.npz"
    compiling: list[float] = []  # seconds, loading from the cache included
    began = time.perf_counter()
    with install_timer("numba:compiler_lock", compiling.append):
        try:
            with progress_bar(f"{policy.name} learns") as show:
                training.run(show)
        except KeyboardInterrupt:
            click.echo("Stopped early.", err=True)
        finally:
            save_policy(policy, path)
        if training.pupil:
            hand_over_to_pupil(policy, training.pupil, path, choices.seed)
    seconds = time.perf_counter() - began - sum(compiling)
    result = {**training.totals(), "policy": path, "seconds": seconds}
    described = describe_run(training.task, training.pupil or policy, training.seed)
    totals = {**curve.points[-1]._asdict(), **training.totals(), "seconds": seconds}
    save_results(path.parent, {**described, **totals}, curve.points)
    in_words = (
        "solved {solved:,} of {episodes:,} episodes in {arm_moves:,} arm moves"
        " ({steps:,} steps, {seconds:.1f} s).\nPolicy: {policy}"
    ).format(**result)
    print_result(result, f"{policy.name} on {training.source}: {in_words}", as_json)


def _in_symbolic_world(choices: "Choices", curve: "Curve") -> Training:
    from deixis_ros.learners.registry import entry_for
    from deixis_ros.training.choices import explorer_and_pupil
    from deixis_ros.world.state import patience_for
    from deixis_ros.world.symbolic import symbolic_world

    task, policy, pupil = explorer_and_pupil(choices)
    budget = choices.budget or entry_for(policy.name).budget
    world = symbolic_world(task, policy.senses, choices.seed, patience_for(task, choices.frozen))
    agent = policy.learner.frozen(choices.seed) if choices.frozen else policy.learner

    def run(show: Callable[[float], None]) -> None:
        curve.train(world, agent, budget, show)

    return Training(
        task, choices.seed, policy, pupil, task.name, run, lambda: curve.points[-1]._asdict()
    )


def _from_bags(paths: tuple[Path, ...], choices: "Choices", curve: "Curve") -> Training:
    from deixis_ros.bags.sessions import read_sessions
    from deixis_ros.training.offline.training import learn, plan_lesson

    totals: dict[str, Any] = {**dict.fromkeys(COUNTS, 0), "warnings": []}

    def warn(problem: str) -> None:
        totals["warnings"].append(problem)
        click.echo(f"Warning: {problem}", err=True)

    lesson = plan_lesson(read_sessions(paths, warn), choices)
    source = f"{lesson.task.name}, {'replaying' if lesson.is_replay else 'following'} the recording"

    def run(show: Callable[[float], None]) -> None:
        totals.update(learn(lesson, warn, show, curve))

    return Training(
        lesson.task, lesson.seed, lesson.policy, lesson.pupil, source, run, lambda: totals
    )
