"""An rclpy node behind a plain, blocking face: send, listen, serve, and wait with a deadline."""

import functools
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Generic

import rclpy
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.subscription import SubscriptionEventCallbacks
from std_srvs.srv import Trigger

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.messages.codec import LATCHED, SENSOR, MessageT, Topic
from deixis_ros.nodes.runtime import loopback, network
from deixis_ros.nodes.runtime.lifetime import Ended

START_S = 300  # for another node to come up, which on a first run includes compiling
SILENCE_S = 60  # after which a node with a heartbeat is given up
TICK_S = 0.4  # how soon a wait notices that the run is over
UNKNOWN = "_NODE_NAME_UNKNOWN_"  # what rmw calls a node that it has only half discovered


def ros_class(ros_type: str) -> type:
    """The rclpy class of, say, `sensor_msgs/msg/Image`."""
    module, name = ros_type.replace("/", ".").rsplit(".", 1)
    return getattr(import_module(module), name)


class Sender(Generic[MessageT]):
    """Call it with a value to publish that, from any thread."""

    def __init__(self, topic: Topic[MessageT], publisher: Any) -> None:
        self.topic, self._publisher = topic, publisher

    def __call__(self, value: MessageT) -> None:
        self._publisher.publish(self.topic.encode(value))

    @property
    def is_heard(self) -> bool:
        return self.matched > 0

    @property
    def matched(self) -> int:
        return self._publisher.get_subscription_count()


class Inbox(Generic[MessageT]):
    """How many values of a topic have come and, once one has, the newest."""

    newest: MessageT
    count = 0
    heard_at_s = 0.0

    def put(self, value: MessageT) -> None:
        self.newest, self.heard_at_s = value, time.monotonic()
        self.count += 1

    def holds(self, wanted_id: int) -> bool:
        """Whether the newest value is the record with this id."""
        return self.count > 0 and getattr(self.newest, "id", None) == wanted_id


class Link:
    """Callbacks run only inside `wait`, on the thread that waits.

    A volatile topic reaches only the subscribers that are matched by then: see `await_peer`.
    """

    def __init__(
        self,
        name: str,
        on_network: bool = False,
        is_over: Callable[[], bool] = lambda: False,
        domain: int | None = None,  # by default ROS_DOMAIN_ID
        namespace: str | None = None,  # by default that of this machine's run
        parameters: bool = False,  # serve `ros2 param`
    ) -> None:
        if not on_network:
            loopback.stay_on_loopback(os.environ)
        listening_before = loopback.listening_addresses()  # a host program's own sockets
        self._is_over, self._calls = is_over, 0
        self._context = rclpy.Context()
        rclpy.init(
            args=[*sys.argv, "--ros-args", "--disable-external-lib-logs"],  # no empty log files
            context=self._context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node(
            name,
            namespace=namespace or network.namespace(on_network),
            context=self._context,
            start_parameter_services=parameters,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        if not on_network:
            opened = loopback.listening_addresses() - listening_before
            try:
                loopback.verify_participant(opened, self._context.get_domain_id())
            except DeixisError:
                self.__exit__()
                raise

    def __enter__(self) -> "Link":
        return self

    def __exit__(self, *_: object) -> None:
        """Leave once the last messages have arrived, or after a second if a subscriber has died."""
        deadline = time.monotonic() + 1.0
        for publisher in self.node.publishers:
            publisher.wait_for_all_acked(Duration(seconds=max(0.0, deadline - time.monotonic())))
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def sender(self, topic: Topic[MessageT]) -> Sender[MessageT]:
        # The default event handlers would each add to the cost of every wait.
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        publisher = self.node.create_publisher(
            ros_class(topic.ros_type), topic.name, _qos(topic), event_callbacks=quiet
        )
        return Sender(topic, publisher)

    def listen(self, topic: Topic[MessageT], callback: Callable[[MessageT], None]) -> None:
        def receive(data: bytes) -> None:
            try:
                value = topic.decode(data)
            except InputError as error:  # a slip in `ros2 topic pub` should not end a run
                self.node.get_logger().warning(f"ignored: {error}", throttle_duration_sec=5)
            else:
                callback(value)

        self.listen_raw(topic, receive)

    def listen_raw(self, topic: Topic[Any], callback: Callable[[bytes], None]) -> None:
        self.node.create_subscription(
            ros_class(topic.ros_type),
            topic.name,
            self._counted(callback),
            _qos(topic, reliable=topic.qos != SENSOR),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            raw=True,
        )

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Subscriptions that are made inside end with it."""
        before = set(self.node.subscriptions)
        try:
            yield
        finally:
            for subscription in set(self.node.subscriptions) - before:
                self.node.destroy_subscription(subscription)

    def inbox(self, topic: Topic[MessageT]) -> Inbox[MessageT]:
        inbox: Inbox[MessageT] = Inbox()
        self.listen(topic, inbox.put)
        return inbox

    def serve(self, name: str, handler: Callable[[], tuple[bool, str]]) -> None:
        """A `std_srvs/Trigger` service. The handler returns its success and its message."""

        def answer(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            response.success, response.message = handler()
            return response

        self.node.create_service(Trigger, name, self._counted(answer))

    def caller(self, name: str) -> Callable[[], tuple[bool, str]]:
        """A function that calls a service of `serve`, and returns its answer."""
        client = self.node.create_client(Trigger, name)

        def call() -> tuple[bool, str]:
            self.expect(client.service_is_ready, 10, f"the {name} service")
            future = client.call_async(Trigger.Request())
            self.expect(future.done, 10, f"an answer from the {name} service")
            return future.result().success, future.result().message

        return call

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        self.node.create_timer(period_s, self._counted(callback))

    def every_while_heard(
        self, period_s: float, sender: Sender[Any], callback: Callable[[], None]
    ) -> None:
        """For drawings, which should cost nothing while nobody subscribes to them."""
        timer = self.node.create_timer(period_s, self._counted(callback))
        timer.cancel()

        def follow_subscribers() -> None:
            if sender.is_heard == timer.is_canceled():
                timer.reset() if sender.is_heard else timer.cancel()

        self.every(1.0, follow_subscribers)

    def wait(self, done: Callable[[], object], timeout_s: float) -> bool:
        """Run callbacks until `done()`. False at the deadline; `Ended` when the run is over."""
        while not self._is_over():
            if done():
                return True
            if timeout_s <= 0:
                return False
            began = time.monotonic()
            self._executor.spin_once(min(TICK_S, timeout_s))
            # Time spent suspended does not count toward a deadline.
            timeout_s -= min(time.monotonic() - began, 1.0)
        raise Ended

    def expect(
        self,
        done: Callable[[], object],
        timeout_s: float,
        what: str,
        pulse: Inbox[Any] | None = None,
    ) -> None:
        """Wait or fail. The deadline is extended for as long as a heartbeat comes to `pulse`."""
        while True:
            beats = pulse.count if pulse else 0
            if self.wait(done, timeout_s):
                return
            if pulse is None or pulse.count == beats:
                raise DeixisError(f"waited {timeout_s:.0f} s in vain for {what}")

    def receive(
        self,
        inbox: Inbox[MessageT],
        timeout_s: float,
        what: str,
        wanted: Callable[[MessageT], bool] = lambda _: True,
        pulse: Inbox[Any] | None = None,
    ) -> MessageT:
        self.expect(lambda: inbox.count and wanted(inbox.newest), timeout_s, what, pulse)
        return inbox.newest

    def await_peer(self, sender: Sender[Any], peer: Topic[Any], what: str) -> None:
        """Wait until a node that publishes on `peer` is matched with the volatile `sender`."""
        node = self.node
        ours, theirs = (node.resolve_topic_name(topic.name) for topic in (sender.topic, peer))

        def is_matched() -> bool:
            listeners = [
                (each.node_namespace, each.node_name)
                for each in node.get_subscriptions_info_by_topic(ours)
                if each.qos_profile.durability != DurabilityPolicy.TRANSIENT_LOCAL
            ]
            return sender.matched >= len(listeners) and any(
                (each.node_namespace, each.node_name) in listeners and each.node_name != UNKNOWN
                for each in node.get_publishers_info_by_topic(theirs)
            )

        poll = node.create_timer(0.03, lambda: None)  # discovery wakes no wait
        self.expect(is_matched, START_S, what)
        node.destroy_timer(poll)

    def each(self, inbox: Inbox[MessageT]) -> Iterator[MessageT]:
        """The newest value whenever there is a new one, until the run is over."""
        seen = 0
        while self.wait(lambda: inbox.count > seen, float("inf")):  # noqa: B023
            seen = inbox.count
            yield inbox.newest

    def idle(self, seconds: float = float("inf")) -> None:
        """Only run callbacks, by default until the run is over."""
        self.wait(lambda: False, seconds)

    def finish(self, done: Callable[[], object]) -> None:
        """Run callbacks until `done()`, even though the run is over."""
        while not done():
            self._executor.spin_once(0.02)

    def drain(self, quiet_s: float) -> None:
        """Run callbacks until none has been due for `quiet_s`, even if the run is over."""
        deadline, quiet_spins = time.monotonic() + 1, 0
        while quiet_spins < 2 and time.monotonic() < deadline:  # rclpy also wakes for itself
            calls = self._calls
            self._executor.spin_once(quiet_s / 2)
            quiet_spins = quiet_spins + 1 if self._calls == calls else 0

    def _counted(self, callback: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(callback)  # rclpy inspects the signature
        def call(*arguments: Any) -> Any:
            self._calls += 1
            return callback(*arguments)

        return call


def _qos(topic: Topic[Any], reliable: bool = True) -> QoSProfile:
    return QoSProfile(
        depth=topic.depth,
        durability=DurabilityPolicy["TRANSIENT_LOCAL" if topic.qos == LATCHED else "VOLATILE"],
        reliability=ReliabilityPolicy["RELIABLE" if reliable else "BEST_EFFORT"],
    )
