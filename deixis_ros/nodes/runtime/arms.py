"""The arm that a rig file describes, on its serial port or behind ros2_control."""

from collections.abc import Callable

from deixis_ros.arm.arm import Arm
from deixis_ros.arm.controller import ArmState
from deixis_ros.arm.ros2_control.controller import TrajectoryController
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.rig import Rig


def build_arm(
    link: Link,
    rig: Rig,
    port: str | None = None,
    lockstep: bool = False,
    on_state: Callable[[ArmState], None] | None = None,
) -> Arm:
    if rig.arm.ros2_control is None:
        return Arm(rig.arm, rig.layout, port, lockstep, on_state)
    from deixis_ros.nodes.runtime.ros2_control import TopicTransport  # needs trajectory_msgs

    transport = TopicTransport(link, rig.arm.ros2_control, port or rig.arm.port)
    controller = TrajectoryController(rig.arm, transport, lockstep, on_state)
    return Arm(rig.arm, rig.layout, controller=controller)
