"""The one list of nodes, from which `deixis sim`, `deixis run` and the launch files all start."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

ALONE = "DEIXIS_ALONE"  # set in the environment of a node that was started by itself
SCRATCH = "DEIXIS_SCRATCH"  # a folder for such a node to remove as it ends


class NodeSpec(NamedTuple):
    """A module of this package whose `main(link, run)` is a process of its own."""

    name: str
    outlives: tuple[str, ...] = ()  # when the run ends, it serves until these have gone
    expendable: bool = False  # it may be ended in mid-import or mid-compile, until `protect_work`

    def command(self, folder: Path) -> list[str]:
        return [sys.executable, "-m", "deixis_ros.nodes", self.name, str(folder)]


_ACTORS = ("perception", "decision", "motor")
NODES = {
    node.name: node
    for node in (
        NodeSpec("sim", outlives=("motor",), expendable=True),
        NodeSpec("camera", expendable=True),
        NodeSpec("detector", expendable=True),
        NodeSpec("perception", expendable=True),
        NodeSpec("decision", expendable=True),
        NodeSpec("motor"),
        NodeSpec("recorder", outlives=_ACTORS),
        NodeSpec("console", outlives=_ACTORS),
        NodeSpec("dashboard", outlives=(*_ACTORS, "recorder", "console")),
    )
}


def nodes_for(simulated: bool, without: tuple[str, ...] = ()) -> list[NodeSpec]:
    """The simulator stands where a real rig has its camera node. All else is the same."""
    left_out = (*without, "camera" if simulated else "sim")
    return [node for node in NODES.values() if node.name not in left_out]


def environment(domain: int) -> dict[str, str]:
    """What the launcher adds to the environment of each node."""
    return {
        "ROS_DOMAIN_ID": str(domain),
        "DEIXIS_LAUNCHER_PID": str(os.getpid()),
        "PYTHONSAFEPATH": "1",  # a stray `random.py` in the working folder is not ours to import
        # Pools of threads in every node would only take cores from one another.
        "OPENBLAS_NUM_THREADS": "1",
        "OPENCV_FOR_THREADS_NUM": "1",
    }
