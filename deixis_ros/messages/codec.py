"""Dataclasses as the bytes of standard ROS 2 messages, for the nodes and the bags alike.

Nothing here needs ROS: `rosbags` holds the message definitions and writes the CDR. A dataclass of
plain fields travels as a `ParameterEvent`, the one standard message with named, typed values.
"""

import dataclasses
import functools
import re
import struct
import time
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from deixis_ros.errors import InputError
from deixis_ros.world.palette import colour_name
from deixis_ros.world.scene import Scene

MessageT = TypeVar("MessageT")

DEFINITIONS = get_typestore(Stores.ROS2_JAZZY)

# Publishers are reliable. States and results are transient local, requests are volatile, and
# sensor data is volatile and subscribed to with best effort, which suits any publisher.
LATCHED, VOLATILE, SENSOR = "latched", "volatile", "sensor"


@dataclasses.dataclass(frozen=True)
class Topic(Generic[MessageT]):
    """A name, relative unless it starts with a slash, and how its values become messages."""

    name: str
    ros_type: str
    to_ros: Callable[[MessageT], Any] | None  # None: only users' nodes write it
    from_ros: Callable[[Any], MessageT] | None = None  # None: only viewers read it
    depth: int = 1  # how many messages a late or slow listener is still sent
    qos: str = LATCHED

    def encode(self, value: MessageT) -> bytes:
        assert self.to_ros, f"{self.name} is for users' nodes to write"
        return bytes(DEFINITIONS.serialize_cdr(self.to_ros(value), self.ros_type))

    def decode(self, data: bytes) -> MessageT:
        assert self.from_ros, f"{self.name} is for viewers only"
        try:
            return self.from_ros(DEFINITIONS.deserialize_cdr(data, self.ros_type))
        except (SerdeError, ValueError, TypeError, IndexError) as error:
            raise InputError(f"a message on {self.name} cannot be read: {error}") from None

    def sent_at_ns(self, data: bytes) -> int:
        """The stamp that a message begins with or, if it has no recent one, the present."""
        now_ns = time.time_ns()
        seconds, nanoseconds = struct.unpack_from("<iI", data.ljust(12), offset=4)
        stamp_ns = seconds * 10**9 + nanoseconds
        return stamp_ns if 0 <= now_ns - stamp_ns < 600 * 10**9 else now_ns


def ros(type_name: str, *values: Any, **fields: Any) -> Any:
    """A message of a standard type, such as `std_msgs/String`."""
    return _ros_class(type_name)(*values, **fields)


@functools.cache
def _ros_class(type_name: str) -> Any:
    return DEFINITIONS.types[type_name.replace("/", "/msg/")]


def stamp(nanoseconds: int | None = None) -> Any:
    """A time since 1970, by default the present."""
    since_1970 = time.time_ns() if nanoseconds is None else nanoseconds
    return ros("builtin_interfaces/Time", *divmod(since_1970, 10**9))


def parse_scene(text: str) -> Scene:
    """The inverse of `str(scene)`."""
    lying, _, held = text.partition(" holding ")
    stacks = tuple(tuple(stack.split()) for stack in re.findall(r"\[([\w -]*)\]", lying))
    scene = Scene(stacks, held or None)
    if str(scene) != text or any(colour_name(cube) != cube for cube in scene.cubes):
        raise ValueError(f"{text[:80]!r} is no scene")
    return scene


class _Kind(NamedTuple):
    """How one type of field sits in a `ParameterValue`."""

    code: int  # of rcl_interfaces/ParameterType
    slot: str
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]


_KINDS: dict[Any, _Kind] = {
    bool: _Kind(1, "bool_value", bool, bool),
    int: _Kind(2, "integer_value", int, int),
    float: _Kind(3, "double_value", float, float),
    str: _Kind(4, "string_value", str, str),
    Scene: _Kind(4, "string_value", str, parse_scene),
    tuple[str, ...]: _Kind(9, "string_array_value", list, tuple),
    tuple[Scene, ...]: _Kind(
        9, "string_array_value", lambda s: list(map(str, s)), lambda s: tuple(map(parse_scene, s))
    ),
    tuple[int, ...]: _Kind(
        7, "integer_array_value", lambda ints: np.array(ints, np.int64), lambda a: tuple(a.tolist())
    ),
    tuple[float, ...]: _Kind(
        8, "double_array_value", lambda reals: np.array(reals, float), lambda a: tuple(a.tolist())
    ),
}
_UNSET: tuple[Any, ...] = (
    False,
    0,
    0.0,
    "",
    *(np.zeros(0, t) for t in ("u1", "?", "i8", "f8")),
    [],
)


def optional_text() -> Any:
    """A record's field that is left out of the message while it is empty."""
    return dataclasses.field(default="", metadata={"optional": True})


def record_topic(
    name: str, record: type[MessageT], depth: int = 1, qos: str = LATCHED
) -> Topic[MessageT]:
    """A topic of a dataclass. Fields are matched by name, so a later release may add some."""
    kinds = {field.name: _KINDS[field.type] for field in dataclasses.fields(record)}  # type: ignore[arg-type]
    parameter, parameter_value = map(
        _ros_class, ("rcl_interfaces/Parameter", "rcl_interfaces/ParameterValue")
    )

    optional = {field.name for field in dataclasses.fields(record) if field.metadata}  # type: ignore[arg-type]

    def to_ros(value: MessageT) -> Any:
        parameters = []
        for field, kind in kinds.items():
            if field not in optional or getattr(value, field):
                packed = parameter_value(kind.code, *_UNSET)
                setattr(packed, kind.slot, kind.pack(getattr(value, field)))
                parameters.append(parameter(field, packed))
        return ros("rcl_interfaces/ParameterEvent", stamp(), "", parameters, [], [])

    def from_ros(event: Any) -> MessageT:
        fields = {}
        for given in event.new_parameters:
            if kind := kinds.get(given.name):
                if given.value.type != kind.code:
                    raise ValueError(f"{given.name} must be a {kind.slot} (type {kind.code})")
                fields[given.name] = kind.unpack(getattr(given.value, kind.slot))
        return record(**fields)

    return Topic(name, "rcl_interfaces/msg/ParameterEvent", to_ros, from_ros, depth, qos)
