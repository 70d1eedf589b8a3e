"""What the motor publishes for people and bags: joint states, health, and the arm for RViz."""

import importlib.util
import time

from deixis_ros.arm.controller import ArmState, Health
from deixis_ros.messages.standard import (
    ARM,
    DESCRIPTION,
    DIAGNOSTICS,
    JOINT_STATES,
    MAT_FRAME,
    TF,
    BoxMarker,
    Diagnosis,
    JointState,
    Transform,
)
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.rig import Rig

MOVING_EVERY_S = 0.05  # of robot time
IDLE_EVERY_S = 0.2
DRAW_EVERY_S = 0.1


class Telemetry:
    def __init__(self, link: Link, rig: Rig) -> None:
        self._arm, self._namespace = rig.arm, link.node.get_namespace()
        self._names = rig.arm.model.joints
        self._joints, self._diagnosis = link.sender(JOINT_STATES), link.sender(DIAGNOSTICS)
        self._boxes = link.sender(ARM)
        self._state: ArmState | None = None
        self._sent_s = 0.0
        link.sender(DESCRIPTION)(rig.arm.model.urdf.read_text())
        link.every_while_heard(DRAW_EVERY_S, self._boxes, self._draw)
        # A stock ROS 2 has tf2_msgs. The wheels do not, and there the markers draw the arm.
        if importlib.util.find_spec("tf2_msgs"):
            self._tf = link.sender(TF)
            link.every_while_heard(DRAW_EVERY_S, self._tf, self._locate)

    def on_state(self, state: ArmState) -> None:
        """Called on the arm's thread at each tick."""
        moved_s = state.robot_seconds - self._state.robot_seconds if self._state else 0.0
        if moved_s >= MOVING_EVERY_S or time.monotonic() > self._sent_s + IDLE_EVERY_S:
            self._state, self._sent_s = state, time.monotonic()
            self._joints(JointState(self._names, state.joints_rad, state.speeds_rad_s))

    def on_health(self, health: Health) -> None:
        self._diagnosis(Diagnosis("deixis: arm", self._namespace, *health))

    # These two import late, which spares a run that nobody watches the import of scipy.

    def _draw(self) -> None:
        from deixis_ros.arm.urdf import arm_boxes

        if self._state:
            self._boxes([BoxMarker(*box) for box in arm_boxes(self._arm, self._state.joints_rad)])

    def _locate(self) -> None:
        from deixis_ros.arm.urdf import link_transforms

        if self._state:
            tree = link_transforms(self._arm, self._state.joints_rad, MAT_FRAME)
            self._tf([Transform(*each) for each in tree])
