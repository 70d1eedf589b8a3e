"""Loading any arm's URDF into PyBullet, with the errors that the profile's truth gives it."""

import tempfile
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from deixis_ros.arm.model import GRIPPER, ArmModel, Vector
from deixis_ros.arm.urdf_file import mimics, parse_urdf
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
    robot = _true_urdf(model, truth)
    try:
        _box_fingers(client, robot, model.joints[GRIPPER])
        body = _load(client, robot, root_m, tilt)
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
    for link, (factor, _) in followers.items():  # or a squeezing pair would drift to one side
        gear = client.createConstraint(body, jaw, body, link, client.JOINT_GEAR, *np.eye(3))
        client.changeConstraint(gear, gearRatio=-1 / factor, erp=0.2, maxForce=UNLIMITED)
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


def _true_urdf(model: ArmModel, truth: Simulator) -> ElementTree.Element:
    robot = deepcopy(parse_urdf(model.urdf))
    for name, error_mm in truth.link_errors_mm.items():
        for origin in robot.findall(f"joint[@name='{name}']/origin"):
            xyz = np.array(origin.attrib["xyz"].split(), float) + np.array(error_mm) / 1000
            origin.set("xyz", _text(xyz))
    for mesh in robot.iter("mesh"):  # a package is the URDF's folder, or one that holds it
        file = mesh.attrib["filename"].removeprefix("package://").removeprefix("file://")
        found = (folder / file for folder in model.urdf.resolve().parents)
        mesh.set("filename", str(next(filter(Path.exists, found), file)))
    return robot


def _box_fingers(client: Any, robot: ElementTree.Element, gripper: str) -> None:
    """Bullet finds one contact point on a mesh, about which a cube spins out. A box has four."""
    if not _has_meshes(robot):
        return
    fingers = {
        gripper,
        *(name for name, (leader, *_) in mimics(robot).items() if leader == gripper),
    }
    body = _load(client, robot)
    for index, (centre, half) in mesh_boxes(client, body).items():
        info = client.getJointInfo(body, index) if index >= 0 else None
        if info and info[1].decode() in fingers:
            (link,) = robot.findall(f"link[@name='{info[12].decode()}']")
            inertial = client.getDynamicsInfo(body, index)[3:5]
            xyz, turn = client.multiplyTransforms(*inertial, centre, (0, 0, 0, 1))
            origin = (
                f'<origin xyz="{_text(xyz)}" rpy="{_text(client.getEulerFromQuaternion(turn))}"/>'
            )
            box = f'{origin}<geometry><box size="{_text(2 * half)}"/></geometry>'
            link[:] = [part for part in link if part.tag == "inertial"]
            link.extend(
                ElementTree.fromstring(f"<{kind}>{box}</{kind}>")
                for kind in ("collision", "visual")
            )
    client.removeBody(body)


def _load(client: Any, robot: ElementTree.Element, *pose: Any) -> int:
    with tempfile.NamedTemporaryFile(suffix=".urdf") as file:
        ElementTree.ElementTree(robot).write(file.name)
        # The inertias beside meshes are often placeholders, and Bullet's own come nearer.
        flags = 0 if _has_meshes(robot) else client.URDF_USE_INERTIA_FROM_FILE
        return int(client.loadURDF(file.name, *pose, useFixedBase=True, flags=flags))


def _has_meshes(robot: ElementTree.Element) -> bool:
    return robot.find("link/collision/geometry/mesh") is not None


def _text(numbers: Sequence[float] | Vector) -> str:
    return " ".join(map(str, numbers))
