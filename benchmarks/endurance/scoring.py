"""A long run of the whole graph on the crooked rig, scored against the simulator's truth."""

import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.learning import trials
from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import decoded
from deixis_ros.errors import DeixisError, refuse
from deixis_ros.files import read_yaml, write_yaml
from deixis_ros.learners.policy import load_policy
from deixis_ros.messages.codec import parse_scene
from deixis_ros.messages.topics import OUTCOME
from deixis_ros.paths import data_path
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene
from deixis_ros.world.tasks import load_task

TASK = "tower"
SAMPLE_EVERY_S = 1.0


def measure_endurance(
    arm_moves: int, trouble_every: int, seed: int, folder: Path
) -> dict[str, Any]:
    """`trouble_every` counts all moves, resets included; 0 leaves the table in peace."""
    profile = read_yaml(data_path("sim", "crooked.yaml"))
    profile["simulator"]["trouble_every"] = trouble_every
    write_yaml(rig := folder / "rig.yaml", profile)
    options = {"task": TASK, "rig": rig, "arm-moves": arm_moves, "seed": seed, "out": folder}
    result, memory_mb = _watched_run([f"--{name}={value}" for name, value in options.items()])
    notes = [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]
    troubles = sum("trouble" in note for note in notes)
    moves = result["arm_moves"] + result["reset_moves"]
    counts = ("arm_moves", "reset_moves", "mending_moves", "failed_moves", "help_requests")
    test = trials.examined(load_policy(folder), trials.with_more_cubes(load_task(TASK)), seed)
    return {
        **{name: result[name] for name in counts},
        "first_try": 1 - result["failed_moves"] / moves,
        "troubles": troubles,
        "mended_alone": 1 - result["help_requests"] / troubles if troubles else None,
        **compare_with_truth(folder / "bag", notes),
        "learned": test.is_learned,
        "pick_and_put_s": 2
        * (result["robot_seconds"] - result["reset_seconds"])
        / result["arm_moves"],
        "memory_mb_early": memory_mb[len(memory_mb) // 4],
        "memory_mb_late": memory_mb[len(memory_mb) * 9 // 10],
    }


def compare_with_truth(bag: Path, notes: list[dict[str, Any]]) -> Counter[str]:
    """How many scenes that followed moves were checked, and how many were not really there."""
    truths = {note["frame"]: note for note in notes if "frame" in note}
    counts = Counter(transitions_checked=0, wrong_transitions=0)
    for _, outcome in decoded(Bag(bag, refuse), [OUTCOME]):
        truth = truths[outcome.frame]
        mat, slots = parse_scene(truth["scene"]), Layout().slots_for(len(outcome.after.stacks))
        real = Scene(tuple(mat.stacks[slot] for slot in slots), mat.held)
        counts["transitions_checked"] += 1
        counts["wrong_transitions"] += real != outcome.after or truth["strays"] > 0
    return counts


def _watched_run(options: list[str]) -> tuple[dict[str, Any], list[float]]:
    """The result of `deixis sim`, and the memory of its nodes from second to second."""
    command, memory_mb = [sys.executable, "-m", "deixis_ros", "sim", "--json", *options], []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        while run.poll() is None:
            memory_mb.append(memory_of_family_mb(run.pid))
            time.sleep(SAMPLE_EVERY_S)
        printed = run.communicate()[0]
    if run.returncode:
        raise DeixisError("the run did not last")
    return json.loads(printed), memory_mb


def family(pid: int) -> list[int]:
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def memory_of_family_mb(pid: int) -> float:
    """Of a process and its children, with shared pages counted once."""
    total_kb = 0
    with suppress(OSError):  # it has just ended
        for member in family(pid):
            lines = Path(f"/proc/{member}/smaps_rollup").read_text().splitlines()
            total_kb += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return total_kb / 1024
