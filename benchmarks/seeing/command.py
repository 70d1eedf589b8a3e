"""`python -m benchmarks seeing`"""

import click

from deixis_ros.cli.output import json_option, print_result, progress_bar


@click.command()
@click.option(
    "--scenes",
    type=click.IntRange(2, 100_000),
    default=2000,
    show_default=True,
    help="Half are made of materials that the reader was never tuned on.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the rooms.")
@click.option("--pixels-only", is_flag=True, help="Withhold what the gripper feels.")
@click.option("--refit", is_flag=True, help="Print new weights for vision/cues.py instead.")
@json_option
def command(scenes: int, seed: int, pixels_only: bool, refit: bool, as_json: bool) -> None:
    """Measure how well scenes are read, in random rooms from the simulator's renderer.

    \b
    Examples:
      python -m benchmarks seeing                  2,000 scenes, in a few minutes
      python -m benchmarks seeing --scenes 200 --json
    """
    from benchmarks.seeing.rooms import HELD_OUT, TUNED
    from benchmarks.seeing.scoring import measure_seeing
    from benchmarks.seeing.weights import fit_weights

    if refit:
        with progress_bar("Fitting") as progress:
            weights = fit_weights(scenes, seed, progress)
        print_result(weights, "\n".join(f"{cue}: {pair}" for cue, pair in weights.items()), as_json)
        return

    result = {}
    for name, materials in (("tuned", TUNED), ("held_out", HELD_OUT)):
        with progress_bar(f"Reading scenes ({name.replace('_', ' ')})") as progress:
            result[name] = measure_seeing(materials, scenes // 2, seed, not pixels_only, progress)
    lines = [f"{'Simulated':<26}{'tuned':>10}{'held out':>10}"]
    for key in {**result["tuned"], **result["held_out"]}:
        figures = "".join(f"{half.get(key, '-'):>10}" for half in result.values())
        lines.append(f"{key.replace('_', ' '):<26}{figures}")
    print_result(result, "\n".join(lines), as_json)
