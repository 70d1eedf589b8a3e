"""The sim node: PyBullet behind what hardware offers, a serial port and a camera."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from copy import deepcopy
from functools import partial
from itertools import count

import numpy as np

from deixis_ros.arm.controller import TICK_S
from deixis_ros.files import read_settings
from deixis_ros.messages.codec import parse_scene
from deixis_ros.messages.standard import VIDEO_FPS
from deixis_ros.messages.teaching import LAID_OUT, LAY_OUT, LayOut
from deixis_ros.messages.topics import PORT, STATUS, Port
from deixis_ros.nodes.runtime.frames import serve_frames
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.nodes.runtime.simulated_topics import serving_arm
from deixis_ros.nodes.runtime.video import VideoPublisher, filming_wrist_camera
from deixis_ros.runs.folder import RunFolder
from deixis_ros.sim import meddling
from deixis_ros.sim.profile import load_profile
from deixis_ros.sim.truth_log import TruthLog
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.task import Task


@contextmanager
def _filming(link: Link, rig: VirtualRig) -> Iterator[None]:
    """Frames by robot time, so that a run at full speed gives the video of one in real time."""
    camera, ticks = deepcopy(rig.camera), count(1)  # its noise leaves the detector's alone

    def film() -> None:
        is_due = next(ticks) * VIDEO_FPS % round(1 / TICK_S) < VIDEO_FPS
        if is_due and rig.camera_works:
            publisher.put(partial(camera.render, rig.solids()), wait=rig.lockstep)

    with closing(VideoPublisher(link, "front")) as publisher:
        rig.after_goals = film
        try:
            yield
        finally:
            with rig.lock:
                rig.after_goals = lambda: None


def _lend_hands(link: Link, rig: VirtualRig) -> None:
    """Lay out the scenes that a teacher builds on the page."""
    done = link.sender(LAID_OUT)

    def lay_out(request: LayOut) -> None:
        meddling.rearrange(rig, request.scene)
        done(request)

    link.listen(LAY_OUT, lay_out)


def main(link: Link, run: RunFolder) -> None:
    settings, task = run.settings, read_settings(run.task, Task)
    if run.table.exists():
        scene = parse_scene(run.table.read_text().strip())
    else:
        scene = first_start(task, settings.seed)
    profile = load_profile(str(settings.simulator))
    with (
        VirtualRig(
            profile, scene, settings.seed, settings.lockstep, settings.gui, task.palette
        ) as rig,
        TruthLog(rig, run.folder / "truth.jsonl", settings.seed) as truth,
        _filming(link, rig) if settings.video else nullcontext(),
        filming_wrist_camera(link, settings.wrist_camera),
        serving_arm(link, rig) as port,
    ):
        if profile.simulator.trouble_every:  # the simulated person also answers requests for help
            link.listen(STATUS, lambda status: truth.hear(status.request, status.help_requests))
        if settings.has_teacher:
            _lend_hands(link, rig)
        link.sender(PORT)(Port(port))

        def capture() -> tuple[int, np.ndarray]:
            truth.before_frame(stamp_ns := time.time_ns())
            return stamp_ns, rig.frame()

        serve_frames(link, capture)
