"""`deixis detect`"""

from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.output import json_option, print_result
from deixis_ros.errors import InputError


@click.command()
@click.argument("image", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A PNG or JPEG file to draw the cubes in, or a folder.  [default: NAME.cubes.png]",
)
@click.option(
    "--rig",
    type=click.Path(path_type=Path),
    help="A rig file, for its cube size, lens and colours.  [default: 25 mm cubes]",
)
@json_option
def command(image: Path, out: Path | None, rig: Path | None, as_json: bool) -> None:
    """List and draw the cubes in a photograph: red, green, blue and yellow, or the rig's.

    With the mat in view, it also reads the stacks as a run would.

    \b
    Examples:
      deixis detect table.jpg
      deixis detect table.jpg --rig rig.yaml --out seen.png --json
    """
    from deixis_ros.rig import load_rig
    from deixis_ros.vision import drawing, pictures
    from deixis_ros.vision.detecting import detect
    from deixis_ros.vision.settings import CameraSettings
    from deixis_ros.world.layout import Layout

    picture, out = pictures.read_picture(image), out or Path()
    if out.is_dir() or not out.suffix:
        out /= f"{image.stem}.cubes.png"
    if out.exists() and out.samefile(image):
        raise InputError(f"--out: {out} is the photograph itself; name another file")
    known = load_rig(rig) if rig else None
    cubes, reading = detect(
        picture, *((known.camera, known.layout) if known else (CameraSettings(), Layout()))
    )

    centres = sorted((round(cube.centre[0]), round(cube.centre[1]), cube.colour) for cube in cubes)
    result: dict[str, Any] = {"cubes": [{"colour": name, "centre": at} for *at, name in centres]}
    summary = f"{len(cubes)} cube{'s' * (len(cubes) != 1)}"
    if reading:
        result |= reading.scene._asdict()
        result |= {"sure": reading.sure, "confidence": reading.confidence, "reason": reading.reason}
        summary += f": {reading}"
    pictures.write_picture(out, drawing.caption(drawing.outlined(picture, cubes), summary))
    lines = [summary, *(f"  {name:<7} at ({x}, {y})" for x, y, name in centres), f"Drawn in {out}"]
    print_result(result | {"picture": out}, "\n".join(lines), as_json)
