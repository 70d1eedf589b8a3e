"""Any kind of arm, for the commands that run outside the node graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from deixis_ros.arm.arm import Arm
from deixis_ros.rig import Rig

if TYPE_CHECKING:
    from deixis_ros.sim.virtual_rig import VirtualRig


@contextmanager
def open_arm(rig: Rig) -> Iterator[Arm]:
    """Not yet connected. The caller closes it."""
    if rig.arm.ros2_control:
        from deixis_ros.nodes.runtime.arms import build_arm
        from deixis_ros.nodes.runtime.link import Link

        with Link("setup_arm") as link:
            yield build_arm(link, rig)
    else:
        yield Arm(rig.arm, rig.layout)


@contextmanager
def serve_arm(rig: "VirtualRig") -> Iterator[str]:
    """Yields a virtual arm's port. Only one behind ros2_control needs ROS."""
    if rig.ros2_control:
        from deixis_ros.nodes.runtime.link import Link
        from deixis_ros.nodes.runtime.simulated_topics import serving_arm

        with Link("virtual_rig") as link, serving_arm(link, rig) as namespace:
            yield namespace
    else:
        yield rig.port
