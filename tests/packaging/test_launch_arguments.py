"""All of the launch files that needs no `launch_ros`."""

import ast
import importlib

import pytest

from deixis_ros.cli.commands import run, sim
from deixis_ros.errors import InputError
from deixis_ros.nodes.runtime.launch_arguments import describe_arguments, parse_arguments
from deixis_ros.paths import data_path

SHARED = {"task", "learner", "view", "actions", "seed", "policy", "frozen", "out", "arm_moves"}


@pytest.mark.parametrize("command", [sim.command, run.command])
def test_every_option_is_a_described_argument(command):
    described = describe_arguments(command)
    assert described.keys() >= SHARED
    assert all(described.values())
    assert "json" not in described


def test_arguments_mean_what_the_options_do():
    given = {"task": " tower ", "arm_moves": "12", "frozen": "True", "seed": "", "theirs": "1"}
    words = ["--task", "tower", "--arm-moves", "12", "--frozen"]
    typed = sim.command.make_context("sim", words).params
    assert {**parse_arguments(sim.command, given), "as_json": False} == typed


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"episode": "3"}, "did you mean 'episodes'"),
        ({"gui": "1"}, "true, false"),
        ({"arm_moves": "many"}, "--arm-moves"),
    ],
)
def test_a_bad_argument_is_named(given, message):
    with pytest.raises(InputError, match=message):
        parse_arguments(sim.command, given)


@pytest.mark.parametrize("name", ["sim", "arm"])
def test_a_launch_file_imports_names_that_exist(name):
    tree = ast.parse(data_path("launch", f"{name}.launch.py").read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    [ours] = [node for node in imports if ".cli." in node.module]
    assert all(hasattr(importlib.import_module(ours.module), each.name) for each in ours.names)
