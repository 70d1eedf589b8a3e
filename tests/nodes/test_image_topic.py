"""Another node's image topic as the camera."""

import array
import time

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from deixis_ros.messages.jpeg import to_jpeg
from deixis_ros.nodes.camera import ImageTopic, to_bgr
from deixis_ros.vision.sources.camera import CameraError


def raw(picture, encoding="bgr8", padding=0):
    height, width = picture.shape[:2]
    rows = np.pad(picture.reshape(height, -1), ((0, 0), (0, padding)))
    data = array.array("B", rows.tobytes())
    return Image(height=height, width=width, encoding=encoding, step=rows.shape[1], data=data)


def compressed(picture):
    return CompressedImage(format="jpeg", data=array.array("B", to_jpeg(picture)))


@pytest.mark.parametrize(("wrap", "qos"), [(raw, 1), (compressed, qos_profile_sensor_data)])
def test_the_frame_was_taken_after_the_request_even_if_the_camera_lags(link, wrap, qos):
    """Each picture's grey level is its number, and it is published five pictures late."""
    taken = []

    def take_and_publish():
        taken.append(wrap(np.full((480, 640, 3), len(taken) % 256, np.uint8)))
        taken[-1].header.stamp.sec, taken[-1].header.stamp.nanosec = divmod(time.time_ns(), 10**9)
        publisher.publish(taken[max(0, len(taken) - 6)])

    publisher = link.node.create_publisher(type(wrap(np.zeros((1, 1, 3), np.uint8))), "/image", qos)
    link.every(0.03, take_and_publish)
    camera = ImageTopic(link, "/image")
    for _ in range(3):
        asked_at = len(taken)
        assert camera.frame(deadline_s=60)[0, 0, 0] >= asked_at


def test_a_silent_topic_is_named(link):
    with pytest.raises(CameraError, match=r"nobody publishes .* on /image"):
        ImageTopic(link, "/image").frame(deadline_s=0.1)


def test_encodings_and_padded_rows():
    picture = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    assert np.array_equal(to_bgr(raw(picture[..., ::-1], "rgb8", padding=4), "/image"), picture)
    with pytest.raises(CameraError, match="'mono8'; allowed: bgr8"):
        to_bgr(raw(picture[..., :1], "mono8"), "/image")
    with pytest.raises(CameraError, match="does not fit"):
        to_bgr(raw(picture, "bgra8"), "/image")


@pytest.mark.parametrize("step", [64, 96])
def test_nv21_and_unnamed_bgr(step):
    picture = np.full((48, 64, 3), (200, 90, 40), np.uint8)
    assert np.array_equal(to_bgr(raw(picture, "8UC3"), "/image"), picture)
    luma, u, v = np.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).ravel(), [3072, 3840])
    data = array.array("B", luma.tobytes() + np.c_[v, u].tobytes())
    message = Image(height=48, width=64, encoding="nv21", step=step, data=data)
    assert np.abs(to_bgr(message, "/image").astype(int) - picture).max() <= 2
