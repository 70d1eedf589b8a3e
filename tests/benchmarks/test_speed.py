"""That the benchmarks run and compare like with like. How fast they are is not tested."""

import importlib
import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.speed.command import BENCHMARKS
from benchmarks.speed.plain import ACTIONS, HAND, PlainWorld
from deixis_ros.world.actions import FOCUS, MARKER
from deixis_ros.world.base import SOLVED
from deixis_ros.world.scene import COLOURS
from deixis_ros.world.senses import senses_for
from deixis_ros.world.state import EpisodeLimits
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task


def place_of(world, marker):
    column, level = world.state.markers[marker].tolist()
    return (column - 1, level) if column else HAND


@pytest.mark.parametrize("seed", range(5))
def test_the_plain_baseline_plays_by_our_rules(seed):
    task = load_task("blocks2")
    ours, plain = symbolic_world(task, senses_for(task), seed, EpisodeLimits()), PlainWorld(task)
    ours.reset()
    plain.reset()
    for action in np.random.default_rng(seed).integers(ACTIONS, size=2000).tolist():
        plain.focus, plain.marker = place_of(ours, FOCUS), place_of(ours, MARKER)
        reward, ending, _ = ours.step(action)
        percept, plain_reward, solved = plain.step(action)
        assert (plain_reward, solved) == (reward, ending == SOLVED)
        if action != 7:  # each draws its own place on the table
            _, hand_full, colour, *rest = ours.percept.tolist()
            assert percept == (hand_full, ("table", *COLOURS)[colour], *rest)
        if solved:
            break


def test_every_name_leads_to_a_benchmark():
    pytest.importorskip("rclpy")
    for name, module in BENCHMARKS.items():
        assert hasattr(
            importlib.import_module(f"benchmarks.speed.{module}"), name.replace("-", "_")
        )


def test_a_row_gives_its_gain_over_the_baseline_and_its_memory():
    pytest.importorskip("pybullet")
    printed = subprocess.run(
        [sys.executable, "-m", "benchmarks", "speed", "Seeing", "--json"],
        capture_output=True,
        check=True,
    )
    small, large = json.loads(printed.stdout)["rows"]
    assert (small["input"], large["input"]) == ("blocks2", "6 x 6, 18 cubes")
    assert large["gain"] == pytest.approx(large["baseline"] / large["ours"])
    assert large["met"] == (large["gain"] >= 1)
    assert large["peak_mb"] > 0
