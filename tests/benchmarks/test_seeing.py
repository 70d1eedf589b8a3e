from pathlib import Path

import numpy as np
import pytest

from benchmarks.seeing.materials import HELD_OUT
from benchmarks.seeing.rooms import TROUBLES, RenderedRoom, Shot
from benchmarks.seeing.scoring import measure_seeing, outcomes
from benchmarks.seeing.visits import rendered_visits, stored_visit
from benchmarks.seeing.weights import fit_networks, gather_examples
from deixis_ros.vision.classifier import NOTHING, vote
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene

PATH_TRACED = Path(__file__).parents[3] / "shared" / "rooms"


@pytest.mark.parametrize(("colours", "free"), [(4, False), (6, True)])
def test_scenes_in_random_rooms(colours, free):
    counts = {"": 12, **dict.fromkeys(TROUBLES, 1)}
    visits = rendered_visits(
        lambda i: RenderedRoom(HELD_OUT, Layout(), [1, i], colours, free), 5, counts
    )
    result = measure_seeing(visits)
    assert result["scenes"] == 60
    assert result["scenes_right"] >= 57
    assert result["scenes_right_in_a_run"] >= result["scenes_right"]
    assert result["decoys_doubted_in_a_run"] == result["decoys"]
    assert result["position_mm_95"] < 2
    assert not any(count for name, count in result.items() if "wrong_yet_sure" in name)
    for name in ("hands_doubted", "nudges_reported", "topples_located", "foreigns_doubted"):
        assert result[name] >= 4


@pytest.mark.skipif(not PATH_TRACED.is_dir(), reason="the rooms are not part of the project")
def test_rooms_from_another_renderer():
    result = measure_seeing(map(stored_visit, sorted(PATH_TRACED.glob("room*"))))
    assert result["scenes"] == 136
    assert result["scenes_right"] >= 132
    assert result["scenes_wrong_yet_sure"] == 0
    assert result["foreigns_doubted"] == result["foreigns"] == 16


def test_a_doubted_or_wrong_reading_is_not_counted_as_right():
    scene, layout = Scene((("red",),)), Layout()
    shot, right = Shot(np.zeros(0), scene, [], layout.shown, [], ""), Reading(layout, scene)
    readings = right, right.doubting(Doubt.HAND, "a hand"), right._replace(scene=Scene(((),)))
    counts = [outcomes(shot, reading) for reading in readings]
    assert [count["scenes_right"] for count in counts] == [1, 0, 0]
    assert [count["scenes_wrong_yet_sure"] for count in counts] == [0, 0, 1]


def test_weights_fitted_in_three_rooms_find_the_cubes_in_a_fourth():
    known, unseen = (gather_examples(rooms, rooms, lambda _: None) for rooms in (3, 1))
    layers = fit_networks(known.features, known.labels, seed=0, networks=1).values()
    found = np.array([vote(features, *layers).argmax() != NOTHING for features in unseen.features])
    cubes = np.array(unseen.labels) != NOTHING
    assert found[cubes].mean() > 0.75
    assert found[~cubes].mean() < 0.1
