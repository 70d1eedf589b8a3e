"""The camera's part of the set-up: its pose, its focus, its lag and its intrinsics."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from deixis_ros.calibration.person import Person, insist
from deixis_ros.errors import DeixisError
from deixis_ros.vision import drawing, placement
from deixis_ros.vision.camera_calibration import (
    MARKERS_NEEDED,
    calibrate_intrinsics,
    search_markers,
)
from deixis_ros.vision.pictures import write_picture
from deixis_ros.vision.projection import ProjectedMat
from deixis_ros.vision.settings import MAX_LAG_S, CameraSettings, Intrinsics
from deixis_ros.vision.sources.camera import Camera, is_device
from deixis_ros.vision.tracking import MatTracker
from deixis_ros.world.layout import Layout

Picture = Callable[[], np.ndarray]  # takes one, after the call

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
STILL_S = 0.7  # a picture that stays the same for this long shows the arm at rest
MOVED_BLOCKS = 3  # of 80 x 60, that must change for a movement to count
LAG_FACTOR, LAG_MARGIN_S = 1.25, 0.2  # a stream's lag varies, and a move's end is hard to see


def place_camera(
    picture: Picture,
    person: Person,
    intrinsics: Intrinsics | None,
    layout: Layout,
    show: Callable[[Path], None],
) -> None:
    """Show what the camera sees and, until that will do, say which way to move it."""

    def fault() -> str:
        found, path = check_view(picture(), intrinsics, layout)
        if path:
            show(path)
        return found

    if found := fault():
        insist(person, "camera", HOME, fault, found, place="home")


def check_view(
    image: np.ndarray, intrinsics: Intrinsics | None, layout: Layout
) -> tuple[str, Path | None]:
    """Why the arm cannot be run by this picture, if so, and a file that shows what must be seen."""
    view, picture = MatTracker(intrinsics).locate(image), image
    if view is None:
        fault = placement.why_no_mat(image)
    else:
        fault = placement.pose_fault(ProjectedMat(view, layout), placement.ADVISED)
        fault = fault or placement.colour_fault(image) or _few_markers(image)
        picture = drawing.with_cells(image, view, layout)
    path = user_cache_path("deixis_ros") / "view.jpg"
    try:
        write_picture(path, drawing.caption(picture.copy(), fault or "every cell is in view"))
    except (DeixisError, OSError):  # a read-only home is no fault of the camera
        return fault, None
    return fault, path


def settle_focus(settings: CameraSettings) -> CameraSettings:
    """With the value at which a device's autofocus comes to rest. The device must not be open."""
    if not is_device(settings.source):
        return settings
    with closing(Camera(settings.model_copy(update={"focus": None}))) as camera:
        camera.frame()
        return settings.model_copy(update={"focus": camera.focus})


def measure_lag(picture: Picture, move: Callable[[], object]) -> float | None:
    """How long to wait for a picture that shows a move's end, or None if no move showed."""
    before = _thumbnail(picture())
    move()
    ended_s = time.monotonic()
    rest, lag_s = _thumbnail(picture()), 0.0
    while (asked_s := time.monotonic() - ended_s) < MAX_LAG_S + STILL_S:
        if _differ(now := _thumbnail(picture()), rest):
            rest, lag_s = now, asked_s
        elif asked_s - lag_s > STILL_S and _differ(rest, before):
            break
        time.sleep(0.05)
    if not _differ(rest, before):
        return None
    if (wait_s := LAG_FACTOR * lag_s + LAG_MARGIN_S) > MAX_LAG_S:
        raise DeixisError(
            f"the picture still changed {lag_s:.1f} s after the arm had stopped: keep out of view "
            "and, if the stream lags that much, lower its size or use a cable"
        )
    return round(wait_s, 2) if lag_s else 0.0


def delayed(picture: Picture, lag_s: float) -> Picture:
    """A camera that was opened before its lag was known, made to wait it out."""

    def take() -> np.ndarray:
        time.sleep(lag_s)
        return picture()

    return take


def find_intrinsics(picture: Picture, person: Person) -> tuple[Intrinsics, float]:
    """From the mat at several angles, with their RMS error in pixels."""
    images: list[np.ndarray] = []

    def fault() -> str:
        images[-1] = picture()
        return _few_markers(images[-1])

    for place, words in PLACES.items():
        images.append(np.zeros(0))
        insist(
            person, "camera", f"Rest the camera where it sees the mat {words}.", fault, place=place
        )
    person.ask("camera", HOME, place="home")
    return calibrate_intrinsics([*images, picture()])


def _few_markers(image: np.ndarray) -> str:
    if (seen := len(search_markers(image))) > MARKERS_NEEDED:
        return ""
    if seen < MARKERS_NEEDED:
        return placement.why_no_mat(image)
    return f"the camera sees only {seen} of the mat's markers; check aim and light"


def _thumbnail(image: np.ndarray) -> np.ndarray:
    """Small enough to average noise away, and free of changes in exposure."""
    small = cv2.resize(image, (80, 60), interpolation=cv2.INTER_AREA)
    return small / max(small.mean(), 1.0)


def _differ(one: np.ndarray, other: np.ndarray) -> bool:
    return bool((np.abs(one - other).max(axis=2) > 0.12).sum() >= MOVED_BLOCKS)
