"""Any kind of camera source, for the commands that run outside the node graph."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np
from rich.console import Console
from rich.text import Text

from deixis_ros.runs.folder import image_topic
from deixis_ros.vision.pictures import read_picture
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.sources.camera import Camera


@contextmanager
def open_camera(settings: CameraSettings) -> Iterator[Callable[[], np.ndarray]]:
    """Yields a function that takes a picture."""
    if topic := image_topic(settings.source):
        from deixis_ros.nodes.camera import ImageTopic
        from deixis_ros.nodes.runtime.link import Link

        with Link("setup") as link:
            yield ImageTopic(link, topic, lag_s=settings.lag_s).frame
    else:
        with closing(Camera(settings)) as camera:
            yield camera.frame


def show_picture(path: Path) -> None:
    """Name the camera's picture and, on a colour terminal, draw it two pixels to a character."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    if console.is_terminal and console.color_system:
        image, width = read_picture(path), min(console.width, 80)
        size = width, 2 * max(round(width * image.shape[0] / image.shape[1] / 2), 1)
        rows = cv2.resize(image[..., ::-1], size, interpolation=cv2.INTER_AREA)
        for pair in zip(rows[::2], rows[1::2], strict=True):
            styles = (f"#{bytes(a).hex()} on #{bytes(b).hex()}" for a, b in zip(*pair, strict=True))
            console.print(Text.assemble(*(("\u2580", style) for style in styles)))
    console.print(f"The camera's view: {path}")
