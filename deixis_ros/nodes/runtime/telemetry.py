"""What the motor publishes for people and bags: joint states, health, and the arm for RViz."""

import importlib.util
import time

from deixis_ros.arm.feetech.driver import ArmState
from deixis_ros.arm.feetech.health import Health
from deixis_ros.arm.so101.kinematics import JOINTS
from deixis_ros.messages.standard import (
    ARM,
    DESCRIPTION,
    DIAGNOSTICS,
    JOINT_STATES,
    TF,
    BoxMarker,
    Diagnosis,
    JointState,
)
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.paths import data_path
from deixis_ros.rig import Rig

MOVING_EVERY_S = 0.05  # of robot time
IDLE_EVERY_S = 0.2
DRAW_EVERY_S = 0.1


class Telemetry:
    def __init__(self, link: Link, rig: Rig) -> None:
        self._base_m, self._namespace = rig.arm.base_m, link.node.get_namespace()
        self._joints, self._diagnosis = link.sender(JOINT_STATES), link.sender(DIAGNOSTICS)
        self._boxes = link.sender(ARM)
        self._state: ArmState | None = None
        self._sent_s = 0.0
        link.sender(DESCRIPTION)(data_path("sim", "so101.urdf").read_text())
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
            self._joints(JointState(JOINTS, state.joints_rad, state.speeds_rad_s))

    def on_health(self, health: Health) -> None:
        self._diagnosis(Diagnosis("deixis: arm", self._namespace, *health))

    # These two import late, which spares a run that nobody watches the import of scipy.

    def _draw(self) -> None:
        from deixis_ros.arm.shapes import arm_boxes

        if self._state:
            self._boxes(
                [BoxMarker(*box) for box in arm_boxes(self._state.joints_rad, self._base_m)]
            )

    def _locate(self) -> None:
        from deixis_ros.nodes.runtime.transforms import link_transforms

        if self._state:
            self._tf(link_transforms(self._state.joints_rad, self._base_m))
