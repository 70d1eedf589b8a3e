"""`deixis doctor`"""

from pathlib import Path

import click

from deixis_ros.cli.output import json_option, print_result


@click.command()
@click.option("--rig", metavar="FILE", help="The rig file.  [default: that of `deixis setup`]")
@click.option(
    "--calibration",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Check a LeRobot calibration file alone, with no arm plugged in.",
)
@json_option
def command(rig: str | None, calibration: Path | None, as_json: bool) -> None:
    """Check a rig, and say how to mend what is wrong. Nothing moves.

    It checks the ROS installation, the port, each servo and its calibration, the arm's reach, the
    camera and the mat. The exit status is 1 if a check fails.

    \b
    Examples:
      deixis doctor
      deixis doctor --rig bench.yaml --json
      deixis doctor --calibration my_follower.json
    """
    from deixis_ros.calibration.doctor import check_calibration, check_rig
    from deixis_ros.cli.arms import open_arm
    from deixis_ros.cli.cameras import open_camera, show_picture
    from deixis_ros.rig import load_rig

    checks = [*check_calibration(calibration)] if calibration else []
    if rig or not calibration:
        checks += check_rig(load_rig(rig), open_camera, open_arm)
    for picture in filter(None, (check.picture for check in checks)):
        show_picture(picture)
    passed = all(check.level != "fail" for check in checks)
    lines = (f"{check.level:<5} {check.name:<14} {check.detail}" for check in checks)
    result = {"ok": passed, "checks": [check._asdict() for check in checks]}
    print_result(result, "\n".join(lines), as_json)
    if not passed:
        raise SystemExit(1)
