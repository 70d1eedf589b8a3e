import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis_ros.errors import InputError
from deixis_ros.messages import standard, topics
from deixis_ros.messages.codec import record_topic
from deixis_ros.world.scene import COLOURS, Scene

quick = settings(derandomize=True, max_examples=30, deadline=None)

colours = st.sampled_from(COLOURS)
stacks = st.lists(st.lists(colours, max_size=4).map(tuple), min_size=1, max_size=6).map(tuple)
integers = st.integers(-(2**63), 2**63 - 1)
VALUES = {
    bool: st.booleans(),
    int: integers,
    float: st.floats(allow_nan=False),
    str: st.text(st.characters(codec="utf-8", exclude_characters="\0")),
    Scene: st.builds(Scene, stacks, st.none() | colours),
    tuple[int, ...]: st.lists(integers).map(tuple),
    tuple[float, ...]: st.lists(st.floats(allow_nan=False)).map(tuple),
}
VALUES |= {tuple[kind, ...]: st.lists(VALUES[kind], max_size=3).map(tuple) for kind in (str, Scene)}
RECORDS = [
    kind for kind in vars(topics).values() if dataclasses.is_dataclass(kind) and callable(kind)
]
STEP = topics.Step(7, 1, 3, False, -0.1, 0, True, (1, 0, 2))


@pytest.mark.parametrize("record", RECORDS)
@quick
@given(st.data())
def test_every_record_comes_back_as_it_was(record, data):
    value = record(*(data.draw(VALUES[field.type]) for field in dataclasses.fields(record)))
    topic = record_topic("topic", record)
    assert topic.decode(topic.encode(value)) == value


@settings(quick, max_examples=300)
@given(st.data())
def test_a_mangled_message_gives_a_value_or_a_clear_error(data):
    mangled = bytearray(topics.STEP.encode(STEP))
    mangled[data.draw(st.integers(0, len(mangled) - 1))] = data.draw(st.integers(0, 255))
    try:
        value = topics.STEP.decode(bytes(mangled[: data.draw(st.none() | st.integers(0, 600))]))
    except InputError as error:
        assert "percept" in str(error)  # noqa: PT017
    else:
        assert isinstance(value, topics.Step)


def test_fields_may_be_added_but_not_retyped():
    later = dataclasses.make_dataclass("Later", [("id", int), ("action", int), ("more", str)])
    data = record_topic("action", later).encode(later(1, 2, "x"))
    assert topics.ACTION.decode(data) == topics.Action(1, 2, frozen=False)
    retyped = dataclasses.make_dataclass("Retyped", [("id", int), ("action", str)])
    with pytest.raises(InputError, match="action must be a"):
        topics.ACTION.decode(record_topic("action", retyped).encode(retyped(1, "2")))


def test_rclpy_reads_what_the_codec_writes():
    serialization = pytest.importorskip("rclpy.serialization")
    from deixis_ros.nodes.runtime.link import ros_class

    def through_rclpy(topic, value):
        return serialization.deserialize_message(topic.encode(value), ros_class(topic.ros_type))

    fields = {each.name: each.value for each in through_rclpy(topics.STEP, STEP).new_parameters}
    assert (fields["reward"].double_value, fields["id"].integer_value) == (-0.1, 7)
    assert list(fields["percept"].integer_array_value) == [1, 0, 2]
    box = standard.BoxMarker((1, 2, 3), (0, 0, 0, 1), (0.5, 0.5, 0.5), (1, 0, 0, 1))
    clearing, cube = through_rclpy(standard.CUBES, [box]).markers
    assert (clearing.action, cube.type) == (cube.DELETEALL, cube.CUBE)
    assert (cube.header.frame_id, cube.pose.position.z, cube.color.r) == ("mat", 3.0, 1.0)
    diagnosis = standard.Diagnosis("arm", "/deixis", "warn", "warm", {"volts": "5.0"})
    [status] = through_rclpy(standard.DIAGNOSTICS, diagnosis).status
    assert (status.level, status.values[0].value) == (status.WARN, "5.0")
    joints = through_rclpy(standard.JOINT_STATES, standard.JointState(["a"], [1], [2]))
    assert (joints.name, list(joints.position)) == (["a"], [1.0])
    assert bytes(through_rclpy(standard.FRAME, standard.Frame(5, b"abc")).data) == b"abc"
