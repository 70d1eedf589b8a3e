"""The tf tree of the URDF, from the mat down to the jaw."""

from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from deixis_ros.arm.so101.kinematics import BASE_LINK_M, JOINTS
from deixis_ros.messages.standard import MAT_FRAME, Transform
from deixis_ros.paths import data_path

URDF = ElementTree.parse(data_path("sim", "so101.urdf"))


def link_transforms(joints_rad: ArrayLike, base_m: ArrayLike) -> list[Transform]:
    angles = dict(zip(JOINTS, np.asarray(joints_rad), strict=True))
    transforms = [Transform(MAT_FRAME, "base_link", np.add(base_m, BASE_LINK_M), (0, 0, 0, 1))]
    for joint in URDF.findall("joint"):
        tags = {tag.tag: tag.attrib for tag in joint}
        xyz, rpy = (
            np.array(tags["origin"].get(key, "0 0 0").split(), float) for key in ("xyz", "rpy")
        )
        turn = Rotation.from_euler("xyz", rpy)
        if (angle := angles.get(joint.attrib["name"])) is not None:
            turn *= Rotation.from_rotvec(np.array(tags["axis"]["xyz"].split(), float) * angle)
        transforms.append(
            Transform(tags["parent"]["link"], tags["child"]["link"], xyz, turn.as_quat())
        )
    return transforms
