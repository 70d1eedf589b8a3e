"""`python -m benchmarks arms`"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import as_table, json_option, print_result


@click.command()
@click.option("--rig", "rigs", multiple=True, default=("so101-ros", "panda"), show_default=True)
@click.option("--moves", type=click.IntRange(1), default=200, show_default=True, help="For each.")
@shared_options("seed", "out")
@json_option
def command(rigs: tuple[str, ...], moves: int, seed: int, out: Path | None, as_json: bool) -> None:
    """Let one policy build towers on simulated arms behind ros2_control, through rclpy.

    The policy is learned in the symbolic world. Each tower starts from a random scene, which the
    arm lays out itself. Every move is scored against the simulator's truth.
    """
    from benchmarks.endurance.scoring import compare_with_truth
    from deixis_ros.runs.ownership import claim_folder

    folder, rows = claim_folder(out).folder, []
    _deixis("train", task="tower", seed=seed, out=folder / "policy")
    for rig in rigs:
        run = folder / Path(rig).stem
        options = {"task": "tower", "policy": folder / "policy", "resets": "random", "moves": moves}
        result = _deixis("sim", "--frozen", rig=rig, seed=seed, out=run, **options)
        notes = [json.loads(line) for line in (run / "truth.jsonl").read_text().splitlines()]
        rows.append(
            {
                "rig": rig,
                **{key: result[key] for key in ("episodes", "solved", "moves", "help_requests")},
                "first_try": 1 - result["failed_moves"] / result["moves"],
                "wrong_transitions": compare_with_truth(run / "bag", notes)["wrong_transitions"],
                "pick_and_put_s": 2 * result["robot_seconds"] / result["moves"],
            }
        )
    print_result({"rigs": rows}, as_table(rows), as_json)


def _deixis(*words: str, **options: object) -> dict[str, Any]:
    given = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "deixis_ros", *words, *given, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
