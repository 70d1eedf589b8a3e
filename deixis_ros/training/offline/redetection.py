"""Reading a bag's frames again with today's perception."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import decoded, parse_json
from deixis_ros.files import check_settings
from deixis_ros.messages.standard import SCENE_FRAME, Frame
from deixis_ros.messages.topics import RUN, SIGHTING, RunInfo, SceneObservation
from deixis_ros.rig import Rig
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.pictures import decode
from deixis_ros.vision.reading import Reading
from deixis_ros.world.scene import Scene

MAX_UNPAIRED = 100


class Rereading(NamedTuple):
    frame_id: int  # nanoseconds since 1970
    recorded: Scene
    today: Reading
    image: np.ndarray

    @property
    def agrees(self) -> bool:
        return self.today.sure and self.today.scene == self.recorded


def reread(bag: Bag, rig: Rig | None = None) -> Iterator[Rereading]:
    """Each recorded scene beside a new reading of its frame, by default with the recorded rig."""
    reader = rig and build_detector(rig.camera, rig.layout)
    frames: dict[int, Frame] = {}
    scenes: dict[int, Scene] = {}
    unchecked = 0
    for _, value in decoded(bag, (RUN, SIGHTING, SCENE_FRAME)):
        if isinstance(value, RunInfo):
            setting = rig or _recorded_rig(bag, value)
            reader = build_detector(setting.camera, setting.layout)
        elif isinstance(value, SceneObservation):
            scenes[value.id] = value.scene
            unchecked += 1
        else:
            frames[value.id] = value
        for pending in (frames, scenes):
            if len(pending) > MAX_UNPAIRED:
                del pending[min(pending)]
        for paired in sorted(frames.keys() & scenes.keys()) if reader else ():
            scene, image = scenes.pop(paired), decode(frames.pop(paired).jpeg)
            if reader and image is not None:
                unchecked -= 1
                yield Rereading(paired, scene, reader.read(image), image)
    if unchecked:
        bag.warn(f"{bag.path}: {unchecked} scenes have no readable frame")


def _recorded_rig(bag: Bag, info: RunInfo) -> Rig:
    rig = check_settings(parse_json(info.rig, bag.path), Rig, f"{bag.path}: rig")
    if (picture := rig.camera.empty_scene) and not picture.is_file():
        bag.warn(f"{bag.path}: reading without the rig's picture of the empty scene, {picture}")
        return rig.model_copy(
            update={"camera": rig.camera.model_copy(update={"empty_scene": None})}
        )
    return rig
