import json

import click
import pytest
from click.testing import CliRunner

from deixis_ros.arm.settings import Encoders
from deixis_ros.arm.so101.kinematics import JOINTS
from deixis_ros.arm.so101.lerobot import read_calibration
from deixis_ros.cli.main import deixis
from deixis_ros.errors import InputError
from deixis_ros.paths import data_path
from deixis_ros.rig import default_rig_path, load_rig, save_rig
from deixis_ros.sim.profile import load_profile
from tests.calibration.files import lerobot_fields

JOINT = "homing_offset: -7, range_min: 736, range_max: 3460, sign: -1, trim_deg: 1.5"
JOINT_LINES = "\n".join(f"    {name}: {{id: {n}, {JOINT}}}" for n, name in enumerate(JOINTS, 1))
VERSION_1 = """\
version: 1
layout: {cube_mm: 30.0}
arm:
  port: /dev/ttyACM0
  joints:
JOINT_LINES
  base_mm: [3.2, -8.5, 0.4]
  speed: 1.0
  slow_moves: 10
camera: {source: '0', empty_scene: rig-empty.png}
""".replace("JOINT_LINES", JOINT_LINES)


def written(tmp_path, fields):
    (tmp_path / "arm.json").write_text(json.dumps(fields))
    return tmp_path / "arm.json"


def test_angles_are_lerobots(tmp_path):
    fields = lerobot_fields()
    fields["shoulder_pan"] |= {"range_min": 736, "range_max": 3460}
    radians = Encoders(read_calibration(written(tmp_path, fields))).radians([2500] * 5 + [1420])
    assert (radians[0], radians[5]) == pytest.approx((0.6167, -0.1745), abs=1e-4)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_calibration_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = (
        json.dumps(lerobot_fields(), indent="\t")
        .replace("\n", "\r\n")
        .replace("gripper", " Gripper")
    )
    (tmp_path / "arm.json").write_bytes(text.encode(encoding))
    assert read_calibration(tmp_path / "arm.json").joints == load_profile("ideal").arm.joints


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"range_min": 2047, "range_max": 2047}, "elbow_flex: the range 2047 to 2047 is under"),
        ({"range_min": 3600, "range_max": 1500}, "elbow_flex: .* crosses the encoder's wrap"),
        ({"range_min": 0, "range_max": 4095}, "elbow_flex: .* crosses the encoder's wrap"),
        ({"range_min": -300}, "elbow_flex.range_min: .* greater than or equal to 0"),
        ({"range_max": 4400}, "elbow_flex.range_max: .* less than 4096"),
        ({"homing_offset": 2048}, "elbow_flex.homing_offset: .* 2047"),
        ({"id": 2}, "shoulder_lift shares the id 2"),
        ({"id": 3.5}, "elbow_flex.id: .* whole number"),
        ({"drive_mode": 7}, "elbow_flex.drive_mode: allowed: 0 or 1"),
        (None, "elbow_flex is missing"),
    ],
)
def test_a_bad_calibration_is_refused_by_joint_before_any_port_is_opened(tmp_path, change, message):
    fields = lerobot_fields()
    joint = fields.pop("elbow_flex")
    path = written(tmp_path, fields | ({"elbow_flex": joint | change} if change else {}))
    for command in ("doctor", "setup"):
        options = ["--calibration", str(path), "--rig", str(tmp_path / "rig.yaml")]
        with pytest.raises(InputError, match=f"arm.json: .*{message}"):
            CliRunner().invoke(deixis, [command, *options], catch_exceptions=False)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"homing_offset": [1], "start_pos": [2], "motor_names": ["gripper"]}', "old list format"),
        ("[]", "one object for each joint"),
        ('{"gripper": {}, "gripper": {}}', "given twice"),
        ("[" * 100_000, "not a calibration in JSON"),
        (" " * 300_000, "larger than"),
        ("", "not a calibration in JSON"),
    ],
    ids=lambda text: text[:12],
)
def test_a_file_of_another_kind_is_named_as_such(tmp_path, text, message):
    (tmp_path / "arm.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_calibration(tmp_path / "arm.json")


def test_a_version_1_rig_file_opens_and_is_saved_unchanged(tmp_path):
    (tmp_path / "rig.yaml").write_text(VERSION_1)
    rig = load_rig(tmp_path / "rig.yaml")
    assert (rig.layout.cube_mm, rig.arm.joints["gripper"].sign) == (30, -1)
    assert rig.camera.empty_scene == tmp_path / "rig-empty.png"
    save_rig(rig, tmp_path / "copy" / "rig.yaml")
    assert load_rig(tmp_path / "copy" / "rig.yaml") == rig


def test_with_no_path_the_users_own_rig_is_used(tmp_path):
    with pytest.raises(InputError, match="run `deixis setup` first"):
        load_rig()
    assert default_rig_path().is_relative_to(tmp_path)
    save_rig(load_profile("ideal").rig, default_rig_path())
    assert load_rig("") == load_profile("ideal").rig


def test_the_hardware_profile_is_a_rig_file():
    assert load_rig(data_path("hardware", "so101.yaml")).arm.slow_moves > 0


@pytest.mark.parametrize("typed", ["light blue,red", "red, Light Blue"])
def test_a_colour_of_two_words_is_not_taken_for_two(typed):
    with pytest.raises(click.BadParameter, match="such as red or light-blue"):
        deixis.main(["setup", "--colours", typed], standalone_mode=False)
