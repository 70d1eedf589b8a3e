"""The URDF's boxes where the joints put them, for drawing the arm without a simulator."""

import functools
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from deixis_ros.arm.so101.kinematics import BASE_LINK_M, JOINTS, Vector
from deixis_ros.paths import data_path


class LinkBox(NamedTuple):
    position: tuple[float, ...]
    quaternion_xyzw: tuple[float, ...]
    size: tuple[float, ...]
    rgba: tuple[float, ...]


def arm_boxes(joints_rad: ArrayLike, base_m: ArrayLike) -> list[LinkBox]:
    """In the mat frame, given where the arm frame's origin lies on the mat."""
    robot = _urdf()
    angles = dict(zip(JOINTS, np.asarray(joints_rad), strict=True))
    position, turn = np.add(base_m, BASE_LINK_M), Rotation.identity()
    boxes = []
    for part in robot:  # one chain, listed from the base on
        if part.tag == "joint" and part.get("name") in angles:
            position = position + turn.apply(_numbers(part, "origin", "xyz"))
            turn *= Rotation.from_euler("xyz", _numbers(part, "origin", "rpy"))
            turn *= Rotation.from_rotvec(
                _numbers(part, "axis", "xyz") * angles[part.attrib["name"]]
            )
        for visual in part.findall("visual"):
            material = visual.findall("material")[0].get("name")
            fields = (
                position + turn.apply(_numbers(visual, "origin", "xyz")),
                turn.as_quat(),
                _numbers(visual, "geometry/box", "size"),
                _numbers(robot, f"material[@name='{material}']/color", "rgba"),
            )
            boxes.append(LinkBox(*(tuple(field.tolist()) for field in fields)))
    return boxes


@functools.cache
def _urdf() -> ElementTree.Element:
    return ElementTree.parse(data_path("sim", "so101.urdf")).getroot()


def _numbers(element: ElementTree.Element, path: str, attribute: str) -> Vector:
    return np.array(element.findall(path)[0].get(attribute, "0 0 0").split(), dtype=float)
