"""The camera node: a device, a stream or a ROS image topic, answering as the simulator does."""

from contextlib import closing

from deixis_ros.nodes.runtime.frames import serve_frames
from deixis_ros.nodes.runtime.image_topic import ImageTopic
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder, image_topic
from deixis_ros.vision.sources.camera import Camera


def main(link: Link, run: RunFolder) -> None:
    settings = load_rig(run.rig).camera
    if topic := image_topic(settings.source):
        serve_frames(link, ImageTopic(link, topic).frame)
    else:
        with closing(Camera(settings)) as camera:
            serve_frames(link, camera.frame)
