"""A detector's `Reading` as a message."""

from dataclasses import dataclass

import numpy as np

from deixis_ros.messages.codec import record_topic
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.reading import Doubt, Reading, Stray
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.world.layout import Layout, Pose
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


DETECTION = record_topic("detection", Detection)
