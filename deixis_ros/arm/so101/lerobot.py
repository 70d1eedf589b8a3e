"""LeRobot's calibration files."""

import json
import os
from pathlib import Path
from typing import Any

from deixis_ros.arm.settings import ArmSettings
from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, read_bounded, with_tidy_keys

FOLDERS = ("so_follower", "so101_follower", "so100_follower")
OLD_KEYS = {"start_pos", "end_pos", "motor_names", "calib_mode"}


def find_calibrations() -> list[Path]:
    """The followers' files, in the folder where LeRobot keeps them."""
    hub = Path(os.environ.get("HF_HOME", "~/.cache/huggingface"))
    home = Path(os.environ.get("HF_LEROBOT_HOME", hub / "lerobot"))
    root = Path(os.environ.get("HF_LEROBOT_CALIBRATION", home / "calibration")).expanduser()
    return [path for name in FOLDERS for path in sorted(root.glob(f"robots/{name}/*.json"))]


def read_calibration(path: Path) -> ArmSettings:
    """A checked calibration, with no signs or trims yet."""
    joints = _read_json(path)
    if not isinstance(joints, dict):
        raise InputError(f"{path}: expected one object for each joint, as LeRobot writes")
    if OLD_KEYS & joints.keys() or any(isinstance(value, list) for value in joints.values()):
        raise InputError(
            f"{path}: this is the old list format, from before mid-2025, which has another zero; "
            "calibrate again, with `deixis setup` or a newer LeRobot"
        )
    for name, joint in joints.items():
        # LeRobot's angles ignore it too. The set-up finds each joint's direction itself.
        if isinstance(joint, dict) and joint.pop("drive_mode", 0) not in (0, 1):
            raise InputError(f"{path}: joints.{name}.drive_mode: allowed: 0 or 1")
    return check_settings({"joints": joints}, ArmSettings, str(path))


def _read_json(path: Path) -> Any:
    data = read_bounded(path)
    try:
        return json.loads(data, object_pairs_hook=with_tidy_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a calibration in JSON: {error}") from None
