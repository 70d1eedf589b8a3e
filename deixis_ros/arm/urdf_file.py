"""Reading a URDF. The simulator needs no more, and scipy's rotations take 0.25 s to import."""

import functools
from pathlib import Path
from xml.etree import ElementTree

from deixis_ros.errors import InputError
from deixis_ros.files import read_bounded

MAX_BYTES = 2_000_000


@functools.cache
def parse_urdf(urdf: Path) -> ElementTree.Element:
    try:
        robot = ElementTree.fromstring(read_bounded(urdf, MAX_BYTES))
    except ElementTree.ParseError as error:
        raise InputError(f"{urdf}: not a URDF: {error}") from None
    if any("xacro" in element.tag for element in robot.iter()):
        raise InputError(f"{urdf}: expand its macros first, with `xacro FILE > arm.urdf`")
    return robot


def mimics(robot: ElementTree.Element) -> dict[str, tuple[str, float, float]]:
    """The joints that follow another: its name, a factor and an offset."""
    return {
        joint.attrib["name"]: (
            mimic.attrib["joint"],
            float(mimic.get("multiplier", 1)),
            float(mimic.get("offset", 0)),
        )
        for joint in robot.findall("joint")
        for mimic in joint.findall("mimic")
    }
