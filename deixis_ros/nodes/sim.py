"""The sim node: PyBullet behind what hardware offers, a serial port and a camera."""

import time

import numpy as np

from deixis_ros.files import read_settings
from deixis_ros.messages.codec import parse_scene
from deixis_ros.messages.topics import PORT, STATUS, Port
from deixis_ros.nodes.runtime.frames import serve_frames
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.runs.folder import RunFolder
from deixis_ros.sim.profile import load_profile
from deixis_ros.sim.truth_log import TruthLog
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.task import Task


def main(link: Link, run: RunFolder) -> None:
    settings = run.settings
    if run.table.exists():
        scene = parse_scene(run.table.read_text().strip())
    else:
        scene = first_start(read_settings(run.task, Task), settings.seed)
    profile = load_profile(str(settings.simulator))
    with (
        VirtualRig(profile, scene, settings.seed, settings.lockstep, settings.gui) as rig,
        TruthLog(rig, run.folder / "truth.jsonl", settings.seed) as truth,
    ):
        if profile.simulator.trouble_every:  # the simulated person also answers requests for help
            link.listen(STATUS, lambda status: truth.hear(status.request, status.help_requests))
        link.sender(PORT)(Port(str(rig.port)))

        def capture() -> tuple[int, np.ndarray]:
            truth.before_frame(stamp_ns := time.time_ns())
            return stamp_ns, rig.frame()

        serve_frames(link, capture)
