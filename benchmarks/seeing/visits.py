"""A visit to a room: the pictures that set-up takes there, and the shots that follow."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.seeing.rooms import FOREIGN, RenderedRoom, Shot
from deixis_ros.vision.colour_calibration import measure_colours, sample_scene
from deixis_ros.vision.columns import Judge, judge_by_features
from deixis_ros.vision.pictures import read_picture, write_picture
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.settings import CameraSettings, Intrinsics
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene


class Visit(NamedTuple):
    layout: Layout
    intrinsics: Intrinsics
    empty: Path
    samples: Shot  # one cube of each colour
    shots: Iterable[Shot]


def visit(room: RenderedRoom, counts: Mapping[str, int], folder: Path) -> Visit:
    """`counts` says how many shots to take of each kind of trouble. The last closes the room."""

    def shots() -> Iterator[Shot]:
        with closing(room):
            for trouble, count in counts.items():
                yield from room.shots(count, trouble)

    layout, empty = room.layout, folder / "empty.png"
    write_picture(empty, room.shoot(sample_scene([], layout)).image)
    samples = room.shoot(sample_scene(room.colours, layout))
    return Visit(layout, room.camera.looks.lens, empty, samples, shots())


def set_up(visit: Visit, judge: Judge = judge_by_features) -> CameraSettings:
    """What `deixis setup` would have stored."""
    settings = CameraSettings(lens=visit.intrinsics, empty_scene=visit.empty)
    reader = SceneReader(settings, visit.layout, judge)
    colours = measure_colours(reader, visit.samples.image, visit.samples.scene)
    return settings.model_copy(update={"colours": colours})


def rendered_visits(
    make_room: Callable[[int], RenderedRoom],
    rooms: int,
    counts: Mapping[str, int],
    progress: Callable[[float], None] = lambda _: None,
) -> Iterator[Visit]:
    with tempfile.TemporaryDirectory() as folder:
        for index in range(rooms):
            progress(index / rooms)
            yield visit(make_room(index), counts, Path(folder))


def stored_visit(folder: Path) -> Visit:
    """A folder of pictures from any camera or renderer; `docs/vision.md` gives its format."""
    truth, layout = json.loads((folder / "truth.json").read_text()), Layout()

    def shot(
        name: str, stacks: list[list[str]], held: str | None = None, foreign: bool = False
    ) -> Shot:
        scene = Scene(tuple(map(tuple, stacks)), held)
        return Shot(read_picture(folder / name), scene, [], layout.shown, [], FOREIGN * foreign)

    shots = (shot(name, **scene) for name, scene in truth["scenes"].items())
    samples = shot("samples.jpg", truth["samples"])
    return Visit(layout, Intrinsics(**truth["lens"]), folder / "empty.jpg", samples, shots)
