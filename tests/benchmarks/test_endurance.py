"""Short versions of the long runs on the crooked rig."""

import json
import sys
from pathlib import Path

import pytest

from benchmarks.endurance.scoring import compare_with_truth
from tests.nodes.harness import needs_ros, running

pytestmark = needs_ros
TROUBLES = {"slip", "nudge", "topple", "hand-in-view", "camera-out", "unplug"}


def endurance(folder, options):
    words = [sys.executable, "-m", "benchmarks", "endurance", *options.split(), "--json"]
    with running([*words, "--out", folder / "run"], Path(__file__).parents[2]) as command:
        return command.result()


def notes_of(folder):
    return [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]


@pytest.mark.long
def test_moves_on_the_crooked_rig_succeed_and_match_the_truth(tmp_path):
    result = endurance(tmp_path, "--arm-moves 20 --seed 11")
    assert (result["first_try"], result["help_requests"], result["wrong_transitions"]) == (1, 0, 0)

    lies = [{**note, "scene": "[] [] [] [] [] []"} for note in notes_of(tmp_path / "run")]
    found = compare_with_truth(tmp_path / "run" / "bag", lies)
    assert found["wrong_transitions"] == result["transitions_checked"] >= 20


def test_every_kind_of_trouble_passes_without_a_wrong_transition(tmp_path):
    result = endurance(tmp_path, "--arm-moves 30 --trouble-every 5 --seed 11")
    assert {note.get("trouble") for note in notes_of(tmp_path / "run")} >= TROUBLES
    assert (result["arm_moves"], result["wrong_transitions"]) == (30, 0)
    assert result["mended_alone"] >= 0.8
