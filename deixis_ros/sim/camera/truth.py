"""What only the simulated camera knows: its true intrinsics and pose, its flaws, and the room."""

from typing import Literal

from pydantic import Field

from deixis_ros.files import Settings
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.world.palette import Rgb

Point = tuple[float, float, float]


class Room(Settings):
    """The table and the light."""

    table: Literal["plain", "wood", "cloth", "stone"] = "wood"
    table_colour: Rgb = (205, 170, 128)
    clutter: int = Field(default=0, ge=0, le=20)  # things that stand behind the mat
    lamp_direction: Point = (0.45, 0.6, 1.0)  # towards the lamp
    lamp_colour: Rgb = (255, 252, 245)
    shadow: float = Field(default=0.3, ge=0.0, le=0.7)  # the share of the light that is direct
    glare: float = Field(default=0.0, ge=0.0, le=1.0)  # how much of the lamp shiny surfaces mirror
    bounce: float = Field(default=0.0, ge=0.0, le=1.0)  # the table's share of the sides' light
    softness: float = Field(default=1.0, ge=0.3, le=10.0)  # of the shadows' edges
    contact_shadow: float = Field(default=0.0, ge=0.0, le=0.7)  # how dark the table is at a foot
    grain: float = Field(default=0.0, ge=0.0, le=0.5)  # how unevenly things are painted
    bevel: float = Field(default=0.07, ge=0.0, le=0.3)  # of a box, as a share of its half width
    bevel_shade: float = Field(default=0.9, ge=0.3, le=1.5)
    seed: int = Field(default=0, ge=0)  # of the table's grain and the clutter


class CameraTruth(Settings):
    """The simulated camera and its surroundings. Positions are in the mat frame."""

    lens: Intrinsics = Intrinsics.ideal()
    position_m: Point = (0.620, 0.0, 0.300)
    aim_m: Point = (0.240, 0.0, 0.120)
    roll_deg: float = 0.0
    mat_scale: float = Field(default=1.0, ge=0.9, le=1.1)  # as it was printed
    exposure: float = Field(default=1.0, ge=0.0, le=2.0)
    blur_px: float = Field(default=0.0, ge=0.0, le=5.0)
    sharpening: float = Field(default=0.0, ge=0.0, le=2.0)
    noise: float = Field(default=0.7, ge=0.5, le=30.0)  # in grey levels; none would seem frozen
    jpeg_quality: int | None = Field(default=None, ge=10, le=100)
    room: Room = Room()
