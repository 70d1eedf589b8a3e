"""Finding the mat's markers, and from them the camera's pose and intrinsics."""

from collections.abc import Container, Sequence

import cv2
import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.vision import mat
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.settings import Intrinsics

Markers = dict[int, np.ndarray]  # the four corners of each marker, in pixels

MARKERS_NEEDED = 3
VIEWS_FOR_FULL_INTRINSICS = 4
# A marker this far from where the others put it is half hidden, or not ours.
MISFIT = 0.004  # of the picture's height


def find_markers(
    image: np.ndarray, wanted: Container[int] = mat.MARKER_CENTRES, blur: float = 0.6
) -> Markers:
    """The markers that show in a BGR picture, by default the mat's."""
    scale = min(image.shape[:2]) / 480
    options = cv2.aruco.DetectorParameters()
    options.adaptiveThreshWinSizeMin = options.adaptiveThreshWinSizeStep = round(12 * scale) + 3
    options.adaptiveThreshWinSizeMax = 2 * options.adaptiveThreshWinSizeMin
    options.minMarkerPerimeterRate = 0.06
    options.perspectiveRemoveIgnoredMarginPerCell = 0.25
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    options.relativeCornerRefinmentWinSize = 0.6
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    grey = cv2.GaussianBlur(grey, (0, 0), blur * scale)
    grey = cv2.convertScaleAbs(grey, alpha=230 / max(np.percentile(grey[::8, ::8], 98), 20))
    corners, ids, _ = cv2.aruco.ArucoDetector(mat.DICTIONARY, options).detectMarkers(grey)
    found = zip(np.ravel(ids).tolist(), corners, strict=False)
    return {int(i): np.reshape(quad, (4, 2)) for i, quad in found if i in wanted}


def search_markers(image: np.ndarray) -> Markers:
    """The mat's markers, with a closer look if some are missing: far ones are only pixels deep."""
    found = find_markers(image)
    if len(found) < len(mat.MARKER_CENTRES) - 1 and min(image.shape[:2]) < 720:
        doubled = find_markers(
            cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), blur=0.3
        )
        found = {marker: (quad - 0.5) / 2 for marker, quad in doubled.items()} | found
    return found


def locate(markers: Markers, intrinsics: Intrinsics) -> CameraPose | None:
    """The camera pose that explains the markers, leaving out any that disagree with the rest."""
    markers = dict(markers)
    while len(markers) >= MARKERS_NEEDED:
        points, pixels = _pairs(markers)
        _, turn, shift = cv2.solvePnP(
            points, pixels, *_matrices(intrinsics), flags=cv2.SOLVEPNP_SQPNP
        )
        turn, shift = cv2.solvePnPRefineLM(points, pixels, *_matrices(intrinsics), turn, shift)
        rotation = cv2.Rodrigues(turn)[0]
        view = CameraPose(intrinsics, rotation, -rotation.T @ shift.ravel())
        misfits = np.linalg.norm(view.project(points) - pixels, axis=1)
        if misfits.max() < MISFIT * intrinsics.size[1]:
            return view
        del markers[list(markers)[misfits.argmax() // 4]]
    return None


def calibrate_intrinsics(images: Sequence[np.ndarray]) -> tuple[Intrinsics, float]:
    """Intrinsics and their RMS error in pixels, from pictures of the mat at different angles.

    One picture gives the focal length and the main distortion. Four give the centre as well.
    """
    if len({image.shape for image in images}) > 1:
        raise DeixisError("the pictures for calibrating the lens differ in size")
    views = [markers for markers in map(search_markers, images) if len(markers) > MARKERS_NEEDED]
    if not views:
        raise DeixisError(f"no picture shows {MARKERS_NEEDED + 1} or more of the mat's markers")
    intrinsics, error_px = fit_intrinsics(views, size_of(images[0]))
    if intrinsics is None or error_px > MISFIT * intrinsics.size[1] / 2:
        raise DeixisError(
            "no lens explains these pictures of the mat; tape it down flat, check its ruler, "
            "and hold the camera still, looking at the mat at a slant"
        )
    return intrinsics, error_px


def fit_intrinsics(
    views: Sequence[Markers], size: tuple[int, int]
) -> tuple[Intrinsics | None, float]:
    flags = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_ASPECT_RATIO
    flags |= cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
    if len(views) < VIEWS_FOR_FULL_INTRINSICS:
        flags |= cv2.CALIB_FIX_PRINCIPAL_POINT | cv2.CALIB_FIX_K2
    points, pixels = zip(*map(_pairs, views), strict=True)
    error_px, matrix, distortion, _, _ = cv2.calibrateCamera(
        points, pixels, size, *_matrices(Intrinsics.ideal(size)), flags=flags
    )
    if not 0.3 < matrix[0, 0] / size[1] < 5:  # seen squarely, a plane fits any focal length
        return None, error_px
    intrinsics = Intrinsics(
        size=size,
        focal_px=round(matrix[0, 0], 2),
        centre_px=matrix[:2, 2].round(2).tolist(),
        distortion=distortion.ravel()[:2].round(4).tolist(),
    )
    return intrinsics, error_px


def _pairs(markers: Markers) -> tuple[np.ndarray, np.ndarray]:
    points = np.vstack([mat.marker_corners(marker) for marker in markers])
    return points.astype(np.float32), np.vstack(list(markers.values())).astype(np.float32)


def _matrices(intrinsics: Intrinsics) -> tuple[np.ndarray, np.ndarray]:
    focal, (across, down) = intrinsics.focal_px, intrinsics.centre_px
    matrix = np.array([(focal, 0, across), (0, focal, down), (0, 0, 1)])
    return matrix, np.array([*intrinsics.distortion, 0, 0, 0])


def size_of(image: np.ndarray) -> tuple[int, int]:
    return image.shape[1], image.shape[0]
