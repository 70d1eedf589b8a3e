"""The Gymnasium ids. They wait for Gymnasium, which is too slow to import for every command."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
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
        "entry_point": "deixis_ros.nodes.runtime.environment:ArmEnv",
        "nondeterministic": True,
    },
}


def register_with_gymnasium() -> None:
    """Now, if Gymnasium has been imported, or else as soon as it is."""
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register(gymnasium: ModuleType) -> None:
    for name, fields in IDS.items():
        # The environments check each call themselves; these two wrappers would halve their speed.
        gymnasium.register(name, order_enforce=False, disable_env_checker=True, **fields)


class _AfterGymnasium:
    """An import hook that finds Gymnasium as usual, and leaves once it has registered the ids."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if spec := PathFinder.find_spec(name) if name == "gymnasium" else None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                sys.meta_path.remove(self)
                _register(module)

            loader.exec_module = execute_and_register
        return spec
