import numpy as np
import pytest

from deixis_ros.arm.controller import TICK_S
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.arm.urdf import arm_boxes
from deixis_ros.sim import meddling
from deixis_ros.sim.camera.solids import solids_of
from deixis_ros.sim.profile import load_profile
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Move, Scene
from tests.arm.bench import SCENE, bench_of, profile_with, random_moves, random_scene


@pytest.mark.parametrize(
    ("name", "cube_mm", "cubes"),
    [("ideal", 25, 4), ("worn", 25, 26), ("worn", 20, 14), ("worn", 30, 14)],
)
def test_random_moves_succeed_in_four_seconds_a_pair(name, cube_mm, cubes):
    profile = profile_with(name, layout={"cube_mm": cube_mm})
    with bench_of(profile, random_scene(profile.layout, cubes, seed=1)) as bench:
        assert 2 * np.mean(random_moves(bench.start(), 12, seed=1)) <= 4.0


def test_a_move_ends_settled_where_the_camera_expects_the_cube():
    with bench_of(load_profile("worn")) as bench:
        assert bench.start().move("pick", 1).ok
        seen = bench.table.pose_of(bench.table.held())
        bench.rig.wait(1.0)
        assert np.linalg.norm(np.subtract(seen, bench.table.layout.shown)[:3]) < 0.004
        assert (
            np.linalg.norm(np.subtract(seen, bench.table.pose_of(bench.table.held()))[:3]) < 0.001
        )


def test_skipping_the_rest_saves_time(bench):
    bench.start()
    resting = bench.move("pick", 1).robot_seconds + bench.move("put", 0).robot_seconds
    direct = bench.move("pick", 0, rest=False).robot_seconds + bench.move("put", 1).robot_seconds
    assert direct < 0.85 * resting
    assert bench.table.scene() == SCENE


def test_a_seed_gives_the_same_run_however_often_the_idle_driver_reads():
    def run(idle_reads):
        with bench_of(load_profile("worn"), seed=3) as bench:
            bench.start()
            for verb, slot in [("pick", 2), ("put", 4), ("pick", 1)]:
                for _ in range(idle_reads):
                    bench.arm.watch()
                bench.move(verb, slot)
            return bench.rig.seconds, [bench.table.pose_of(cube) for cube in bench.table.cubes]

    assert run(0) == run(25)


def test_paths_keep_within_the_speed_and_acceleration_limits():
    profile = load_profile("ideal")
    planner, layout = TrajectoryPlanner(profile.arm, profile.layout), profile.layout
    rest = planner.at(layout.shown, planner.open_rad)
    for slot in range(layout.slots):
        for heights in ([1] * 6, [5, 1, 5, 1, 5, 5]):
            grasp = planner.at(layout.cell(slot, heights[slot] - 1), planner.open_rad)
            down = planner.down_to(rest, grasp, heights, landing_m=0.006)
            up = planner.through(grasp, *planner.up_from(grasp, heights, rest=True))
            speeds = np.diff(np.concatenate([down, up]), axis=0) / TICK_S
            assert (np.abs(speeds) <= planner.model.max_speeds_rad_s + 1e-9).all()
            assert np.abs(np.diff(speeds, axis=0)).max() / TICK_S < 39  # the servos' own limit


def test_a_missed_grasp_is_reported_and_the_next_move_works(bench):
    result = bench.start().arm.move(Move("pick", 3), (0, 1, 2, 1, 1, 0))
    assert (result.ok, result.reason) == (False, "the jaws closed on nothing at slot 3")
    assert bench.move("pick", 1).ok


def test_a_slipped_cube_is_reported(bench):
    bench.start().move("pick", 1)
    bench.in_ticks(15, lambda: meddling.slip(bench.rig))
    assert bench.move("put", 0).reason == "the jaws lost the cube before slot 0"
    assert not bench.arm.holding


def test_a_cube_taken_from_the_resting_hand_frees_it(bench):
    bench.start().move("pick", 1)
    meddling.rearrange(bench.rig, SCENE)
    assert bench.move("put", 0).reason == "the hand is empty"
    assert bench.move("pick", 2).ok


@pytest.mark.parametrize("shift", [(0.012, 0.012, 0.3), (-0.05, 0.0, 0.0), (0.04, -0.02, -0.5)])
def test_a_measured_pose_fetches_a_cube_that_is_off_its_slot(bench, shift):
    meddling.nudge(bench.rig, 4, *shift)
    (stray,) = bench.table.strays()
    assert bench.start().move("pick", 4, cube=bench.table.pose_of(stray)).ok
    assert bench.move("put", 4).ok
    assert bench.table.scene() == SCENE


@pytest.mark.parametrize(
    ("verb", "slot", "cube", "reason"),
    [
        ("put", 1, None, "the hand is empty"),
        ("pick", 0, None, "slot 0 is empty"),
        ("pick", 6, None, "the mat has 6 slots"),
        ("pick", -1, None, "the mat has 6 slots"),
        ("pick", 1, Pose(0.05, 0.0, 0.01, 0.0), "outside the arm's workspace"),
        ("pick", 1, Pose(0.24, 0.0, -0.01, 0.0), "outside the arm's workspace"),
        ("pick", 1, Pose(np.nan, 0.0, 0.01, 0.0), "outside the arm's workspace"),
        ("pick", 1, Pose(0.24, 0.0, 0.4, 0.0), "out of the arm's reach"),
    ],
)
def test_an_impossible_move_moves_nothing(bench, verb, slot, cube, reason):
    result = bench.start().move(verb, slot, cube=cube)
    assert not result.ok
    assert reason in result.reason
    assert result.robot_seconds == 0


def test_parking_and_waking_spare_full_stacks_and_keep_the_held_cube():
    scene = Scene(((), (), ("red",) * 6, ("blue",) * 6, (), ()), held="green")
    with bench_of(load_profile("worn"), scene) as bench:
        bench.start().arm.park()
        parked = bench.table.grasp_point()
        bench.rig.wait(2.0)
        assert bench.torques() == [0, 0, 0, 0, 0, 1]
        assert np.linalg.norm(bench.table.grasp_point() - parked) < 0.025
        bench.arm.wake()
        assert bench.table.scene() == scene
        assert bench.move("put", 0).ok


def test_the_drawn_arm_is_the_simulated_one():
    with bench_of(scene=Scene(())) as bench:
        joints = np.array([0.4, -0.3, 0.5, 0.9, 1.0, 0.6])
        bench.table.pose_arm(joints)
        simulated = np.array([solid.centre_m for solid in solids_of(bench.table.client)])
    for box in arm_boxes(bench.arm.settings, joints):
        assert np.linalg.norm(simulated - box.position, axis=1).min() < 1e-5
