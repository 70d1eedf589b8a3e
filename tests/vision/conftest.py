import numpy as np
import pytest

from deixis_ros.sim.camera.solids import solids_of
from deixis_ros.sim.camera.truth import CameraTruth
from deixis_ros.sim.camera.webcam import SimCamera
from deixis_ros.sim.table import BulletTable
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.settings import CameraSettings, Intrinsics
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene


class Bench:
    """A PyBullet table with a camera on it, and a reader that knows only the lens."""

    def __init__(self, layout):
        self.layout = layout
        self.scene = Scene(
            (("red", "red"), ("green",), ("blue", "yellow", "blue"), (), ("green",) * 4, ()), "red"
        )
        self.scene = self.scene._replace(
            stacks=tuple(stack[: layout.height] for stack in self.scene.stacks)
        )
        self.table = BulletTable(layout, self.scene)
        self.camera = SimCamera(CameraTruth(), layout)
        self.reader = SceneReader(CameraSettings(lens=Intrinsics.ideal()), layout)

    def change(self, **looks):
        self.camera.looks = self.camera.looks.model_copy(update=looks)

    def place_camera(self, aside_deg, up_deg, roll_deg=0.0):
        aside, up = np.radians([aside_deg, up_deg])
        way = np.array([np.cos(up) * np.cos(aside), np.cos(up) * np.sin(aside), np.sin(up)])
        self.change(position_m=tuple(np.add((0.24, 0, 0), 0.64 * way)), roll_deg=roll_deg)

    def picture(self, *extras):
        return self.camera.render([*solids_of(self.table.client), *extras])

    def read(self, *extras, **hints):
        return self.reader.read(self.picture(*extras), **hints)


@pytest.fixture
def bench(request):
    bench = Bench(Layout(cube_mm=getattr(request, "param", 25)))
    yield bench
    bench.table.close()
