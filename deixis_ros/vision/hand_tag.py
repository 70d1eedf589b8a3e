"""The printed tag that is taped to the hand during the set-up, so that the camera can track it."""

from collections.abc import Iterator

import numpy as np

from deixis_ros.vision import mat

TAG_ID = 40  # in the mat's dictionary
TAG_M = 0.030
PAPER_M = 0.040  # with the white border that the detector needs
# In ArUco's order and the tag's own frame, whose z points out of the printed side.
CORNERS_M = np.pad(mat.square(0.0, 0.0, TAG_M), ((0, 0), (0, 1)))


def patches() -> Iterator[mat.MatPolygon]:
    yield mat.MatPolygon(mat.square(0.0, 0.0, PAPER_M), mat.WHITE)
    yield from mat.marker_patches(TAG_ID, 0.0, 0.0, TAG_M)
