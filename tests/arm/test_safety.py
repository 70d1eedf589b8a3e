import numpy as np
import pytest

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.driver import TICK_S, Driver
from deixis_ros.arm.feetech.protocol import RAM_START
from deixis_ros.arm.so101.kinematics import JAW
from tests.arm.bench import SCENE, bench_of, once, profile_with, random_moves


def test_connecting_and_watching_write_nothing(bench):
    bench.arm.connect()
    bench.arm.watch()
    bench.arm.close()
    assert bench.requests
    assert bench.writes() == []


def test_a_whole_run_stores_nothing_in_the_servos(bench):
    bench.start().move("pick", 1)
    bench.arm.close()
    assert min(bench.writes()) >= RAM_START
    assert bench.torques() == [0] * 6


@pytest.mark.parametrize("rushes", [False, True])
@pytest.mark.parametrize("powered", [False, True])
def test_no_jump_at_the_start(rushes, powered):
    profile = profile_with(servos={"rushes_to_stale_goal": rushes, "torque_at_power_up": powered})
    with bench_of(profile) as bench:
        driver = Driver(profile.arm, bench.rig.port, lockstep=True)
        before = driver.connect().joints_rad
        driver.power_on()
        bench.rig.wait(1.0)
        assert np.abs(driver.read().joints_rad - before).max() < 0.005
        assert bench.torques() == [1] * 6
        driver.close()


def test_the_arm_rises_slowly_from_wherever_it_lies(bench):
    bench.table.lay_out(SCENE._replace(stacks=()))
    bench.rig.joints.guide(np.array([1.2, 0.2, 0.2, 0.3, -1.0, 1.0]))
    bench.rig.joints.guided_rad = None
    bench.start()
    assert max(np.abs(state.speeds_rad_s).max() for state in bench.states) < 0.85
    assert np.linalg.norm(bench.table.grasp_point() - bench.table.layout.shown[:3]) < 0.002


def test_a_run_begins_slowly():
    with bench_of(profile_with(arm={"slow_moves": 2})) as bench:
        seconds = [bench.start().move("pick", 1).robot_seconds]
        seconds += [bench.move(verb, 1).robot_seconds for verb in ("put", "pick", "put")]
    assert min(seconds[:2]) > 2 * max(seconds[2:])


@pytest.mark.parametrize("after_ticks", [12, 25, 45, 65])
def test_stop_holds_within_100_ms_until_resumed_and_the_move_goes_on(after_ticks):
    with bench_of(profile_with("worn")) as bench:
        arm, driver, seen = bench.start().arm, bench.driver, {}

        def stop():
            seen.update(ticks=driver.ticks, states=len(bench.states))
            arm.stop()

        def watch_and_resume():
            seen["goals"] = driver.ticks - seen["ticks"]
            bench.rig.wait(0.1 - TICK_S)
            held = bench.table.grasp_point()
            bench.rig.wait(1.0)
            seen.update(crept_m=np.linalg.norm(bench.table.grasp_point() - held), health=arm.health)
            arm.resume()

        bench.in_ticks(after_ticks, stop)
        with once(lambda: seen and len(bench.states) > seen["states"] + 3, watch_and_resume):
            assert bench.move("pick", 4).ok
        assert seen["goals"] == 1
        assert seen["crept_m"] < 0.002
        assert seen["health"].level == "ok"  # a stop is no fault
        assert bench.table.scene().held == "blue"


def test_a_stopped_arm_is_neither_moved_nor_dropped_at_exit(bench):
    bench.start().arm.stop()
    bench.requests.clear()
    bench.arm.cancel()
    assert "stopped" in bench.move("pick", 1).reason
    bench.arm.park()
    bench.arm.close()
    assert bench.writes() == []
    assert bench.torques() == [1] * 6


def test_a_long_grip_stays_below_the_servos_overload(bench):
    bench.start().move("pick", 1)
    bench.rig.wait(5.0)
    bench.arm.watch()
    assert bench.arm.holding
    assert bench.arm.health.level == "ok"
    assert 0.15 < abs(bench.arm.state.loads[JAW]) < bench.servos[JAW].get(reg.OVERLOAD_TORQUE) / 100


def test_a_path_waits_for_sluggish_servos():
    with bench_of(profile_with("worn")) as bench:
        for servo in bench.servos:
            servo.set(reg.MAX_ACCELERATION, 50)
        random_moves(bench.start(), 8, seed=2)


def test_moves_work_in_real_time_too():
    with bench_of(profile_with("worn"), lockstep=False) as bench:
        assert bench.start().move("pick", 2).ok
        assert bench.move("put", 3).ok
        with bench.rig.lock:
            assert bench.table.scene().heights == (0, 1, 1, 1, 1, 0)
