"""The last part of every run with `--imagine`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from deixis_ros.cli.output import progress_bar

if TYPE_CHECKING:
    from deixis_ros.learners.policy import Policy

MODEL_FILE = "model.npz"


def hand_over_to_pupil(explorer: "Policy", pupil: "Policy", path: Path, seed: int) -> None:
    """Teach the pupil and make it the run's policy at `path`. The explorer's is kept beside it."""
    from deixis_ros.learners.policy import save_policy
    from deixis_ros.training.imagining import teach_in_imagination

    save_policy(explorer, path.with_name(MODEL_FILE))
    with progress_bar(f"{pupil.name} learns in imagination") as show:
        save_policy(teach_in_imagination(explorer, pupil, seed, show), path)
    click.echo(f"{pupil.name} has learned in the model {path.with_name(MODEL_FILE)}.", err=True)
