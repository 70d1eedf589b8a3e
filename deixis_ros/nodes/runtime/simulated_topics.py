"""A simulated arm on the two topics of ros2_control, over rclpy."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rclpy.duration import Duration
from rclpy.time import Time
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from deixis_ros.arm.ros2_control.controller import JointReport
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.nodes.runtime.ros2_control import COMMANDS, Endpoint
from deixis_ros.sim.ros2_control import SimulatedRos2Control
from deixis_ros.sim.virtual_rig import VirtualRig

IDLE_STATES_S = 0.1


class _SimulatorEndpoint(Endpoint):
    def __init__(self, link: Link, control: SimulatedRos2Control, namespace: str) -> None:
        super().__init__(link, "ros2_control", control.arm, namespace)
        self._control = control
        self._publisher = self._node.create_publisher(JointState, self.topics[1], 10)
        self._node.create_subscription(JointTrajectory, self.topics[0], self._command, COMMANDS)
        self._node.create_timer(IDLE_STATES_S, control.broadcast)

    def spin(self, going_on: Callable[[], bool]) -> None:
        while going_on():
            self._executor.spin_once(IDLE_STATES_S)

    def publish(self, report: JointReport) -> None:
        position, velocity, effort = map(list, zip(*report.joints.values(), strict=True))
        state = JointState(name=list(report.joints), position=position, velocity=velocity)
        state.effort, state.header.stamp = effort, Time(seconds=report.stamp_s).to_msg()
        self._publisher.publish(state)

    def _command(self, trajectory: JointTrajectory) -> None:
        times_s = [
            Duration.from_msg(p.time_from_start).nanoseconds / 1e9 for p in trajectory.points
        ]
        rows = [list(point.positions) for point in trajectory.points]
        if problem := self._control.command(trajectory.joint_names, times_s, rows):
            self._node.get_logger().error(f"trajectory refused: {problem}")


@contextmanager
def serving_arm(link: Link, rig: VirtualRig) -> Iterator[str]:
    """Yields the arm's port: a serial one, or a namespace that keeps it off a real arm's topics."""
    if (control := rig.ros2_control) is None:
        yield rig.port
        return
    namespace = f"{link.node.get_namespace().rstrip('/')}/simulated"
    endpoint, over = _SimulatorEndpoint(link, control, namespace), threading.Event()
    thread = threading.Thread(target=endpoint.spin, args=(lambda: not over.is_set(),))
    control.on_report = endpoint.publish
    thread.start()
    try:
        yield namespace
    finally:
        over.set()
        thread.join()
        with control.lock:
            control.on_report = None
        endpoint.close()
