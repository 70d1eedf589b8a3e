"""The failures that owners of the arm report, to be injected into a virtual rig.

with injected(rig, "loose-cable:wrist_flex"):
    ...  # the cable is out until the block ends
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.protocol import PhaseBit, Register
from deixis_ros.arm.settings import TICKS_PER_TURN
from deixis_ros.arm.so101.kinematics import JOINTS
from deixis_ros.errors import one_of
from deixis_ros.sim.camera.props import hand
from deixis_ros.sim.profile import Profile
from deixis_ros.sim.servo import VirtualServo
from deixis_ros.sim.transmission import Supply
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.layout import Pose


class FaultTarget:
    """The rig and the joint that a fault affects. Every change made through it is undone."""

    def __init__(self, rig: VirtualRig, joint: str, undo: ExitStack) -> None:
        self.rig, self.undo, self.index = rig, undo, JOINTS.index(joint)

    @property
    def servos(self) -> list[VirtualServo]:
        return self.rig.joints.servos

    @property
    def servo(self) -> VirtualServo:
        return self.servos[self.index]

    def change(self, thing: object, **values: object) -> None:
        for name, value in values.items():
            self.undo.callback(setattr, thing, name, getattr(thing, name))
            setattr(thing, name, value)

    def store(self, register: Register, value: int, everywhere: bool = False) -> None:
        for servo in self.servos if everywhere else [self.servo]:
            self.undo.callback(servo.set, register, servo.get(register))
            servo.set(register, value)


class Fault(NamedTuple):
    inject: Callable[[FaultTarget], None]
    joint: str = "elbow_flex"  # unless another is named


def _loose_cable(target: FaultTarget) -> None:
    for servo in target.servos[target.index :]:  # they hang on one chain
        target.change(servo, connected=False)


def _overload(target: FaultTarget) -> None:
    latching = target.servo.traits.model_copy(update={"overload_needs_power_cycle": True})
    target.change(target.servo, overloaded=True, traits=latching)


def _obstacle(target: FaultTarget) -> None:
    """A beam across the slots on the arm's left."""
    table = target.rig.table
    beam = table.add_box((0.12, 0.14, 0.02), Pose(0.21, 0.135, 0.085, 0.0), (0.3, 0.3, 0.3))
    target.undo.callback(table.client.removeBody, beam)
    target.undo.callback(table.wake)


def _multi_turn(target: FaultTarget) -> None:
    target.store(reg.PHASE, target.servo.get(reg.PHASE) | PhaseBit.MULTI_TURN)
    _turn_magnet(target, TICKS_PER_TURN)


def _turn_magnet(target: FaultTarget, ticks: int) -> None:
    target.undo.callback(target.rig.joints.turn_magnet, target.index, -ticks)
    target.rig.joints.turn_magnet(target.index, ticks)


FAULTS = {
    "bad-replies": Fault(
        lambda s: s.change(s.rig.wire, bad_frames=0.05, lost_replies=0.002, late_replies=0.002)
    ),
    "overload": Fault(_overload, "gripper"),
    "obstacle": Fault(_obstacle),
    "hot": Fault(lambda s: s.change(s.servo, temperature_c=58), "shoulder_lift"),
    "wrong-supply": Fault(lambda s: s.change(s.rig.joints, supply=Supply(12.0))),
    "weak-supply": Fault(lambda s: s.change(s.rig.joints, supply=Supply(5.0, ohms=0.8))),
    "brown-out": Fault(lambda s: s.servo.power_up()),
    "loose-cable": Fault(_loose_cable),
    "dead-servo": Fault(lambda s: s.change(s.servo, connected=False), "wrist_roll"),
    "factory-ids": Fault(lambda s: s.store(reg.ID, 1, everywhere=True)),
    "duplicate-id": Fault(lambda s: s.store(reg.ID, s.servos[s.index - 1].id)),
    "old-firmware": Fault(lambda s: s.store(reg.FIRMWARE_MINOR, 9)),
    "multi-turn": Fault(_multi_turn),
    "encoder-wrap": Fault(lambda s: _turn_magnet(s, TICKS_PER_TURN // 2), "wrist_roll"),
    "other-arm": Fault(
        lambda s: s.store(reg.HOMING_OFFSET, s.servo.get(reg.HOMING_OFFSET) // 2 - 9)
    ),
    "zero-speed-stops": Fault(lambda s: s.store(reg.PHASE, 0, everywhere=True)),
    "acceleration-cap": Fault(lambda s: s.store(reg.MAX_ACCELERATION, 50, everywhere=True)),
    "stiff": Fault(lambda s: s.change(s.servo, obeys=False)),
    "unplug": Fault(lambda s: s.change(s.rig, plugged_in=False)),
    "camera-out": Fault(lambda s: s.change(s.rig, camera_works=False)),
    "hand-in-view": Fault(lambda s: s.change(s.rig, in_view=hand(0.27, 0.02, 0.07))),
}


ON_ANY_ARM = ("obstacle", "unplug", "camera-out", "hand-in-view")


def parse_fault(typed: str, profile: Profile) -> tuple[Fault, str]:
    """`NAME` or `NAME:JOINT`."""
    name, _, joint = typed.partition(":")
    fault = FAULTS[one_of(name, ON_ANY_ARM if profile.arm.ros2_control else FAULTS, "fault")]
    return fault, one_of(joint or fault.joint, JOINTS, "joint")


@contextmanager
def injected(rig: VirtualRig, typed: str) -> Iterator[None]:
    fault, joint = parse_fault(typed, rig.profile)
    undo = ExitStack()
    with rig.lock:
        fault.inject(FaultTarget(rig, joint, undo))
    try:
        yield
    finally:
        with rig.lock:
            undo.close()
