"""What only the simulated camera knows: its true lens and pose, its flaws, and the room."""

from typing import Literal

from pydantic import Field

from deixis_ros.files import Settings
from deixis_ros.vision.settings import Intrinsics, Rgb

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
    seed: int = Field(default=0, ge=0)  # of the table's grain and the clutter


class CameraTruth(Settings):
    """The simulated camera and its surroundings. Positions are in the mat frame."""

    lens: Intrinsics = Intrinsics.ideal()
    position_m: Point = (0.620, 0.0, 0.300)
    aim_m: Point = (0.240, 0.0, 0.120)
    roll_deg: float = 0.0
    exposure: float = Field(default=1.0, ge=0.0, le=2.0)
    blur_px: float = Field(default=0.0, ge=0.0, le=5.0)
    noise: float = Field(default=0.7, ge=0.5, le=30.0)  # in grey levels; none would seem frozen
    jpeg_quality: int | None = Field(default=None, ge=10, le=100)
    room: Room = Room()
