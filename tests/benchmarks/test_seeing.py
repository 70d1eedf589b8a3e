import numpy as np
import pytest

from benchmarks.seeing.rooms import HELD_OUT, TUNED, Shot
from benchmarks.seeing.scoring import measure_seeing, outcomes
from benchmarks.seeing.weights import fit_weights
from deixis_ros.vision.cues import WEIGHTS
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene


@pytest.mark.parametrize("materials", [TUNED, HELD_OUT], ids=["tuned", "held out"])
def test_scenes_in_random_rooms(materials):
    result = measure_seeing(materials, scenes=100, seed=1)
    assert result["scenes"] == 100
    assert result["scenes_right"] >= 98
    assert result["position_mm_95"] < 1.5
    assert not any(count for name, count in result.items() if name.endswith("wrong_yet_sure"))
    for name in ("hands_doubted", "nudges_reported", "topples_located"):
        assert result[name] >= 8


def test_a_doubted_or_wrong_reading_is_not_counted_as_right():
    scene = Scene((("red",),))
    shot, right = Shot(np.zeros(0), scene, [], [], ""), Reading(Layout(), scene)
    readings = right, right.doubting(Doubt.HAND, "a hand"), right._replace(scene=Scene(((),)))
    counts = [outcomes(shot, reading) for reading in readings]
    assert [count["scenes_right"] for count in counts] == [1, 0, 0]
    assert [count["scenes_wrong_yet_sure"] for count in counts] == [0, 0, 1]


def test_a_fit_with_free_signs_agrees_with_the_weightiest_cues():
    fitted = fit_weights(scenes=40, seed=1, progress=lambda _: None, fix_signs=False)
    weighty = {cue.name: weights[2] for cue, weights in WEIGHTS.items() if abs(weights[2]) >= 2}
    assert {name: np.sign(fitted[name][0]) for name in weighty} == {
        name: np.sign(weight) for name, weight in weighty.items()
    }
