import itertools
import math

import numpy as np
import pytest

from deixis_ros.sim.crooked import FLEX_DEG_PER_NM, draw_errors
from deixis_ros.sim.profile import Simulator
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.scene import Scene
from tests.arm.bench import bench_of, profile_with


def test_a_seed_draws_one_rig_and_keeps_what_the_profile_sets():
    given = Simulator(crooked=True, base_shift_mm=(9, 0), servos={"backlash_deg": 1})
    truth = draw_errors(given, 1)
    assert truth == draw_errors(given, 1) != draw_errors(given, 2)
    assert (truth.base_shift_mm, truth.servos.backlash_deg) == ((9, 0), 1)
    assert truth.servos.static_friction_deg > 0
    assert math.hypot(*truth.base_tilt_deg) == pytest.approx(1)


def test_links_flex_unseen_by_the_encoders_unless_a_person_supports_them():
    profile = profile_with(simulator={"flex_deg_per_nm": FLEX_DEG_PER_NM})
    with bench_of(profile, Scene(())) as bench:
        model, table = profile.arm.model, bench.table

        def hidden_m():
            believed = model.forward_kinematics(bench.driver.read().joints_rad, 0.025)
            return np.linalg.norm(table.grasp_point() - believed)

        bench.start()
        assert 0.004 < hidden_m() < 0.008  # less at the rest pose than on a slot
        at_slot = model.inverse_kinematics(table.cell(2, 0)[:3], 0.025, 0.3)
        sunk_m = table.cell(2, 0)[:3] - bench.rig.joints.true_grasp_point(at_slot)
        assert np.linalg.norm(sunk_m) == pytest.approx(0.008, abs=0.001)
        bench.rig.joints.guide(at_slot)
        assert hidden_m() < 0.001


def test_scattered_cubes_lie_still_and_some_touch():
    nearest_m = []
    for seed in range(6):
        profile = profile_with(simulator={"scatter": True})
        with VirtualRig(profile, Scene((("red",) * 6,)), seed, lockstep=True) as rig:
            before = [rig.table.pose_of(cube) for cube in rig.table.cubes]
            rig.wait(0.3)
            after = [rig.table.pose_of(cube) for cube in rig.table.cubes]
        assert len(after) == 6
        assert np.abs(np.subtract(after, before))[:, :3].max() < 0.001
        nearest_m.append(min(math.dist(a[:2], b[:2]) for a, b in itertools.combinations(after, 2)))
    assert 0.025 <= min(nearest_m) < 0.0275
