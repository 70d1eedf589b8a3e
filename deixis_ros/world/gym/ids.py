"""The Gymnasium ids, which importing the package registers."""

import sys
from pathlib import Path
from typing import Any

_SINGLE, _VECTOR = "deixis_ros.world.gym.single", "deixis_ros.world.gym.vector"
_BLOCKS = {"entry_point": f"{_SINGLE}:BlocksEnv", "vector_entry_point": f"{_VECTOR}:blocks"}

IDS: dict[str, dict[str, Any]] = {
    "Blocks-v0": _BLOCKS,
    "Pile-v0": {**_BLOCKS, "kwargs": {"task": "pile", "view": "two-marker"}},
    "AliasedMaze-v0": {
        "entry_point": f"{_SINGLE}:MazeEnv",
        "vector_entry_point": f"{_VECTOR}:mazes",
    },
    "Arm-v0": {
        "entry_point": "deixis_ros.nodes.agent:ArmEnv",
        "nondeterministic": True,
    },
}


def register_with_gymnasium() -> None:
    import gymnasium

    for name, fields in IDS.items():
        # The environments check each call themselves; these two wrappers would halve their speed.
        gymnasium.register(name, order_enforce=False, disable_env_checker=True, **fields)


def is_own_program() -> bool:
    """Whether this process is `deixis` or a node. They use no id, and Gymnasium loads in 0.2 s."""
    program = sys.argv[0] if sys.argv else ""
    if program == "-m":  # while Python imports the package of `python -m MODULE ARGUMENTS`
        program = sys.orig_argv[-len(sys.argv)]
    return Path(program).name.partition(".")[0] in ("deixis", "deixis_ros")
