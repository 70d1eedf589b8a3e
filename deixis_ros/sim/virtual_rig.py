"""A whole simulated rig, which offers what hardware offers: a serial port and pictures."""

import os
import select
import shutil
import tempfile
import threading
import time
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from deixis_ros.arm.settings import Encoders
from deixis_ros.sim.camera.solids import BOX, Solid, solids_of
from deixis_ros.sim.camera.webcam import SimCamera
from deixis_ros.sim.crooked import draw_errors
from deixis_ros.sim.profile import Profile, load_profile
from deixis_ros.sim.ros2_control import (
    FeetechDrives,
    Hardware,
    PositionDrives,
    SimulatedRos2Control,
)
from deixis_ros.sim.scatter import scatter
from deixis_ros.sim.table import BulletTable
from deixis_ros.sim.transmission import TICK_S, Transmission
from deixis_ros.sim.wire import Wire
from deixis_ros.vision.sources.camera import CameraError
from deixis_ros.world.palette import STANDARD, Palette
from deixis_ros.world.scene import Scene

MESH_RGB = (228, 228, 226)
MAX_LAG_S = 0.2  # a machine that falls further behind lets simulated time slip
IDLE_AFTER_S, IDLE_TICK_S = 3.0, 0.2  # without goals, a still table is hardly simulated


class VirtualRig:
    """A context manager that serves the servo bus at `port`, on a thread of its own.

    An arm behind ros2_control is reached through `ros2_control` instead.

    With `lockstep`, one tick passes for each set of goals that the bus receives, and none
    otherwise, so a run does not depend on the machine's speed. Hold `lock` to touch the truth.
    """

    def __init__(
        self,
        profile: Profile,
        scene: Scene,
        seed: int = 0,
        lockstep: bool = False,
        gui: bool = False,
        palette: Palette = STANDARD,
    ) -> None:
        if profile.simulator.crooked:
            profile = profile.model_copy(update={"simulator": draw_errors(profile.simulator, seed)})
        self.profile, self.lockstep = profile, lockstep
        truth = profile.simulator
        self.base_m = profile.arm.base_m + np.array([*truth.base_shift_mm, 0.0]) / 1000
        model = profile.arm.model
        self.table = BulletTable(profile.layout, scene, self.base_m, gui, palette, truth, model)
        if truth.scatter:
            scatter(self.table, seed)
        self.lock = threading.RLock()
        self.ros2_control: SimulatedRos2Control | None = None
        self._tick = self._build_drives(seed)
        self.camera = SimCamera(truth.camera, profile.layout, seed)
        self.in_view: list[Solid] = []  # things that only the camera meets, such as a hand
        self.on_hand: list[Solid] = []  # the same, in the frame of the hand's link
        self.camera_works = True
        self.after_goals: Callable[[], None] = lambda: None  # called on the bus's thread
        self._camera_lock = threading.Lock()
        self._due_s = self._last_goals_s = time.monotonic()
        self._pty: tuple[int, int] | None = None

    def _build_drives(self, seed: int) -> Callable[[], None]:
        """Returns the function that lets one tick pass. Only Feetech servos have `joints`."""
        profile, truth = self.profile, self.profile.simulator
        if (ros_arm := profile.arm.ros2_control) is None:
            self.joints = Transmission(profile, self.table)
            self.wire = Wire(self.joints.servos, truth.servos.bad_frames, seed, self._on_goals)
            return lambda: self.joints.tick()
        hardware: Hardware = PositionDrives(self.table)
        if truth.feetech_drives:
            nominal = profile.model_copy(update={"arm": load_profile("ideal").arm})
            self.joints = Transmission(nominal, self.table)
            hardware = FeetechDrives(self.joints, Encoders(nominal.arm))
        self.ros2_control = SimulatedRos2Control(
            ros_arm, hardware, self.lock, self.lockstep, self._on_trajectory
        )
        return self.ros2_control.tick

    def __enter__(self) -> "VirtualRig":
        self.folder = Path(tempfile.mkdtemp(prefix="deixis-rig-"))
        self.port = str(self.folder / "arm")  # outlasts a replug, like /dev/serial/by-id
        self._wake_reader, self._wake_writer = os.pipe()
        self.plugged_in = True
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.plugged_in = False
        os.close(self._wake_writer)
        self._server.join()
        os.close(self._wake_reader)
        shutil.rmtree(self.folder, ignore_errors=True)
        with self.lock:
            self.table.close()

    @property
    def plugged_in(self) -> bool:
        return self._pty is not None

    @plugged_in.setter
    def plugged_in(self, plugged: bool) -> None:
        with self.lock:
            if self._pty:
                Path(self.port).unlink(missing_ok=True)
                for end in self._pty:
                    os.close(end)
            self._pty = os.openpty() if plugged else None
            if self.ros2_control:
                self.ros2_control.broadcasting = plugged
            if self._pty:
                near, far = self._pty  # `far` stays open, so that clients may come and go
                tty.setraw(far)
                os.set_blocking(near, False)
                Path(self.port).symlink_to(_process_path(far))
            os.write(self._wake_writer, b".")

    @property
    def seconds(self) -> float:
        return self.table.seconds

    def frame(self) -> np.ndarray:
        """What the camera sees now."""
        if not self.camera_works:
            raise CameraError("no picture from the simulated camera: it is unplugged")
        solids = self.solids()
        with self._camera_lock:
            return self.camera.render(solids)

    def solids(self) -> list[Solid]:
        """All that is in view now, which may be rendered later."""
        with self.lock:
            return solids_of(self.table.client) + self.in_view + self._carried() + self._meshes()

    def wait(self, seconds: float) -> None:
        """Let simulated time pass at once."""
        with self.lock:
            for _ in range(round(seconds / TICK_S)):
                self._tick()

    def _carried(self) -> list[Solid]:
        if not self.on_hand:
            return []
        position, axes = self.table.hand_frame()
        return [
            solid._replace(centre_m=position + axes @ solid.centre_m, axes=axes @ solid.axes)
            for solid in self.on_hand
        ]

    def _meshes(self) -> list[Solid]:
        """The camera draws no meshes, so a box stands in for each."""
        return [
            Solid(BOX, centre, half, MESH_RGB, axes) for centre, half, axes in self.table.meshes()
        ]

    def _serve(self) -> None:
        while True:
            timeout_s = None if self.lockstep else max(0.0, self._due_s - time.monotonic())
            with suppress(OSError):  # unplugged meanwhile
                ready = select.select(
                    [self._wake_reader, *(self._pty or ())[:1]], [], [], timeout_s
                )[0]
                if self._wake_reader in ready and not os.read(self._wake_reader, 64):
                    return
            with self.lock:
                if not self.lockstep:
                    self._catch_up()
                if self._pty and not self.ros2_control:
                    with suppress(BlockingIOError):  # nothing was sent, or nobody listens
                        os.write(self._pty[0], self.wire.receive(os.read(self._pty[0], 4096)))

    def _catch_up(self) -> None:
        now_s = time.monotonic()
        self._due_s = max(self._due_s, now_s - MAX_LAG_S)
        while self._due_s <= now_s:
            self._tick()
            idle = now_s > self._last_goals_s + IDLE_AFTER_S and self.table.is_still()
            self._due_s += IDLE_TICK_S if idle else TICK_S

    def _on_trajectory(self) -> None:
        self._on_goals()
        if not self.lockstep:
            os.write(self._wake_writer, b".")

    def _on_goals(self) -> None:
        if self.lockstep:
            self._tick()
        self._last_goals_s = time.monotonic()
        self._due_s = min(self._due_s, self._last_goals_s + TICK_S)
        self.after_goals()


def _process_path(terminal: int) -> Path:
    """A path that ends with this process, where the system offers one.

    After a kill, a link to /dev/pts/N would lead the driver into whichever terminal gets N next.
    """
    descriptors = Path("/proc/self/fd").resolve()
    return descriptors / str(terminal) if descriptors.is_dir() else Path(os.ttyname(terminal))
