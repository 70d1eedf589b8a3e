"""Room for the hand, and what recovery tries next, on made-up readings."""

import math

from deixis_ros.executive.grasps import admits_wide_jaws, in_the_way
from deixis_ros.executive.recovery import RecoveryPlanner
from deixis_ros.vision.measured import reading_of
from deixis_ros.vision.reading import Doubt
from deixis_ros.world.layout import Layout, Pose

LAYOUT = Layout()


def on_mat(radius_m, bearing_rad, turn_rad=0.0):
    x, y = radius_m * math.cos(bearing_rad), radius_m * math.sin(bearing_rad)
    return Pose(x, y, LAYOUT.cube_m / 2, bearing_rad + turn_rad)


def reading(*poses):
    return reading_of([("red", pose) for pose in poses], LAYOUT)


def test_only_a_tall_stack_is_in_the_way_of_the_wrist_camera():
    stack = [LAYOUT.cell(4, level) for level in range(5)]
    before_it = on_mat(0.197, stack[0].yaw)
    assert in_the_way(reading(*stack), before_it)
    assert not in_the_way(reading(*stack[:3]), before_it)


def test_a_cube_that_was_measured_again_is_not_in_its_own_way():
    assert admits_wide_jaws(reading(on_mat(0.190, 0.0)), on_mat(0.191, 0.0), turned=False)


def test_a_stray_that_was_given_up_is_tried_again_once_another_is_gathered():
    hard, easy = on_mat(0.190, -0.5), on_mat(0.190, 0.5)
    planner, both = RecoveryPlanner(range(6), None), reading(hard, easy)
    tried = [planner.next_move(both, may_search=False).cube for _ in range(4)]
    assert tried == [hard] * 3 + [easy]
    assert planner.next_move(reading(hard, LAYOUT.cell(0, 0)), may_search=False).cube == hard


def test_a_turned_cube_that_keeps_a_reading_unsure_is_squared_before_a_person_is_asked():
    unsure = reading(on_mat(0.240, LAYOUT.cell(2, 0).yaw, 0.7)).doubting(Doubt.AMBIGUOUS, "")
    planner = RecoveryPlanner(range(6), None)
    assert planner.next_move(unsure, may_search=False) is None
    move = planner.next_move(unsure, may_search=True)
    assert (move.to_slot, move.turned) == (2, True)
