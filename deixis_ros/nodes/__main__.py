"""`python -m deixis_ros.nodes NAME RUN [--ros-args ...]` is the process of one node."""

import gc
import importlib
import logging
import sys
from contextlib import suppress
from pathlib import Path

from deixis_ros.errors import DeixisError
from deixis_ros.nodes.runtime.graph import NODES
from deixis_ros.nodes.runtime.lifetime import Ended, Lifetime, ignore_end_signals, remove_scratch
from deixis_ros.pipes import survive_closed_pipes


def run_node(name: str, folder: Path) -> None:
    lifetime = Lifetime(NODES[name])  # before the slow imports, which Ctrl-C must not break
    from deixis_ros.nodes.runtime.link import Link
    from deixis_ros.nodes.runtime.parameters import declare_settings
    from deixis_ros.runs.folder import RunFolder

    run = RunFolder.open(folder)
    logging.getLogger("deixis_ros.compiled").addFilter(lambda _: lifetime.is_first_to("compile"))
    try:
        with (
            Link(name, run.settings.network, lifetime.is_over, parameters=True) as link,
            suppress(Ended),
        ):
            declare_settings(link.node, name, run)
            importlib.import_module(f"deixis_ros.nodes.{name}").main(link, run)
    except Exception as error:
        run.note_error(f"Error in the {name} node: {error}")
        raise


if __name__ == "__main__":
    survive_closed_pipes()
    try:
        run_node(sys.argv[1], Path(sys.argv[2]))
    except (DeixisError, OSError) as error:
        print(f"Error in the {sys.argv[1]} node: {error}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
    finally:
        ignore_end_signals()
        remove_scratch()
        gc.freeze()  # or Python spends 0.15 s on collecting numba's objects as it exits
