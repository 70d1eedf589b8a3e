"""The steps of `deixis setup`, in order."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deixis_ros.arm.aim_filter import aim_path
from deixis_ros.arm.arm import CAREFUL, Arm
from deixis_ros.arm.feetech.bus import Bus
from deixis_ros.arm.feetech.controller import ServoController
from deixis_ros.arm.feetech.driver import Driver
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.arm.trajectories import time_parameterize
from deixis_ros.calibration import camera, discovery, eeprom, joints, ranges
from deixis_ros.calibration.camera import Picture
from deixis_ros.calibration.colours import calibrate_colours
from deixis_ros.calibration.draft import Draft, draft_path, save_draft
from deixis_ros.calibration.hand_eye import MisfitError, Pinch
from deixis_ros.calibration.person import Person
from deixis_ros.calibration.self_calibration import self_calibrate
from deixis_ros.calibration.servo_ids import USUAL_IDS, offer_ids
from deixis_ros.calibration.tour import Tour
from deixis_ros.errors import DeixisError
from deixis_ros.rig import Rig, load_rig, save_rig
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.pictures import write_picture
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.sources.capture import find_cameras
from deixis_ros.vision.tracking import MatTracker
from deixis_ros.world.palette import STANDARD

BUS_TIMEOUT_S, SWAY_RAD = 0.25, 0.15
ROOMY_CUBE_MM = 30
LARGE_CUBES = (
    f"Cubes over {ROOMY_CUBE_MM} mm can turn in an SO-101's jaws, and then miss their stack. "
    "Smaller ones work better."
)
CHECKLIST = (
    "Are your cubes {cube_mm:g} mm, the mat for them taped down, the arm clamped on its outline, "
    "the tag cut out, and the camera fixed facing the arm, about 60 cm away and 30 cm high?"
)


@dataclass
class SetupWizard:
    path: Path  # of the rig file
    draft: Draft
    person: Person
    say: Callable[[str], None]
    open_camera: Callable[[CameraSettings], AbstractContextManager[Picture]]
    lockstep: bool = False
    show: Callable[[Path], None] = lambda _: None  # a picture
    settle_focus: Callable[[CameraSettings], CameraSettings] = lambda settings: settings
    open_arm: Callable[[Rig], AbstractContextManager[Arm]] | None = None  # for ros2_control

    def run(self) -> Rig:
        if not self.draft.redo:
            self._confirm_checklist()
        person, draft = self.person, self.draft
        if draft.layout.cube_mm > ROOMY_CUBE_MM and not (draft.arm and draft.arm.ros2_control):
            self.say(LARGE_CUBES)
        if not (draft.port or (draft.arm and draft.arm.ros2_control)):
            self._save(port=discovery.choose_port(person, discovery.find_ports()))
        settings = draft.camera or CameraSettings(source=discovery.choose_camera(find_cameras()))
        self._save(camera=settings)
        arm = draft.arm if draft.arm and draft.fitted else self._calibrate_servos()
        rig = Rig(layout=draft.layout, arm=self._plugged_in(arm), camera=settings)
        rig = self._calibrate_camera(rig)
        if not draft.fitted:
            rig = self._calibrate_joints(rig)
        rig = self._calibrate_cubes(rig)
        save_rig(rig, self.path)
        draft_path(self.path).unlink()
        person.tell("finish", "Put the cubes of your first task on slots 0 to 3.")
        return rig

    def _save(self, **progress: Any) -> None:
        self.draft = self.draft.model_copy(update=progress)
        save_draft(self.draft, self.path)

    def _plugged_in(self, arm: ArmSettings) -> ArmSettings:
        """A part that is done again keeps the pace that its owner has set."""
        old = load_rig(self.path).arm if self.draft.redo and self.path.exists() else arm
        pace = old.model_dump(include={"speed", "slow_moves"})
        return arm.model_copy(update={"port": self.draft.port, **pace})

    def _confirm_checklist(self) -> None:
        replaces = f"This replaces {self.path} at the end. " if self.path.exists() else ""
        words = replaces + CHECKLIST.format(cube_mm=self.draft.layout.cube_mm)
        if not self.person.ask("agree", words):
            raise DeixisError(
                f"{self.path} is unchanged. --rig names another file, and --redo does one part "
                "again. `deixis mat --cube-mm SIZE` prints the mat and the tag; give that size here"
            )

    def _calibrate_servos(self) -> ArmSettings:
        self.say("Servos")
        person, arm = self.person, self.draft.arm
        with closing(Bus(self.draft.port, BUS_TIMEOUT_S)) as bus:
            if arm is None or arm.ids == USUAL_IDS:
                offer_ids(bus, person)
            if arm is None and self.draft.redo:
                arm = ranges.sweep_all(bus, person)
            arm = arm or ranges.obtain_calibration(bus, person, self.say)
            if not self.draft.pinch:
                for name, fault in ranges.short_sweeps(arm).items():
                    if person.ask("agree", f"{fault}. Sweep it again now?"):
                        arm = ranges.sweep_again(bus, arm, name, person)
            self._save(arm=arm)
            if not eeprom.store(bus, arm, person):
                raise DeixisError("the servos are unchanged; --restart lets you choose again")
        return arm

    def _calibrate_camera(self, rig: Rig) -> Rig:
        """An arm that is yet to be calibrated calibrates the lens along with itself."""
        self.say("Camera")
        settings = rig.camera
        if settings.lens is None:  # the intrinsics hold for one focus only
            with self.open_camera(settings) as picture:
                camera.place_camera(picture, self.person, None, rig.layout, self.show)
            settings = self.settle_focus(settings)
        with self.open_camera(settings) as picture:
            if self.draft.fitted and settings.lens is None:
                lens, error_px = camera.find_intrinsics(picture, self.person)
                self.say(f"The lens fits the pictures to {error_px:.2f} pixels.")
                settings = settings.model_copy(update={"lens": lens})
            if settings.lens:
                camera.place_camera(picture, self.person, settings.lens, rig.layout, self.show)
        self._save(camera=settings)
        return rig.model_copy(update={"camera": settings})

    def _calibrate_joints(self, rig: Rig) -> Rig:
        self.say("Arm")
        arm, layout, person = rig.arm, rig.layout, self.person
        with closing(Bus(arm.port, BUS_TIMEOUT_S)) as bus:
            if self.draft.pinch is None:
                arm, ticks = joints.calibrate_hand(bus, arm, layout, person)
                self._save(arm=arm, pinch=tuple(ticks.round().astype(int).tolist()))
            eeprom.release_torque(bus, arm.ids, person)
        centre = layout.cell(joints.pinch_slot(layout), 0)[:3]
        pinch = Pinch(np.array(self.draft.pinch), np.array(centre))
        controller = ServoController(Driver(arm, arm.port, self.lockstep))
        controller.cancelled.set()  # fail at once on a lost bus: a person is present
        with closing(controller), self.open_camera(rig.camera) as picture:
            controller.connect()
            tour = Tour(controller, picture, MatTracker(rig.camera.lens))
            try:
                joints.raise_arm(controller, tour, pinch, person)
                fit = joints.calibrate_arm(tour, arm, layout, pinch, self.say)
            except DeixisError as error:
                if isinstance(error, MisfitError):
                    self._save(pinch=None)
                stiff = ". The arm is stiff: support it before you cut its power"
                raise DeixisError(f"{error}{stiff * controller.powered}") from None
        settings = rig.camera.model_copy(update={"lens": fit.lens})
        self._save(arm=fit.arm, camera=settings, fitted=True)
        return Rig(layout=layout, arm=fit.arm, camera=settings)

    def _opened(self, rig: Rig) -> AbstractContextManager[Arm]:
        if self.open_arm:
            return self.open_arm(rig)
        return nullcontext(Arm(rig.arm, rig.layout, lockstep=self.lockstep))

    def _calibrate_cubes(self, rig: Rig) -> Rig:
        """Learn the empty scene and the colours, and let the arm measure its aim with a cube."""
        self.say("Cubes and aim")
        words = "Leave the hand and the mat bare, with no tag or cube. Stand clear: the arm moves."
        self.person.ask("clear", words)
        settings = rig.camera.model_copy(update={"lag_s": 0.0, "colours": {}, "empty_scene": None})
        with self.open_camera(settings) as take, self._opened(rig) as arm, _powered(arm):
            lag_s = _measure_lag(arm, take)
            if lag_s:
                self.say(f"The camera lags, so each look will wait {lag_s:.1f} s.")
            picture = camera.delayed(take, lag_s)
            background = picture()
            names = self.draft.colours or tuple(rig.camera.colours) or STANDARD.names
            settings = calibrate_colours(
                picture, self.person, settings, rig.layout, names, self.say
            )
            aim = self_calibrate(arm, build_detector(settings, rig.layout), picture)
        aim.save(aim_path(self.path))
        empty = self.path.with_name(f"{self.path.stem}-empty.png")
        write_picture(empty, background)
        settings = settings.model_copy(update={"lag_s": lag_s, "empty_scene": Path(empty.name)})
        return rig.model_copy(update={"camera": settings})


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


def _measure_lag(arm: Arm, picture: Picture) -> float:
    """By a sway of the first joint, from the rest pose and back to it."""
    controller, rest = arm.controller, arm.controller.goal
    aside = rest + SWAY_RAD * np.eye(len(rest))[0]

    def go(goal: np.ndarray) -> None:
        corners = np.array([controller.goal, goal])
        controller.follow(time_parameterize(corners, arm.settings.model.max_speeds_rad_s), CAREFUL)

    lag_s = camera.measure_lag(picture, lambda: go(aside))
    go(rest)
    if lag_s is None:
        raise DeixisError("the camera does not show the arm moving: is its picture frozen?")
    return lag_s
