"""Pictures as they travel between nodes and lie in bags."""

import cv2
import numpy as np

MAX_JPEG_BYTES = 80_000  # a frame every 2 s then fills 144 MB an hour
QUALITIES = (90, 80, 65, 50, 35, 25)


def to_jpeg(image: np.ndarray) -> bytes:
    """At the best quality that fits. Perception reads these very bytes, and the bag keeps them."""
    for quality in QUALITIES:
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        if jpeg.size <= MAX_JPEG_BYTES:
            break
    return jpeg.tobytes()
