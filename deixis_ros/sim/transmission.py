"""The gears between the six virtual servos and the PyBullet arm: sag, play and true zeros."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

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
ARM_JOINTS = np.array([1.0] * JAW + [0.0])
RESERVE_NM = 0.4 * ARM_JOINTS  # for a cube's weight and for braking
BROWN_OUT_V = 3.6
STICKS_BELOW_RAD_S = 0.02
DRIFT_PERIOD_S = 3600.0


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
        self._zero_errors, self._drift = map(_by_joint, (truth.zero_errors_deg, truth.drift_deg))
        self._flex_rad_per_nm = math.radians(truth.flex_deg_per_nm) * ARM_JOINTS
        self._horn_play = math.radians(truth.horn_play_deg) / 2 * ARM_JOINTS
        self._horn = np.zeros(len(JOINTS))  # where each link lies within that play
        self._hidden = self._zero_errors  # each link's angle, less what its encoder shows
        self._flips = np.array([-1 if name in truth.reversed else 1 for name in JOINTS])
        self._signs = (self._flips * self._encoders.signs).tolist()
        self._angles, self._speeds, _ = table.joint_states()
        self._slack = self._angles - self._hidden  # where each joint lies within its backlash
        self._targets = self._angles.copy()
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
        self._angles, self._hidden = angles_rad, self._unloaded_errors()
        self._sense([True] * len(JOINTS))

    def true_grasp_point(self, believed_rad: Vector) -> Vector:
        """Where the hand would be if the encoders read these angles, amid its play. For scoring."""
        angles = believed_rad + self._unloaded_errors()
        holding_nm = self.table.holding_torques_nm(angles)
        angles += _preload(holding_nm) * self._horn_play - holding_nm * self._flex_rad_per_nm
        return self.table.grasp_point_at(angles)

    def _pull(self, drives: Vector, limp: np.ndarray) -> None:
        errors = TICK_RAD * np.multiply([s.setpoint - s.shaft for s in self.servos], self._signs)
        holding_nm = self.table.holding_torques_nm(self._angles)
        slack_before = self._slack
        gears = self._through_gears(self._angles + errors - self._hidden, holding_nm)
        self._bend(self._slack - slack_before, holding_nm)
        targets = self._through_friction(gears + self._hidden)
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
        believed = (angles_rad - self._hidden) * self._flips
        if self._flips[JAW] < 0:  # its range is lopsided, and still ends where the jaws meet
            believed[JAW] += self._encoders.ranges_rad[:, JAW].sum()
        return list((self._encoders.ticks(believed) + self._encoder_offsets).tolist())

    def _through_gears(self, motors_rad: Vector, holding_nm: Vector) -> Vector:
        play = math.radians(self._traits.backlash_deg) / 2
        pulled = self._slack + _preload(holding_nm) * play
        self._slack = np.minimum(np.maximum(pulled, motors_rad - play), motors_rad + play)
        return self._slack - holding_nm * math.radians(self._traits.sag_deg_per_nm)

    def _bend(self, turned_rad: Vector, holding_nm: Vector) -> None:
        """Update the errors between each shaft and its link. Supported links do not flex."""
        self._hidden = self._unloaded_errors()
        if self.guided_rad is None:
            loose = self._horn - turned_rad + 2 * _preload(holding_nm) * self._horn_play
            self._horn = np.minimum(np.maximum(loose, -self._horn_play), self._horn_play)
            self._hidden = self._hidden + self._horn - holding_nm * self._flex_rad_per_nm

    def _unloaded_errors(self) -> Vector:
        phase = math.tau * self.table.seconds / DRIFT_PERIOD_S
        return self._zero_errors + self._drift * math.sin(phase)

    def _through_friction(self, targets_rad: Vector) -> Vector:
        """A joint at rest stays there until its error is enough to break static friction."""
        slight = np.abs(targets_rad - self._targets) < math.radians(
            self._traits.static_friction_deg
        )
        stuck = slight & (np.abs(self._speeds) < STICKS_BELOW_RAD_S)
        self._targets = np.where(stuck, self._targets, targets_rad)
        return self._targets.copy()

    def _draw_current(self) -> None:
        amperes = sum(servo.amperes for servo in self.servos) if self._supply.ohms else 0.0
        volts = max(0.0, self._supply.volts - self._supply.ohms * amperes)
        for servo in self.servos:
            servo.volts = volts
        if volts < BROWN_OUT_V:
            max(self.servos, key=lambda servo: servo.amperes).power_up()


def _by_joint(degrees: Mapping[Any, float]) -> Vector:
    return np.radians([degrees.get(name, 0.0) for name in JOINTS])


def _preload(holding_nm: Vector) -> Vector:
    """The end of its play at which gravity keeps each joint: 1, -1, or 0 for neither."""
    return -np.sign(holding_nm) * (np.abs(holding_nm) > PRELOAD_NM)
