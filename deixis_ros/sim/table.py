"""The PyBullet world: a table, the arm and cubes, in the mat frame. Friction alone holds a cube."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.arm.model import GRIPPER, ArmModel, Vector
from deixis_ros.arm.so101.kinematics import SO101, inverse_kinematics
from deixis_ros.errors import InputError
from deixis_ros.sim.arm_body import load_arm, mesh_boxes
from deixis_ros.sim.bullet import connect
from deixis_ros.sim.profile import Simulator
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.palette import STANDARD, Palette
from deixis_ros.world.scene import Scene

STEP_S = 1 / 200
CUBE_DENSITY_KG_M3 = 640  # beech: 10 g at 25 mm
ON_SLOT_M = 0.010  # how far from its slot a cube still counts as lying on it
AT_REST = 1e-3  # m/s and rad/s. After 2 s of it, a stack sleeps until something comes near.
NEAR_M = 0.005  # with Bullet's 0.02, each stack would keep its neighbours awake
SERVO_LAG_S = 0.03  # a servo closes on its target with this time constant
START_GAP_M = 0.0386
FLAWLESS = Simulator()


class SimCube(NamedTuple):
    body: int
    colour: str


class BulletTable:
    """`client` is this world's own PyBullet connection; `arm`, `top` and `cubes` are its bodies."""

    def __init__(
        self,
        layout: Layout,
        scene: Scene,
        base_m: Sequence[float] | Vector = (0.0, 0.0, 0.0),
        gui: bool = False,
        palette: Palette = STANDARD,
        truth: Simulator = FLAWLESS,
        model: ArmModel | None = None,
    ) -> None:
        self.model = model = model or SO101()
        self.layout, self.palette, self._mat_scale = layout, palette, truth.camera.mat_scale
        self.client: Any = connect(gui)
        self.client.setGravity(0, 0, -9.81)
        self.client.setPhysicsEngineParameter(
            fixedTimeStep=STEP_S,
            numSolverIterations=50,
            deterministicOverlappingPairs=1,
            contactBreakingThreshold=NEAR_M,
        )
        self.client.resetDebugVisualizerCamera(0.55, 70, -25, (0.2, 0, 0.08))
        self.seconds = 0.0
        self.top = self.add_box((1.2, 1.2, 0.04), Pose(0.2, 0, -0.02, 0), (0.6, 0.6, 0.6))
        self.body = load_arm(self.client, model, base_m, truth)
        self.arm, self._mesh_boxes = self.body.body, mesh_boxes(self.client, self.body.body)
        self._base_m = np.array(base_m)
        shown_m, open_rad = layout.shown[:3] - self._base_m, model.jaw_angle(START_GAP_M)
        self.pose_arm(model.inverse_kinematics(shown_m, layout.cube_m, open_rad))
        self.cubes: list[SimCube] = []
        self.lay_out(scene)

    def close(self) -> None:
        self.client.disconnect()

    def step(self, steps: int = 1) -> None:
        """Let `steps` times `STEP_S` pass."""
        for _ in range(steps):
            self.client.stepSimulation()
        self.seconds += steps * STEP_S

    def wake(self) -> None:
        """Call it before moving a body by hand: a sleeping cube would not notice."""
        for cube in self.cubes:
            self.client.changeDynamics(
                cube.body, -1, activationState=self.client.ACTIVATION_STATE_WAKE_UP
            )
        self.step()

    def drive(
        self,
        targets_rad: Sequence[float],
        torques_nm: Sequence[float],
        speeds_rad_s: Sequence[float] | None = None,
    ) -> None:
        """Pull each joint towards its target, with at most this torque and speed."""
        speeds_rad_s = speeds_rad_s or [1.0] * len(targets_rad)
        for motor, (joint, target) in self._motors(targets_rad).items():
            self.client.setJointMotorControl2(
                self.arm,
                motor,
                self.client.POSITION_CONTROL,
                target,
                force=torques_nm[joint],
                maxVelocity=speeds_rad_s[joint],
                positionGain=STEP_S / SERVO_LAG_S,
            )

    def _motors(self, joints_rad: Sequence[float] | Vector) -> dict[int, tuple[int, float]]:
        """Each motor's joint of the model, and its position. The gripper may have several."""
        motors = {motor: (n, joints_rad[n]) for n, motor in enumerate(self.body.motors)}
        for motor, (factor, offset) in self.body.followers.items():
            motors[motor] = GRIPPER, factor * joints_rad[GRIPPER] + offset
        return motors

    def joint_states(self) -> tuple[Vector, Vector, Vector]:
        """Each joint's angle (rad), speed (rad/s) and motor torque (N m)."""
        states = self.client.getJointStates(self.arm, self.body.motors)
        angles, speeds, _, torques = zip(*states, strict=True)
        return np.array(angles), np.array(speeds), np.array(torques)

    def is_still(self) -> bool:
        cubes_m_s = [self.client.getBaseVelocity(cube.body)[0] for cube in self.cubes]
        arm_rad_s = self.joint_states()[1][:GRIPPER]
        return bool(np.abs(cubes_m_s).max(initial=0) < 0.002 and np.abs(arm_rad_s).max() < 0.02)

    def holding_torques_nm(self, joints_rad: Vector) -> Vector:
        """What each joint must give to hold the arm still against gravity."""
        still = [0.0] * len(joints_rad)
        return np.array(
            self.client.calculateInverseDynamics(self.arm, joints_rad.tolist(), still, still)
        )

    def pose_arm(self, joints_rad: Vector) -> None:
        """Put the arm in a pose, as at the start or as a person's hands do."""
        for motor, (_, angle) in self._motors(joints_rad).items():
            self.client.resetJointState(self.arm, motor, angle)
        self.drive(joints_rad.tolist(), self.body.max_efforts)

    def clear(self) -> None:
        while self.cubes:
            self.client.removeBody(self.cubes.pop().body)

    def lay_out(self, scene: Scene) -> None:
        """Clear the table and set up a scene, from slot 0 on."""
        layout = self.layout
        if len(scene.stacks) > layout.slots or max(scene.heights, default=0) > layout.height:
            raise InputError(f"{scene} does not fit {layout.slots} slots, {layout.height} high")
        self.clear()
        for slot, stack in zip(layout.slots_for(len(scene.stacks)), scene.stacks, strict=True):
            for level, colour in enumerate(stack):
                self.add_cube(colour, self.cell(slot, level))
        if scene.held:
            self.hand_over(scene.held)

    def hand_over(self, colour: str) -> None:
        """Put a new cube between the jaws, and close them on it."""
        joints = self.joint_states()[0]
        joints[GRIPPER] = self.model.jaw_angle(self.layout.cube_m + 0.0005)
        self.pose_arm(joints)
        x, y, z = self.grasp_point()
        self.add_cube(colour, Pose(x, y, z, math.atan2(y, x)))
        *efforts, grip = self.body.max_efforts
        self.drive([*joints[:GRIPPER], self.model.jaw_angle(0.008)], [*efforts, grip / 5])
        self.step(10)

    def add_cube(self, colour: str, pose: Pose) -> SimCube:
        side, rgb = self.layout.cube_m, [part / 255 for part in self.palette.rgb(colour)]
        body = self.add_box((side,) * 3, pose, rgb, CUBE_DENSITY_KG_M3 * side**3)
        self.cubes.append(SimCube(body, colour))
        return self.cubes[-1]

    def add_box(
        self, size_m: Sequence[float], pose: Pose, rgb: Sequence[float], mass_kg: float = 0.0
    ) -> int:
        """A new body. Without mass it is fixed, as an obstacle is."""
        client, half = self.client, [side / 2 for side in size_m]
        body = client.createMultiBody(
            mass_kg,
            client.createCollisionShape(client.GEOM_BOX, halfExtents=half),
            client.createVisualShape(client.GEOM_BOX, halfExtents=half, rgbaColor=(*rgb, 1)),
            pose[:3],
            client.getQuaternionFromEuler((0, 0, pose.yaw)),
        )
        client.changeDynamics(
            body,
            -1,
            lateralFriction=0.6,
            frictionAnchor=1,  # without it, a tall stack creeps by millimetres a minute
            activationState=client.ACTIVATION_STATE_ENABLE_SLEEPING,
            sleepThreshold=AT_REST**2,
        )
        return int(body)

    # The truth, for tests and scoring. No node may read it.

    def grasp_point(self) -> Vector:
        """Where the centre of a held cube would be."""
        state = self.client.getLinkState(self.arm, self.body.tool, computeForwardKinematics=True)
        offset = self.model.grasp_offset(self.layout.cube_m)
        return np.array(self.client.multiplyTransforms(*state[4:6], offset, (0, 0, 0, 1))[0])

    def grasp_point_at(self, joints_rad: Vector) -> Vector:
        """The same for other angles. The arm is left as it was."""
        angles, speeds, _ = self.joint_states()
        for motor, angle in zip(self.body.motors, joints_rad, strict=True):
            self.client.resetJointState(self.arm, motor, angle)
        point = self.grasp_point()
        for motor, angle, speed in zip(self.body.motors, angles, speeds, strict=True):
            self.client.resetJointState(self.arm, motor, angle, speed)
        return point

    def hand_frame(self) -> tuple[Vector, Vector]:
        """The origin of the link that the roll turns, and its axes as columns."""
        link = self.body.motors[GRIPPER - 1]
        state = self.client.getLinkState(self.arm, link, computeForwardKinematics=True)
        return self._frame(*state[4:6])

    def meshes(self) -> Iterator[tuple[Vector, Vector, Vector]]:
        """The centre, half size and axes of the box round each of the arm's meshes."""
        for link, (centre, half) in self._mesh_boxes.items():
            if link < 0:
                position, axes = self._frame(*self.client.getBasePositionAndOrientation(self.arm))
            else:
                state = self.client.getLinkState(self.arm, link, computeForwardKinematics=True)
                position, axes = self._frame(*state[:2])
            yield position + axes @ centre, half, axes

    def _frame(self, position: Sequence[float], turn: Sequence[float]) -> tuple[Vector, Vector]:
        return np.array(position), np.reshape(self.client.getMatrixFromQuaternion(turn), (3, 3))

    def cell(self, slot: int, level: int) -> Pose:
        """A cell of the mat as it was really printed."""
        cell = self.layout.cell(slot, level)
        return cell._replace(x=cell.x * self._mat_scale, y=cell.y * self._mat_scale)

    def pose_at(self, point_m: Sequence[float], jaw_rad: float, pitch_rad: float) -> Vector:
        """Pose an SO-101 with its true grasp point there, and return its joints."""
        aim_m = np.subtract(point_m, self._base_m)
        for _ in range(3):
            joints = inverse_kinematics(aim_m, self.layout.cube_m, jaw_rad, pitch_rad)
            self.pose_arm(joints)
            aim_m = aim_m + point_m - self.grasp_point()
        return joints

    def pose_of(self, cube: SimCube) -> Pose:
        position, turn = self.client.getBasePositionAndOrientation(cube.body)
        return Pose._make([*position, self.client.getEulerFromQuaternion(turn)[2]])

    def stacks(self, within_m: float = ON_SLOT_M) -> list[list[SimCube]]:
        """The cubes that lie upright on each slot of the mat, bottom first."""
        stacks: list[list[SimCube]] = [[] for _ in range(self.layout.slots)]
        held = self.held()
        for cube in sorted(self.cubes, key=lambda cube: self.pose_of(cube).z):
            x, y, z, _ = self.pose_of(cube)
            for slot, stack in enumerate(stacks):
                cell = self.cell(slot, len(stack))
                on_slot = math.hypot(x - cell.x, y - cell.y) < within_m
                if cube != held and on_slot and abs(z - cell.z) < 0.002:
                    stack.append(cube)
        return stacks

    def held(self) -> SimCube | None:
        point = self.grasp_point()
        near = (c for c in self.cubes if math.dist(self.pose_of(c)[:3], point) < 0.015)
        return next(near, None)

    def strays(self) -> list[SimCube]:
        """The cubes that are neither on a slot nor in the hand."""
        placed = {self.held(), *(cube for stack in self.stacks() for cube in stack)}
        return [cube for cube in self.cubes if cube not in placed]

    def scene(self, within_m: float = ON_SLOT_M) -> Scene:
        """What lies on all the slots of the mat and in the hand, without the strays."""
        held = self.held()
        stacks = tuple(tuple(cube.colour for cube in stack) for stack in self.stacks(within_m))
        return Scene(stacks, held.colour if held else None)
