"""Forward kinematics of a whole URDF: the tf tree, and the boxes that draw the arm."""

import functools
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from deixis_ros.arm.model import Vector
from deixis_ros.arm.settings import ArmSettings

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
    robot, angles = _parse(model.urdf), dict(zip(model.joints, np.asarray(joints_rad), strict=True))
    root = robot.findall("link")[0].attrib["name"]
    transforms = [(mat_frame, root, arm.base_m + model.root_m, Rotation.identity().as_quat())]
    for _, link, *_ in transforms:  # grows as it goes
        for joint in robot.findall(f"joint/parent[@link='{link}']/.."):
            position, turn = _origin(joint)
            if (angle := angles.get(joint.attrib["name"])) is not None:
                turn *= Rotation.from_rotvec(_numbers(joint, "axis", "xyz") * angle)
            child = joint.findall("child")[0].attrib["link"]
            transforms.append((link, child, position, turn.as_quat()))
    return transforms


def arm_boxes(arm: ArmSettings, joints_rad: ArrayLike) -> list[LinkBox]:
    """The URDF's visual boxes, in the mat frame."""
    robot, boxes = _parse(arm.model.urdf), []
    frames = {"mat": (np.zeros(3), Rotation.identity())}
    for parent, link, position, quaternion in link_transforms(arm, joints_rad):
        frames[link] = _compose(frames[parent], (position, Rotation.from_quat(quaternion)))
        for visual in robot.findall(f"link[@name='{link}']/visual/geometry/box/../.."):
            centre, turn = _compose(frames[link], _origin(visual))
            material = visual.findall("material")[0].get("name")
            size = _numbers(visual, "geometry/box", "size")
            rgba = _numbers(robot, f"material[@name='{material}']/color", "rgba")
            boxes.append(
                LinkBox(*(tuple(v.tolist()) for v in (centre, turn.as_quat(), size, rgba)))
            )
    return boxes


@functools.cache
def _parse(urdf: Path) -> ElementTree.Element:
    return ElementTree.parse(urdf).getroot()


def _compose(outer: Placement, inner: Placement) -> Placement:
    return outer[0] + outer[1].apply(inner[0]), outer[1] * inner[1]


def _origin(element: ElementTree.Element) -> Placement:
    turn = Rotation.from_euler("xyz", _numbers(element, "origin", "rpy"))
    return _numbers(element, "origin", "xyz"), turn


def _numbers(element: ElementTree.Element, path: str, attribute: str) -> Vector:
    found = element.find(path)
    return np.array(("0 0 0" if found is None else found.get(attribute, "0 0 0")).split(), float)
