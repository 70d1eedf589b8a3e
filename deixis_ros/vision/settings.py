"""The camera section of a rig file."""

import math
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from deixis_ros.errors import one_of
from deixis_ros.files import Settings
from deixis_ros.world.scene import COLOURS

Channel = Annotated[int, Field(ge=0, le=255)]
Rgb = tuple[Channel, Channel, Channel]
Pixels = Annotated[int, Field(ge=240, le=4096)]


class Intrinsics(Settings):
    """A pinhole with OpenCV's radial distortion, for pictures of `size` (width, height)."""

    size: tuple[Pixels, Pixels]
    focal_px: float = Field(gt=50.0)
    centre_px: tuple[float, float]
    distortion: tuple[float, float] = (0.0, 0.0)  # k1, k2

    @classmethod
    def ideal(
        cls, size: tuple[int, int] = (640, 480), vertical_fov_deg: float = 45.0
    ) -> "Intrinsics":
        width, height = size
        focal_px = height / 2 / math.tan(math.radians(vertical_fov_deg) / 2)
        return cls(size=size, focal_px=focal_px, centre_px=((width - 1) / 2, (height - 1) / 2))

    def resized(self, size: tuple[int, int]) -> "Intrinsics":
        """For pictures scaled to the height of `size`, and cropped or widened evenly."""
        scale = size[1] / self.size[1]
        across, down = (
            (centre - (old - 1) / 2) * scale + (new - 1) / 2
            for centre, old, new in zip(self.centre_px, self.size, size, strict=True)
        )
        scaled = {"size": size, "focal_px": self.focal_px * scale, "centre_px": (across, down)}
        return self.model_copy(update=scaled)


class CameraSettings(Settings):
    """Where pictures come from, and what set-up has learned about them."""

    # A device number, a device path, a stream URL, or a ROS image topic as `ros:/name`.
    source: str = Field(default="0", min_length=1, coerce_numbers_to_str=True)
    size: tuple[Pixels, Pixels] = (640, 480)  # asked of a device; a stream has its own
    lens: Intrinsics | None = None  # without one, it is estimated from the mat in the first picture
    colours: dict[str, Rgb] = Field(default_factory=dict)  # the cubes', if the mat were white
    empty_scene: Path | None = None  # a picture of the resting arm with no cube in view

    @field_validator("colours")
    @classmethod
    def _name_cube_colours(cls, colours: dict[str, Rgb]) -> dict[str, Rgb]:
        return {one_of(name, COLOURS, "colour"): rgb for name, rgb in colours.items()}
