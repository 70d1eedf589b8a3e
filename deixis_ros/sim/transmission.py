"""The gears between the six virtual servos and the PyBullet arm: sag, backlash and true zeros."""

import math
from typing import NamedTuple

import numpy as np

from deixis_ros.arm.settings import TICK_RAD, Encoders
from deixis_ros.arm.so101.kinematics import JAW, JOINTS, Vector
from deixis_ros.sim.profile import Profile
from deixis_ros.sim.servo import NO_LOAD_TICKS_S, STALL_NM, SUPPLY_V, VirtualServo
from deixis_ros.sim.table import STEP_S, BulletTable

TICK_STEPS = 4  # of the physics, between two updates of the servos
TICK_S = TICK_STEPS * STEP_S
GEAR_FRICTION_NM = 0.12  # what a limp joint still holds
GEAR_DRAG_NM_S = 0.2  # more, for each rad/s at which it sinks
PRELOAD_NM = 0.02  # a steadier load than this keeps a joint at one end of its backlash
RESERVE_NM = np.array([0.4] * JAW + [0.0])  # for a cube's weight and for braking
BROWN_OUT_V = 3.6


class Supply(NamedTuple):
    volts: float = SUPPLY_V
    ohms: float = 0.0


class Transmission:
    def __init__(self, profile: Profile, table: BulletTable) -> None:
        self.table = table
        self._supply = Supply()
        truth, joints = profile.simulator, profile.arm.joints
        self.guided_rad: Vector | None = None  # where a person's hands hold the limp joints
        self._propped = True  # the arm keeps its first pose until torque first comes on
        self._traits = truth.servos
        self._encoders = Encoders(profile.arm)
        self._encoder_offsets = np.array([joint.homing_offset for joint in joints.values()])
        errors_deg = {str(name): error for name, error in truth.zero_errors_deg.items()}
        self._zero_errors = np.radians([errors_deg.get(name, 0.0) for name in JOINTS])
        self._flips = np.array([-1 if name in truth.reversed else 1 for name in JOINTS])
        self._signs = (self._flips * self._encoders.signs).tolist()
        self._angles, self._speeds, _ = table.joint_states()
        self._slack = self._angles.copy()  # where each joint lies within its backlash
        self.servos = [
            VirtualServo(joint, truth.servos, name == "gripper", shaft)
            for (name, joint), shaft in zip(joints.items(), self._shafts(self._angles), strict=True)
        ]

    @property
    def supply(self) -> Supply:
        return self._supply

    @supply.setter
    def supply(self, supply: Supply) -> None:
        self._supply = supply
        self._draw_current()

    def turn_magnet(self, joint: int, ticks: int) -> None:
        """Shift one encoder's readings, as a slipped horn does."""
        self._encoder_offsets[joint] += ticks
        self.servos[joint].shift(ticks)

    def tick(self) -> None:
        drives = np.array([servo.advance(TICK_S) for servo in self.servos])
        limp = drives == 0
        self._propped = self._propped and bool(limp.all())
        if not self._propped:
            self._pull(drives * min(1.0, self.servos[0].volts / SUPPLY_V), limp)
        self.table.step(TICK_STEPS)
        self._sense(limp.tolist())
        self._draw_current()

    def guide(self, angles_rad: Vector) -> None:
        """A person takes the arm, puts it in a pose and holds it there."""
        self.guided_rad, self._propped = angles_rad, False
        self.table.pose_arm(angles_rad)
        self._angles = angles_rad
        self._sense([True] * len(JOINTS))

    def _pull(self, drives: Vector, limp: np.ndarray) -> None:
        errors = TICK_RAD * np.multiply([s.setpoint - s.shaft for s in self.servos], self._signs)
        holding_nm = self.table.holding_torques_nm(self._angles)
        targets = self._through_gears(self._angles + errors, holding_nm)
        # The drive that gravity leaves over sets the top speed.
        speeds = (drives - np.sign(errors) * holding_nm / STALL_NM) * NO_LOAD_TICKS_S * TICK_RAD
        # A real servo pushes in proportion to its error. Bullet's motor is stiff, so cap it.
        demands = np.array([servo.demand for servo in self.servos])
        torques = np.minimum(
            drives * STALL_NM, demands * STALL_NM + np.abs(holding_nm) + RESERVE_NM
        )
        if abs(self._speeds[JAW]) < 0.4 and abs(errors[JAW]) > 0.08:
            speeds[JAW] = 5.0  # under a speed cap, Bullet's solver stops short of a full squeeze
        if limp.any():
            friction_nm = GEAR_FRICTION_NM + GEAR_DRAG_NM_S * np.abs(self._speeds)
            targets[limp] = (self._angles if self.guided_rad is None else self.guided_rad)[limp]
            torques[limp] = friction_nm[limp] if self.guided_rad is None else STALL_NM
        self.table.drive(targets.tolist(), torques.tolist(), np.maximum(speeds, 0.1).tolist())

    def _sense(self, limp: list[bool]) -> None:
        angles, _, torques = self.table.joint_states()
        self._angles, self._speeds = angles, (angles - self._angles) / TICK_S
        rows = zip(self._shafts(self._angles), self._speeds.tolist(), torques.tolist(), strict=True)
        for index, (shaft, speed, torque) in enumerate(rows):
            servo, sign = self.servos[index], self._signs[index]
            servo.shaft, servo.speed = shaft, sign * speed / TICK_RAD
            drive = sign * torque / STALL_NM + servo.speed / NO_LOAD_TICKS_S
            servo.drive = 0.0 if limp[index] else drive

    def _shafts(self, angles_rad: Vector) -> list[float]:
        believed = (angles_rad - self._zero_errors) * self._flips
        if self._flips[JAW] < 0:  # its range is lopsided, and still ends where the jaws meet
            believed[JAW] += self._encoders.ranges_rad[:, JAW].sum()
        return list((self._encoders.ticks(believed) + self._encoder_offsets).tolist())

    def _through_gears(self, motors_rad: Vector, holding_nm: Vector) -> Vector:
        play = math.radians(self._traits.backlash_deg) / 2
        pulled = self._slack - np.sign(holding_nm) * (np.abs(holding_nm) > PRELOAD_NM) * play
        self._slack = np.minimum(np.maximum(pulled, motors_rad - play), motors_rad + play)
        return self._slack - holding_nm * math.radians(self._traits.sag_deg_per_nm)

    def _draw_current(self) -> None:
        amperes = sum(servo.amperes for servo in self.servos) if self._supply.ohms else 0.0
        volts = max(0.0, self._supply.volts - self._supply.ohms * amperes)
        for servo in self.servos:
            servo.volts = volts
        if volts < BROWN_OUT_V:
            max(self.servos, key=lambda servo: servo.amperes).power_up()
