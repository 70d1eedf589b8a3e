"""Serving a virtual rig to other processes in real time, until a signal ends it."""

import signal
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import NamedTuple

from deixis_ros.errors import InputError
from deixis_ros.rig import save_rig
from deixis_ros.sim.faults import injected
from deixis_ros.sim.person import ScriptedPerson, serving_person
from deixis_ros.sim.profile import Profile, with_palette
from deixis_ros.sim.stream import serving
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.task import Task


class Addresses(NamedTuple):
    port: str
    camera: str
    hands: str  # the scripted person's socket


class FaultSchedule(NamedTuple):
    faults: tuple[str, ...]
    after_s: float
    duration_s: float | None  # None for good


def serve_rig(
    profile: Profile,
    task: Task,
    seed: int,
    gui: bool,
    rig_path: Path | None,
    schedule: FaultSchedule,
    on_ready: Callable[[Addresses], None],
    serve_arm: Callable[[VirtualRig], AbstractContextManager[str]],
) -> None:
    """`rig_path` holds a rig file for as long as the rig is served. `serve_arm` gives its port."""
    if rig_path and rig_path.exists():
        raise InputError(f"{rig_path} exists already; name a new file")
    ended = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: ended.set())
    task.check_colours_are_defined()
    scene = first_start(task, seed)
    with (
        VirtualRig(profile, scene, seed, gui=gui, palette=task.palette) as rig,
        ExitStack() as stack,
    ):
        rig.frame()  # the first one compiles
        url = stack.enter_context(serving(lambda: rig.frame() if rig.camera_works else None))
        port = stack.enter_context(serve_arm(rig))
        addresses = Addresses(port, url, str(rig.folder / "hands"))
        stack.enter_context(serving_person(ScriptedPerson(rig, seed), addresses.hands))
        if rig_path:
            save_rig(with_palette(profile, task.palette).rig_at(port, url), rig_path)
            stack.callback(rig_path.unlink, missing_ok=True)
        if schedule.after_s:
            on_ready(addresses)
            ended.wait(schedule.after_s)
        with ExitStack() as faults:
            for fault in schedule.faults:
                faults.enter_context(injected(rig, fault))
            if not schedule.after_s:
                on_ready(addresses)
            ended.wait(schedule.duration_s)
        ended.wait()
