"""What every arm model and every controller must do. Add an implementation to its fixture."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from deixis_ros.arm.controller import TICK_S, StoppedError
from deixis_ros.arm.model import GRIPPER, OutOfReachError
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.arm.urdf import link_transforms
from deixis_ros.sim.profile import load_profile
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene
from tests.arm.bench import bench_of


@pytest.fixture(params=["ideal", "so101-ros", "panda"])
def settings(request):
    return load_profile(request.param).arm


@pytest.fixture(params=["worn", "so101-ros", "panda"])
def moving(request):
    """A controller at rest, and a trajectory from there to a cell."""
    with bench_of(load_profile(request.param), Scene(())) as bench:
        arm = bench.start().arm
        planner = TrajectoryPlanner(arm.settings, arm.layout)
        cell = planner.at(arm.layout.cell(1, 2), planner.open_rad)
        yield arm.controller, planner.through(planner.where(arm.controller.goal), cell)


@pytest.mark.parametrize("cube_mm", [20, 25, 32])
def test_inverse_kinematics_reaches_every_cell_within_the_limits(settings, cube_mm):
    model, layout = settings.model, Layout(cube_mm=cube_mm)
    cells = [layout.cell(s, n)[:3] for s in range(layout.slots) for n in range(layout.height + 2)]
    points, jaw_rad = np.array(cells) - settings.base_m, model.jaw_angle(layout.cube_m)
    joints = model.inverse_kinematics(points, layout.cube_m, jaw_rad)
    np.testing.assert_allclose(model.forward_kinematics(joints, layout.cube_m), points, atol=5e-4)
    assert ((model.lower_rad <= joints) & (joints <= model.upper_rad)).all()
    assert (joints[:, GRIPPER] == jaw_rad).all()
    assert model.jaw_angle(layout.cube_m + 0.01) > jaw_rad


@pytest.mark.parametrize("point", [(2.0, 0, 0.1), (0.24, 0, 2.0), (np.nan, 0, 0)])
def test_a_point_out_of_reach_is_named(settings, point):
    with pytest.raises(OutOfReachError, match="out of the arm's reach"):
        settings.model.inverse_kinematics(point, 0.025, 0.0)


def test_the_urdf_ends_at_the_grasp_point(settings):
    model, cell = settings.model, Layout().cell(0, 1)[:3]
    joints = model.inverse_kinematics(cell - settings.base_m, 0.025, model.jaw_angle(0.025))
    frames = {"mat": (np.zeros(3), Rotation.identity())}
    for parent, child, position, quaternion in link_transforms(settings, joints):
        origin, turn = frames[parent]
        frames[child] = origin + turn.apply(position), turn * Rotation.from_quat(quaternion)
    assert min(np.linalg.norm(origin - cell) for origin, _ in frames.values()) < 0.013


@pytest.mark.parametrize("speed", [1.0, 0.5])
def test_a_trajectory_is_run_to_its_end_in_its_time(moving, speed):
    controller, trajectory = moving
    began_s, speed = controller.robot_seconds, speed * controller.speed_limit
    state = controller.follow(trajectory, speed)
    assert np.abs(state.joints_rad - trajectory[-1])[:GRIPPER].max() < 0.01
    assert (
        -TICK_S <= controller.robot_seconds - began_s - (len(trajectory) - 1) * TICK_S / speed < 0.5
    )
    assert controller.health("", "").level == "ok"


def test_a_trajectory_ends_early_when_its_condition_holds(moving):
    controller, trajectory = moving
    start, way = trajectory[0, 0], abs(trajectory[-1, 0] - trajectory[0, 0])
    controller.follow(trajectory, 0.3, until=lambda s: abs(s.joints_rad[0] - start) > way / 2)
    held = controller.follow(controller.goal[None], 1.0)
    assert 0.5 < abs(held.joints_rad[0] - start) / way < 0.75


def test_a_stopped_controller_moves_nothing_and_stays_enabled(moving):
    controller, trajectory = moving
    controller.stopped.set()
    controller.cancelled.set()
    with pytest.raises(StoppedError):
        controller.follow(trajectory, 1.0)
    assert np.abs(controller.read().joints_rad - trajectory[0])[:GRIPPER].max() < 0.02
    assert controller.enabled
    controller.disable()
    assert not controller.enabled
