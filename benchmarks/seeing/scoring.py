"""How often the scene reader is right, over simulated rooms that it has been set up in."""

import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.seeing.rooms import Materials, RenderedRoom, Shot, Visit, visit
from deixis_ros.vision.camera_calibration import calibrate_intrinsics
from deixis_ros.vision.colour_calibration import learn_colours
from deixis_ros.vision.pictures import write_picture
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.world.layout import Layout

SCENES_A_ROOM, TROUBLES_A_ROOM = 20, 2
GRASPABLE_M = 0.005


def measure_seeing(
    materials: Materials,
    scenes: int,
    seed: int,
    jaw: bool = True,
    progress: Callable[[float], None] = lambda _: None,
) -> dict[str, float]:
    """Counts of outcomes, and errors in the top cubes' positions.

    With `jaw` the reader is told whether the gripper feels a cube, as it is in a run. It is never
    told which cubes are in play.
    """
    counts = Counter[str]()
    errors_mm: list[float] = []
    for reader, shots in rooms(materials, scenes, seed, progress):
        for shot in shots:
            reading = reader.read(shot.image, gripping=bool(shot.scene.held) if jaw else None)
            counts.update(outcomes(shot, reading))
            if reading.sure and reading.scene == shot.scene and not shot.trouble:
                errors_mm += top_errors_mm(shot, reading)
    median, high = np.percentile(errors_mm or [math.nan], (50, 95)).round(2).tolist()
    figures = {"position_mm_median": median, "position_mm_95": high}
    return {**dict(sorted(counts.items())), **figures}


def rooms(
    materials: Materials, scenes: int, seed: int, progress: Callable[[float], None]
) -> Iterator[tuple[SceneReader, Iterator[Shot]]]:
    """Enough rooms for so many scenes, each with a reader that was set up in it."""
    for done in range(0, scenes, SCENES_A_ROOM):
        progress(done / scenes)
        studio = RenderedRoom(materials, Layout(), [seed, done])
        room = visit(studio, min(SCENES_A_ROOM, scenes - done), TROUBLES_A_ROOM)
        yield set_up(room, studio.layout), room.shots


def set_up(room: Visit, layout: Layout) -> SceneReader:
    """A reader that knows only what `deixis setup` would have learned in the room."""
    lens, _ = calibrate_intrinsics([*room.calibration, room.empty])
    with tempfile.TemporaryDirectory() as folder:
        write_picture(empty := Path(folder, "empty.png"), room.empty)
        colours = learn_colours(room.samples, lens, layout)
        return SceneReader(CameraSettings(lens=lens, colours=colours, empty_scene=empty), layout)


def outcomes(shot: Shot, reading: Reading) -> dict[str, int]:
    """What a reading adds to each count. A doubting reading is never right."""
    right = reading.sure and reading.scene == shot.scene
    verdicts = {"": True, "_wrong_yet_sure": reading.sure and not right}
    if shot.trouble == "hand":
        verdicts["_doubted"] = not reading.sure
    elif shot.trouble == "nudge":
        verdicts["_reported"] = right and _leaning_slot(shot, reading.layout) in dict(reading.askew)
    elif shot.trouble in ("topple", "decoy"):
        verdicts["_doubted"] = not reading.sure
        verdicts["_located"] = reading.doubt is Doubt.STRAY and any(
            colour == reading.strays[0].colour
            and math.dist(pose[:3], reading.strays[0].pose[:3]) < GRASPABLE_M
            for colour, pose in shot.strays
        )
    else:
        verdicts["_right"] = right
    return {f"{shot.trouble or 'scene'}s{name}": int(holds) for name, holds in verdicts.items()}


def top_errors_mm(shot: Shot, reading: Reading) -> list[float]:
    stacks = zip(shot.poses, reading.poses, strict=True)
    return [1000 * math.dist(true[-1][:2], seen[-1][:2]) for true, seen in stacks if true]


def _leaning_slot(shot: Shot, layout: Layout) -> int:
    tops = {slot: stack[-1] for slot, stack in enumerate(shot.poses) if stack}
    return max(tops, key=lambda slot: math.dist(tops[slot][:2], layout.cell(slot, 0)[:2]))
