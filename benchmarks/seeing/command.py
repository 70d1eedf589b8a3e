"""`python -m benchmarks seeing`"""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import click

from deixis_ros.cli.output import json_option, print_result, progress_bar

SCENES_A_ROOM = 20
CASES = {  # the colours, whether the camera is placed freely, and the share to read right
    "four colours, camera as documented": (4, False, 99),
    "six colours, camera placed freely": (6, True, 95),
}

Figures = Mapping[str, Mapping[str, float]]


@click.command()
@click.option(
    "--scenes",
    type=click.IntRange(2, 100_000),
    default=2000,
    show_default=True,
    help="To render, of materials that the detector was never tuned on.",
)
@click.option(
    "--rooms",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read the rooms in this folder instead, such as path-traced ones or photographs.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the rooms.")
@click.option("--pixels-only", is_flag=True, help="Withhold what the gripper feels.")
@click.option("--refit", is_flag=True, help="Fit vision/weights.npz anew instead.")
@json_option
def command(
    scenes: int, rooms: Path | None, seed: int, pixels_only: bool, refit: bool, as_json: bool
) -> None:
    """Measure how well scenes are read, by default in rooms from the simulator's renderer.

    \b
    Examples:
      python -m benchmarks seeing                  2,000 scenes, in a few minutes
      python -m benchmarks seeing --scenes 200 --json
      python -m benchmarks seeing --rooms path-traced/
    """
    import cv2

    from benchmarks.seeing.materials import HELD_OUT
    from benchmarks.seeing.rooms import TROUBLES, RenderedRoom
    from benchmarks.seeing.scoring import measure_seeing
    from benchmarks.seeing.visits import rendered_visits, stored_visit
    from deixis_ros.world.layout import Layout

    cv2.setNumThreads(1)  # as in a node
    if refit:
        _refit(-(-scenes // SCENES_A_ROOM), seed, as_json)
        return

    def room(colours: int, free: bool, index: int) -> RenderedRoom:
        return RenderedRoom(HELD_OUT, Layout(), [seed, index], colours, free)

    result = {}
    counts = {"": min(SCENES_A_ROOM, scenes // 2), **dict.fromkeys(TROUBLES, 2), "foreign": 4}
    for case, (colours, free, _) in CASES.items():
        with progress_bar(case.capitalize()) as progress:
            visits = rendered_visits(
                partial(room, colours, free),
                -(-scenes // (2 * SCENES_A_ROOM)),
                counts,
                progress,
            )
            if rooms:
                stored = (stored_visit(path.parent) for path in sorted(rooms.glob("*/truth.json")))
                visits = (each for each in stored if (len(each.samples.scene.cubes) > 4) == free)
            result[case] = measure_seeing(visits, not pixels_only)
    source = f"Rooms in {rooms}" if rooms else "Simulated rooms"
    print_result(result, "\n".join([source, *_targets(result), "", *_details(result)]), as_json)


def _targets(result: Figures) -> Iterator[str]:
    def total(key: str) -> float:
        return sum(figures.get(key, 0) for figures in result.values())

    for (case, figures), (*_, share) in zip(result.items(), CASES.values(), strict=True):
        right, count, wrong = (
            figures.get(f"scenes{key}", 0) for key in ("_right", "", "_wrong_yet_sure")
        )
        yield f"{case:<36}{right} of {count} right, {wrong} sure and wrong (target: {share}%, 0)"
    doubted = f"{total('foreigns_doubted')} of {total('foreigns')} doubted"
    yield f"{'a foreign cube':<36}{doubted} (target: all)"
    timed = sum("read_ms" in figures for figures in result.values()) or 1
    yield (
        f"{'the whole read, 640 x 480':<36}{total('read_ms') / timed:.2f} ms of CPU "
        f"(target: markers and HSV contours, {total('baseline_ms') / timed:.2f} ms)"
    )


def _details(result: Figures) -> Iterator[str]:
    yield f"{'':<36}{'four':>10}{'six':>10}"
    for key in {key: 0 for figures in result.values() for key in figures}:
        cells = "".join(f"{figures.get(key, '-'):>10}" for figures in result.values())
        yield f"{key.replace('_', ' '):<36}{cells}"


def _refit(rooms: int, seed: int, as_json: bool) -> None:
    import numpy as np

    from benchmarks.seeing.weights import fit_networks, gather_examples
    from deixis_ros.vision.classifier import WEIGHTS

    with progress_bar("Gathering examples") as progress:
        teacher = gather_examples(rooms, seed, progress)
    layers = fit_networks(teacher.features, teacher.labels, seed)
    np.savez(WEIGHTS, first=layers["first"], second=layers["second"], output=layers["output"])
    count = len(teacher.labels)
    print_result({"examples": count}, f"Fitted {WEIGHTS} to {count:,} examples.", as_json)
