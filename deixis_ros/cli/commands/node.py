"""`deixis node`, which is also what `ros2 run deixis_ros NAME` runs."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from deixis_ros.nodes.runtime.graph import ALONE, NODES, SCRATCH


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("name", type=click.Choice(list(NODES), case_sensitive=False))
@click.argument("ros_args", nargs=-1, type=click.UNPROCESSED, metavar="[--ros-args ...]")
def command(name: str, ros_args: tuple[str, ...]) -> None:
    """Run one node alone, set up by ROS parameters.

    \b
    Examples:
      deixis node motor --ros-args -p rig:=bench.yaml -r __ns:=/left
      deixis node perception --ros-args --params-file params.yaml
    """
    from deixis_ros.nodes.runtime.installation import check_installed

    if ros_args and ros_args[0] != "--ros-args":
        raise click.UsageError(f"unexpected {ros_args[0]!r}; parameters come after --ros-args")
    check_installed(simulated=name == "sim")
    from deixis_ros.nodes.runtime.link import Link
    from deixis_ros.nodes.runtime.network import DOMAINS
    from deixis_ros.nodes.runtime.parameters import WRITERS, given_values

    environment = {**os.environ, ALONE: "1", "PYTHONSAFEPATH": "1"}  # before Link confines DDS
    # This node only reads the arguments. It keeps out of the way of those that start beside it,
    # since closing one while others were being discovered has hung inside rclpy.
    with Link(name, domain=os.getpid() % DOMAINS) as link:
        values = given_values(link.node, name)
    if not (folder := values.pop("run", "")):
        if name not in WRITERS:
            values["out"] = environment[SCRATCH] = tempfile.mkdtemp(prefix="deixis-node-")
        elif values.get("out"):
            values["out"] = Path(str(values["out"]), name)
        folder = _prepare(name, values)
    # A fresh process sheds what preparing has imported, and may open the network.
    words = [*NODES[name].command(Path(str(folder))), *ros_args]
    os.execve(sys.executable, words, environment)


def _prepare(name: str, values: dict[str, Any]) -> Path:
    """Through the options of `deixis sim` or `deixis run`, so that they are checked alike."""
    from deixis_ros.cli.commands import run, sim
    from deixis_ros.nodes.runtime.launch_arguments import parse_arguments
    from deixis_ros.nodes.runtime.parameters import PARAMETERS

    needs_no_rig = name not in PARAMETERS["rig"].nodes
    simulated = name == "sim" or needs_no_rig or str(values.pop("simulated", "")).lower() == "true"
    given = {"speed": "real"} if simulated else {}
    for key, value in values.items():
        given[key] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    chosen = sim if simulated else run
    return chosen.prepare(**parse_arguments(chosen.command, given), alone=True).run.folder
