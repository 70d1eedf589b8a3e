"""The aim's filter and its file, contact, and the wrist camera's mount."""

import copy
from functools import partial

import numpy as np
import pytest

from deixis_ros.arm.aim import MAX_CORRECTION_M, aim_error
from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.knocks import KnockDetector
from deixis_ros.arm.so101.kinematics import ROLL, ROLL_RAD
from deixis_ros.arm.trajectories import PAD_CLEARANCE_M
from deixis_ros.arm.urdf import arm_boxes
from deixis_ros.sim.profile import load_profile
from deixis_ros.world.scene import Scene
from tests.arm.bench import bench_of, profile_with

IDEAL = load_profile("ideal")
MODEL, LAYOUT = IDEAL.arm.model, IDEAL.layout
AT_SLOT = MODEL.inverse_kinematics(LAYOUT.cell(1, 0)[:3], LAYOUT.cube_m, 0.1)


def after_a_touch():
    aim = AimFilter(IDEAL.arm, LAYOUT)
    assert aim.touched(AT_SLOT, LAYOUT.cell(1, 0).z - 0.008, holding=False)
    return aim


def test_a_touch_is_learned_and_a_surprise_waits_for_doubt():
    aim = after_a_touch()
    error_m = aim_error(MODEL, np.array(aim.coefficients), AT_SLOT, LAYOUT.cube_m)
    assert error_m[2] == pytest.approx(-0.008, abs=0.0005)
    before = aim.coefficients
    assert not aim.touched(AT_SLOT, LAYOUT.cell(1, 0).z + 0.001, holding=False)
    assert aim.coefficients == before
    aim.doubt()
    assert aim.touched(AT_SLOT, LAYOUT.cell(1, 0).z + 0.001, holding=False)


@pytest.mark.parametrize("knock_m", [0.0, 0.012])
def test_a_knock_that_no_single_measurement_shows_is_found_from_several(knock_m):
    aim = AimFilter(IDEAL.arm, LAYOUT)
    aim.covariance *= 1e-3  # as after a long run
    knocks = KnockDetector(aim)
    for source, target in [(2, 1), (1, 4), (4, 1)]:
        taken, left = LAYOUT.cell(source, 0), LAYOUT.cell(target, 0)
        at, to = MODEL.inverse_kinematics([taken[:3], left[:3]], LAYOUT.cube_m, 0.1)
        # The jaws centre the cube sideways, and it keeps its outward offset.
        offset_m = -knock_m * np.cos(taken.yaw)
        landed = left._replace(
            x=left.x + knock_m + offset_m * np.cos(left.yaw), y=left.y + offset_m * np.sin(left.yaw)
        )
        knocks.allow_for_a_knock()
        knocks.update(
            partial(AimFilter.grasped, joints_rad=at, cube=taken, camera=None, turn_rad=0)
        )
        seen = partial(AimFilter.seen_resting, joints_rad=to, cube=landed, camera=None, turn_rad=0)
        assert seen(copy.deepcopy(aim))
        knocks.update(seen)
        knocks.update(AimFilter.released)
    assert aim.coefficients[0] == pytest.approx(knock_m, abs=0.003)


def test_the_base_has_caught_up_before_the_pads_pass_a_cube():
    with bench_of(load_profile("worn"), Scene(((), (), (), (), ("red",), ()))) as bench:
        bench.start()
        way = []
        bench.rig.after_goals = lambda: way.append(bench.table.grasp_point())
        assert bench.move("pick", 4).ok
    x, y, _ = next(point for point in way if point[2] < LAYOUT.cube_m + MODEL.fingertip_m)
    aside_m = (np.arctan2(y, x) - LAYOUT.cell(4, 0).yaw) * LAYOUT.radius_m
    assert aside_m == pytest.approx(PAD_CLEARANCE_M, abs=0.002)


def test_a_hand_that_is_off_towards_a_tall_stack_leaves_it_standing():
    scene = Scene(((), ("red",), ("blue",) * 6, (), (), ()))
    off = {"base_shift_mm": [8, 5]}
    with bench_of(profile_with("worn", simulator=off), scene) as bench:
        assert bench.start().move("pick", 1).ok
        assert bench.move("put", 1).ok
        assert bench.table.scene() == scene


def test_no_coefficients_send_the_hand_far():
    wild = np.full(len(after_a_touch().coefficients), 5.0)
    error_m = aim_error(MODEL, wild, AT_SLOT, LAYOUT.cube_m)
    assert np.linalg.norm(error_m) == pytest.approx(MAX_CORRECTION_M)


def test_a_stored_aim_serves_only_its_own_calibration(tmp_path):
    aim, path = after_a_touch(), tmp_path / "rig.aim.yaml"
    aim.save(path)
    replugged = AimFilter(IDEAL.arm.model_copy(update={"port": "/dev/other"}), LAYOUT)
    assert replugged.load(path)
    assert replugged.coefficients == aim.coefficients
    assert not AimFilter(IDEAL.arm.model_copy(update={"base_mm": (1, 0, 0)}), LAYOUT).load(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text.replace("mean: [", "mean: [0.5, "),
        lambda text: text.replace("covariance:\n- [", "covariance:\n- [-"),
    ],
)
def test_a_damaged_aim_is_learned_anew(tmp_path, damage):
    after_a_touch().save(path := tmp_path / "rig.aim.yaml")
    path.write_text(damage(path.read_text()))
    aim = AimFilter(IDEAL.arm, LAYOUT)
    assert not aim.load(path)
    assert not any(aim.coefficients)


@pytest.mark.parametrize(("name", "too_high_m"), [("ideal", 0.008), ("worn", -0.008)])
def test_a_put_ends_where_the_stack_is_and_not_where_it_was_expected(name, too_high_m):
    with bench_of(load_profile(name), Scene((("red", "red"), ()), held="blue")) as bench:
        cell = LAYOUT.cell(0, 2)
        wrong = cell._replace(z=cell.z + too_high_m)
        assert bench.start().move("put", 0, cube=wrong, careful=True).ok
        assert bench.arm.landing.touched
        felt = MODEL.forward_kinematics(bench.arm.landing.joints_rad, LAYOUT.cube_m)
        assert felt[2] == pytest.approx(cell.z, abs=0.003)
        assert bench.table.scene(within_m=0.005).stacks[0] == ("red", "red", "blue")


def test_the_wrist_camera_is_on_top_in_a_bottom_pick():
    (board,) = (box for box in arm_boxes(IDEAL.arm, AT_SLOT) if box.size == (0.006, 0.042, 0.042))
    assert board.position[2] > 0.09


def test_a_stored_rig_whose_roll_cannot_reach_the_new_side_works_on_the_old():
    joints = IDEAL.arm.model_dump()["joints"]
    joints["wrist_roll"]["trim_deg"] = 110.0
    settings = profile_with(arm={"joints": joints}).arm
    roll_rad = settings.model.inverse_kinematics(LAYOUT.shown[:3], LAYOUT.cube_m, 0.0)[ROLL]
    assert roll_rad == pytest.approx(ROLL_RAD + np.pi)
    with bench_of(profile_with(arm={"joints": joints}), Scene((("red",) * 5, ()))) as bench:
        bench.rig.joints.guide(settings.model.inverse_kinematics(LAYOUT.shown[:3], 0.025, 0.3))
        bench.rig.joints.guided_rad = None
        assert bench.start().move("pick", 0).ok  # high enough for the simulated mount
        assert bench.move("put", 0).ok
