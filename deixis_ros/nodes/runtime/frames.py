"""Answering requests for a frame, the same way for real and simulated cameras."""

from collections.abc import Callable
from functools import partial

import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.messages.jpeg import to_jpeg
from deixis_ros.messages.standard import FRAME, Frame
from deixis_ros.messages.topics import CAMERA_FAULT, LOOK, CameraFault
from deixis_ros.nodes.runtime.link import Link

Capture = Callable[[], tuple[int, np.ndarray]]  # gives a time in ns and the BGR picture taken then


def serve_frames(link: Link, capture: Capture) -> None:
    """Until the run is over. A repeated request gets the same answer again."""
    send_frame, send_fault = link.sender(FRAME), link.sender(CAMERA_FAULT)
    answered_id = None
    for request in link.each(link.inbox(LOOK)):
        if request.id != answered_id:
            answered_id = request.id
            try:
                stamp_ns, image = capture()
                # If the clock was set back meanwhile, the frame must still count as the later one.
                send_answer = partial(send_frame, Frame(max(stamp_ns, request.id), to_jpeg(image)))
            except DeixisError as error:
                send_answer = partial(send_fault, CameraFault(request.id, str(error)))
        send_answer()
