"""What every palette and every layout must offer."""

import pytest

from deixis_ros.world.cells import AIR, pack_scenes, unpack_scenes
from deixis_ros.world.layout import Layout
from deixis_ros.world.palette import STANDARD, Palette
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import SensesSpec, build_senses

EIGHT = ("red", "light-blue", "orange", "purple", "wood", "black", "white", "mine")
PALETTES = [STANDARD, Palette.of(["orange"]), Palette.of(EIGHT, {"mine": (1, 2, 3)})]
LAYOUTS = [Layout(), Layout(cube_mm=32), Layout(poses=[(0.2, -0.1, 0.0), (0.25, 0.05, 1.0)])]


@pytest.mark.parametrize("palette", PALETTES)
def test_a_palette_draws_packs_and_names_each_colour(palette):
    scene = Scene((palette.names, (), palette.names[::-1]), palette.names[-1])
    assert len({palette.rgb(name) for name in palette.names}) == len(palette.names)
    assert unpack_scenes(pack_scenes([scene], palette.names), palette.names) == [scene]
    for view in ("focused", "wide", "two-marker"):
        senses = build_senses(SensesSpec(view=view, actions="original", colours=palette.names))
        assert ("table", *palette.names) in [feature.values for feature in senses.features]
        for code, name in enumerate(palette.names, start=1):
            assert {each.argument for each in senses.actions if each.name.endswith(name)} == {code}


def test_colours_have_their_css_values_unless_given():
    assert PALETTES[2].rgb("light-blue") == (173, 216, 230)
    assert PALETTES[2].rgb("mine") == (1, 2, 3)
    assert STANDARD.rgb("purple") == (128, 0, 128)


def test_senses_and_scenes_of_format_1_are_read():
    old = {"view": "focused", "actions": "original"}
    assert SensesSpec(**old, yellow=True).colours == STANDARD.names
    assert SensesSpec(**old, yellow=False).colours == ("red", "green", "blue")
    scene = Scene((("yellow", "red"), ()), "blue")
    packed = pack_scenes([scene], STANDARD.names)
    packed[packed == AIR] = 5
    assert unpack_scenes(packed, STANDARD.names) == [scene]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_stacks_cubes_on_its_poses_and_survives_a_file(layout):
    assert layout.slots == len(layout.stacks) == len(set(layout.stacks))
    for slot, bottom in enumerate(layout.stacks):
        assert layout.cell(slot, 0) == bottom
        assert layout.cell(slot, 2) == pytest.approx(bottom._replace(z=2.5 * layout.cube_m))
    assert Layout.model_validate(layout.model_dump(mode="json")).stacks == layout.stacks
