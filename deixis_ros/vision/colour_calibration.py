"""Measuring the user's own cubes, and checking that they are what their names say."""

import colorsys
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.vision.colours import RIVALS, difference, shaded, too_alike
from deixis_ros.vision.reader import SceneReader
from deixis_ros.world.layout import Layout
from deixis_ros.world.palette import Rgb, named_rgb
from deixis_ros.world.scene import Scene

HUE_LEEWAY_DEG = 55  # between a cube and its name; people call teal green, and amber yellow
VIVID = 0.25  # the saturation from which a colour has a hue to speak of
SWAPPED = 1.6  # two names that fit this many times better when exchanged


def sample_scene(names: Sequence[str], layout: Layout) -> Scene:
    """One cube of each colour from slot 0 on. Any that are left over go on top, from slot 0."""
    return Scene(tuple(tuple(names[slot :: layout.slots]) for slot in range(layout.slots)))


def measure_colours(reader: SceneReader, image: np.ndarray, scene: Scene) -> dict[str, Rgb]:
    """The colour of each cube in a picture of `scene`, as it looks beside white paper."""
    stacks = reader.find_stacks(image)
    measured: dict[str, Rgb] = {}
    for slot, (names, stack) in enumerate(zip(scene.stacks, stacks, strict=True)):
        if len(stack.cubes) != len(names):
            wanted = " under ".join(names) or "nothing"
            seen = f"{len(stack.cubes)} cube{'s' * (len(stack.cubes) != 1)}"
            raise DeixisError(f"slot {slot} should hold {wanted}, but shows {seen}")
        for name, cube in zip(names, stack.cubes, strict=True):
            blue, green, red = (round(255 * part / max(*cube.bgr, 1.0)) for part in cube.bgr)
            measured[name] = red, green, blue
    return measured


def check_colours(measured: Mapping[str, Rgb]) -> None:
    """Raise unless the cubes look like their names, and unlike each other."""
    usual = {name: rgb for name in measured if (rgb := RIVALS.get(name) or named_rgb(name))}
    vivid = [name for name in usual if _saturation(usual[name]) > 2 * VIVID]
    if vivid and all(_saturation(rgb) < VIVID / 3 for rgb in measured.values()):
        raise DeixisError("the picture has no colour: turn off the camera's night or mono mode")
    wrong = [name for name in vivid if not _looks_like(measured[name], usual[name])]
    if wrong and all(_looks_like(measured[name][::-1], usual[name]) for name in vivid):
        raise DeixisError(
            "red looks blue and blue looks red. If the cubes lie in the right order, the camera "
            "swaps these channels: correct its pixel format (RGB or BGR)"
        )
    if wrong:
        raise DeixisError(f"the cube that should be {wrong[0]} does not look {wrong[0]}")
    if pair := too_alike(measured):
        raise DeixisError(
            f"{' and '.join(pair)} look too alike under this light: try brighter or whiter light, "
            "or leave one of them out of --colours"
        )
    for pair in combinations(usual, 2):
        misfits = [
            [difference(measured[seen], shaded(usual[name])) for seen in pair] for name in pair
        ]
        if np.trace(misfits) > SWAPPED * np.trace(np.fliplr(misfits)):
            raise DeixisError(f"{' and '.join(pair)} seem to lie in each other's place")


def _looks_like(rgb: Sequence[int], usual: Rgb) -> bool:
    turn = colorsys.rgb_to_hsv(*rgb)[0] - colorsys.rgb_to_hsv(*usual)[0]
    return _saturation(rgb) > VIVID / 2 and abs((turn + 0.5) % 1 - 0.5) * 360 < HUE_LEEWAY_DEG


def _saturation(rgb: Sequence[int]) -> float:
    return 1 - min(rgb) / max(*rgb, 1)
