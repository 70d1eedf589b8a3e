"""Arms behind ros2_control, with the simulated controller in this process."""

import numpy as np
import pytest

from deixis_ros.arm.arm import Arm
from deixis_ros.arm.controller import TICK_S, ArmError
from deixis_ros.arm.ros2_control import controller as controller_module
from deixis_ros.arm.ros2_control.controller import TrajectoryController
from deixis_ros.arm.urdf import arm_boxes
from deixis_ros.errors import InputError
from deixis_ros.files import read_yaml, write_yaml
from deixis_ros.paths import data_path
from deixis_ros.sim.profile import load_profile
from deixis_ros.world.scene import Scene
from tests.arm.bench import SCENE, bench_of, once

TALL = ("red", "green", "blue", "yellow", "red", "green")


@pytest.fixture
def panda():
    with bench_of(load_profile("panda")) as bench:
        yield bench.start()


def edited(tmp_path, **changes):
    fields = read_yaml(data_path("sim", "so101-ros.yaml"))
    fields["arm"]["ros2_control"] |= changes
    write_yaml(tmp_path / "arm.yaml", fields)
    return tmp_path / "arm.yaml"


@pytest.mark.parametrize("name", ["panda", "so101-ros"])
def test_cubes_are_moved_between_full_stacks_within_the_speed_limits(name):
    scene = Scene(((), TALL, ("blue",), TALL, ("red", "red"), ()))
    with bench_of(load_profile(name), scene) as bench:
        sent, send = [], bench.rig.ros2_control.send
        bench.rig.ros2_control.send = lambda names, rows: (sent.append(rows), send(names, rows))
        bench.start()
        for verb, slot in (("pick", 2), ("put", 0), ("pick", 3), ("put", 2)):
            assert bench.move(verb, slot).ok
        assert bench.table.scene().heights == (1, 6, 1, 5, 2, 0)
        assert not bench.table.strays()
        steps = np.abs(np.vstack([np.diff(rows, axis=0) for rows in sent if len(rows) == 6]))
        assert (steps / TICK_S <= 1.001 * bench.arm.settings.model.max_speeds_rad_s).all()


def test_a_stop_holds_the_arm_and_the_move_goes_on_after_it(panda):
    arm, drift_m = panda.arm, []
    panda.in_ticks(20, arm.stop)
    stopped_at_s = arm.robot_seconds + 0.41

    def look_and_resume():
        panda.rig.wait(0.2)
        with panda.rig.lock:
            before = panda.table.grasp_point()
            panda.rig.wait(1.0)
            drift_m.append(np.linalg.norm(panda.table.grasp_point() - before))
        arm.resume()

    with once(lambda: arm.robot_seconds > stopped_at_s, look_and_resume):
        assert panda.move("pick", 1).ok
    assert drift_m[0] < 0.001


def test_an_arm_that_something_else_has_moved_does_not_jump_back(panda):
    names, moved = panda.arm.settings.model.joints, panda.arm.state.joints_rad.copy()
    moved[0] += 0.4
    panda.rig.ros2_control.command(names, [0.5], [moved.tolist()])
    panda.rig.wait(1.0)
    panda.states.clear()
    assert panda.move("pick", 1).reason == "panda_joint1 was moved by something else"
    assert np.abs([state.speeds_rad_s[0] for state in panda.states]).max() < 0.5
    assert panda.table.scene() == SCENE
    assert panda.move("pick", 1).ok


def test_an_obstacle_ends_the_move():
    with bench_of(load_profile("so101-ros")) as bench:
        bench.start().inject("obstacle")
        assert "does not follow its goal" in bench.move("pick", 4).reason
        assert bench.move("pick", 1).ok


def test_silent_joint_states_are_named_and_nothing_is_sent(monkeypatch):
    monkeypatch.setattr(controller_module, "OUTAGE_S", 0.2)
    with bench_of(load_profile("so101-ros")) as bench:
        bench.inject("unplug")
        with pytest.raises(ArmError, match=r"no position of shoulder_pan.* /follower/joint_states"):
            bench.arm.connect()
        assert bench.rig.seconds == 0


def test_joint_states_that_stop_in_mid_move_fail_it_and_the_arm_goes_on_when_they_return(panda):
    settings, layout, rig = panda.arm.settings, panda.arm.layout, panda.rig
    in_real_time = TrajectoryController(settings, rig.ros2_control, False, panda._on_state)
    panda.arm = arm = Arm(settings, layout, controller=in_real_time)
    panda.start().in_ticks(10, lambda: panda.inject("unplug"))
    with once(lambda: arm.health.level == "error", panda.faults.close):
        assert not panda.move("pick", 1).ok
    assert (arm.health.level, arm.health.values["outages"]) == ("ok", "1")
    assert np.linalg.norm(panda.table.grasp_point() - layout.shown[:3]) < 0.005
    assert panda.table.scene() == SCENE


def test_an_arm_of_meshes_is_drawn_as_bars_down_to_its_hand(panda):
    centres = np.array(
        [box.position for box in arm_boxes(panda.arm.settings, panda.arm.state.joints_rad)]
    )
    assert np.linalg.norm(centres - panda.table.grasp_point(), axis=1).min() < 0.07


def test_a_urdf_is_found_from_the_profiles_folder(tmp_path):
    (tmp_path / "mine.urdf").write_bytes(data_path("sim", "so101.urdf").read_bytes())
    assert load_profile(edited(tmp_path, urdf="mine.urdf")).arm.model.urdf.parent == tmp_path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"urdf": "none.urdf"}, "none.urdf: No such file"),
        ({"urdf": "arm.yaml"}, "not a URDF"),
        ({"urdf": "package://no_such_arm/arm.urdf"}, "no package no_such_arm"),
        ({"tool": {"frame": "hand"}}, "tool.frame: allowed: .*gripper_frame_link"),
        ({"joints": list("abcde")}, "lead to gripper_frame_link are shoulder_pan, shoulder_lift"),
        ({"gripper": {"joint": "jaw", "open": 1, "open_mm": 50}}, "there is no joint jaw"),
        ({"home_deg": [0, 0]}, "an angle for each of the 5 joints"),
        ({"home_deg": [0, -20, 25, 45, 93]}, "pitch_deg of 50 and a roll_deg of -90"),
        ({"trajectory_topic": "arm controller"}, "trajectory_topic"),
    ],
)
def test_a_wrong_profile_is_refused_by_its_key(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_profile(edited(tmp_path, **changes))
