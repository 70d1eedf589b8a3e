from pathlib import Path

import numpy as np
import pytest

from deixis_ros.arm.so101 import kinematics
from deixis_ros.arm.so101.kinematics import JOINTS, LOWER_RAD, UPPER_RAD
from deixis_ros.paths import data_path
from deixis_ros.sim.bullet import connect
from deixis_ros.sim.table import BulletTable
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene

UPSTREAM = Path(__file__).parents[3] / "shared" / "reference" / "so101_new_calib.urdf"
POSES = np.random.default_rng(0).uniform(LOWER_RAD, UPPER_RAD, (100, 6))


def frames(urdf, poses):
    """Each joint's origin and the tool's rotation, for every pose."""
    client = connect(gui=False)
    arm = client.loadURDF(str(urdf), useFixedBase=True)
    index = {client.getJointInfo(arm, i)[1].decode(): i for i in range(client.getNumJoints(arm))}
    origins, rotations = [], []
    for pose in poses:
        for name, angle in zip(JOINTS, pose, strict=True):
            client.resetJointState(arm, index[name], angle)
        states = [client.getLinkState(arm, index[n]) for n in (*JOINTS, "gripper_frame_joint")]
        origins.append([state[4] for state in states])
        rotations.append(client.getMatrixFromQuaternion(states[-1][5]))
    client.disconnect()
    return np.array(origins), np.array(rotations)


def test_the_urdf_puts_the_tool_where_the_makers_figures_do():
    origins, _ = frames(data_path("sim", "so101.urdf"), [[0] * 6, [0.3, -0.4, 0.5, 1.2, 0.6, 0]])
    expected = [[0.3914, 0, 0.2265], [0.2126, -0.0585, 0.0677]]
    np.testing.assert_allclose(origins[:, -1], expected, atol=1e-4)


@pytest.mark.skipif(not UPSTREAM.exists(), reason="needs a copy of upstream's URDF")
def test_the_urdf_agrees_with_upstreams(tmp_path):
    from xml.etree import ElementTree

    tree = ElementTree.parse(UPSTREAM)
    for link in tree.iter("link"):
        for mesh in [*link.findall("visual"), *link.findall("collision")]:
            link.remove(mesh)
    tree.write(tmp_path / "upstream.urdf")
    ours = frames(data_path("sim", "so101.urdf"), POSES)
    theirs = frames(tmp_path / "upstream.urdf", POSES)
    assert np.linalg.norm(ours[0] - theirs[0], axis=-1).max() < 0.00005
    np.testing.assert_allclose(ours[1], theirs[1], atol=1e-4)


def test_the_closed_form_agrees_with_the_urdf():
    table = BulletTable(Layout(), Scene(()))
    for pose in POSES:
        table.pose_arm(pose)
        assert (
            np.linalg.norm(table.grasp_point() - kinematics.forward_kinematics(pose, 0.025))
            < 0.0005
        )
    table.close()
