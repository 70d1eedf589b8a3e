"""A profile of a simulated rig: a rig file, plus a section that only the simulator reads."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from deixis_ros.errors import InputError
from deixis_ros.files import Settings
from deixis_ros.paths import data_path
from deixis_ros.rig import Rig, RigT, read_rig
from deixis_ros.sim.camera.truth import CameraTruth
from deixis_ros.world.palette import STANDARD, Palette

JointName = Literal[
    "shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"
]
Shift = Annotated[float, Field(ge=-50.0, le=50.0)]
Slight = Annotated[float, Field(ge=-5.0, le=5.0)]


class Servos(Settings):
    """How the six servos and their wire behave."""

    backlash_deg: float = Field(default=0.0, ge=0.0, le=5.0)
    sag_deg_per_nm: float = Field(default=0.0, ge=0.0, le=10.0)
    static_friction_deg: float = Field(default=0.0, ge=0.0, le=2.0)  # the error that breaks it
    bad_frames: float = Field(default=0.0, ge=0.0, le=1.0)  # the share with a bit flipped
    calibrated: bool = True  # if not, offsets and limits are as they leave the factory
    # Accounts of real servos differ on these three.
    torque_at_power_up: bool = False
    rushes_to_stale_goal: bool = False  # when torque is switched on without a new goal
    overload_needs_power_cycle: bool = False


class Simulator(Settings):
    """The truth, given as its difference from what the rig file says."""

    zero_errors_deg: dict[JointName, Shift] = Field(default_factory=dict)
    reversed: tuple[JointName, ...] = ()
    base_shift_mm: tuple[Shift, Shift] = (0.0, 0.0)
    base_tilt_deg: tuple[Slight, Slight] = (0.0, 0.0)  # about x and y
    link_errors_mm: dict[JointName, tuple[Slight, Slight, Slight]] = Field(default_factory=dict)
    flex_deg_per_nm: float = Field(default=0.0, ge=0.0, le=5.0)  # beyond the encoders
    horn_play_deg: float = Field(default=0.0, ge=0.0, le=5.0)  # beyond the encoders
    drift_deg: dict[JointName, Slight] = Field(default_factory=dict)  # the swing, over an hour
    crooked: bool = False  # the errors that this section leaves at zero are drawn from the seed
    scatter: bool = False  # the cubes start anywhere in reach, turned anyhow
    feetech_drives: bool = False  # behind ros2_control: an SO-101's servos, not stiff drives
    trouble_every: int = Field(default=0, ge=0)  # moves; 0 for never
    servos: Servos = Servos()
    camera: CameraTruth = CameraTruth()


class Profile(Rig):
    simulator: Simulator = Simulator()

    @property
    def rig(self) -> Rig:
        """What the nodes may know."""
        return Rig(layout=self.layout, arm=self.arm, camera=self.camera)

    def rig_at(self, port: str, source: str) -> Rig:
        """The same, for a virtual rig that is served at this port and camera address."""
        arm = self.arm.model_copy(update={"port": port})
        camera = self.camera.model_copy(update={"source": source})
        return Rig(layout=self.layout, arm=arm, camera=camera)


def with_palette(rig: RigT, palette: Palette) -> RigT:
    """As if set-up had measured simulated cubes in these paints. The standard ones are assumed."""
    colours = {}
    if palette != STANDARD:
        from deixis_ros.vision.colours import shaded, too_alike

        colours = {name: shaded(rgb) for name, rgb in zip(*palette, strict=True)}
        if pair := too_alike(colours):
            raise InputError(f"a camera cannot tell {' from '.join(pair)}; give other `colours:`")
    return rig.model_copy(update={"camera": rig.camera.model_copy(update={"colours": colours})})


def load_profile(name_or_path: str | Path) -> Profile:
    """A built-in profile or a file. A plain rig file gives a flawless rig of its description."""
    built_in = {path.stem: path for path in sorted(data_path("sim").glob("*.yaml"))}
    path = built_in.get(str(name_or_path).strip().lower(), Path(name_or_path).expanduser())
    if not path.exists():
        raise InputError(f"unknown rig '{name_or_path}'; allowed: {', '.join(built_in)} or a file")
    profile = read_rig(path, Profile)
    _ = profile.arm.model  # one that does not fit its URDF is refused now
    return profile
