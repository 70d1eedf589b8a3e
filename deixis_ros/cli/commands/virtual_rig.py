"""`deixis virtual-rig`"""

import signal
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option, print_result
from deixis_ros.errors import InputError

if TYPE_CHECKING:
    from deixis_ros.sim.virtual_rig import VirtualRig

SECONDS = click.FloatRange(0, 1e6)


@click.command()
@click.option(
    "--rig", default="ideal", metavar="ideal|worn|FILE", help="The profile.  [default: ideal]"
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
    from deixis_ros.rig import save_rig
    from deixis_ros.sim.faults import parse_fault
    from deixis_ros.sim.person import ScriptedPerson, lending
    from deixis_ros.sim.profile import load_profile
    from deixis_ros.sim.stream import serving
    from deixis_ros.sim.virtual_rig import VirtualRig
    from deixis_ros.world.symbolic import first_start
    from deixis_ros.world.tasks import load_task

    profile = load_profile(rig)
    for fault in faults:
        parse_fault(fault)
    scene = first_start(load_task(task or "lift-green"), seed)
    if out and out.exists():
        raise InputError(f"{out} exists already; name a new file")
    ended = _set_by_signals()
    with ExitStack() as stack:
        virtual = stack.enter_context(VirtualRig(profile, scene, seed, gui=gui))
        virtual.frame()  # the first one compiles
        url = stack.enter_context(
            serving(lambda: virtual.frame() if virtual.camera_works else None)
        )
        hands = str(virtual.folder / "hands")
        stack.enter_context(lending(ScriptedPerson(virtual, seed), hands))
        if out:
            save_rig(profile.rig_at(virtual.port, url), out)
            stack.callback(out.unlink, missing_ok=True)
        words = (
            f"Ready; Ctrl-C ends it. To rehearse the set-up:\n  deixis setup "
            f"--rig rehearsal.yaml --port {virtual.port} --camera {url} --hands {hands}"
        )
        with ExitStack() as mended:
            _strike(virtual, () if fault_after else faults, mended)
            print_result({"port": virtual.port, "camera": url, "hands": hands}, words, as_json)
            if fault_after and not ended.wait(fault_after):
                _strike(virtual, faults, mended)
            ended.wait(fault_for)
        ended.wait()


def _set_by_signals() -> threading.Event:
    ended = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: ended.set())
    return ended


def _strike(virtual: "VirtualRig", faults: tuple[str, ...], mended: ExitStack) -> None:
    from deixis_ros.sim.faults import injected

    for fault in faults:
        mended.enter_context(injected(virtual, fault))
