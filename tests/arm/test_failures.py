"""The failures that owners report, each through the real driver."""

import numpy as np
import pytest

from deixis_ros.arm.controller import ArmError
from deixis_ros.arm.feetech import driver as driver_module
from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import BusError
from deixis_ros.arm.so101.kinematics import JAW, PARKED_M, UPPER_RAD
from tests.arm.bench import SCENE, bench_of, once, profile_with, random_moves


def is_at(bench, place_m):
    return np.linalg.norm(bench.table.grasp_point() - place_m[:3]) < 0.01


def test_bad_replies_are_retried_and_counted(bench):
    bench.start().inject("bad-replies")
    random_moves(bench, 4, seed=0)
    assert int(bench.arm.health.values["bad replies"]) > 50
    jumps = np.abs(np.diff([state.joints_rad for state in bench.states], axis=0))
    assert jumps.max() < 0.1


@pytest.mark.parametrize("fault", ["unplug", "loose-cable:gripper"])
def test_after_an_outage_the_move_goes_on(bench, fault):
    arm, during = bench.start().arm, []
    bench.in_ticks(20, lambda: bench.inject(fault))
    mend = lambda: (during.append(arm.health), bench.faults.close())  # noqa: E731
    with once(lambda: arm.health.level == "error", mend):
        assert bench.move("pick", 1).ok
    assert during[0].values["readings"] == "stale"
    assert (arm.health.level, bench.table.scene().held) == ("ok", "red")


def test_an_outage_that_lasts_is_a_fault_and_the_servos_hold(bench, monkeypatch):
    monkeypatch.setattr(driver_module, "OUTAGE_S", 0.3)
    bench.start().in_ticks(20, lambda: bench.inject("unplug"))
    with pytest.raises(BusError, match="no such port"):
        bench.move("pick", 1)
    assert bench.torques() == [1] * 6


def test_a_gripper_overload_is_backed_off(bench):
    bench.start().in_ticks(10, lambda: setattr(bench.servos[JAW], "overloaded", True))
    bench.servos[JAW].set(reg.PROTECTIVE_TORQUE, 1)  # so that only torque off clears it
    assert bench.move("pick", 1).reason == "gripper reports overload"
    assert bench.move("pick", 1).ok


def test_a_gripper_that_stays_overloaded_asks_for_a_power_cycle(bench):
    bench.start().in_ticks(50, lambda: bench.inject("overload"))
    with pytest.raises(ArmError, match=r"gripper reports overload.*switch the power off and on"):
        bench.move("pick", 1)
    assert bench.writes().count(reg.TORQUE_ENABLE.address) == 2  # the start, and one back-off


@pytest.mark.parametrize("name", ["ideal", "worn"])
def test_an_obstacle_is_noticed_long_before_the_servos_overload(name):
    with bench_of(profile_with(name)) as bench:
        bench.start().inject("obstacle")
        client, forces_n = bench.table.client, []
        beam = client.getBodyUniqueId(client.getNumBodies() - 1)

        def feel(state):
            assert not any(state.alarms)
            forces_n.append(
                sum(touch[9] for touch in client.getContactPoints(bench.table.arm, beam))
            )

        bench.driver.on_state = feel
        assert "has met an obstacle" in bench.move("pick", 4).reason
        assert 0 < sum(force > 3 for force in forces_n) * driver_module.TICK_S < 1.0
        assert is_at(bench, bench.table.layout.shown)
        assert bench.move("pick", 1).ok


def test_a_warm_arm_rests_folded_and_then_goes_on(bench):
    arm, resting = bench.start().arm, []
    bench.inject("hot")
    arm.watch()  # one look is not yet a sustained reading

    def cool():
        resting.append((is_at(bench, PARKED_M), arm.health.message))
        bench.faults.close()

    with once(lambda: not bench.driver.powered, cool):
        assert bench.move("pick", 1).ok
    assert resting == [(True, "warm: resting until every servo is at 48 C")]


def test_single_hot_readings_neither_fold_the_arm_nor_cut_its_grip(bench):
    assert bench.start().move("pick", 1).ok
    spikes = iter([60, 38, 57])
    bench.driver.on_state = lambda _: setattr(bench.servos[JAW], "temperature_c", next(spikes, 38))
    bench.arm.cancel()  # a rest would end the move at once
    assert bench.move("put", 0).ok
    assert bench.table.scene().stacks[0] == ("red",)


@pytest.mark.parametrize("locked", [False, True])
def test_an_acceleration_cap_is_lifted_or_else_reported(locked):
    with bench_of() as bench:
        usual_s = bench.start().move("pick", 1).robot_seconds
    with bench_of() as bench:
        bench.inject("acceleration-cap")
        if locked:
            write = bench.servos[2].write
            bench.servos[2].write = lambda address, data: address == 85 or write(address, data)
        slowed = bench.start().move("pick", 1).robot_seconds > 1.05 * usual_s
        assert (slowed, "acceleration cap" in bench.arm.health.message) == (locked, locked)


def test_speeds_read_the_same_in_either_unit():
    fastest_rad_s = []
    for phase in (12, 8):
        with bench_of() as bench:
            for servo in bench.servos:
                servo.set(reg.PHASE, phase)
            assert bench.start().move("pick", 1).ok
            fastest_rad_s.append(np.abs([state.speeds_rad_s for state in bench.states]).max())
    assert fastest_rad_s[1] == pytest.approx(fastest_rad_s[0], abs=0.1)


def test_a_wrong_supply_is_named_with_its_volts(bench):
    bench.inject("wrong-supply")
    with pytest.raises(ArmError, match=r"gives 12.0 V, but the servo takes 4.0 to 8.0 V"):
        bench.arm.connect()
    assert bench.writes() == []


def test_a_sagging_supply_is_logged_and_the_arm_slows_until_it_copes(bench):
    bench.start().inject("weak-supply")
    results = [bench.move("put" if bench.arm.holding else "pick", 2) for _ in range(8)]
    assert any("restarted, as when the supply sags" in result.reason for result in results)
    assert all(result.ok for result in results[-3:])
    assert float(bench.arm.health.values["lowest volts"]) < 4.2


@pytest.mark.parametrize("rushes", [False, True])
def test_a_restarted_servo_gets_the_safe_start_again(rushes):
    with bench_of(profile_with(servos={"rushes_to_stale_goal": rushes})) as bench:
        bench.start()
        tick = bench.rig.joints.tick
        restart_at = bench.rig.seconds + 0.4
        # Between a goal and the next reading, which is where a real bus spends its time.
        bench.rig.joints.tick = lambda: (
            tick(),
            abs(bench.rig.seconds - restart_at) < 0.01 and bench.inject("brown-out"),
        )
        assert "elbow_flex restarted" in bench.move("pick", 1).reason
        assert bench.arm.health.values["servo restarts"] == "1"
        assert bench.table.scene() == SCENE
        assert bench.move("pick", 1).ok


def test_a_power_cut_during_an_outage_causes_no_jump(bench):
    arm = bench.start().arm
    bench.in_ticks(20, lambda: bench.inject("unplug"))

    def power_cycle():
        for servo in bench.servos:
            servo.power_up()
        bench.requests.clear()
        bench.faults.close()

    with once(lambda: arm.health.level == "error", power_cycle):
        assert "restarted" in bench.move("pick", 1).reason
    writes = bench.writes()
    assert writes.index(reg.GOAL_SPEED.address) < writes.index(reg.GOAL_POSITION.address)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("loose-cable:wrist_roll", r"^no reply from wrist_roll \(id 5\), gripper \(id 6\)"),
        ("duplicate-id", r"^garbled replies from shoulder_lift .*no reply from elbow_flex"),
        ("factory-ids", r"^garbled replies from shoulder_pan .*no reply from shoulder_lift"),
    ],
)
def test_missing_servos_are_named_and_silence_is_told_from_garble(bench, fault, message):
    bench.inject(fault)
    with pytest.raises(BusError, match=message):
        bench.arm.connect()


def test_old_firmware_is_reported_and_read_singly(bench):
    bench.inject("old-firmware")
    assert bench.start().move("pick", 1).ok
    assert bench.driver.bus.reads_singly
    assert bench.arm.health.level == "warn"
    assert "elbow_flex 3.9" in bench.arm.health.message


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("multi-turn", "elbow_flex: it is set to count whole turns"),
        ("encoder-wrap:shoulder_pan", "shoulder_pan: it reads .* outside its range"),
        ("other-arm", r"elbow_flex: the servo holds .*\(693, 961, 3165\).* says \(1404, 961"),
    ],
)
def test_a_servo_that_disagrees_with_the_file_is_refused_before_any_write(bench, fault, message):
    bench.inject(fault)
    with pytest.raises(ArmError, match=message):
        bench.arm.connect()
    with pytest.raises(ArmError, match=message):
        bench.arm.wake()
    bench.arm.close()
    assert bench.writes() == []


def test_a_reading_that_wraps_in_mid_move_ends_it(bench):
    bench.start().in_ticks(10, lambda: bench.inject("encoder-wrap"))
    with pytest.raises(ArmError, match="wrist_roll jumped"):
        bench.move("pick", 1)
    assert bench.torques() == [0] * 6


def test_goals_are_clamped_and_none_follows_torque_off(bench):
    driver = bench.start().driver
    driver.step(UPPER_RAD + 1)
    assert all(s.get(reg.GOAL_POSITION) == s.get(reg.MAX_POSITION) for s in bench.servos[:4])
    driver.power_off()
    with pytest.raises(ArmError, match="switched off"):
        driver.step(UPPER_RAD)
    bench.arm.close()
    assert bench.torques() == [0] * 6


def test_servos_that_take_speed_zero_for_stop_still_move(bench):
    bench.inject("zero-speed-stops")
    assert bench.start().move("pick", 1).ok


def test_a_stiff_joint_is_noticed_from_its_readings(bench):
    bench.start().inject("stiff:shoulder_pan")
    assert "shoulder_pan does not follow its goal" in bench.move("pick", 1).reason
    assert bench.table.scene() == SCENE


def test_with_one_servo_dead_the_rest_still_park_and_the_port_is_closed(bench):
    bench.start().inject("dead-servo")
    bench.arm.close()
    assert is_at(bench, PARKED_M)
    assert bench.torques() == [0, 0, 0, 0, 1, 0]
    assert bench.arm.controller.powered_joints == ["wrist_roll"]
    bench.faults.close()
    bench.driver.connect()


def test_another_arm_on_the_same_port_is_not_driven(bench):
    arm = bench.start().arm
    bench.in_ticks(20, lambda: bench.inject("unplug"))

    def swap():
        bench.servos[2].set(reg.HOMING_OFFSET, 7)
        bench.requests.clear()
        bench.faults.close()

    with (
        once(lambda: arm.health.level == "error", swap),
        pytest.raises(ArmError, match="right arm"),
    ):
        bench.move("pick", 1)
    arm.close()
    assert bench.writes() == []
