"""Confining DDS to 127.0.0.1, and verifying from the bound sockets that it is confined."""

import ipaddress
import os
import socket
from collections.abc import MutableMapping
from pathlib import Path

import psutil

from deixis_ros.errors import DeixisError

Address = tuple[str, int]

PROFILES = {
    version: Path(__file__).with_name(f"loopback_fastdds{version}.xml") for version in (2, 3)
}
PROFILE_VARIABLES = {2: "FASTRTPS_DEFAULT_PROFILES_FILE", 3: "FASTDDS_DEFAULT_PROFILES_FILE"}
MAX_PARTICIPANTS = 100  # the profiles' maxInitialPeersRange

_OPENING = (  # each of these would override the profile or reach beyond it
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_ENVIRONMENT_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


def stay_on_loopback(environment: MutableMapping[str, str] = os.environ) -> None:
    """Confine DDS to 127.0.0.1. Call it before `rclpy.init`."""
    version = fast_dds_version()
    if not PROFILES[version].is_file():  # Fast DDS would log one line and run wide open
        raise DeixisError(f"{PROFILES[version]} is missing; install the package again")
    for name in (*_OPENING, *PROFILE_VARIABLES.values()):
        environment.pop(name, None)
    environment[PROFILE_VARIABLES[version]] = str(PROFILES[version])
    environment.update(
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        SKIP_DEFAULT_XML_FILE="1",
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
    )


def fast_dds_version() -> int:
    """The major version on the library path. Version 3 renamed libfastrtps to libfastdds."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    return 3 if any(any(Path(folder).glob("libfastdds.so*")) for folder in folders) else 2


def listening_addresses(pid: int | None = None) -> set[Address]:
    """Where a process, by default this one, accepts UDP packets or TCP connections."""
    return {
        (each.laddr.ip, each.laddr.port)
        for each in psutil.Process(pid).net_connections("inet")
        if each.status == psutil.CONN_LISTEN or (each.type == socket.SOCK_DGRAM and not each.raddr)
    }


def verify_participant(addresses: set[Address], domain: int) -> None:
    """Refuse a new DDS participant that other machines can reach, or that our nodes cannot find."""
    exposed = [f"{ip}:{port}" for ip, port in addresses if not ipaddress.ip_address(ip).is_loopback]
    if exposed:
        raise DeixisError(
            f"DDS ignored the loopback profile and listens on {min(exposed)}, where other machines"
            " could command the arm. Use Fast DDS from ROS 2 Humble, Jazzy or Kilted"
        )
    first_port = 7410 + 250 * domain  # RTPS gives participant n the discovery port first + 2 n
    if not any(0 <= port - first_port < 2 * MAX_PARTICIPANTS for _, port in addresses):
        raise DeixisError(
            f"ROS domain {domain} has more than {MAX_PARTICIPANTS} participants on this machine,"
            " so the nodes cannot find each other; set another ROS_DOMAIN_ID"
        )
