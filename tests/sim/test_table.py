import math

import numpy as np
import pytest

from deixis_ros.errors import InputError
from deixis_ros.sim import meddling
from deixis_ros.sim.profile import load_profile
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.scene import Scene
from tests.arm.bench import bench_of

SCENE = Scene(((), ("red",) * 6, (), ("green", "blue"), (), ()), held="yellow")


@pytest.fixture
def rig():
    with VirtualRig(load_profile("ideal"), SCENE, lockstep=True) as rig:
        yield rig


def test_an_untouched_table_stays_as_it_is(rig):
    before = [rig.table.pose_of(cube) for cube in rig.table.cubes]
    rig.wait(10.0)
    assert rig.table.scene() == SCENE
    np.testing.assert_allclose([rig.table.pose_of(c) for c in rig.table.cubes], before, atol=0.002)
    assert rig.table.is_still()
    rig.table.client.resetBaseVelocity(rig.table.cubes[0].body, (0.01, 0, 0))
    assert not rig.table.is_still()


def test_friction_alone_holds_a_cube(rig):
    assert rig.table.client.getNumConstraints() == 0
    for finger in (4, 5):
        rig.table.client.changeDynamics(rig.table.arm, finger, lateralFriction=0.0)
    rig.table.lay_out(SCENE)
    rig.wait(1.0)
    assert rig.table.held() is None


def test_a_nudge_moves_only_the_top_cube(rig):
    meddling.nudge(rig, 3, 0.005, 0.0, 0.3)
    bottom, top = (rig.table.pose_of(cube) for cube in rig.table.stacks()[3])
    assert (top.x - bottom.x, top.yaw - bottom.yaw) == pytest.approx((0.005, 0.3), abs=0.001)


def test_a_toppled_stack_and_a_slipped_cube_become_strays(rig):
    meddling.topple(rig, 1, towards_rad=0.0)
    assert len(rig.table.strays()) >= 3
    meddling.rearrange(rig, Scene((("red",),)))
    assert (rig.table.scene().cubes, rig.table.strays()) == (["red"], [])
    rig.table.hand_over("blue")
    meddling.slip(rig)
    assert [cube.colour for cube in rig.table.strays()] == ["blue"]


@pytest.mark.parametrize(
    "act", [lambda rig: meddling.topple(rig, 1, 0.0), lambda rig: meddling.nudge(rig, 1, 0.03, 0.0)]
)
def test_cubes_that_have_lain_still_for_long_fall_all_the_same(act):
    with VirtualRig(
        load_profile("ideal"), Scene(((), ("red",) * 3, *[()] * 4)), lockstep=True
    ) as rig:
        rig.wait(10.0)
        act(rig)
        assert rig.table.strays()
        assert all(rig.table.pose_of(cube).z < 0.04 for cube in rig.table.strays())


def test_the_worn_arm_sags_and_has_a_degree_of_backlash():
    with bench_of(load_profile("worn")) as bench:
        driver = bench.driver
        driver.connect()
        goal, reached = driver.power_on(), []
        for side in (0.1, -0.1):
            for pan in (side, 0.0):
                driver.hold(goal + np.eye(6)[0] * pan)
                bench.rig.wait(0.6)
            reached.append(driver.read().joints_rad)
    assert math.degrees(reached[0][0] - reached[1][0]) == pytest.approx(1.0, abs=0.25)
    assert 1.0 < math.degrees(reached[0][2] - goal[2]) < 2.5


def test_a_profile_keeps_its_truth_from_the_rig():
    profile = load_profile(" Worn ")
    assert profile.simulator.servos.bad_frames == 0.01
    assert "simulator" not in profile.rig.model_dump()
    with pytest.raises(InputError, match=r"allowed: crooked, ideal, .*worn or a file"):
        load_profile("rusty")
