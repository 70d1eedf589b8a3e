"""`deixis bag`"""

from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.output import json_option, print_result, progress_bar, warn

PATH = click.Path(path_type=Path)


@click.group()
def command() -> None:
    """Look into recorded runs, repair them and export them.

    PATH is a run's folder, a bag folder, or one .mcap or .db3 file. None of this needs ROS. To
    learn from a bag, see `deixis train --bag`.

    \b
    Examples:
      deixis bag info runs/tower
      deixis bag repair runs/tower
      deixis bag export runs/* --out steps.csv
      deixis bag export runs/towers --format lerobot --out towers
      deixis bag reread runs/tower --out disagreements
    """


@command.command()
@click.argument("path", type=PATH)
@json_option
def info(path: Path, as_json: bool) -> None:
    """Count the messages of any ROS 2 bag, and describe the runs in it."""
    from collections import Counter

    from deixis_ros.bags.reader import Bag, Channel
    from deixis_ros.bags.sessions import count_steps, moves_in, sessions_in

    problems: list[str] = []
    found: Counter[Channel] = Counter()
    sessions = sessions_in(Bag(path, problems.append), found)
    runs: list[dict[str, Any]] = [
        part.description.model_dump(exclude={"explorer", "parameters"})
        | {"learner": part.description.agent, "view": part.senses.view}
        | {"simulated": part.info.simulated, **count_steps([part]), "moves": moves_in(part)}
        for part in sessions
    ]
    lines = [f"{count:>9,}  {topic}  ({kind})" for (topic, kind), count in sorted(found.items())]
    lines.append(f"{found.total():>9,}  messages in all")
    lines += [
        "{learner} on {task}, {view} view, seed {seed}: solved {solved:,} of {episodes:,} episodes"
        " in {moves:,} moves".format(**run)
        for run in runs
    ] or ["It holds no run of deixis_ros."]
    for problem in problems:
        warn(problem)
    topics = {topic: count for (topic, _), count in found.items()}
    result = {"messages": found.total(), "topics": topics, "runs": runs, "warnings": problems}
    print_result(result, "\n".join(lines), as_json)


@command.command()
@click.argument("path", type=PATH)
@json_option
def repair(path: Path, as_json: bool) -> None:
    """Make the bag of a killed run whole, for other tools. Ours read it as it is."""
    from deixis_ros.bags import writer
    from deixis_ros.bags.reader import Bag

    mended = writer.repair(Bag(path, warn))
    bag = Bag(path, warn)
    count = sum(1 for _ in bag.messages())
    in_words = f"{bag.path}: {count:,} messages; repaired {mended} of {len(bag.files)} files."
    print_result({"bag": bag.path, "messages": count, "mended": mended}, in_words, as_json)


@command.command()
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option(
    "--out", type=PATH, required=True, metavar="PATH", help="The table, or the dataset's folder."
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "lerobot"], case_sensitive=False),
    default="csv",
    help="A CSV table, or a LeRobot dataset of a run with --video.  [default: csv]",
)
@click.option(
    "--table",
    type=click.Choice(["steps", "moves"], case_sensitive=False),
    default="steps",
    help="A row for each transition, or for each change of the scene.  [default: steps]",
)
@json_option
def export(paths: tuple[Path, ...], out: Path, kind: str, table: str, as_json: bool) -> None:
    """Write some runs as one CSV table, or as a LeRobot dataset."""
    if kind == "lerobot":
        _export_dataset(paths, out, as_json)
    else:
        _export_table(paths, out, table, as_json)


def _export_dataset(paths: tuple[Path, ...], out: Path, as_json: bool) -> None:
    from deixis_ros.bags.lerobot.export import export_dataset
    from deixis_ros.ui.markup import counted

    with progress_bar("Encoding") as show:
        result = export_dataset(paths, out, warn, show)
    lines = [f"{out}: {counted(result['episodes'], 'episode')}, {result['frames']:,} frames."]
    lines += [f"Left out: {count:,} {reason}." for reason, count in result["left_out"].items()]
    print_result(result, "\n".join(lines), as_json)


def _export_table(paths: tuple[Path, ...], out: Path, table: str, as_json: bool) -> None:
    from deixis_ros.bags import export
    from deixis_ros.bags.sessions import read_sessions

    if out.suffix.lower() != ".csv":
        raise click.BadParameter(f"{out}: the name must end in .csv", param_hint="--out")
    rows = export.export(read_sessions(paths, warn), table, out)
    print_result({"table": out, "rows": rows}, f"{out}: {rows:,} rows.", as_json)


@command.command()
@click.argument("path", type=PATH)
@click.option("--rig", metavar="FILE", help="Read with this rig's camera settings.")
@click.option("--out", type=PATH, metavar="DIR", help="Draw each disagreement into this folder.")
@json_option
def reread(path: Path, rig: str | None, out: Path | None, as_json: bool) -> None:
    """Read the recorded frames again, and list where today's perception disagrees."""
    from deixis_ros.bags.reader import Bag
    from deixis_ros.errors import InputError
    from deixis_ros.rig import load_rig
    from deixis_ros.training.offline.redetection import reread
    from deixis_ros.vision.drawing import annotate
    from deixis_ros.vision.pictures import write_picture

    frames, found = 0, []
    for each in reread(Bag(path, warn), load_rig(rig) if rig else None):
        frames += 1
        if not each.agrees:
            today = str(each.today.scene) if each.today.sure else f"not sure: {each.today.reason}"
            found.append({"frame": frames, "recorded": str(each.recorded), "today": today})
            if out:
                write_picture(out / f"frame_{frames}.png", annotate(each.image, each.today))
    if not frames:
        raise InputError(f"{path}: holds no frames on /deixis/scene/image/compressed with scenes")
    lines = ["Frame {frame}: recorded {recorded}; today {today}".format(**each) for each in found]
    lines.append(f"Today's perception agrees on {frames - len(found):,} of {frames:,} frames.")
    print_result({"frames": frames, "disagreements": found}, "\n".join(lines), as_json)
