"""Measured cubes, as a user's detector gives them, becoming a reading."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.vision.measured import reading_of
from deixis_ros.vision.reading import Doubt
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene

LAYOUT = Layout()
colours = st.sampled_from(["red", "wood", "light-blue"])
stacks = st.tuples(*[st.lists(colours, max_size=LAYOUT.height).map(tuple)] * LAYOUT.slots)


@given(st.builds(Scene, stacks, st.none() | colours), st.randoms(use_true_random=False))
def test_noisy_cubes_in_any_order_give_their_scene(scene, chance):
    def noisy(pose):
        turn = chance.randrange(4) * math.pi / 2
        return *(metres + chance.uniform(-0.003, 0.003) for metres in pose[:3]), pose.yaw + turn

    cubes = [
        (colour.upper(), noisy(LAYOUT.cell(slot, level)))
        for slot, stack in enumerate(scene.stacks)
        for level, colour in enumerate(stack)
    ] + [(scene.held, noisy(LAYOUT.shown))] * bool(scene.held)
    chance.shuffle(cubes)
    reading = reading_of(cubes, LAYOUT, scene.cubes)
    assert (reading.sure, reading.scene, reading.askew) == (True, scene, [])


RED = "red", LAYOUT.cell(2, 0)


@pytest.mark.parametrize(
    ("other", "gripping", "doubt"),
    [
        ([], False, Doubt.COUNT),
        ([], True, None),
        ([("blue", (0.3, 0.0, 0.0125, 0.0))], False, Doubt.STRAY),
        ([("blue", LAYOUT.cell(4, 2))], False, Doubt.AMBIGUOUS),
        ([("blue", LAYOUT.cell(4, 0))], True, Doubt.AMBIGUOUS),
        ([("blue", (math.nan, 0, 0, 0))], False, Doubt.AMBIGUOUS),
        ([("blue", LAYOUT.cell(4, 0)), ("hand", (0, 0, 0, 0))], False, Doubt.HAND),
    ],
)
def test_whatever_does_not_fit_is_a_doubt(other, gripping, doubt):
    reading = reading_of([RED, *other], LAYOUT, ["blue", "red"], gripping)
    assert reading.doubt is doubt
    assert doubt or reading.scene.held == "blue"
