"""`deixis paper`"""

import time
from pathlib import Path

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option, print_result, progress_bar
from deixis_ros.errors import InputError

SEEDS, QUICK_SEEDS = 20, 3


@click.command()
@click.argument("claims", nargs=-1, metavar="[CLAIM]...")
@click.option(
    "--quick", is_flag=True, help=f"Use {QUICK_SEEDS} seeds, not {SEEDS}: fewer verdicts are sure."
)
@shared_options("seed", "out")
@json_option
def command(
    claims: tuple[str, ...], quick: bool, seed: int, out: Path | None, as_json: bool
) -> None:
    """Test the claims of the two papers, and draw their curves.

    W1 to W7 are those of Whitehead, Sutton and Ballard (1990), and F1 to F11 those of Finney,
    Gardiol, Kaelbling and Oates (2002). P1 to P4 test what the latter propose and do not try. A
    claim that does not reproduce is a result, not a fault.

    \b
    Examples:
      deixis paper --quick
      deixis paper W7 F3 --out runs/two-claims
    """
    from deixis_ros.experiments.paper.report import PAGE, claims_named, measurements_of, reproduce
    from deixis_ros.runs.ownership import claim_folder

    chosen, began = claims_named(claims), time.perf_counter()
    if out and (out / PAGE).exists():
        raise InputError(f"--out {out}: there are results in it already; choose another folder")
    seeds = range(seed, seed + (QUICK_SEEDS if quick else SEEDS))
    lock = claim_folder(out)
    with progress_bar("Experiments") as show:
        found = reproduce(chosen, seeds, lock.folder, show)
    lines = []
    for claim in found["claims"]:
        lines.append(f"{claim['name']:<4}{claim['verdict'].upper()}: {claim['claim']}")
        lines += [f"      {each}" for each in measurements_of(claim)]
    lines.append(f"\nThe table and the pictures: {found['page']}")
    print_result({**found, "seconds": time.perf_counter() - began}, "\n".join(lines), as_json)
