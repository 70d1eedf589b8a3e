"""Forward kinematics of a whole URDF: the tf tree, and the boxes that draw the arm."""

from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from deixis_ros.arm.model import Vector
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.arm.urdf_file import mimics, parse_urdf

BAR_M, BAR_RGBA = 0.04, (0.9, 0.9, 0.9, 1.0)

Placement = tuple[Vector, Rotation]


class LinkBox(NamedTuple):
    position: tuple[float, ...]
    quaternion_xyzw: tuple[float, ...]
    size: tuple[float, ...]
    rgba: tuple[float, ...]


def link_transforms(
    arm: ArmSettings, joints_rad: ArrayLike, mat_frame: str = "mat"
) -> list[tuple[str, str, Vector, Vector]]:
    """(parent, child, position, quaternion xyzw) from the mat on, each link after its parent."""
    model = arm.model
    robot = parse_urdf(model.urdf)
    angles = dict(zip(model.joints, np.asarray(joints_rad), strict=True))
    for name, (leader, factor, offset) in mimics(robot).items():
        angles[name] = angles.get(leader, 0.0) * factor + offset
    children = {child.get("link") for child in robot.findall("joint/child")}
    root = next(n for link in robot.findall("link") if (n := link.attrib["name"]) not in children)
    transforms = [(mat_frame, root, arm.base_m + model.root_m, Rotation.identity().as_quat())]
    for _, link, *_ in transforms:  # grows as it goes
        for joint in robot.findall(f"joint/parent[@link='{link}']/.."):
            position, turn = _origin(joint)
            if (angle := angles.get(joint.attrib["name"])) is not None:
                motion = _numbers(joint, "axis", "xyz", "1 0 0") * angle
                if joint.get("type") == "prismatic":
                    position = position + turn.apply(motion)
                else:
                    turn *= Rotation.from_rotvec(motion)
            child = joint.findall("child")[0].attrib["link"]
            transforms.append((link, child, position, turn.as_quat()))
    return transforms


def arm_boxes(arm: ArmSettings, joints_rad: ArrayLike) -> list[LinkBox]:
    """The URDF's visual boxes in the mat frame or, if it has none, a bar for each link."""
    robot, boxes, bars = parse_urdf(arm.model.urdf), [], []
    frames = {"mat": (np.zeros(3), Rotation.identity())}
    for parent, link, position, quaternion in link_transforms(arm, joints_rad):
        frames[link] = _compose(frames[parent], (position, Rotation.from_quat(quaternion)))
        if parent != "mat" and position.any():
            bars.append(_bar(frames[parent][0], frames[link][0]))
        for visual in robot.findall(f"link[@name='{link}']/visual/geometry/box/../.."):
            centre, turn = _compose(frames[link], _origin(visual))
            material = next((each.get("name") for each in visual.findall("material")), "")
            size = _numbers(visual, "geometry/box", "size")
            rgba = _numbers(robot, f".//material[@name='{material}']/color", "rgba", "1 1 1 1")
            boxes.append(
                LinkBox(*(tuple(v.tolist()) for v in (centre, turn.as_quat(), size, rgba)))
            )
    return boxes or bars


def _bar(start: Vector, end: Vector) -> LinkBox:
    turn = Rotation.align_vectors([end - start], [(1.0, 0.0, 0.0)])[0]
    size = float(np.linalg.norm(end - start)), BAR_M, BAR_M
    return LinkBox(
        tuple(((start + end) / 2).tolist()), tuple(turn.as_quat().tolist()), size, BAR_RGBA
    )


def _compose(outer: Placement, inner: Placement) -> Placement:
    return outer[0] + outer[1].apply(inner[0]), outer[1] * inner[1]


def _origin(element: ElementTree.Element) -> Placement:
    turn = Rotation.from_euler("xyz", _numbers(element, "origin", "rpy"))
    return _numbers(element, "origin", "xyz"), turn


def _numbers(
    element: ElementTree.Element, path: str, attribute: str, default: str = "0 0 0"
) -> Vector:
    found = element.find(path)
    return np.array((default if found is None else found.get(attribute, default)).split(), float)
