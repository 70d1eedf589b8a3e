"""What set-up learns about the user's own cubes."""

import cv2
import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.vision.camera_calibration import MatTracker
from deixis_ros.vision.colours import VIVID, WHITE, likeliest, likeness, palette_of, saturation
from deixis_ros.vision.settings import Intrinsics, Rgb
from deixis_ros.vision.survey import ProjectedMat
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import COLOURS

LEAST_SATURATION = 0.35


def learn_colours(image: np.ndarray, lens: Intrinsics | None, layout: Layout) -> dict[str, Rgb]:
    """The colours of the cubes that lie on the slots, each under the name nearest in hue."""
    view = MatTracker(lens).locate(image)
    if view is None or not (projection := ProjectedMat(view, layout)).sees_every_cell():
        raise DeixisError("the camera must see the mat's markers, every slot and the resting hand")
    picture, usual = projection.balanced(image), palette_of({})
    learned: dict[str, Rgb] = {}
    for slot, (centre, _, forward, _) in enumerate(projection.frames[: layout.slots, 0]):
        side = round(projection.cube_px / 2)
        patch = cv2.getRectSubPix(picture, (side, side), (centre[0], centre[1] + forward[1]))
        blue, green, red = np.median(patch.reshape(-1, 3), axis=0) / WHITE
        if saturation(bgr := (blue, green, red)) < LEAST_SATURATION:
            continue
        name = COLOURS[colour := likeliest(usual, bgr)]
        if name in learned and likeness(palette_of(learned), colour, bgr, VIVID) < 0.5:
            raise DeixisError(f"the cube on slot {slot} is a second kind of {name}: use only one")
        scale = 255 / max(*bgr, 1.0)
        learned.setdefault(name, (round(red * scale), round(green * scale), round(blue * scale)))
    if not learned:
        raise DeixisError(f"no cube lies on a slot; allowed colours: {', '.join(COLOURS)}")
    return learned
