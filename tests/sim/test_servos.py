"""The virtual servos, as the maker's own SDK finds them."""

from contextlib import contextmanager

import numpy as np
import pytest
from scservo_sdk import COMM_SUCCESS, GroupSyncRead, PortHandler, sms_sts

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.protocol import BROADCAST, Alarm, Instruction, Packet, find_replies
from deixis_ros.sim.faults import FAULTS, injected
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.scene import Scene
from tests.arm.bench import profile_with


@contextmanager
def rig_and_sdk(held=None, **servos):
    with VirtualRig(profile_with(servos=servos), Scene((), held), lockstep=True) as rig:
        port = PortHandler(rig.port)
        assert port.openPort()
        # Its own 50 ms is too short for a busy machine.
        port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(20_000)
        yield rig, sms_sts(port)
        port.closePort()


def ask(rig, id_, instruction, *data):
    with rig.lock:
        return rig.wire.receive(Packet(id_, instruction, bytes(data)).encode())


def test_the_sdk_pings_reads_sync_reads_and_moves():
    with rig_and_sdk() as (rig, sdk):
        assert [sdk.ping(id_) for id_ in range(1, 7)] == [(777, COMM_SUCCESS, 0)] * 6
        before = rig.table.joint_states()[0]
        start = sdk.ReadPos(1)[0]
        for id_ in range(2, 7):
            sdk.SyncWritePosEx(id_, sdk.ReadPos(id_)[0], 1000, 50)
        assert sdk.groupSyncWrite.txPacket() == COMM_SUCCESS
        assert sdk.WritePosEx(1, start + 300, 1000, 50) == (COMM_SUCCESS, 0)
        rig.wait(0.26)
        assert sdk.ReadSpeed(1)[0] == pytest.approx(950, abs=80)
        rig.wait(1.0)
        group = GroupSyncRead(sdk, 56, 4)
        for id_ in range(1, 7):
            group.addParam(id_)
        assert group.txRxPacket() == COMM_SUCCESS
        assert all(group.isAvailable(id_, 56, 4)[0] for id_ in range(1, 7))
        assert group.getData(1, 56, 2) == pytest.approx(start + 300, abs=1)
        turned = rig.table.joint_states()[0] - before
        np.testing.assert_allclose(turned, [300 * 2 * np.pi / 4096, 0, 0, 0, 0, 0], atol=0.004)


def test_a_held_write_waits_for_action():
    with rig_and_sdk() as (_, sdk):
        sdk.RegWritePosEx(1, 2500, 0, 0)
        assert (sdk.read1ByteTxRx(1, 64)[0], sdk.read2ByteTxRx(1, 42)[0]) == (1, 0)
        sdk.RegAction()
        assert (sdk.read1ByteTxRx(1, 64)[0], sdk.read2ByteTxRx(1, 42)[0]) == (0, 2500)


def test_a_goal_switches_torque_on_and_is_clamped_but_reads_back_whole():
    with rig_and_sdk() as (rig, sdk):
        assert sdk.read1ByteTxRx(1, 40)[0] == 0
        sdk.write2ByteTxRx(1, 11, 2200)
        sdk.write2ByteTxRx(1, 42, 2600)
        rig.wait(1.0)
        assert (sdk.read1ByteTxRx(1, 40)[0], sdk.read2ByteTxRx(1, 42)[0]) == (1, 2600)
        assert sdk.ReadPos(1)[0] == pytest.approx(2200, abs=2)


@pytest.mark.parametrize("rushes", [False, True])
def test_torque_alone_makes_only_some_servos_jump(rushes):
    with rig_and_sdk(rushes_to_stale_goal=rushes) as (rig, sdk):
        start = sdk.ReadPos(1)[0]
        sdk.write1ByteTxRx(1, 40, 1)
        rig.wait(0.5)
        assert (abs(sdk.ReadPos(1)[0] - start) > 300) == rushes


def test_only_an_unlocked_write_outlasts_the_power():
    with rig_and_sdk() as (rig, sdk):
        sdk.write1ByteTxRx(1, 21, 16)
        sdk.unLockEprom(1)
        sdk.write2ByteTxRx(1, 16, 400)
        assert (sdk.read1ByteTxRx(1, 21)[0], sdk.read2ByteTxRx(1, 48)[0]) == (16, 1000)
        rig.joints.servos[0].power_up()
        assert (sdk.read1ByteTxRx(1, 21)[0], sdk.read2ByteTxRx(1, 48)[0]) == (32, 400)


def test_128_re_zeroes_a_joint():
    with rig_and_sdk() as (_, sdk):
        sdk.write1ByteTxRx(4, 40, 128)
        assert sdk.ReadPos(4)[0] == 2048


@pytest.mark.parametrize("latches", [False, True])
def test_lerobots_gripper_overloads_on_a_cube_after_two_seconds(latches):
    with rig_and_sdk("red", overload_needs_power_cycle=latches) as (rig, sdk):
        for id_ in range(1, 7):
            sdk.SyncWritePosEx(id_, sdk.ReadPos(id_)[0] - 150 * (id_ == 6), 0, 0)
        sdk.groupSyncWrite.txPacket()
        sdk.ping(6)
        rig.wait(1.8)
        assert sdk.ping(6)[2] == 0
        rig.wait(0.6)
        assert sdk.ping(6)[2] == Alarm.OVERLOAD
        assert abs(reg.LOAD.decode(rig.joints.servos[5].read(0, 70))) <= 210
        sdk.write1ByteTxRx(6, 40, 0)
        assert sdk.ping(6)[2] == Alarm.OVERLOAD * latches


def test_over_current_switches_torque_off_until_the_next_goal():
    with rig_and_sdk() as (rig, sdk):
        sdk.write2ByteTxRx(3, 28, 20)
        for id_ in range(1, 7):
            sdk.write2ByteTxRx(id_, 42, sdk.ReadPos(id_)[0])
        rig.wait(2.1)
        assert sdk.read1ByteTxRx(3, 40) == (0, COMM_SUCCESS, Alarm.OVER_CURRENT)
        sdk.write2ByteTxRx(3, 42, sdk.ReadPos(3)[0])
        assert sdk.read1ByteTxRx(3, 40) == (1, COMM_SUCCESS, 0)


def test_overheating_lasts_until_five_degrees_below_the_limit():
    with rig_and_sdk() as (rig, sdk):
        for heat_c, alarm in [(70, 0), (71, Alarm.OVERHEAT), (65, Alarm.OVERHEAT), (64, 0)]:
            rig.joints.servos[0].temperature_c = heat_c
            rig.wait(0.02)
            assert sdk.ping(1)[2] == alarm


def test_who_answers_what():
    with rig_and_sdk() as (rig, _):
        assert list(find_replies(ask(rig, BROADCAST, Instruction.PING), range(9), 0)) == [
            *range(1, 7)
        ]
        with injected(rig, "dead-servo:elbow_flex"):
            stream = ask(rig, BROADCAST, Instruction.SYNC_READ, 56, 2, 2, 3, 4)
        assert list(find_replies(stream, range(9), 2)) == [2, 4]
        assert rig.wire.receive(bytes.fromhex("FF FF 01 02 01 FA")) == b""
        assert ask(rig, 1, Instruction.WRITE, 8, 0) == b""
        assert ask(rig, 1, Instruction.PING) == bytes.fromhex("FF FF 01 02 00 FC")


def test_no_request_upsets_the_bus():
    luck = np.random.default_rng(0)
    with rig_and_sdk() as (rig, _):
        for _ in range(1500):
            data = luck.integers(0, luck.choice([8, 90, 256]), luck.integers(0, 9)).tolist()
            ask(
                rig, int(luck.choice([1, 2, BROADCAST])), int(luck.choice(list(Instruction))), *data
            )
        for servo in rig.joints.servos:
            servo.set(reg.ID, 9)
        rig.joints.servos[0].set(reg.ID, 1)
        assert find_replies(ask(rig, 1, Instruction.PING), [1], 0)


@pytest.mark.parametrize("fault", FAULTS)
def test_every_fault_is_undone(fault):
    with VirtualRig(profile_with(), Scene(()), lockstep=True) as rig:

        def observed():
            memory = ask(rig, BROADCAST, Instruction.SYNC_READ, 0, 70, *range(1, 7))
            return (
                memory,
                rig.plugged_in,
                rig.camera_works,
                rig.in_view,
                rig.table.client.getNumBodies(),
            )

        before = observed()
        with injected(rig, fault):
            pass
        assert observed() == before
