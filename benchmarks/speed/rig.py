"""The benchmarks of seeing, moving and learning from bags."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
from rosbags.highlevel import AnyReader

from benchmarks.speed.learning import SEED
from benchmarks.speed.plain import markers_and_contours
from benchmarks.speed.rows import Row, deixis, least_seconds, tasks
from deixis_ros.bags.sessions import read_sessions
from deixis_ros.errors import refuse
from deixis_ros.messages.standard import VIDEO_FPS
from deixis_ros.messages.topics import STEP
from deixis_ros.sim.profile import Profile, load_profile
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.vision.detector import build_detector
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.tasks import load_task


def seeing(folder: Path) -> Iterator[Row]:
    cv2.setNumThreads(1)  # as in a node
    profile = load_profile("worn")
    for name, task in tasks(folder).items():
        yield Row("frame to reading", name, "ms", *_reading_ms(profile, task), 1, "less")


def _reading_ms(profile: Profile, task: str) -> tuple[float, float]:
    """The whole `read` that the node calls, and the baseline on the same pictures."""
    scene = first_start(load_task(task), SEED)
    with VirtualRig(profile, scene, SEED, lockstep=True) as rig:
        images = cycle([rig.frame(), rig.frame()])  # one picture twice would be doubted as frozen
    detector = build_detector(profile.camera, profile.layout)

    def read() -> None:
        assert detector.read(next(images), cubes=scene.cubes, gripping=bool(scene.held)).sure

    ours_s = least_seconds(read, 100)
    return 1000 * ours_s, 1000 * least_seconds(lambda: markers_and_contours(next(images)), 100)


def simulation(folder: Path) -> Iterator[Row]:
    line = f"sim --resets random --speed max --seed {SEED}"
    deixis(folder, f"{line} --arm-moves 12")  # so that the timed runs compile nothing
    for name, task in tasks(folder, small="tower").items():
        run = deixis(folder, f"{line} --task {task} --arm-moves 40")
        yield Row(
            "deixis sim --speed max", name, "s", run["seconds"], run["robot_seconds"], 10, "less"
        )


def bags(folder: Path) -> Iterator[Row]:
    for moves in (20, 200):
        bag = folder / deixis(folder, f"sim --learner q --arm-moves {moves} --seed {SEED}")["bag"]
        runs = [deixis(folder, f"train --bag {bag} --learner q") for _ in range(2)]
        reading_s = least_seconds(partial(read_sessions, [bag], refuse))
        ours_s = reading_s + min(run["seconds"] for run in runs)
        baseline_s = least_seconds(partial(_decode_steps, bag))
        size = f"{runs[0]['steps']:,} steps"
        yield Row("deixis train --bag, q", size, "s", ours_s, baseline_s, 1 / 1.5, "less")


def demonstrations(folder: Path) -> Iterator[Row]:
    """The export is set against the length of its own videos, without the resets between them."""
    for episodes in (5, 50):
        out = f"towers-{episodes}"
        line = f"do tower --sim --speed max --video --episodes {episodes} --seed {SEED} --out {out}"
        size, recording = f"{episodes} episodes", deixis(folder, line)
        export = deixis(folder, f"bag export {out} --format lerobot --out {out}-dataset")
        video_s, note = export["frames"] / VIDEO_FPS, f"{export['episodes']} kept"
        yield Row("LeRobot export", size, "s", export["wall_s"], video_s, 5, "less", note)
        for what, run in [("LeRobot export", export), ("largest node while filming", recording)]:
            yield Row(what, size, "MB", run["peak_mb"], None, 1, "less")


def _decode_steps(bag: Path) -> None:
    with AnyReader([bag]) as reader:
        steps = [each for each in reader.connections if each.topic.endswith(f"/{STEP.name}")]
        for connection, _, data in reader.messages(steps):
            reader.deserialize(data, connection.msgtype)
