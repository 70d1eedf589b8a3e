"""The rig file: all that the nodes may know about one arm, mat and camera."""

from pathlib import Path
from typing import Literal, TypeVar

from platformdirs import user_config_path

from deixis_ros.arm.settings import ArmSettings
from deixis_ros.errors import InputError
from deixis_ros.files import Settings, read_settings, write_yaml
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.world.layout import Layout


class Rig(Settings):
    version: Literal[1] = 1
    layout: Layout = Layout()
    arm: ArmSettings
    camera: CameraSettings = CameraSettings()


RigT = TypeVar("RigT", bound=Rig)


def default_rig_path() -> Path:
    """Where `deixis setup` writes the rig file, and where the other commands look for it."""
    return user_config_path("deixis_ros") / "rig.yaml"


def load_rig(path: Path | str | None = None) -> Rig:
    """A rig file; with no path, this user's own."""
    if not path and not default_rig_path().exists():
        raise InputError(f"there is no rig file at {default_rig_path()}; run `deixis setup` first")
    return read_rig(Path(path or default_rig_path()).expanduser(), Rig)


def read_rig(path: Path, model: type[RigT]) -> RigT:
    """A rig file, with the files that it names found from its own folder."""
    rig, folder = read_settings(path, model), path.resolve().parent
    if rig.arm.ros2_control:
        arm = rig.arm.model_copy(update={"ros2_control": rig.arm.ros2_control.found_from(folder)})
        rig = rig.model_copy(update={"arm": arm})
    if rig.camera.empty_scene is None:
        return rig
    picture = folder / rig.camera.empty_scene
    return rig.model_copy(update={"camera": rig.camera.model_copy(update={"empty_scene": picture})})


def save_rig(rig: Rig, path: Path) -> None:
    write_yaml(path, rig.model_dump(mode="json", exclude_none=True))
