"""Any kind of camera source, for the commands that run outside the node graph."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np

from deixis_ros.runs.folder import image_topic
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.sources.camera import Camera


@contextmanager
def open_camera(settings: CameraSettings) -> Iterator[Callable[[], np.ndarray]]:
    """Yields a function that takes a picture."""
    if topic := image_topic(settings.source):
        from deixis_ros.nodes.camera import ImageTopic
        from deixis_ros.nodes.runtime.link import Link

        with Link("setup") as link:
            yield ImageTopic(link, topic).frame
    else:
        with closing(Camera(settings)) as camera:
            yield camera.frame
