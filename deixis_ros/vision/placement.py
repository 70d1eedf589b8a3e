"""Whether the mat can be read from where the camera stands and, if not, which way to move it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.vision.camera_calibration import MARKERS_NEEDED, search_markers
from deixis_ros.vision.projection import ProjectedMat
from deixis_ros.vision.reading import Doubt, Reading


class Limits(NamedTuple):
    """Angles are seen from the middle of the slots' arc."""

    aside_deg: float
    lowest_deg: float
    highest_deg: float
    cube_px: float


# Set-up holds the camera to ADVISED, which leaves room for a bump before a run stops at WORKABLE.
ADVISED, WORKABLE = Limits(32, 18, 53, 17), Limits(38, 14, 60, 14)
LEAST_CHROMA = 4  # grey levels between the channels of the most colourful pixel
MIRRORED = "the picture is mirrored: turn off mirroring in the camera's settings or its app"


def pose_fault(projection: ProjectedMat, limits: Limits = WORKABLE) -> str:
    """Why the stacks cannot be read from this pose, and what to do; or nothing."""
    x, y, z = projection.view.position - (projection.layout.radius_m, 0, 0)
    aside, up = math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))
    angles = "20 to 50 work"
    if up > limits.highest_deg:
        return (
            f"the camera looks down at {up:.0f} degrees, where the top cubes hide the rest "
            f"({angles}): move it lower, and further in front of the arm"
        )
    if abs(aside) > limits.aside_deg:
        way = "left" if aside > 0 else "right"
        return (
            f"the camera stands {abs(aside):.0f} degrees to one side, where stacks hide each other "
            f"(up to 30 work): facing the arm, move it to your {way}"
        )
    if up < limits.lowest_deg:
        return f"the camera looks down at only {up:.0f} degrees ({angles}): raise it"
    if not projection.sees_every_cell():
        return f"some slots or the resting hand are out of view: {_reframing(projection)}"
    if projection.cube_px < limits.cube_px:
        return f"a cube is only {projection.cube_px:.0f} pixels wide: move the camera nearer"
    return ""


def colour_fault(image: np.ndarray) -> str:
    blue, green, red = cv2.split(image[::16, ::16])
    if max(cv2.absdiff(blue, green).max(), cv2.absdiff(red, green).max()) >= LEAST_CHROMA:
        return ""
    return "the picture has no colour: use a colour camera, and turn off its night or mono mode"


def why_no_mat(image: np.ndarray) -> str:
    """For a picture in which the mat could not be located."""
    if len(search_markers(cv2.flip(image, 1))) >= MARKERS_NEEDED:
        return MIRRORED
    if len(search_markers(image)) >= MARKERS_NEEDED:
        return "the markers do not fit the camera's intrinsics: tape the mat down flat"
    return "too few of the mat's markers show: uncover them, or aim the camera at the mat"


def cannot_work(reading: Reading) -> bool:
    """Whether the camera itself is at fault, and not the light or something in the way."""
    located = reading.view is not None
    return reading.doubt is Doubt.NO_MAT and (located or reading.reason == MIRRORED)


def _reframing(projection: ProjectedMat) -> str:
    pixels, margin = projection.cell_pixels, 1.5 * projection.cube_px
    if (np.ptp(pixels, axis=0) + margin > projection.size).any():
        return "move the camera back"
    # In the room's directions rather than the picture's, which may be turned.
    view = projection.working
    wanted = view.rays((pixels.min(axis=0) + pixels.max(axis=0)) / 2)
    turn = wanted / np.linalg.norm(wanted) - view.rotation[2]
    leftward = np.cross(view.rotation[2], turn)[2]
    if abs(turn[2]) > abs(leftward):
        return f"aim {'higher' if turn[2] > 0 else 'lower'}"
    return f"turn the camera to its {'left' if leftward > 0 else 'right'}"
