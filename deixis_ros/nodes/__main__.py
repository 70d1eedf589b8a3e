"""`python -m deixis_ros.nodes NAME RUN [--ros-args ...]` is the process of one node."""

import importlib
import sys
from contextlib import suppress
from pathlib import Path

from deixis_ros.errors import DeixisError
from deixis_ros.nodes.runtime.graph import NODES
from deixis_ros.nodes.runtime.lifetime import Ended, Lifetime


def run_node(name: str, folder: Path) -> None:
    lifetime = Lifetime(NODES[name])  # before the slow imports, which Ctrl-C must not break
    from deixis_ros.nodes.runtime.link import Link
    from deixis_ros.runs.folder import RunFolder

    run = RunFolder.open(folder)
    with Link(name, run.settings.network, lifetime.is_over) as link, suppress(Ended):
        importlib.import_module(f"deixis_ros.nodes.{name}").main(link, run)


if __name__ == "__main__":
    try:
        run_node(sys.argv[1], Path(sys.argv[2]))
    except (DeixisError, OSError) as error:
        print(f"Error in the {sys.argv[1]} node: {error}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
