"""`deixis setup`"""

from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.output import json_option, print_result

FILE = click.Path(path_type=Path, dir_okay=False)


class Terminal:
    """Asks the person at the keyboard or, having shown the words, the scripted hands."""

    def __init__(self, hands: str | None) -> None:
        self._hands = hands

    def ask(self, step: str, words: str, **details: Any) -> bool:
        from deixis_ros.calibration.person import QUESTION, RemotePerson

        if self._hands:
            answer = RemotePerson(self._hands).ask(step, words, **details)
            say(f"{words} {('no', 'yes')[answer] if step == QUESTION else '[done]'}")
            return answer
        try:
            if step == QUESTION:
                return click.confirm(words, default=None, err=True)
            click.prompt(f"{words} [Enter]", "", show_default=False, prompt_suffix=" ", err=True)
        except click.Abort:
            raise KeyboardInterrupt from None
        return True

    def tell(self, step: str, words: str) -> None:
        from deixis_ros.calibration.person import RemotePerson

        if self._hands:
            RemotePerson(self._hands).tell(step, words)
        say(words)


def say(words: str) -> None:
    click.echo(words, err=True)


def _names(_: click.Context, __: click.Parameter, typed: str | None) -> tuple[str, ...]:
    from deixis_ros.world.palette import MAX_COLOURS, colour_name

    parts = (typed or "").split("," if "," in (typed or "") else None)
    try:
        names = tuple(colour_name(part) for part in parts if part.strip())
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if typed is not None and not 0 < len(set(names)) == len(names) <= MAX_COLOURS:
        raise click.BadParameter(f"name 1 to {MAX_COLOURS} colours, each once")
    return names


@click.command()
@click.option(
    "--rig",
    type=FILE,
    help="The rig file to write.  [default: this user's, which `deixis run` finds by itself]",
)
@click.option("--port", metavar="PATH", help="The arm's serial port.  [default: look for it]")
@click.option(
    "--camera",
    metavar="SOURCE",
    help="A device number or path, a stream URL, or ros:/topic.  [default: look for it]",
)
@click.option("--calibration", type=FILE, help="A LeRobot calibration.  [default: look for it]")
@click.option("--cube-mm", type=float, metavar="MM", help="The cubes' side.  [default: 25]")
@click.option(
    "--colours",
    metavar="NAMES",
    callback=_names,
    help="Up to eight, such as red,orange,wood.  [default: red,green,blue,yellow]",
)
@click.option(
    "--redo",
    type=click.Choice(["servos", "arm", "camera", "cubes"], case_sensitive=False),
    help="Do one part again, and keep the rest of the rig file.",
)
@click.option("--restart", is_flag=True, help="Forget an interrupted set-up instead of resuming.")
@click.option("--hands", metavar="PATH", help="Let the hands of `deixis virtual-rig` do the work.")
@json_option
def command(
    rig: Path | None,
    port: str | None,
    camera: str | None,
    calibration: Path | None,
    cube_mm: float | None,
    colours: tuple[str, ...],
    redo: Any,
    restart: bool,
    hands: str | None,
    as_json: bool,
) -> None:
    """Calibrate an arm and a camera step by step, and write the rig file.

    Have the mat and the tag of `deixis mat` ready, and a cube of each colour. Ctrl-C interrupts,
    and the same command resumes. It asks before it changes anything that a servo stores.

    \b
    Examples:
      deixis setup
      deixis setup --cube-mm 30 --calibration my_follower.json
      deixis setup --redo cubes --cube-mm 20 --colours red,blue,wood
      deixis setup --port /dev/ttyACM0 --camera ros:/image_raw --rig bench.yaml
    """
    from deixis_ros.arm.so101.lerobot import read_calibration
    from deixis_ros.calibration.camera import settle_focus
    from deixis_ros.calibration.draft import draft_path, starting_draft
    from deixis_ros.calibration.wizard import SetupWizard
    from deixis_ros.cli.arms import open_arm
    from deixis_ros.cli.cameras import open_camera, show_picture
    from deixis_ros.files import check_settings
    from deixis_ros.rig import default_rig_path
    from deixis_ros.world.layout import Layout

    path = rig or default_rig_path()
    layout = None if cube_mm is None else check_settings({"cube_mm": cube_mm}, Layout, "--cube-mm")
    imported = read_calibration(calibration) if calibration else None
    if draft_path(path).exists() and not restart:
        say(f"Resuming from {draft_path(path)}.")
    draft = starting_draft(path, layout, port, camera, imported, redo, restart, colours)
    try:
        SetupWizard(
            path,
            draft,
            Terminal(hands),
            say,
            open_camera,
            show=show_picture,
            settle_focus=settle_focus,
            open_arm=open_arm,
        ).run()
    except KeyboardInterrupt:
        say("\nInterrupted; the same command resumes. A stiff arm holds until its power is cut.")
        raise SystemExit(1) from None
    run = f"deixis run --rig {path}" if rig else "deixis run"
    print_result({"rig": path}, f"Wrote {path}. Next: {run}", as_json)
