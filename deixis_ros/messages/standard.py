"""The topics that have a standard type of their own, so that RViz and rqt show them as they are."""

import dataclasses
import time
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.messages.codec import LATCHED, SENSOR, VOLATILE, Topic, ros, stamp

MAT_FRAME = "mat"
VIDEO_FPS = 30
LEVELS = ("ok", "warn", "error", "stale")  # of diagnostic_msgs/DiagnosticStatus

Numbers = Sequence[float] | np.ndarray


class Frame(NamedTuple):
    id: int  # its stamp: the capture time, in nanoseconds since 1970
    jpeg: bytes


class JointState(NamedTuple):
    names: Sequence[str]
    angles_rad: Numbers
    speeds_rad_s: Numbers = ()
    stamp_ns: int = 0  # by default the present


class Diagnosis(NamedTuple):
    name: str
    hardware_id: str
    level: str
    message: str
    values: dict[str, str]


class BoxMarker(NamedTuple):
    """In metres, in the mat frame."""

    position: Numbers
    quaternion_xyzw: Numbers
    size: Numbers
    rgba: Numbers


class Transform(NamedTuple):
    parent: str
    child: str
    position: Numbers
    quaternion_xyzw: Numbers


def ros_header(frame: str = "", nanoseconds: int | None = None) -> Any:
    return ros("std_msgs/Header", stamp(nanoseconds), frame)


def stamp_of(message: Any) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def _frame_to_ros(frame: Frame) -> Any:
    header, data = ros_header("camera", frame.id), np.frombuffer(frame.jpeg, np.uint8)
    return ros("sensor_msgs/CompressedImage", header, "jpeg", data)


def _frame_from_ros(image: Any) -> Frame:
    return Frame(stamp_of(image), image.data.tobytes())


def _joints_to_ros(joints: JointState) -> Any:
    angles, speeds = np.array(joints.angles_rad, float), np.array(joints.speeds_rad_s, float)
    header = ros_header("", joints.stamp_ns or None)
    return ros("sensor_msgs/JointState", header, list(joints.names), angles, speeds, np.zeros(0))


def _joints_from_ros(state: Any) -> JointState:
    return JointState(state.name, state.position.tolist(), state.velocity.tolist(), stamp_of(state))


def _diagnosis_to_ros(diagnosis: Diagnosis) -> Any:
    name, hardware_id, level, message, values = diagnosis
    pairs = [ros("diagnostic_msgs/KeyValue", *pair) for pair in values.items()]
    fields = LEVELS.index(level), name, message, hardware_id, pairs
    status = ros("diagnostic_msgs/DiagnosticStatus", *fields)
    return ros("diagnostic_msgs/DiagnosticArray", ros_header(), [status])


def _diagnosis_from_ros(array: Any) -> Diagnosis:
    status = array.status[0]
    values = {pair.key: pair.value for pair in status.values}
    return Diagnosis(status.name, status.hardware_id, LEVELS[status.level], status.message, values)


def _boxes_to_ros(boxes: Sequence[BoxMarker]) -> Any:
    """Each array first deletes what the last one drew."""
    cube, add, delete_all = 1, 0, 3
    nothing = BoxMarker((0, 0, 0), (0, 0, 0, 1), (0, 0, 0), (0, 0, 0, 0))
    no_bytes = np.zeros(0, np.uint8)
    markers = [
        ros(
            "visualization_msgs/Marker",
            header=ros_header(MAT_FRAME, 0),
            ns="",
            id=index,
            type=cube,
            action=add if index else delete_all,
            pose=ros(
                "geometry_msgs/Pose",
                ros("geometry_msgs/Point", *position),
                ros("geometry_msgs/Quaternion", *quaternion),
            ),
            scale=ros("geometry_msgs/Vector3", *size),
            color=ros("std_msgs/ColorRGBA", *rgba),
            lifetime=ros("builtin_interfaces/Duration", 0, 0),
            frame_locked=False,
            points=[],
            colors=[],
            texture_resource="",
            texture=ros("sensor_msgs/CompressedImage", ros_header("", 0), "", no_bytes),
            uv_coordinates=[],
            text="",
            mesh_resource="",
            mesh_file=ros("visualization_msgs/MeshFile", "", no_bytes),
            mesh_use_embedded_materials=False,
        )
        for index, (position, quaternion, size, rgba) in enumerate([nothing, *boxes])
    ]
    return ros("visualization_msgs/MarkerArray", markers)


def _transforms_to_ros(transforms: Sequence[Transform]) -> Any:
    now, stamped = time.time_ns(), []
    for parent, child, position, quaternion in transforms:
        shift = ros("geometry_msgs/Vector3", *position)
        pose = ros("geometry_msgs/Transform", shift, ros("geometry_msgs/Quaternion", *quaternion))
        stamped.append(ros("geometry_msgs/TransformStamped", ros_header(parent, now), child, pose))
    return ros("tf2_msgs/TFMessage", stamped)


def _frames(name: str, qos: str, depth: int = 1) -> Topic[Frame]:
    kind = "sensor_msgs/msg/CompressedImage"
    return Topic(name, kind, _frame_to_ros, _frame_from_ros, depth, qos)


def _boxes(name: str, qos: str, depth: int = 1) -> Topic[Sequence[BoxMarker]]:
    return Topic(name, "visualization_msgs/msg/MarkerArray", _boxes_to_ros, None, depth, qos)


def _text(name: str, qos: str, depth: int = 1) -> Topic[str]:
    to_ros = partial(ros, "std_msgs/String")
    return Topic(name, "std_msgs/msg/String", to_ros, attrgetter("data"), depth, qos)


FRAME = _frames("camera/image/compressed", SENSOR)
SCENE_FRAME = _frames("scene/image/compressed", LATCHED, 50)
ANNOTATED = _frames("annotated/compressed", LATCHED)
CUBES = _boxes("markers/cubes", LATCHED, 50)
ARM = _boxes("markers/arm", VOLATILE)
JOINT_STATES = Topic(
    "joint_states", "sensor_msgs/msg/JointState", _joints_to_ros, _joints_from_ros, 2000, VOLATILE
)
DIAGNOSTICS = Topic(
    "/diagnostics",
    "diagnostic_msgs/msg/DiagnosticArray",
    _diagnosis_to_ros,
    _diagnosis_from_ros,
    50,
    VOLATILE,
)
DESCRIPTION = _text("robot_description", LATCHED)
NARRATION = _text("narration", VOLATILE, 2000)
TF: Topic[Sequence[Transform]] = Topic(
    "/tf", "tf2_msgs/msg/TFMessage", _transforms_to_ros, None, 100, VOLATILE
)
JOINT_COMMANDS = dataclasses.replace(JOINT_STATES, name="joint_commands")  # with --video
VIDEO = {
    camera: _frames(f"video/{camera}/compressed", VOLATILE, 150) for camera in ("front", "wrist")
}
