"""`deixis eval`"""

from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option, print_result, progress_bar


@click.command()
@click.argument("policy", type=click.Path(path_type=Path))
@shared_options(
    "task", "learner", "view", "actions", "seed", "episodes", "steps", "arm-moves", "moves"
)
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Test a frozen policy in the symbolic world.

    With no budget it plays 100 episodes.

    \b
    Examples:
      deixis eval runs/tower/policy.npz
      deixis eval runs/tower/policy.npz --task more-cubes.yaml --seed 7
    """
    from deixis_ros.training.choices import Choices, task_and_policy
    from deixis_ros.training.evaluation import DEFAULT_BUDGET, evaluate, has_score, score

    choices = Choices(**options, frozen=True)
    task, policy = task_and_policy(choices)
    learner, senses, budget = policy.learner, policy.senses, choices.budget or DEFAULT_BUDGET
    with progress_bar("Testing") as show:
        found = evaluate(learner, senses, task, choices.seed, budget, show)
    result = found._asdict()
    in_words = f"{policy.name} on {task.name}: solved {found.solved:,} of {found.episodes:,}"
    if found.solved:
        at_least = "at least " if found.optimal_is_lower_bound else ""
        in_words += (
            f" in {found.arm_moves:,} arm moves; the optimum is {at_least}{found.optimal_moves:,}"
        )
    if has_score(task):
        result["score"] = score(learner, senses, task, choices.seed)
        in_words += f". Score: {result['score']:.2f}"
    print_result(result, f"{in_words}.", as_json)
