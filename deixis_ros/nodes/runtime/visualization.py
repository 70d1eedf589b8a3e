"""What perception publishes for people and bags: scenes, their frames, cubes and drawings."""

import math

import numpy as np

from deixis_ros.compiled import Record
from deixis_ros.messages.jpeg import to_jpeg
from deixis_ros.messages.standard import (
    ANNOTATED,
    CUBES,
    DIAGNOSTICS,
    SCENE_FRAME,
    BoxMarker,
    Diagnosis,
    Frame,
)
from deixis_ros.messages.topics import SIGHTING, SceneObservation, Status
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.ui.marker_places import marker_places
from deixis_ros.vision.colours import USUAL_RGB
from deixis_ros.vision.drawing import annotate
from deixis_ros.vision.reading import Reading
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import Scene
from deixis_ros.world.task import Task

DRAW_EVERY_S = 0.2


class Views:
    def __init__(self, link: Link, layout: Layout, task: Task) -> None:
        self._slots, self._cube_m = layout.slots_for(task.slots), layout.cube_m
        self._namespace = link.node.get_namespace()
        self._sighting, self._frame = link.sender(SIGHTING), link.sender(SCENE_FRAME)
        self._cubes, self._annotated = link.sender(CUBES), link.sender(ANNOTATED)
        self._diagnosis = link.sender(DIAGNOSTICS)
        self._scene: Scene | None = None
        self._seen: tuple[int, np.ndarray, Reading] | None = None
        self._state: Record = None
        self._drawn: object = None
        link.every_while_heard(DRAW_EVERY_S, self._annotated, self._draw)

    def follow(self, state: Record) -> None:
        """Draw the markers of this world."""
        self._state = state

    def show(self, frame: Frame, image: np.ndarray, reading: Reading) -> None:
        """Each new scene is kept with its frame. Looking at the same one again adds nothing."""
        self._seen = frame.id, image, reading
        if reading.sure and reading.scene != self._scene:
            self._scene = reading.scene
            self._frame(frame)
            self._sighting(SceneObservation(frame.id, reading.scene, reading.confidence))
            self._cubes([self._box(colour, pose) for colour, pose in reading.cubes])

    def diagnose(self, status: Status) -> None:
        values = {name: str(getattr(status, name)) for name in ("failed_moves", "help_requests")}
        if self._seen:
            values["confidence"] = f"{self._seen[2].confidence:.3f}"
        level, message = ("warn", status.request) if status.request else ("ok", "the table is fine")
        self._diagnosis(Diagnosis("deixis: perception", self._namespace, level, message, values))

    def _draw(self) -> None:
        """On a timer, since a drawing costs as much as ten glances."""
        if self._seen is None:
            return
        frame_id, image, reading = self._seen
        markers = marker_places(self._state, self._slots)
        if self._drawn != (frame_id, markers):
            self._drawn = frame_id, markers
            self._annotated(Frame(frame_id, to_jpeg(annotate(image, reading, markers))))

    def _box(self, colour: str, pose: Pose) -> BoxMarker:
        turn = (0.0, 0.0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2))
        rgba = np.array([*USUAL_RGB[colour], 255]) / 255
        return BoxMarker(pose[:3], turn, (self._cube_m,) * 3, rgba)
