"""The camera section of a rig file."""

import math
from pathlib import Path
from typing import Annotated

from pydantic import Field

from deixis_ros.files import Settings
from deixis_ros.world.palette import MAX_COLOURS, STANDARD, ColourName, Rgb

Pixels = Annotated[int, Field(ge=240, le=4096)]

MAX_LAG_S = 3.0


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
    focus: int | None = Field(default=None, ge=0)  # a device's own value; else it focuses anew
    lag_s: float = Field(default=0.0, ge=0.0, le=MAX_LAG_S)  # by which pictures trail the table
    lens: Intrinsics | None = None  # without one, it is estimated from the mat in the first picture
    # The cubes' sides, if the mat were white.
    colours: dict[ColourName, Rgb] = Field(default_factory=dict, max_length=MAX_COLOURS)
    empty_scene: Path | None = None  # a picture of the resting arm with no cube in view

    @property
    def colour_names(self) -> tuple[str, ...]:
        """Those measured. If they are all standard ones, the other standard ones are assumed."""
        assumed = STANDARD.names if set(self.colours) <= set(STANDARD.names) else ()
        return tuple(dict.fromkeys([*self.colours, *assumed]))
