"""The camera's part of the set-up: its lens and its place."""

from collections.abc import Callable

import numpy as np

from deixis_ros.calibration.person import Person
from deixis_ros.errors import DeixisError
from deixis_ros.vision.camera_calibration import (
    MARKERS_NEEDED,
    MatTracker,
    calibrate_intrinsics,
    find_markers,
)
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.vision.survey import ProjectedMat
from deixis_ros.world.layout import Layout

Picture = Callable[[], np.ndarray]  # takes one, after the call

TRIES = 4
PLACES = {
    "left": "from its left",
    "right": "from its right",
    "above": "from high above its front edge",
    "near": "from the front, so near that it fills the picture",
}
HOME = (
    "Fix the camera for good: facing the arm, about 60 cm from its base and 30 cm high, and aimed "
    "10 cm above the middle of the slots."
)


def find_lens(picture: Picture, person: Person, layout: Layout) -> tuple[Intrinsics, float]:
    """The lens and its RMS error in pixels. The camera ends up in its place."""
    images = [
        _insist(
            picture, person, place, f"Rest the camera where it sees the mat {words}.", _few_markers
        )
        for place, words in PLACES.items()
    ]
    lens, _ = calibrate_intrinsics(images)
    images.append(_insist(picture, person, "home", HOME, lambda i: view_fault(i, lens, layout)))
    return calibrate_intrinsics(images)


def view_fault(image: np.ndarray, lens: Intrinsics | None, layout: Layout) -> str:
    """Why the arm cannot be run by this picture, or nothing."""
    view = MatTracker(lens).locate(image)
    if view is None:
        return _few_markers(image) or "the markers do not fit the lens; tape the mat down flat"
    if not ProjectedMat(view, layout).sees_every_cell():
        return "the picture misses a slot or the resting hand; move the camera back, or aim higher"
    return ""


def _few_markers(image: np.ndarray) -> str:
    if (seen := len(find_markers(image))) > MARKERS_NEEDED:
        return ""
    needed = MARKERS_NEEDED + 1
    return f"the camera sees {seen} of the mat's markers and needs {needed}; check aim and light"


def _insist(
    picture: Picture, person: Person, place: str, words: str, fault_of: Callable[[np.ndarray], str]
) -> np.ndarray:
    fault = ""
    for _ in range(TRIES):
        person.ask("camera", f"Not yet: {fault}. {words}" if fault else words, place=place)
        image = picture()
        if not (fault := fault_of(image)):
            return image
    raise DeixisError(fault)
