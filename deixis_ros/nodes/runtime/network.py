"""Keeping runs apart: each has a ROS domain on its machine, and a namespace on a network."""

import os
import re
import socket

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.nodes.runtime.graph import NODES

DOMAINS = 102  # the ports of higher domains clash with those that Linux hands out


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
