"""Arms behind ros2_control, through the whole graph and real rclpy."""

import json
import signal

import pytest

from deixis_ros.messages.codec import parse_scene
from tests.nodes.harness import deixis, needs_ros, result_of

pytestmark = needs_ros


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arms")
    (folder / "task.yaml").write_text("start: [[red], [blue], []]\ngoal: {stack: [blue, red]}\n")
    result_of(folder, "train --task task.yaml --out policy")
    return folder


@pytest.mark.parametrize("rig", ["so101-ros", "panda"])
def test_the_same_policy_builds_its_tower(folder, rig):
    line = f"sim --rig {rig} --task task.yaml --policy policy --frozen --episodes 1 --out {rig}"
    result = result_of(folder, line)
    assert (result["solved"], result["failed_moves"], result["help_requests"]) == (1, 0, 0)
    truth = json.loads((folder / rig / "truth.jsonl").read_text().splitlines()[-1])
    assert ("blue", "red") in parse_scene(truth["scene"]).stacks


def test_doctor_finds_a_served_arm_on_its_topics(tmp_path):
    with deixis(tmp_path, "virtual-rig --rig so101-ros --out arm.yaml --json") as served:
        served.until(lambda: served.out, "the rig is ready")
        checks = {c["name"]: c for c in result_of(tmp_path, "doctor --rig arm.yaml")["checks"]}
        served.signal_all(signal.SIGTERM)
        served.finish()
    assert checks["ros2_control"]["detail"].startswith("the hand is at (2")
    assert checks["reach"]["level"] == "ok"
