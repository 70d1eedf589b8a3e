"""A detector as an rclpy node of its own: run it beside `deixis sim --without detector`."""

import math

import cv2
import numpy as np
import rclpy
from hue_detector import HueDetector
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage
from visualization_msgs.msg import Marker, MarkerArray

from deixis_ros.nodes.runtime.loopback import stay_on_loopback
from deixis_ros.sim.profile import load_profile

stay_on_loopback()
rclpy.init()
node, rig = rclpy.create_node("hue_detector", namespace="deixis"), load_profile("ideal").rig
detector = HueDetector(rig.camera, rig.layout)
publisher = node.create_publisher(MarkerArray, "cubes", 1)


def on_image(message):
    image = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_COLOR)
    if (cubes := detector.detect(image)) is None:
        cubes = [("hand", (0.0, 0.0, 0.0, 0.0))]  # the arm waits
    markers = [Marker(action=Marker.DELETEALL)]  # it carries the stamp even if there is no cube
    for index, (colour, (x, y, z, yaw)) in enumerate(cubes):
        markers.append(cube := Marker(type=Marker.CUBE, ns=colour, id=index))
        cube.pose.position.x, cube.pose.position.y, cube.pose.position.z = x, y, z
        cube.pose.orientation.z, cube.pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    for marker in markers:
        marker.header.stamp, marker.header.frame_id = message.header.stamp, "mat"
    publisher.publish(MarkerArray(markers=markers))


node.create_subscription(
    CompressedImage, "camera/image/compressed", on_image, qos_profile_sensor_data
)
rclpy.spin(node)
