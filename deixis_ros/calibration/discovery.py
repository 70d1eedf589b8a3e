"""Finding the arm's port and the camera that sees the mat."""

from contextlib import closing, suppress
from pathlib import Path

from serial.tools.list_ports import comports

from deixis_ros.calibration.person import Person
from deixis_ros.errors import DeixisError
from deixis_ros.vision.camera_calibration import MARKERS_NEEDED, find_markers
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.sources.camera import Camera, CameraError

ADAPTER_VENDOR = 0x1A86  # WCH, whose chip is on the kits' bus boards


def find_ports(by_id: Path = Path("/dev/serial/by-id")) -> list[str]:
    """USB serial ports, the likeliest first, by names that outlast a replug where there are any."""
    stable = {str(link.resolve()): str(link) for link in by_id.glob("*")}
    ports = sorted((p for p in comports() if p.vid), key=lambda p: (p.vid != ADAPTER_VENDOR, p))
    return [stable.get(port.device, port.device) for port in ports]


def choose_port(person: Person, ports: list[str]) -> str:
    """Nothing is sent to a port until the person has said that it is the arm's."""
    for port in ports:
        if person.ask("agree", f"Is {port} the arm (the follower, if you have two)?"):
            return port
    raise DeixisError("found no arm: plug in its USB cable and its power, or give --port")


def choose_camera(sources: list[str]) -> str:
    """The first camera that sees the mat."""
    for source in sources:
        with suppress(CameraError), closing(Camera(CameraSettings(source=source))) as camera:
            if len(find_markers(camera.frame())) >= MARKERS_NEEDED:
                return source
    tried = ", ".join(sources) or "none is plugged in"
    raise DeixisError(f"found no camera that sees the mat ({tried}); give one with --camera")
