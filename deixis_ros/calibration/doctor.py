"""The checks of `deixis doctor`. They write to no servo, so nothing moves."""

import importlib.metadata
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Literal, NamedTuple

from deixis_ros.arm.arm import Arm
from deixis_ros.arm.controller import WARM_C
from deixis_ros.arm.feetech import inspection
from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import Bus
from deixis_ros.arm.feetech.controller import GIVE_WAY
from deixis_ros.arm.feetech.health import describe
from deixis_ros.arm.model import OutOfReachError
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.arm.so101.lerobot import read_calibration
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.calibration.camera import Picture, check_view
from deixis_ros.calibration.ranges import short_sweeps
from deixis_ros.errors import DeixisError
from deixis_ros.rig import Rig
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.settings import CameraSettings


class Check(NamedTuple):
    name: str
    level: Literal["ok", "warn", "fail"]
    detail: str  # of a failure: its cause and its fix
    picture: Path | None = None


def check_rig(
    rig: Rig,
    open_camera: Callable[[CameraSettings], AbstractContextManager[Picture]],
    open_arm: Callable[[Rig], AbstractContextManager[Arm]] | None = None,
) -> Iterator[Check]:
    """`open_arm` is needed for an arm behind ros2_control."""
    yield check_ros(os.environ)
    if rig.arm.ros2_control and open_arm:
        yield from _guarded("ros2_control", _check_topics(open_arm(rig)))
    else:
        yield from _guarded("port", _check_servos(rig.arm))
    yield check_reach(rig)
    yield from _guarded("camera", _check_camera(rig, open_camera))


def check_ros(environment: Mapping[str, str]) -> Check:
    """The wheels bring ROS libraries of their own, which clash with those of a sourced ROS."""
    prefixes = [
        Path(part) for part in environment.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if part
    ]
    sourced = [
        prefix
        for prefix in prefixes
        if (prefix / "share/ament_index/resource_index/packages/rclpy").exists()
        and not prefix.resolve().is_relative_to(Path(sys.prefix).resolve())
    ]
    wheels = any(importlib.metadata.distributions(name="ros-jazzy-rclpy"))
    if wheels and sourced:
        return Check(
            "ros",
            "fail",
            f"the ROS wheels are mixed with the ROS sourced from {sourced[0]}; use a shell that "
            "has not sourced it, or build with colcon outside this Python environment",
        )
    if wheels or sourced:
        return Check("ros", "ok", "from wheels" if wheels else f"from {sourced[0]}")
    return Check("ros", "fail", "no ROS 2 was found; source one, or install on Linux x86_64")


def check_calibration(path: Path) -> Iterator[Check]:
    """A LeRobot file alone. Its zeros are not known yet, so a short sweep may be at either end."""
    arm = read_calibration(path)
    yield Check("calibration", "ok", str(path))
    short = short_sweeps(arm)
    for name, fault in short.items():
        yield Check(name, "fail", f"{fault}; `deixis setup` offers to sweep it again")
    if not short:
        yield check_reach(Rig(arm=arm))


def check_reach(rig: Rig) -> Check:
    try:
        TrajectoryPlanner(rig.arm, rig.layout).check_reach()
    except OutOfReachError as error:
        fix = "sweep it again with `deixis setup --redo servos`"
        fix = "check base_mm, home_deg and tool" if rig.arm.ros2_control else fix
        return Check("reach", "fail", f"{error}; {fix}")
    return Check("reach", "ok", f"{rig.layout.slots} slots, {rig.layout.height} cubes high")


def _check_topics(opened: AbstractContextManager[Arm]) -> Iterator[Check]:
    with opened as arm, closing(arm):
        arm.connect()
        assert arm.state
        point_m = arm.settings.model.forward_kinematics(arm.state.joints_rad, arm.layout.cube_m)
    x, y, z = 1000 * (point_m + arm.settings.base_m)
    yield Check("ros2_control", "ok", f"the hand is at ({x:.0f}, {y:.0f}, {z:.0f}) mm on the mat")


def _check_servos(arm: ArmSettings) -> Iterator[Check]:
    ids = arm.ids
    with closing(Bus(arm.port, timeout_s=0.25)) as bus:
        yield Check("port", "ok", arm.port)
        servos = inspection.read_servos(bus, ids)
        if missing := {name: id_ for name, id_ in ids.items() if name not in servos}:
            yield Check("servos", "fail", inspection.describe_missing(bus, missing))
    for name, servo in servos.items():
        faults = [*inspection.hardware_faults(servo)]
        faults += inspection.calibration_faults(servo, arm.joints[name])
        if alarms := servo.get(reg.ALARMS) & GIVE_WAY:
            faults.append(f"it reports {describe(alarms)}; switch the power off for a while")
        if faults:
            yield Check(name, "fail", f"{'; '.join(faults)} ({servo})")
        elif servo.get(reg.TEMPERATURE) >= WARM_C:
            yield Check(name, "warn", f"it is warm, so a run would rest first ({servo})")
        else:
            yield Check(name, "ok", f"{servo}, calibrated as in the file")
    yield from (Check("servos", "warn", caution) for caution in inspection.cautions(servos))


def _check_camera(
    rig: Rig, open_camera: Callable[[CameraSettings], AbstractContextManager[Picture]]
) -> Iterator[Check]:
    with open_camera(rig.camera) as picture:
        image = picture()
    build_detector(rig.camera, rig.layout)  # opens the picture of the empty scene
    yield Check("camera", "ok", f"{image.shape[1]} x {image.shape[0]} pixels")
    fault, path = check_view(image, rig.camera.lens, rig.layout)
    yield Check("mat", "fail" if fault else "ok", fault or "in view, with every slot", path)


def _guarded(name: str, checks: Iterable[Check]) -> Iterator[Check]:
    try:
        yield from checks
    except DeixisError as error:
        yield Check(name, "fail", str(error))
