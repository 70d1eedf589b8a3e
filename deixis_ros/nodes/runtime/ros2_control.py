"""The two topics of ros2_control over rclpy, as the arm's controller uses them."""

import math
from collections.abc import Sequence
from itertools import zip_longest

import rclpy
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from deixis_ros.arm.controller import TICK_S
from deixis_ros.arm.model import Vector
from deixis_ros.arm.ros2_control.controller import JointReport
from deixis_ros.arm.ros2_control.profile import RosArm
from deixis_ros.nodes.runtime.link import Link

# Volatile, so that a controller that starts later is never sent an old trajectory.
COMMANDS = QoSProfile(depth=1)
# Best effort hears every kind of publisher.
STATES = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)


class Endpoint:
    """A node with an executor of its own, so that another thread than the link's can spin it."""

    def __init__(self, link: Link, name: str, arm: RosArm, namespace: str) -> None:
        self.topics = namespace + arm.trajectory_topic, namespace + arm.joint_states_topic
        self._node = rclpy.create_node(
            name,
            context=link.node.context,
            namespace=link.node.get_namespace(),
            use_global_arguments=False,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=link.node.context)
        self._executor.add_node(self._node)

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()


class TopicTransport(Endpoint):
    """The `Transport`. `namespace` goes before both topics."""

    def __init__(self, link: Link, arm: RosArm, namespace: str = "") -> None:
        super().__init__(link, "trajectory_client", arm, namespace)
        self._publisher = self._node.create_publisher(JointTrajectory, self.topics[0], COMMANDS)
        self._states: list[JointState] = []
        self._node.create_subscription(JointState, self.topics[1], self._states.append, STATES)

    @property
    def is_heard(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def send(self, names: Sequence[str], rows: Vector) -> None:
        points = [
            JointTrajectoryPoint(positions=row, time_from_start=_ticks(tick))
            for tick, row in enumerate(rows.tolist())
        ]
        self._publisher.publish(JointTrajectory(joint_names=names, points=points))  # stamp 0: now

    def receive(self, timeout_s: float) -> list[JointReport]:
        self._executor.spin_once(timeout_s)
        while 0 < (count := len(self._states)) <= STATES.depth:
            self._executor.spin_once(0.0)
            if len(self._states) == count:
                break
        reports = [_report(state) for state in self._states]
        self._states.clear()
        return reports


def _ticks(count: int) -> object:
    return Duration(seconds=count * TICK_S).to_msg()


def _report(state: JointState) -> JointReport:
    values = zip_longest(state.position, state.velocity, state.effort, fillvalue=math.nan)
    stamp_s = state.header.stamp.sec + state.header.stamp.nanosec / 1e9
    return JointReport(stamp_s, dict(zip(state.name, values, strict=False)))
