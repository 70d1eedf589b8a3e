import json
from contextlib import nullcontext

import numpy as np
import pytest

from deixis_ros.arm.feetech.protocol import RAM_START
from deixis_ros.arm.so101.kinematics import JOINTS
from deixis_ros.calibration import discovery
from deixis_ros.calibration.wizard import SetupWizard, draft_path, resumed_draft
from deixis_ros.errors import DeixisError
from deixis_ros.rig import load_rig
from deixis_ros.sim.person import ScriptedPerson
from deixis_ros.sim.stream import serving
from tests.arm.bench import bench_of, profile_with, random_moves, random_scene
from tests.calibration.files import lerobot_fields

LENS = {"size": [640, 480], "focal_px": 530, "centre_px": [329, 232], "distortion": [-0.18, 0.05]}


class Person(ScriptedPerson):
    """The scripted hands, with a record of what was asked, and a mind of their own at times."""

    def __init__(self, rig, whim=lambda step, words, details: None):
        super().__init__(rig, seed=5)
        self.asked, self._whim = [], whim

    def ask(self, step, words, **details):
        self.asked.append((step, words))
        answer = self._whim(step, words, details)
        return super().ask(step, words, **details) if answer is None else answer

    def count(self, step):
        return sum(asked == step for asked, _ in self.asked)


def set_up(bench, path, person):
    draft = resumed_draft(path, None, bench.rig.port, "0", None)
    SetupWizard(
        path, draft, person, print, lambda _: nullcontext(bench.rig.frame), lockstep=True
    ).run()
    return load_rig(path)


def interrupt_at(wanted):
    def whim(step, words, details):
        if wanted in words:
            raise KeyboardInterrupt

    return whim


@pytest.mark.parametrize(("flipped", "calibrated"), [("elbow_flex", True), ("gripper", False)])
def test_hidden_zeros_a_reversed_joint_a_shift_and_a_lens_are_found(tmp_path, flipped, calibrated):
    hidden = {
        "zero_errors_deg": dict(zip(JOINTS, (-3, 3, -3, 2.5, 3, -2), strict=True)),
        "reversed": [flipped],
        "base_shift_mm": [6, -8],
        "camera": {"lens": LENS, "noise": 5},
    }
    profile = profile_with("worn", {"calibrated": calibrated}, simulator=hidden)
    with bench_of(profile) as bench:
        rig = set_up(bench, tmp_path / "rig.yaml", Person(bench.rig))
        assert [name for name, joint in rig.arm.joints.items() if joint.sign < 0] == [flipped]
        assert rig.camera.lens.focal_px == pytest.approx(530, rel=0.02)
        assert rig.camera.empty_scene.exists()
        assert not draft_path(tmp_path / "rig.yaml").exists()
        assert bench.torques() == [0] * 6
        for servo in bench.servos:
            servo.power_up()
        bench.table.lay_out(random_scene(rig.layout, 12, seed=4))
        bench.drive_by(rig.arm.model_copy(update={"slow_moves": 0}))
        random_moves(bench.start(), 20, seed=4)


def test_an_interrupted_set_up_resumes_where_it_was(tmp_path):
    with bench_of() as bench:
        with pytest.raises(KeyboardInterrupt):
            set_up(bench, tmp_path / "rig.yaml", Person(bench.rig, interrupt_at("(4/9)")))
        assert not (tmp_path / "rig.yaml").exists()
        person = Person(bench.rig)
        set_up(bench, tmp_path / "rig.yaml", person)
        assert [person.count(step) for step in ("camera", "direction", "pinch")] == [0, 0, 6]
        assert min(bench.writes()) >= RAM_START


def test_an_interrupt_leaves_a_powered_arm_standing_still(tmp_path):
    with bench_of() as bench:
        with pytest.raises(KeyboardInterrupt):
            set_up(bench, tmp_path / "rig.yaml", Person(bench.rig, interrupt_at("each colour")))
        assert np.linalg.norm(bench.table.grasp_point() - bench.table.layout.shown[:3]) < 0.01
        assert bench.torques() == [1] * 6


def test_a_pinch_at_the_wrong_slot_is_asked_for_again(tmp_path):
    def whim(step, words, details):
        if words.startswith("(6/9)"):
            details["slot"] = 4

    with bench_of() as bench:
        person = Person(bench.rig, whim)
        rig = set_up(bench, tmp_path / "rig.yaml", person)
    assert any("Once more" in words and "(6/9)" in words for _, words in person.asked)
    assert np.abs(rig.arm.base_mm).max() < 6


def test_a_wrong_answer_about_a_direction_ends_before_the_arm_moves_by_it(tmp_path):
    def whim(step, words, details):
        return False if step == "direction" and details["joint"] == "shoulder_lift" else None

    with bench_of() as bench:
        person = Person(bench.rig, whim)
        with pytest.raises(DeixisError, match=r"zero|outline"):
            set_up(bench, tmp_path / "rig.yaml", person)
        assert person.count("lay_down") == 0
    assert resumed_draft(tmp_path / "rig.yaml", None, None, None, None).signs == {}


@pytest.mark.parametrize("consent", [False, True])
def test_a_lerobot_file_is_found_and_stored_only_with_consent(tmp_path, consent):
    folder = tmp_path / "lerobot" / "robots" / "so_follower"
    folder.mkdir(parents=True)
    (folder / "None.json").write_text(json.dumps(lerobot_fields()))

    def whim(step, words, details):
        interrupt_at("Rest the camera")(step, words, details)
        return consent if "Write them" in words else None

    with bench_of(profile_with(servos={"calibrated": False})) as bench:
        person = Person(bench.rig, whim)
        with pytest.raises(KeyboardInterrupt if consent else DeixisError):
            set_up(bench, tmp_path / "rig.yaml", person)
        assert any("elbow_flex: offset 0 -> 1404" in words for _, words in person.asked)
        assert bool(bench.writes()) == consent
        if consent:
            for servo in bench.servos:
                servo.power_up()
            bench.arm.connect()


def test_no_torque_comes_on_without_a_good_picture(tmp_path):
    def whim(step, words, details):
        if details.get("place") == "home":
            bench.rig.camera.looks = bench.rig.camera.looks.model_copy(update={"exposure": 0.0})
            return True
        return None

    with bench_of() as bench:
        with pytest.raises(DeixisError, match="sees 0 of the mat's markers"):
            set_up(bench, tmp_path / "rig.yaml", Person(bench.rig, whim))
        assert bench.writes() == []


def test_an_existing_rig_file_is_not_replaced_unasked(tmp_path):
    (tmp_path / "rig.yaml").write_text("mine")
    with bench_of() as bench, pytest.raises(DeixisError, match="is unchanged"):
        set_up(bench, tmp_path / "rig.yaml", Person(bench.rig, lambda *_: False))
    assert (tmp_path / "rig.yaml").read_text() == "mine"


def test_the_port_is_confirmed_and_the_camera_that_sees_the_mat_is_chosen():
    blank = np.zeros((480, 640, 3), np.uint8)
    with bench_of() as bench, serving(lambda: blank) as other, serving(bench.rig.frame) as ours:
        bench.rig.frame()
        person = Person(
            bench.rig, lambda step, words, details: False if "leader" in words else None
        )
        assert discovery.choose_port(person, ["leader", "second"]) == "second"
        assert discovery.choose_camera(person, [other, ours]) == ours
        with pytest.raises(DeixisError, match="found no camera that sees the mat"):
            discovery.choose_camera(person, [other])
        with pytest.raises(DeixisError, match="found no arm"):
            discovery.choose_port(person, [])
