"""Who can hear a run: by default this machine alone, in a ROS domain that no other run uses."""

import os
import re
import socket
from collections.abc import MutableMapping
from pathlib import Path

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.nodes.runtime.graph import NODES

LOOPBACK_PROFILE = Path(__file__).with_name("loopback.xml")
DOMAINS = 102  # the ports of higher domains clash with those that Linux hands out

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
    if not LOOPBACK_PROFILE.is_file():  # Fast DDS would log one line and run wide open
        raise DeixisError(f"{LOOPBACK_PROFILE} is missing; install the package again")
    for name in _OPENING:
        environment.pop(name, None)
    environment.update(
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        FASTRTPS_DEFAULT_PROFILES_FILE=str(LOOPBACK_PROFILE),
        FASTDDS_DEFAULT_PROFILES_FILE=str(LOOPBACK_PROFILE),
        SKIP_DEFAULT_XML_FILE="1",
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
    )


def namespace(network: bool) -> str:
    """On a network, the machine's name keeps the arms of a classroom apart."""
    machine = re.sub(r"[^a-z0-9]+", "_", socket.gethostname().lower()).strip("_")
    return f"/deixis_{machine}" if network else "/deixis"


def claim_domain(shared: bool) -> tuple[int, socket.socket]:
    """`ROS_DOMAIN_ID`, or the next domain that no run uses. It is ours while the socket is open.

    A domain that is `shared` with other programs is never swapped for another.
    """
    given = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not given.isdecimal() or int(given) > 232:
        raise InputError(f"ROS_DOMAIN_ID is {given!r}; allowed: 0 to 232")
    others = [] if shared else [(int(given) + step) % DOMAINS for step in range(1, DOMAINS)]
    for domain in (int(given), *others):
        # The nodes of a killed launcher still need a moment to park the arm.
        in_use = any(is_present(domain, name) for name in NODES)
        if not in_use and (claim := announce(domain, "launcher")):
            return domain, claim
    raise DeixisError(f"another run is using ROS domain {given}; end it or set ROS_DOMAIN_ID")


def announce(domain: int, name: str) -> socket.socket | None:
    """Hold a name that the kernel frees however this process ends. None if it is taken."""
    holder = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    try:
        holder.bind(_address(domain, name))
    except OSError:
        holder.close()
        return None
    return holder


def is_present(domain: int, name: str) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(_address(domain, name)) == 0


def _address(domain: int, name: str) -> str:
    """In Linux's abstract namespace, which reaches exactly as far as loopback does."""
    return f"\0deixis_ros/{domain}/{name}"
