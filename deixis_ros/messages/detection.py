"""What detectors say: a whole `Reading`, or just measured cubes, and the camera's calibration."""

import math
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.messages.codec import SENSOR, VOLATILE, Topic, record_topic, ros
from deixis_ros.messages.standard import MAT_FRAME, BoxMarker, Transform, ros_header, stamp_of
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.reading import Doubt, Reading, Stray
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.palette import Palette, colour_name
from deixis_ros.world.scene import Scene


@dataclass(frozen=True)
class Detection:
    """The answer to the frame request with the same id. A pose is x, y, z and yaw."""

    id: int
    frame: int  # the stamp of the picture that was read
    scene: Scene
    confidence: float
    doubt: str = ""  # the value of a `Doubt`
    reason: str = ""
    poses: tuple[float, ...] = ()  # of the stacked cubes, slot by slot and bottom first
    held_pose: tuple[float, ...] = ()
    stray_colours: tuple[str, ...] = ()
    stray_poses: tuple[float, ...] = ()
    intrinsics: str = ""  # JSON; empty if the camera was not located
    camera_rotation: tuple[float, ...] = ()
    camera_position: tuple[float, ...] = ()

    @classmethod
    def of(cls, request_id: int, frame_id: int, reading: Reading) -> "Detection":
        view = reading.view
        return cls(
            id=request_id,
            frame=frame_id,
            scene=reading.scene,
            confidence=reading.confidence,
            doubt=reading.doubt.value if reading.doubt else "",
            reason=reading.reason,
            poses=_flat([pose for stack in reading.poses for pose in stack]),
            held_pose=tuple(reading.held_pose or ()),
            stray_colours=tuple(stray.colour for stray in reading.strays),
            stray_poses=_flat([stray.pose for stray in reading.strays]),
            intrinsics=view.intrinsics.model_dump_json() if view else "",
            camera_rotation=_flat(view.rotation) if view else (),
            camera_position=_flat(view.position) if view else (),
        )

    def reading(self, layout: Layout) -> Reading:
        stacked, view = iter(_poses(self.poses)), None
        if self.intrinsics:
            view = CameraPose(
                Intrinsics.model_validate_json(self.intrinsics),
                np.reshape(self.camera_rotation, (3, 3)),
                np.array(self.camera_position),
            )
        return Reading(
            layout=layout,
            scene=self.scene,
            confidence=self.confidence,
            doubt=Doubt(self.doubt) if self.doubt else None,
            reason=self.reason,
            view=view,
            poses=tuple(
                tuple(pose for _, pose in zip(stack, stacked, strict=False))
                for stack in self.scene.stacks
            ),
            held_pose=Pose(*self.held_pose) if self.held_pose else None,
            strays=tuple(map(Stray, self.stray_colours, _poses(self.stray_poses))),
        )


def _flat(numbers: np.ndarray | list[Pose]) -> tuple[float, ...]:
    return tuple(np.ravel(numbers).tolist())


def _poses(numbers: tuple[float, ...]) -> list[Pose]:
    return [Pose(*row) for row in np.reshape(numbers, (-1, len(Pose._fields))).tolist()]


class MeasuredCubes(NamedTuple):
    """All that a user's detector node found in one frame."""

    frame: int  # its stamp
    cubes: list[tuple[str, Pose]]


def _cubes_from_ros(array: Any) -> MeasuredCubes:
    """One CUBE marker each, with the colour's name in `ns`. Other markers only give the stamp."""
    if len(array.markers) > MAX_MARKERS:
        raise ValueError(f"more than {MAX_MARKERS} markers")
    cube, add, cubes = 1, 0, []
    for marker in array.markers:
        if (marker.type, marker.action) == (cube, add):
            if marker.header.frame_id != MAT_FRAME:
                raise ValueError(f"frame_id is {marker.header.frame_id!r}; allowed: {MAT_FRAME}")
            at, q = marker.pose.position, marker.pose.orientation
            yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))
            cubes.append((colour_name(marker.ns), Pose(at.x, at.y, at.z, yaw)))
    stamps = map(stamp_of, array.markers)
    if not (stamp := max(stamps, default=time.time_ns())):
        raise ValueError("the markers must carry the stamp of the picture")
    return MeasuredCubes(stamp, cubes)


def _camera_info_to_ros(calibration: tuple[int, Intrinsics]) -> Any:
    stamp, intrinsics = calibration
    (width, height), (x, y), focal = intrinsics.size, intrinsics.centre_px, intrinsics.focal_px
    matrix = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]], float)
    return ros(
        "sensor_msgs/CameraInfo",
        header=ros_header("camera", stamp),
        height=height,
        width=width,
        distortion_model="plumb_bob",
        d=np.array([*intrinsics.distortion, 0, 0, 0], float),
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.pad(matrix, ((0, 0), (0, 1))).ravel(),
        binning_x=0,
        binning_y=0,
        roi=ros("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
    )


def cube_markers(reading: Reading, palette: Palette) -> list[BoxMarker]:
    size = (reading.layout.cube_m,) * 3
    return [
        BoxMarker(pose[:3], _about_z(pose.yaw), size, np.array([*palette.rgb(colour), 255]) / 255)
        for colour, pose in reading.cubes
    ]


def transforms(reading: Reading) -> list[Transform]:
    """From the mat to the camera's optical frame, and to `cube_0`, `cube_1` and so on."""
    from scipy.spatial.transform import Rotation  # slow to import

    found = [
        Transform(MAT_FRAME, f"cube_{index}", pose[:3], _about_z(pose.yaw))
        for index, (_, pose) in enumerate(reading.cubes)
    ]
    if view := reading.view:
        turn = Rotation.from_matrix(view.rotation.T).as_quat()
        found.append(Transform(MAT_FRAME, "camera", view.position, turn))
    return found


def _about_z(yaw: float) -> tuple[float, ...]:
    return 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)


MAX_MARKERS = 200
MEASURED_CUBES: Topic[MeasuredCubes] = Topic(
    "cubes", "visualization_msgs/msg/MarkerArray", None, _cubes_from_ros, qos=SENSOR
)
CAMERA_INFO = Topic(
    "camera/camera_info", "sensor_msgs/msg/CameraInfo", _camera_info_to_ros, qos=SENSOR
)
DETECTION = record_topic("detection", Detection, qos=VOLATILE)
