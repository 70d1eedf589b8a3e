"""Loading any arm's URDF into PyBullet, with the errors that the profile's truth gives it."""

import tempfile
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from deixis_ros.arm.model import GRIPPER, ArmModel, Vector
from deixis_ros.arm.urdf import mimics, parse_urdf
from deixis_ros.errors import InputError
from deixis_ros.sim.profile import Simulator

PAD_FRICTION = 0.5
UNLIMITED = 1000.0  # a URDF gives 0 for a limit that it does not know


class ArmBody(NamedTuple):
    """PyBullet's numbers for an arm's parts. A link has that of the joint that leads to it."""

    body: int
    motors: list[int]  # in the order of the model's joints
    followers: dict[int, tuple[float, float]]  # of the gripper, each with its factor and offset
    tool: int
    max_efforts: list[float]
    max_speeds: list[float]


def load_arm(
    client: Any, model: ArmModel, base_m: Sequence[float] | Vector, truth: Simulator
) -> ArmBody:
    tilt = client.getQuaternionFromEuler(np.radians([*truth.base_tilt_deg, 0.0]))
    root_m = np.add(base_m, client.rotateVector(tilt, model.root_m))
    robot = deepcopy(parse_urdf(model.urdf))
    for name, error_mm in truth.link_errors_mm.items():
        for origin in robot.findall(f"joint[@name='{name}']/origin"):
            xyz = np.array(origin.attrib["xyz"].split(), float) + np.array(error_mm) / 1000
            origin.set("xyz", " ".join(map(str, xyz)))
    with tempfile.NamedTemporaryFile(suffix=".urdf") as file:
        ElementTree.ElementTree(robot).write(file.name)
        path = file.name if truth.link_errors_mm else str(model.urdf)  # meshes lie beside it
        flags = client.URDF_USE_INERTIA_FROM_FILE
        try:
            body = client.loadURDF(path, root_m, tilt, useFixedBase=True, flags=flags)
        except client.error:
            raise InputError(f"{model.urdf}: PyBullet cannot load it, or its meshes") from None
    infos = [client.getJointInfo(body, index) for index in range(client.getNumJoints(body))]
    by_name = {info[1].decode(): info for info in infos}
    driven = [by_name[name] for name in model.joints]
    followers = {
        by_name[name][0]: (factor, offset)
        for name, (leader, factor, offset) in mimics(robot).items()
        if leader == model.joints[GRIPPER]
    }
    jaw, hand = driven[GRIPPER][0], driven[GRIPPER][16]
    for link in (hand, jaw, *followers):
        client.changeDynamics(body, link, lateralFriction=PAD_FRICTION, frictionAnchor=1)
    tool = next(info[0] for info in infos if info[12].decode() == model.tool_frame)
    efforts, speeds = ([info[column] or UNLIMITED for info in driven] for column in (10, 11))
    return ArmBody(body, [info[0] for info in driven], followers, tool, efforts, speeds)


def mesh_boxes(client: Any, body: int) -> dict[int, tuple[Vector, Vector]]:
    """The centre and half size of the box round each link's meshes, in its inertial frame."""
    boxes = {}
    for link in range(-1, client.getNumJoints(body)):
        if any(shape[2] == client.GEOM_MESH for shape in client.getCollisionShapeData(body, link)):
            vertices = np.array(client.getMeshData(body, link)[1])
            boxes[link] = (vertices.max(0) + vertices.min(0)) / 2, np.ptp(vertices, axis=0) / 2
    return boxes
