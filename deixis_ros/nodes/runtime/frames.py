"""Answering perception's requests for a frame, the same way for real and simulated cameras."""

from collections.abc import Callable

import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.messages.jpeg import to_jpeg
from deixis_ros.messages.standard import FRAME, Frame
from deixis_ros.messages.topics import LOOK
from deixis_ros.nodes.runtime.link import Link


def serve_frames(
    link: Link,
    take_picture: Callable[[], np.ndarray],
    on_request: Callable[[int], None] = lambda frame_id: None,
) -> None:
    """Until the run is over. `take_picture` gives a BGR image that was taken after the call."""
    requests, send, answered = link.inbox(LOOK), link.sender(FRAME), 0
    while True:
        link.wait(lambda: requests.count > answered, float("inf"))  # noqa: B023
        answered, look = requests.count, requests.newest
        on_request(look.id)
        try:
            send(Frame(look.id, to_jpeg(take_picture())))
        except DeixisError as error:
            send(Frame(look.id, b"", str(error)))
