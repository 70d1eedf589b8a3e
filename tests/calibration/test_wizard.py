import json
from contextlib import nullcontext

import numpy as np
import pytest

from benchmarks.setup.rehearsal import worst_slot_m
from deixis_ros.arm.aim_filter import AimFilter, aim_path
from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.so101.kinematics import JOINTS, ROLL_RAD, inverse_kinematics
from deixis_ros.calibration import discovery
from deixis_ros.calibration.draft import draft_path, starting_draft
from deixis_ros.calibration.wizard import SetupWizard
from deixis_ros.errors import DeixisError
from deixis_ros.rig import load_rig, save_rig
from deixis_ros.sim.person import ScriptedPerson
from deixis_ros.sim.stream import serving
from tests.arm.bench import bench_of, profile_with, random_moves, random_scene
from tests.calibration.files import lerobot_fields

LENS = {"size": [640, 480], "focal_px": 530, "centre_px": [329, 232], "distortion": [-0.18, 0.05]}


class Person(ScriptedPerson):
    """The scripted hands, with a record of what was asked. `override` may answer in their place."""

    def __init__(self, rig, override=lambda step, words, details: None):
        super().__init__(rig, seed=5)
        self.asked, self._override = [], override

    def ask(self, step, words, **details):
        self.asked.append((step, words))
        answer = self._override(step, words, details)
        return super().ask(step, words, **details) if answer is None else answer

    def tell(self, step, words):
        super().ask(step, words)

    @property
    def steps(self):
        return [step for step, _ in self.asked]

    def heard(self, wanted):
        return any(wanted in words for _, words in self.asked)


def set_up(bench, path, person, open_arm=None, **given):
    draft = starting_draft(path, port=bench.rig.port, source="0", **given)
    SetupWizard(
        path,
        draft,
        person,
        print,
        lambda _: nullcontext(bench.rig.frame),
        lockstep=True,
        open_arm=open_arm,
    ).run()
    return load_rig(path)


def interrupted(bench, path, at, override=lambda *_: None, **given):
    """The person of a set-up that Ctrl-C ended at a step, and what it would resume from."""

    def answer(step, words, details):
        if step == at:
            raise KeyboardInterrupt
        return override(step, words, details)

    person = Person(bench.rig, answer)
    with pytest.raises(KeyboardInterrupt):
        set_up(bench, path, person, **given)
    return person, starting_draft(path)


def joints_with(name, **changes):
    return {"joints": profile_with().arm.with_joint(name, **changes).model_dump()["joints"]}


def leave_lerobot_file(tmp_path):
    folder = tmp_path / "lerobot" / "robots" / "so_follower"
    folder.mkdir(parents=True)
    (folder / "None.json").write_text(json.dumps(lerobot_fields()))


def test_eight_prompts_find_zeros_reversed_joints_a_turned_roll_a_shift_and_a_lens(tmp_path):
    flipped = ["shoulder_lift", "wrist_flex", "gripper"]
    hidden = {
        "zero_errors_deg": dict(zip(JOINTS, (-12, 3, -3, 4, 3, -2), strict=True)),
        "reversed": flipped,
        "base_shift_mm": [6, -8],
        "camera": {"lens": LENS, "noise": 5},
    }
    at_the_wrap = joints_with("wrist_roll", trim_deg=np.degrees(ROLL_RAD) + 175)
    leave_lerobot_file(tmp_path)
    with bench_of(profile_with("worn", arm=at_the_wrap, simulator=hidden)) as bench:
        person = Person(bench.rig)
        rig = set_up(bench, tmp_path / "rig.yaml", person)
        assert len(person.asked) + 1 <= 8  # the port was given, and is otherwise confirmed
        assert person.heard("re-centring")
        assert [name for name, joint in rig.arm.joints.items() if joint.sign < 0] == flipped
        assert rig.camera.lens.focal_px == pytest.approx(530, rel=0.02)
        assert rig.camera.empty_scene.exists()
        assert AimFilter(rig.arm, rig.layout).load(aim_path(tmp_path / "rig.yaml"))
        assert not draft_path(tmp_path / "rig.yaml").exists()
        assert bench.torques() == [0] * 6
        for servo in bench.servos:
            servo.power_up()
        bench.table.lay_out(random_scene(rig.layout, 12, seed=4))
        bench.drive_by(rig.arm.model_copy(update={"slow_moves": 0}))
        random_moves(bench.start(), 12, seed=4)


def test_an_interrupted_set_up_stands_still_and_resumes_where_it_was(tmp_path):
    path = tmp_path / "rig.yaml"
    with bench_of() as bench:
        interrupted(bench, path, "raise")
        assert bench.writes() == []
        person, _ = interrupted(bench, path, "colours")
        assert "pinch" not in person.steps
        assert np.linalg.norm(bench.table.grasp_point() - bench.table.layout.shown[:3]) < 0.01
        assert bench.torques() == [1] * 6
        assert not path.exists()
        person = Person(bench.rig)
        set_up(bench, path, person)
        assert person.steps == ["agree", "clear", "colours"]
        assert min(bench.writes()) >= reg.RAM_START


@pytest.mark.parametrize(("name", "part"), [("ideal", "cubes"), ("panda", "camera")])
def test_one_part_is_redone_and_the_rest_of_the_rig_is_kept(tmp_path, name, part):
    with bench_of(profile_with(name, arm={"speed": 0.8})) as bench:
        before = bench.rig.profile.rig_at(bench.rig.port, "0")
        save_rig(before, tmp_path / "rig.yaml")
        person = Person(bench.rig)
        rig = set_up(
            bench, tmp_path / "rig.yaml", person, lambda _: nullcontext(bench.arm), redo=part
        )
    assert [step for step in person.steps if step != "camera"] == ["clear", "colours"]
    assert rig.arm == before.arm
    assert (rig.camera.lens == before.camera.lens) == (part == "cubes")
    assert len(rig.camera.colours) >= 4


@pytest.mark.parametrize("part", ["servos", pytest.param("arm", marks=pytest.mark.long)])
def test_a_moved_arm_is_fitted_again_and_keeps_its_pace(tmp_path, part):
    moved = {"base_shift_mm": [-9, 14], "zero_errors_deg": {"elbow_flex": 5}}
    path = tmp_path / "rig.yaml"
    with bench_of(profile_with(arm={"speed": 0.8}, simulator=moved)) as bench:
        before = bench.rig.profile.rig_at(bench.rig.port, "0")
        stale = before.arm.with_joint("shoulder_lift", trim_deg=-6, sign=-1)
        save_rig(before.model_copy(update={"arm": stale}), path)
        person, draft = interrupted(bench, path, "clear", redo=part)
        assert ("stop" in person.steps) == (part == "servos")
        assert draft.fitted
        assert draft.arm.speed == 0.8
        assert worst_slot_m(bench.rig, before.model_copy(update={"arm": draft.arm})) < 0.005


def test_without_a_calibration_the_joints_are_swept_and_stored(tmp_path):
    with bench_of(profile_with(servos={"calibrated": False})) as bench:
        _, draft = interrupted(bench, tmp_path / "rig.yaml", "pinch")
        for name, true in bench.rig.profile.arm.joints.items():
            swept = draft.arm.joints[name]
            span_ticks = swept.range_max - swept.range_min
            assert span_ticks == pytest.approx(true.range_max - true.range_min, abs=70)
        for servo in bench.servos:
            servo.power_up()
        bench.drive_by(draft.arm)
        bench.arm.connect()


def test_a_joint_that_was_swept_short_is_named_at_once_and_swept_again(tmp_path):
    short = profile_with().arm.with_joint("wrist_flex", range_min=900, range_max=2880)
    with bench_of() as bench:
        person, draft = interrupted(bench, tmp_path / "rig.yaml", "pinch", calibration=short)
        resumed = starting_draft(tmp_path / "rig.yaml", calibration=short)
    assert "wrist_flex was swept short: over 174 degrees" in person.asked[1][1]
    assert person.steps[2:4] == ["stop", "stop"]
    assert draft.arm.joints["wrist_flex"].range_max > 3060
    assert resumed.arm == draft.arm


@pytest.mark.parametrize(("from_middle_deg", "fails"), [(0, False), (175, True)])
def test_a_roll_that_may_not_be_re_centred_fails_only_at_the_end_of_its_range(
    tmp_path, from_middle_deg, fails
):
    def refuse(step, words, details):
        return False if "re-centring" in words else None

    turned = joints_with("wrist_roll", trim_deg=np.degrees(ROLL_RAD) + from_middle_deg)
    with bench_of(profile_with(arm=turned)) as bench:
        if fails:
            with pytest.raises(DeixisError, match="wrist_roll cannot turn far enough"):
                set_up(bench, tmp_path / "rig.yaml", Person(bench.rig, refuse))
        else:
            assert interrupted(bench, tmp_path / "rig.yaml", "raise", refuse)[0].heard("even so")
        assert bench.writes() == []


@pytest.mark.parametrize("fault", ["factory-ids", "duplicate-id"])
def test_servo_ids_are_assigned_one_servo_at_a_time(tmp_path, fault):
    with bench_of() as bench:
        bench.inject(fault)
        for servo in bench.servos:
            servo.stored[reg.ID.address] = servo.id
        interrupted(bench, tmp_path / "rig.yaml", "pinch")
        for servo in bench.servos:
            servo.power_up()
        assert [servo.id for servo in bench.servos] == [1, 2, 3, 4, 5, 6]


def test_a_pinch_at_the_wrong_slot_is_found_out_and_forgotten(tmp_path):
    def elsewhere(step, words, details):
        if step == "pinch":
            details["slot"] -= 1

    with bench_of() as bench, pytest.raises(DeixisError, match=r"pinched 6\d mm away from slot 3"):
        set_up(bench, tmp_path / "rig.yaml", Person(bench.rig, elsewhere))
    assert starting_draft(tmp_path / "rig.yaml").pinch is None


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("no tag", "does not see the tag"),
        ("low", "cm above the mat, and must be higher"),
        ("dark", "too few of the mat's markers"),
    ],
)
def test_no_torque_comes_on_until_the_hand_is_seen_clear_of_the_table(tmp_path, mistake, message):
    def slip(step, words, details):
        if step == "raise":
            ScriptedPerson.ask(person, step, words)
            if mistake == "no tag":
                bench.rig.on_hand = []
            else:
                bench.rig.joints.guide(inverse_kinematics((0.24, 0, 0.05), 0.025))
        return True if step in ("raise", "camera") else None

    dark = {"camera": {"exposure": 0.0}} if mistake == "dark" else {}
    with bench_of(profile_with(simulator=dark)) as bench:
        person = Person(bench.rig, slip)
        with pytest.raises(DeixisError, match=message):
            set_up(bench, tmp_path / "rig.yaml", person)
        assert bench.writes() == []


@pytest.mark.parametrize("consent", [False, True])
def test_a_lerobot_file_is_found_and_stored_only_with_consent(tmp_path, consent):
    leave_lerobot_file(tmp_path)

    def answer(step, words, details):
        if step == "pinch":
            raise KeyboardInterrupt
        return consent if "Write them" in words else None

    with bench_of(profile_with(servos={"calibrated": False})) as bench:
        person = Person(bench.rig, answer)
        with pytest.raises(KeyboardInterrupt if consent else DeixisError):
            set_up(bench, tmp_path / "rig.yaml", person)
        assert person.heard("elbow_flex: offset 0 -> 1404")
        assert bool(bench.writes()) == consent
        if consent:
            for servo in bench.servos:
                servo.power_up()
            bench.arm.connect()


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
        assert discovery.choose_camera([other, ours]) == ours
        with pytest.raises(DeixisError, match="found no camera that sees the mat"):
            discovery.choose_camera([other])
        with pytest.raises(DeixisError, match="found no arm"):
            discovery.choose_port(person, [])
