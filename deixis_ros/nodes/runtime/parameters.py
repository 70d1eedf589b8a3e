"""Each node's ROS parameters. They are read once, at its start, and are then read-only."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from deixis_ros.nodes.runtime.graph import NODES
from deixis_ros.runs.folder import RunFolder

_AT_THE_RIG = ("sim", "camera", "detector", "perception", "motor", "dashboard")
_SIMULATED_OR_NOT = ("detector", "perception", "motor", "dashboard")
_AGENT = ("perception", "decision", "console", "dashboard")  # each needs its percepts or its name
WRITERS = ("decision", "recorder")  # whose files outlast them


class Parameter(NamedTuple):
    nodes: tuple[str, ...]
    description: str
    value_in: Callable[[RunFolder], Any]


def _setting(name: str) -> Callable[[RunFolder], Any]:
    return lambda run: getattr(run.settings, name)


def _budget(name: str, counted: str) -> Parameter:
    def value_in(run: RunFolder) -> int | None:
        return (run.settings.learning.budget or run.settings.testing.budget or {}).get(name)

    return Parameter(_AGENT, f"Stop after so many {counted}.", value_in)


PARAMETERS = {
    "run": Parameter(
        tuple(NODES),
        "The folder of a run that was started without this node. It sets all other parameters.",
        lambda run: str(run.folder),
    ),
    "network": Parameter(
        tuple(NODES), "Let other machines reach the node, and command the arm.", _setting("network")
    ),
    "out": Parameter(
        WRITERS, "The node writes into a folder of its name in here.", lambda run: str(run.folder)
    ),
    "simulated": Parameter(
        _SIMULATED_OR_NOT, "Whether the rig is that of the sim node.", _setting("simulated")
    ),
    "rig": Parameter(
        _AT_THE_RIG,
        "The rig file or, if simulated, a profile's name or file.",
        lambda run: run.settings.simulator or str(run.rig),
    ),
    "speed": Parameter(
        ("sim", *_SIMULATED_OR_NOT),
        "How fast simulated time runs: real or max.",
        lambda run: "max" if run.settings.lockstep else "real",
    ),
    "gui": Parameter(("sim",), "Show the table in a PyBullet window.", _setting("gui")),
    "detector": Parameter(
        ("detector",), "A detector of yours, as module:Class.", _setting("detector")
    ),
    "task": Parameter(
        ("sim", "detector", *_AGENT),
        "A task's name or file. A detector takes only its colours.",
        lambda run: run.description.task,
    ),
    "seed": Parameter(("sim", *_AGENT), "The same seed, the same run.", _setting("seed")),
    "learner": Parameter(_AGENT, "A learner's name, or module:Class.", _setting("learner")),
    "set": Parameter(
        _AGENT,
        "The learner's parameters, each as NAME=VALUE.",
        lambda run: [f"{name}={value}" for name, value in run.settings.parameters.items()] or None,
    ),
    "view": Parameter(_AGENT, "What a percept shows.", lambda run: run.settings.senses.get("view")),
    "actions": Parameter(_AGENT, "The action set.", lambda run: run.settings.senses.get("actions")),
    "policy": Parameter(
        _AGENT,
        "The policy file to start from.",
        lambda run: str(run.first_policy) if run.settings.from_policy else None,
    ),
    "frozen": Parameter(
        _AGENT,
        "Use the policy without exploring or learning.",
        lambda run: run.settings.learning.budget is None and not run.settings.outside_agent,
    ),
    "reward": Parameter(_AGENT, "What gives the reward: task or human.", _setting("reward")),
    "resets": Parameter(_AGENT, "Between episodes: none or random.", _setting("resets")),
    "episodes": _budget("episodes", "episodes"),
    "steps": _budget("steps", "steps, glances included"),
    "arm_moves": _budget("arm_moves", "picks and puts of the agent's"),
    "moves": _budget("moves", "picks and puts, resets included"),
}


def given_values(node: Node, name: str) -> dict[str, Any]:
    """Those that `--ros-args` or a parameter file sets for the node `name`."""
    values = {key: node.declare_parameter(key, None, how).value for key, _, how in _of(name)}
    return {key: value for key, value in values.items() if value is not None}


def declare_settings(node: Node, name: str, run: RunFolder) -> None:
    """Show what the node works with to `ros2 param`."""
    for key, parameter, how in _of(name):
        node.declare_parameter(key, parameter.value_in(run), how, ignore_override=True)


def _of(name: str) -> list[tuple[str, Parameter, ParameterDescriptor]]:
    def descriptor(text: str) -> ParameterDescriptor:
        return ParameterDescriptor(description=text, read_only=True, dynamic_typing=True)

    return [
        (key, parameter, descriptor(parameter.description))
        for key, parameter in PARAMETERS.items()
        if name in parameter.nodes
    ]
