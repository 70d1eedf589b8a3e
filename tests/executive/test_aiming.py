"""The closed loop, on the real driver, the detector and a simulated rig that is not as it says."""

import math

import numpy as np
import pytest

from benchmarks.aim.session import HelpNeededError, session_of
from benchmarks.aim.trials import CORRECTED_M
from deixis_ros.executive.grasps import grasp_turn
from deixis_ros.sim import meddling
from deixis_ros.sim.profile import load_profile
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Move, Scene
from tests.arm.bench import profile_with

SCENE = Scene((("red",), ("green", "blue"), (), ("yellow",), (), ()))


def kinds(session):
    return [(command.verb, command.purpose) for command, _ in session.log]


@pytest.mark.parametrize(
    "zeros_deg",
    [
        {"shoulder_pan": -2, "shoulder_lift": -2, "elbow_flex": 2, "wrist_flex": -2},
        {"shoulder_pan": 0.7, "shoulder_lift": 6.5, "elbow_flex": -4.3, "wrist_flex": 1.2},
    ],
    ids=["aside", "low, by large errors that nearly cancel"],
)
def test_a_hand_that_is_off_is_checked_before_it_builds_and_is_corrected(zeros_deg):
    profile = profile_with("worn", simulator={"zero_errors_deg": zeros_deg})
    with session_of(profile, SCENE, seed=0) as session:
        assert session.worst_error_m() > 0.009
        session.start()
        assert session.move(Move("pick", 3))
        assert session.move(Move("put", 1))
        touches = [("touch", "calibration")] * 2
        assert kinds(session)[:4] == [*touches, ("pick", "task"), ("put", "calibration")]
        assert session.log[3][0].heights[session.log[3][0].slot] == 0
        status = session.executive.status
        assert status.moves == len(session.log) == status.calibration_moves + 2
        assert session.worst_error_m() < CORRECTED_M


def test_an_error_along_the_reach_is_measured_by_jaws_that_close_along_it():
    profile = profile_with("worn", simulator={"base_shift_mm": [8, 0]})
    with session_of(profile, Scene(((), (), ("red",), (), (), ())), seed=0) as session:
        session.start()
        assert all(session.move(Move(verb, 2)) for verb in ("pick", "put", "pick"))
        assert [c.verb for c, _ in session.log if c.turned] == ["pick", "put"]
        assert np.abs(session.aim_errors_m()[2:4, 0]).max() < 0.004


def test_a_knock_in_mid_run_is_corrected_on_a_crooked_rig():
    with session_of(load_profile("crooked"), SCENE, seed=1) as session:
        session.start()
        assert all(session.move() for _ in range(4))
        meddling.knock(session.rig, 0.006, -0.0104)
        assert session.worst_error_m() > 0.009
        for _ in range(6):
            session.move()
        assert session.failures <= 3
        assert session.worst_error_m() < 0.006


def test_the_wrist_turns_to_two_cubes_that_touch():
    with session_of(load_profile("worn"), Scene((("red",), ("blue",), (), ())), seed=0) as session:
        table, yaw = session.rig.table, 1.0
        table.clear()
        table.add_cube("red", Pose(0.185, 0.0, 0.0125, yaw))
        table.add_cube(
            "blue", Pose(0.185 + 0.0251 * math.cos(yaw), 0.0251 * math.sin(yaw), 0.0125, yaw)
        )
        assert sorted(session.start().cubes) == ["blue", "red"]
        assert not table.strays()
        first = next(command for command, _ in session.log if command.verb == "pick")
        assert first.turned
        assert abs(grasp_turn(Pose(*first.cube))) > 0.5
        assert abs(math.remainder(first.cube[3] - yaw, math.pi)) < 0.15  # across the pair
        assert all(result.ok for _, result in session.log)


def test_a_place_that_fails_again_and_again_is_searched_and_then_reported():
    with session_of(load_profile("ideal"), SCENE, seed=0) as session:
        session.start()
        table = session.rig.table
        # The camera sees a cube on slot 0, which the jaws cannot feel.
        for link in range(-1, table.client.getNumJoints(table.arm)):
            table.client.setCollisionFilterPair(table.arm, table.stacks()[0][0].body, link, -1, 0)
        assert not any(session.move(Move("pick", 0)) for _ in range(2))
        radii_m = [np.hypot(*c.cube[:2]) for c, _ in session.log if c.verb == "pick"]
        assert np.ptp(radii_m) == pytest.approx(0.018, abs=0.002)
        with pytest.raises(HelpNeededError, match="keeps failing at slot 0"):
            session.move(Move("pick", 0))
