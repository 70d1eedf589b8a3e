"""`python -m benchmarks aim`"""

import statistics
from collections.abc import Callable
from typing import TypeVar

import click

from benchmarks.aim import trials
from deixis_ros.cli.output import as_table, json_option, print_result

ResultT = TypeVar("ResultT")
MOVES_ALLOWED, FAILURES_ALLOWED = 10, 3


@click.command()
@click.option("--rigs", type=click.IntRange(1), default=20, show_default=True, help="For each row.")
@click.option("--moves", type=click.IntRange(2), default=30, show_default=True, help="On each rig.")
@click.option("--seed", type=click.IntRange(0), default=5000, show_default=True, help="The first.")
@json_option
def command(rigs: int, moves: int, seed: int, as_json: bool) -> None:
    """Measure how well the simulated arm corrects its own aim.

    It runs the executive, the driver and the detector in one process, and scores every move
    against the simulator's truth.
    """

    def on_each_rig(what: str, trial: Callable[[int], ResultT]) -> list[ResultT]:
        results = []
        for each in range(seed, seed + rigs):
            results.append(trial(each))
            click.echo(f"{what}, seed {each}: {results[-1]}", err=True)
        return results

    runs = on_each_rig("work and knock", lambda each: trials.work_and_knock(each, moves))
    gathered = on_each_rig("scatter", trials.gathers_scattered_cubes)
    starts = on_each_rig("off at the start", trials.off_at_the_start)
    works = [work for work, _ in runs]
    move_s = statistics.mean(work.move_s for work in works if work.first_try)
    result = {
        "after self-calibration": (
            f"{sum(w.first_try for w in works)} of {rigs * moves} moves at the first try; "
            f"{sum(w.helped for w in works)} rigs needed help; "
            f"{sum(w.extra_moves for w in works)} more for checks and recovery; "
            f"stacks up to {max(w.tallest for w in works)} high"
        ),
        "12 mm off at the start": _summary(starts),
        "base knocked by 12 mm": _summary([knock for _, knock in runs if knock]),
        "a pick and a put, with their looks": f"{2 * move_s:.2f} s",
        "six scattered cubes": f"{sum(gathered)} of {rigs} tables gathered without help",
    }
    rows = [{"simulated": case, "result": figure} for case, figure in result.items()]
    print_result(result, as_table(rows), as_json)


def _summary(corrections: list[trials.Correction]) -> str:
    met = sum(
        c.moves <= MOVES_ALLOWED and c.failures <= FAILURES_ALLOWED and not c.helped
        for c in corrections
    )
    return (
        f"{met} of {len(corrections)} corrected within {MOVES_ALLOWED} moves; "
        f"median {statistics.median([c.moves for c in corrections] or [0]):g} moves; "
        f"at most {max((c.failures for c in corrections), default=0)} failures; "
        f"{sum(c.helped for c in corrections)} needed help"
    )
