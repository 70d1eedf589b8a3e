"""How far a set-up has come. It is on disk after each step, so an interrupted set-up resumes."""

from pathlib import Path
from typing import Any, Literal

from deixis_ros.arm.settings import ArmSettings
from deixis_ros.errors import InputError
from deixis_ros.files import Settings, read_settings, write_yaml
from deixis_ros.rig import load_rig
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.world.layout import Layout
from deixis_ros.world.palette import ColourName

Part = Literal["servos", "arm", "camera", "cubes"]


class Draft(Settings):
    """Each step is skipped if its result is here."""

    version: Literal[2] = 2
    redo: Part | None = None
    layout: Layout = Layout()
    port: str = ""
    camera: CameraSettings | None = None
    arm: ArmSettings | None = None
    pinch: tuple[int, int, int, int, int, int] | None = None  # ticks
    colours: tuple[ColourName, ...] = ()  # to ask for; else the rig's own or the standard ones
    fitted: bool = False  # whether `arm` has its signs, trims and base


def draft_path(rig_path: Path) -> Path:
    return rig_path.with_name(f"{rig_path.stem}.draft.yaml")


def save_draft(draft: Draft, rig_path: Path) -> None:
    write_yaml(draft_path(rig_path), draft.model_dump(mode="json", exclude_none=True))


def starting_draft(
    rig_path: Path,
    layout: Layout | None = None,
    port: str | None = None,
    source: str | None = None,
    calibration: ArmSettings | None = None,
    redo: Part | None = None,
    restart: bool = False,
    colours: tuple[str, ...] = (),
) -> Draft:
    """The draft on disk or a new one, less whatever the values given now make stale."""
    if behind_ros := _is_behind_ros(rig_path):
        if calibration or redo in ("servos", "arm"):
            raise InputError(
                f"{rig_path}: ros2_control calibrates this arm; allowed: --redo camera or cubes"
            )
        redo = redo or "camera"
    draft = None if restart else _interrupted(rig_path)
    if draft is None or (redo and redo != draft.redo):
        draft = _to_redo(rig_path, redo) if redo else Draft()
    elif calibration and draft.arm and _same_servos(calibration, draft.arm):
        calibration = None
    update: dict[str, Any] = {"port": port or draft.port, "colours": colours or draft.colours}
    if layout and layout != draft.layout:
        update |= {"layout": layout, "pinch": None, "fitted": behind_ros}  # on a new mat
    if source and not (draft.camera and draft.camera.source == source):
        update |= {"camera": CameraSettings(source=source)}
    if calibration:
        update |= {"arm": calibration, "pinch": None, "fitted": False}
    return draft.model_copy(update=update)


def _is_behind_ros(rig_path: Path) -> bool:
    try:
        return bool(load_rig(rig_path).arm.ros2_control)
    except InputError:
        return False


def _interrupted(rig_path: Path) -> Draft | None:
    try:
        return read_settings(draft_path(rig_path), Draft)
    except InputError:  # there is none, or it is of an older release
        return None


def _to_redo(rig_path: Path, part: Part) -> Draft:
    if part == "servos" and not rig_path.exists():
        return Draft(redo=part)
    rig = load_rig(rig_path)
    camera = rig.camera.model_copy(update={"lens": None}) if part == "camera" else rig.camera
    return Draft(
        redo=part,
        layout=rig.layout,
        port=rig.arm.port,
        camera=camera,
        arm=None if part == "servos" else rig.arm,
        fitted=part in ("camera", "cubes"),
    )


def _same_servos(given: ArmSettings, drafted: ArmSettings) -> bool:
    """The set-up may since have swept a joint again, or re-centred the roll."""
    return all(
        joint.homing_offset == drafted.joints[name].homing_offset
        for name, joint in given.joints.items()
        if name != "wrist_roll"
    )
