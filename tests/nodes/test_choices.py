"""What is refused, or settled, before any node starts."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from deixis_ros.arm.urdf import arm_boxes, link_transforms
from deixis_ros.cli.commands import sim
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.messages.codec import DEFINITIONS
from deixis_ros.messages.standard import TF, Transform
from deixis_ros.sim.profile import load_profile
from tests.nodes.harness import environment, needs_ros


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_DOMAIN_ID", environment()["ROS_DOMAIN_ID"])

    def prepare(line):
        options = sim.command.make_context("sim", line.split()).params
        del options["as_json"]
        return sim.prepare(**options)

    return prepare


@needs_ros
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--task pile", "cannot lay out a pile"),
        ("--task mint.yaml", "'mint' is no CSS colour"),
        ("--task wide.yaml", "slots: 8; the mat has 6"),
        ("--task tall.yaml", "height: 8; the arm stacks at most 6"),
        ("--rig rusty", "allowed: .*ideal.*worn"),
        ("--detector hues:Finder", "detector hues:Finder: No module"),
        ("--detector pathlib:Path", "no method detect"),
        ("--without detector,moter", "unknown node 'moter'"),
        ("--frozen", "needs --policy"),
        ("--resume .", "run.yaml: no such file"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(prepare, line, message, tmp_path):
    goal = "goal: {holding: green}"
    (tmp_path / "wide.yaml").write_text(f"{{slots: 8, cubes: {{green: 1}}, {goal}}}")
    (tmp_path / "tall.yaml").write_text(f"{{height: 8, cubes: {{green: 1, red: 7}}, {goal}}}")
    (tmp_path / "mint.yaml").write_text(f"{{cubes: {{green: 1, mint: 1}}, {goal}}}")
    with pytest.raises(InputError, match=message):
        prepare(line)
    assert not (tmp_path / "runs").exists()


@needs_ros
def test_a_run_is_never_overwritten_and_resumes_only_as_itself(prepare):
    first = "--task tower --learner q --seed 4 --arm-moves 9 --out run"
    prepare(first)
    with pytest.raises(InputError, match="a run in it already"):
        prepare(first)
    for other in ("--task sort", "--seed 5", "--frozen", "--set alpha=0.9", "--learner sarsa"):
        with pytest.raises(InputError, match=r"differs|not of sarsa"):
            prepare(f"--resume run {other}")
    for same in (f"{first} --resume run", "--resume run"):
        assert prepare(same).run.settings.learning.budget == {"arm_moves": 9}


@needs_ros
def test_a_users_own_files_in_the_folder_are_left_alone(prepare, tmp_path):
    (task := tmp_path / "task.yaml").write_text(typed := "{cubes: {red: 2}, goal: {holding: red}}")
    prepare("--task task.yaml --out .")
    assert task.read_text() == typed


@needs_ros
def test_a_domain_that_is_shared_with_others_is_never_swapped(prepare):
    first = prepare("--out one")
    assert prepare("--out two").domain != first.domain
    with pytest.MonkeyPatch.context() as patch, pytest.raises(DeixisError, match="another run"):  # noqa: PT012
        patch.setenv("ROS_DOMAIN_ID", str(first.domain))
        prepare("--out three --network")


def test_the_tf_tree_turns_the_jaw_as_the_markers_draw_it():
    joints, arm = [0.3, -0.4, 0.5, 1.2, 0.6, 0.2], load_profile("ideal").arm
    tree = [Transform(*each) for each in link_transforms(arm, joints)]
    message = DEFINITIONS.deserialize_cdr(TF.encode(tree), TF.ros_type)
    places = {"mat": (np.zeros(3), Rotation.identity())}
    for each in message.transforms:
        (origin, turn), shift, twist = (
            places[each.header.frame_id],
            each.transform.translation,
            each.transform.rotation,
        )
        places[each.child_frame_id] = (
            origin + turn.apply([shift.x, shift.y, shift.z]),
            turn * Rotation.from_quat([twist.x, twist.y, twist.z, twist.w]),
        )
    jaw = arm_boxes(arm, joints)[-1]
    assert (
        places["jaw_link"][1].inv() * Rotation.from_quat(jaw.quaternion_xyzw)
    ).magnitude() < 1e-9
    tool_from_base = places["gripper_frame_link"][0] - places["base_link"][0]
    assert tool_from_base == pytest.approx([0.2126, -0.0585, 0.0677], abs=5e-4)  # upstream's URDF
