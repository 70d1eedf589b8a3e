"""The steps of `deixis setup` in order, with a draft on disk after each."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from deixis_ros.arm.arm import Arm
from deixis_ros.arm.feetech.bus import Bus
from deixis_ros.arm.feetech.driver import Driver
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.calibration import camera, discovery, joints, servos
from deixis_ros.calibration.camera import Picture
from deixis_ros.calibration.joints import PINCHES
from deixis_ros.calibration.person import Person
from deixis_ros.errors import DeixisError
from deixis_ros.files import Settings, read_settings, write_yaml
from deixis_ros.rig import Rig, save_rig
from deixis_ros.vision.colour_calibration import learn_colours
from deixis_ros.vision.detector import Detector, build_detector
from deixis_ros.vision.pictures import write_picture
from deixis_ros.vision.settings import CameraSettings, Intrinsics
from deixis_ros.vision.sources.capture import find_cameras
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Move

MAX_MISFIT_M = 0.007
REPEATS = 4  # of pinches that do not fit the rest

Ticks = tuple[int, int, int, int, int, int]


class Draft(Settings):
    """How far a set-up has come."""

    version: Literal[1] = 1
    layout: Layout = Layout()
    port: str = ""
    source: str = ""
    arm: ArmSettings | None = None
    lens: Intrinsics | None = None
    signs: dict[str, Literal[1, -1]] = Field(default_factory=dict)
    pinches: tuple[Ticks, ...] = Field(default=(), max_length=len(PINCHES))


def draft_path(rig_path: Path) -> Path:
    return rig_path.with_name(f"{rig_path.stem}.draft.yaml")


def resumed_draft(
    rig_path: Path,
    layout: Layout | None,
    port: str | None,
    source: str | None,
    calibration: ArmSettings | None,
) -> Draft:
    """The draft on disk, if any, less whatever the values given now make stale."""
    path = draft_path(rig_path)
    draft = read_settings(path, Draft) if path.exists() else Draft()
    update: dict[str, Any] = {"port": port or draft.port}
    if layout and layout != draft.layout:
        update |= {"layout": layout, "pinches": ()}
    if source and source != draft.source:
        update |= {"source": source, "lens": None}
    if calibration and calibration != draft.arm:
        update |= {"arm": calibration, "signs": {}, "pinches": ()}
    return draft.model_copy(update=update)


@dataclass
class SetupWizard:
    path: Path  # of the rig file
    draft: Draft
    person: Person
    say: Callable[[str], None]
    open_camera: Callable[[CameraSettings], AbstractContextManager[Picture]]
    lockstep: bool = False

    def run(self) -> Rig:
        person, cube_mm = self.person, self.draft.layout.cube_mm
        if self.path.exists() and not person.ask("agree", f"Replace {self.path} at the end?"):
            raise DeixisError(f"{self.path} is unchanged; name another file with --rig")
        if not person.ask(
            "agree",
            f"Are your cubes {cube_mm:g} mm, with the mat for them taped down and the arm clamped "
            "on its outline?",
        ):
            raise DeixisError(
                "print a mat with `deixis mat --cube-mm SIZE`; give --cube-mm here too"
            )
        self._save_progress(
            port=self.draft.port or discovery.choose_port(person, discovery.find_ports())
        )
        self._save_progress(
            source=self.draft.source or discovery.choose_camera(person, find_cameras())
        )
        arm = self._calibrate_servos()
        with self.open_camera(CameraSettings(source=self.draft.source)) as picture:
            camera = self._calibrate_camera(picture)
            arm = self._calibrate_joints(arm)
            rig = self._first_move(Rig(layout=self.draft.layout, arm=arm, camera=camera), picture)
        save_rig(rig, self.path)
        draft_path(self.path).unlink()
        person.ask("finish", "Put the cubes of your first task on the middle slots.")
        return rig

    def _save_progress(self, **progress: Any) -> None:
        self.draft = self.draft.model_copy(update=progress)
        write_yaml(draft_path(self.path), self.draft.model_dump(mode="json", exclude_none=True))

    def _calibrate_servos(self) -> ArmSettings:
        self.say("1/4 Servos")
        with closing(Bus(self.draft.port, timeout_s=0.25)) as bus:
            arm = self.draft.arm or servos.obtain_calibration(bus, self.person, self.say)
            self._save_progress(arm=arm)
            servos.store(bus, arm, self.person)
        return arm.model_copy(update={"port": self.draft.port})

    def _calibrate_camera(self, picture: Picture) -> CameraSettings:
        self.say("2/4 Camera")
        if self.draft.lens is None:
            lens, error_px = camera.find_lens(picture, self.person, self.draft.layout)
            self.say(f"The lens fits the pictures to {error_px:.2f} pixels.")
            self._save_progress(lens=lens)
        # No torque comes on before this has passed.
        if fault := camera.view_fault(picture(), self.draft.lens, self.draft.layout):
            raise DeixisError(fault)
        return CameraSettings(source=self.draft.source, lens=self.draft.lens)

    def _calibrate_joints(self, arm: ArmSettings) -> ArmSettings:
        self.say("3/4 Joints")
        with closing(Driver(arm, arm.port, self.lockstep)) as driver:
            driver.cancelled.set()  # fail at once on a lost bus: a person is present
            driver.connect()
            if not self.draft.signs:
                servos.release_torque(driver.bus, driver.servos, self.person)
                self._save_progress(signs=joints.find_signs(driver, self.person))
            self.person.ask("support", "Take the arm's weight: it is limp from here on.")
            driver.power_off()
            signed = {
                name: joint.model_copy(
                    update={"sign": self.draft.signs.get(name, 1), "trim_deg": 0}
                )
                for name, joint in arm.joints.items()
            }
            while len(self.draft.pinches) < len(PINCHES):
                self._pinch(driver, len(self.draft.pinches))
            return self._fit(driver, arm.model_copy(update={"joints": signed}))

    def _pinch(self, driver: Driver, number: int, preamble: str = "") -> None:
        pinch, done = PINCHES[number], self.draft.pinches
        words = f"{preamble}({number + 1}/{len(PINCHES)}) {pinch}"
        self.person.ask("pinch", words, **pinch._asdict())
        ticks = tuple(driver.encoders.ticks(driver.read().joints_rad).round().astype(int).tolist())
        self._save_progress(pinches=(*done[:number], ticks, *done[number + 1 :]))

    def _fit(self, driver: Driver, arm: ArmSettings) -> ArmSettings:
        try:
            for repeat in range(REPEATS + 1):
                fitted, misfits_m = joints.fit(arm, self.draft.layout, self.draft.pinches)
                if misfits_m.max() < MAX_MISFIT_M:
                    rms_mm = 1000 * np.sqrt(np.mean(misfits_m**2))
                    self.say(f"The joints fit the cubes to {rms_mm:.1f} mm.")
                    break
                if repeat == REPEATS:
                    raise joints.MisfitError(
                        "no joint zeros explain these pinches. Check the mat's ruler, the base's "
                        "clamp and the servo horns"
                    )
                preamble = f"Once more, as this was {1000 * misfits_m.max():.0f} mm off. "
                self._pinch(driver, int(misfits_m.argmax()), preamble)
        except joints.MisfitError:
            self._save_progress(signs={}, pinches=())
            raise
        TrajectoryPlanner(fitted, self.draft.layout).check_reach()
        return fitted

    def _first_move(self, rig: Rig, picture: Picture) -> Rig:
        """Learn the empty scene and the colours, and move one cube, slowly."""
        self.say("4/4 Cubes, and a first move")
        self.person.ask(
            "lay_down", "Fold the arm, take all cubes away and stand clear: it will rise."
        )
        with _powered(Arm(rig.arm, rig.layout, lockstep=self.lockstep)) as arm:
            empty = self.path.with_name(f"{self.path.stem}-empty.png")
            background = picture()
            words = (
                "Put one cube of each colour on a slot of its own, and stand clear: one will move."
            )
            self.person.ask("colours", words)
            colours = learn_colours(picture(), rig.camera.lens, rig.layout)
            self.say(f"Learned the colours {', '.join(colours)}.")
            camera = rig.camera.model_copy(update={"colours": colours})
            _move_a_cube(arm, build_detector(camera, rig.layout), picture)
        write_picture(empty, background)
        camera = camera.model_copy(update={"empty_scene": Path(empty.name)})
        return rig.model_copy(update={"camera": camera})


@contextmanager
def _powered(arm: Arm) -> Iterator[Arm]:
    """Parks the arm at the end. After Ctrl-C it holds its pose instead."""
    with closing(arm):
        try:
            arm.connect()
            arm.wake()
            yield arm
        except KeyboardInterrupt:
            arm.stop()
            raise


def _move_a_cube(arm: Arm, detector: Detector, picture: Picture) -> None:
    before = detector.read(picture())
    if not before.sure:
        raise DeixisError(f"the camera cannot read the cubes: {before.reason}")
    heights = list(before.scene.heights)
    slot = heights.index(max(heights))
    result = arm.move(Move("pick", slot), heights)
    if result.ok:
        heights[slot] -= 1
        result = arm.move(Move("put", slot), heights)
    if not result.ok or detector.read(picture()).scene != before.scene:
        raise DeixisError(
            f"the first move failed: {result.reason or 'the cube is not back on its slot'}. "
            "If that happens again, start afresh with --restart"
        )
