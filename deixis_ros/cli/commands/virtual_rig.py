"""`deixis virtual-rig`"""

from pathlib import Path

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option, print_result

SECONDS = click.FloatRange(0, 1e6)


@click.command()
@click.option(
    "--rig", default="ideal", metavar="NAME|FILE", help="As for `deixis sim`.  [default: ideal]"
)
@shared_options("task", "seed")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Keep a rig file for it here while it runs, to skip `deixis setup`.",
)
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="NAME[:JOINT]",
    help="Inject a fault, such as unplug, hot:gripper or obstacle. May be repeated.",
)
@click.option("--fault-after", type=SECONDS, default=0, metavar="S", help="When faults begin.")
@click.option(
    "--fault-for", type=SECONDS, metavar="S", help="How long they last.  [default: for good]"
)
@click.option("--gui", is_flag=True, help="Open PyBullet's window.")
@json_option
def command(
    rig: str,
    task: str | None,
    seed: int,
    out: Path | None,
    faults: tuple[str, ...],
    fault_after: float,
    fault_for: float | None,
    gui: bool,
    as_json: bool,
) -> None:
    """Serve a simulated arm on a serial port and its camera on loopback, until interrupted.

    Every command for the real arm runs against it unchanged, in real time.

    \b
    Examples:
      deixis virtual-rig --rig worn             then the `deixis setup` that it prints
      deixis virtual-rig --out virtual.yaml     then `deixis run --rig virtual.yaml`
      deixis virtual-rig --out virtual.yaml --fault unplug --fault-after 30 --fault-for 3
    """
    from deixis_ros.cli.arms import serve_arm
    from deixis_ros.sim.faults import parse_fault
    from deixis_ros.sim.profile import load_profile
    from deixis_ros.sim.server import Addresses, FaultSchedule, serve_rig
    from deixis_ros.world.tasks import load_task

    def announce(at: Addresses) -> None:
        words = (
            f"Ready; Ctrl-C ends it. To rehearse the set-up:\n  deixis setup "
            f"--rig rehearsal.yaml --port {at.port} --camera {at.camera} --hands {at.hands}"
        )
        if profile.arm.ros2_control:
            words = f"Ready; Ctrl-C ends it. The arm's topics are under {at.port}."
        print_result(at._asdict(), words, as_json)

    profile = load_profile(rig)
    for fault in faults:
        parse_fault(fault, profile)
    schedule = FaultSchedule(faults, fault_after, fault_for)
    serve_rig(
        profile, load_task(task or "lift-green"), seed, gui, out, schedule, announce, serve_arm
    )
