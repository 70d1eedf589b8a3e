import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from deixis_ros.calibration.doctor import check_calibration, check_reach, check_rig, check_ros
from deixis_ros.calibration.person import RemotePerson
from deixis_ros.cli.cameras import open_camera
from deixis_ros.sim.stream import serving
from tests.arm.bench import bench_of, profile_with
from tests.calibration.files import lerobot_fields

DEIXIS = [sys.executable, "-m", "deixis_ros"]


@pytest.mark.parametrize(
    ("fault", "name", "level", "words"),
    [
        ("unplug", "port", "fail", "no such port"),
        ("loose-cable:gripper", "servos", "fail", "check the power supply and the cable"),
        ("wrong-supply", "gripper", "fail", "the supply gives 12.0 V"),
        ("other-arm", "elbow_flex", "fail", "run `deixis setup` again"),
        ("overload", "gripper", "fail", "reports overload"),
        ("hot", "shoulder_lift", "warn", "58 C"),
        ("old-firmware", "servos", "warn", "update all to 3.10"),
    ],
)
def test_a_fault_is_named_with_its_fix_and_nothing_is_written(fault, name, level, words):
    with bench_of() as bench, serving(bench.rig.frame) as url:
        bench.rig.frame()
        bench.inject(fault)
        checks = list(check_rig(bench.rig.profile.rig_at(bench.rig.port, url), open_camera))
        assert bench.writes() == []
    assert any(check[:2] == (name, level) and words in check.detail for check in checks)
    assert checks[-1][:2] == ("mat", "ok")


def test_a_camera_that_misses_the_hand_fails():
    profile = profile_with(simulator={"camera": {"aim_m": [0.3, 0.0, 0.0]}})
    with bench_of(profile) as bench, serving(bench.rig.frame) as url:
        bench.rig.frame()
        *_, mat = check_rig(profile.rig_at(bench.rig.port, url), open_camera)
    assert mat.level == "fail"
    assert "aim higher" in mat.detail


def test_a_short_range_fails_the_reach():
    joints = profile_with().model_dump()["arm"]["joints"]
    joints["wrist_flex"] |= {"range_min": 1400, "range_max": 2700}
    check = check_reach(profile_with(arm={"joints": joints}).rig)
    assert check.level == "fail"
    assert "wrist_flex would have to turn to 84 degrees" in check.detail


def test_a_calibration_with_a_short_sweep_fails_by_the_joints_name(tmp_path):
    fields = lerobot_fields()
    (tmp_path / "whole.json").write_text(json.dumps(fields))
    fields["wrist_flex"] |= {"range_min": 900, "range_max": 2880}
    (tmp_path / "short.json").write_text(json.dumps(fields))
    assert {check.level for check in check_calibration(tmp_path / "whole.json")} == {"ok"}
    *_, check = check_calibration(tmp_path / "short.json")
    assert check[:2] == ("wrist_flex", "fail")
    assert "swept short" in check.detail


def test_wheels_beside_a_sourced_ros_fail(tmp_path):
    pytest.importorskip("rclpy")
    if check_ros({}).level != "ok":
        pytest.skip("ROS is not installed from wheels")
    assert check_ros({"AMENT_PREFIX_PATH": str(tmp_path)}).level == "ok"  # a workspace alone
    packages = tmp_path / "share/ament_index/resource_index/packages"
    packages.mkdir(parents=True)
    (packages / "rclpy").touch()
    assert (
        f"mixed with the ROS sourced from {tmp_path}"
        in check_ros({"AMENT_PREFIX_PATH": str(tmp_path)}).detail
    )


@pytest.mark.parametrize(("faults", "status"), [([], 0), (["--fault", "wrong-supply"], 1)])
def test_the_commands_work_together(tmp_path, faults, status):
    rig = tmp_path / "virtual.yaml"
    command = [*DEIXIS, "virtual-rig", "--json", "--out", rig, *faults]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as served:
        try:
            ready = json.loads(served.stdout.readline())
            assert ready["camera"].startswith("http://127.0.0.1:")
            assert RemotePerson(ready["hands"]).ask("agree", "Ready?")
            doctor = subprocess.run(
                [*DEIXIS, "doctor", "--rig", rig, "--json"], capture_output=True
            )
        finally:
            served.send_signal(signal.SIGINT)
        assert "Traceback" not in served.communicate()[1]
    assert (doctor.returncode, json.loads(doctor.stdout)["ok"]) == (status, not status)
    assert served.returncode == 0
    assert not rig.exists()
    assert not Path(ready["port"]).parent.exists()
