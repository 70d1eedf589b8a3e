"""The nodes as a ROS user meets them: alone, with parameters, and beside nodes of their own."""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from deixis_ros.bags.sessions import count_steps, read_sessions
from deixis_ros.learners.policy import load_policy
from deixis_ros.messages.standard import FRAME, NARRATION
from deixis_ros.messages.topics import LOOK, STATUS, STEP
from tests.nodes.harness import deixis, needs_ros, running

pytestmark = needs_ros

ROOT = Path(__file__).parents[2]
EXAMPLES = {"PYTHONPATH": str(ROOT / "examples")}


def ask(link, service, kind, **fields):
    client = link.node.create_client(kind, service)
    link.expect(client.service_is_ready, 60, service)
    future = client.call_async(kind.Request(**fields))
    link.expect(future.done, 60, service)
    return future.result()


def test_nodes_started_one_by_one_from_a_parameter_file_make_a_run(link, tmp_path):
    """In a namespace of the user's, with a topic remapped, and a user's class as the detector."""
    from rcl_interfaces.srv import DescribeParameters, GetParameters
    from rclpy.qos import DurabilityPolicy

    from deixis_ros.nodes.runtime.link import Link

    domain = link.node.context.get_domain_id()
    ros_args = ["--ros-args", "--params-file", ROOT / "config/sim_params.yaml"]
    ros_args += [
        "-r",
        "__ns:=/left",
        "-r",
        "percept:=seen",
        "-p",
        "detector:=hue_detector:HueDetector",
    ]
    with ExitStack() as stack:
        user = stack.enter_context(Link("user", domain=domain, namespace="/left"))
        lines, looks, frames = [], user.inbox(LOOK), user.inbox(FRAME)
        user.listen(NARRATION, lines.append)

        def start(name):
            words = [sys.executable, ROOT / "scripts" / name, *ros_args]
            variables = {"ROS_DOMAIN_ID": str(domain), "TMPDIR": str(tmp_path), **EXAMPLES}
            return stack.enter_context(running(words, tmp_path, **variables))

        nodes = [start(name) for name in ("sim", "motor", "detector", "perception", "recorder")]
        user.expect(lambda: user.node.count_subscribers("/left/action") >= 2, 300, "the nodes")
        names = ["task", "speed", "learner"]
        values = ask(user, "perception/get_parameters", GetParameters, names=names).values
        assert [value.string_value for value in values] == ["blocks1", "max", "dyna-rules"]
        described = ask(user, "motor/describe_parameters", DescribeParameters, names=["rig"])
        assert "rig file" in described.descriptors[0].description

        decision = start("decision")
        user.expect(lambda: decision.process.poll() is not None, 300, "the decision node to end")
        decision.finish()
        user.drain(0.5)
        assert user.node.count_publishers("/left/percept") == 0
        latched = {
            topic
            for topic in ("joint_states", FRAME.name, "move", "robot_description", "mode", "seen")
            for info in user.node.get_publishers_info_by_topic(f"/left/{topic}")
            if info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
        }
        assert latched == {"robot_description", "mode", "seen"}
        for node in reversed(nodes[:4]):
            node.signal_all(signal.SIGINT)
            node.finish()
        nodes[4].signal_all(signal.SIGINT)
        nodes[4].finish()

    assert sum(", solved; sees" in line for line in lines) == 2
    assert 0 < frames.newest.id - looks.newest.id < 300e9
    assert not list(tmp_path.glob("deixis-*"))
    assert load_policy(tmp_path / "runs/by_hand/decision").name == "dyna-rules"
    assert list(tmp_path.glob("runs/by_hand/recorder/bag/*.mcap"))


def test_a_users_node_takes_the_detectors_place(tmp_path):
    line = "sim --task blocks2 --episodes 1 --without detector,dashboard --out run --json"
    with deixis(tmp_path, line) as run:
        words = [sys.executable, ROOT / "examples/detector_node.py"]
        with running(words, tmp_path, ROS_DOMAIN_ID=str(run.domain)):
            run.until(lambda: len(run.nodes()) == 6, "six nodes")
            result = run.result()
    assert (result["solved"], result["failed_moves"]) == (1, 0)
    assert count_steps(read_sessions([tmp_path / "run"], pytest.fail))["solved"] == 1


def test_a_plain_rclpy_publisher_takes_the_decision_nodes_place(tmp_path):
    from rcl_interfaces.msg import Parameter, ParameterEvent, ParameterValue

    from deixis_ros.nodes.runtime.link import Link

    line = "sim --speed max --without decision,recorder,console,dashboard --out run"
    with deixis(tmp_path, line) as run, Link("mine", domain=run.domain) as link:
        publisher, steps = link.node.create_publisher(ParameterEvent, "action", 1), link.inbox(STEP)
        fields = {"id": link.receive(link.inbox(STATUS), 300, "a status").last_id + 1, "action": -1}
        entries = [
            Parameter(name=name, value=ParameterValue(type=2, integer_value=value))
            for name, value in fields.items()
        ]
        link.every(0.5, lambda: publisher.publish(ParameterEvent(new_parameters=entries)))
        assert link.receive(steps, 300, "a percept").id == fields["id"]
        run.signal_all(signal.SIGINT)
        assert "files are in run" in run.finish().out
