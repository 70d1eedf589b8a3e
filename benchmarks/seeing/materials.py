"""What random rooms are made of, and how they are lit."""

import colorsys
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deixis_ros.sim.camera.truth import CameraTruth, Room
from deixis_ros.world.palette import Rgb

T = TypeVar("T")

SKINS = [(244, 205, 180), (224, 172, 140), (180, 125, 90), (110, 72, 52)]
COLOURLESS = [(30, 30, 32), (55, 52, 50), (125, 125, 128), (170, 170, 168), (238, 238, 235)]


class Materials(NamedTuple):
    tables: Sequence[tuple[Any, Rgb]]
    arms: Sequence[Rgb]
    cubes: Sequence[Mapping[str, Rgb]]  # sets, each with the standard four colours first
    lamps: Sequence[Rgb]


def _set(*rgbs: Rgb) -> dict[str, Rgb]:
    names = "red", "green", "blue", "yellow", "orange", "purple", "pink", "wood"
    return dict(zip(names, rgbs, strict=True))


# Weights are fitted, and thresholds chosen, on TUNED alone.
# fmt: off
TUNED = Materials(
    tables=[
        ("plain", (150, 150, 150)), ("plain", (60, 60, 66)), ("plain", (225, 222, 218)),
        ("wood", (205, 170, 128)), ("wood", (150, 72, 48)), ("wood", (222, 184, 105)),
        ("cloth", (60, 110, 170)),
    ],
    arms=[(235, 235, 228), (45, 45, 48), (200, 35, 38), (240, 115, 25), (40, 90, 200)],
    cubes=[
        _set((204, 26, 26), (26, 153, 51), (26, 64, 204), (230, 204, 26),
             (240, 120, 20), (130, 45, 170), (245, 140, 185), (210, 170, 120)),
        _set((235, 75, 70), (45, 170, 130), (60, 160, 225), (240, 215, 60),
             (250, 145, 50), (150, 95, 200), (250, 160, 200), (220, 190, 150)),
        _set((160, 30, 42), (30, 100, 55), (30, 55, 130), (220, 170, 30),
             (215, 95, 25), (90, 35, 115), (220, 105, 160), (185, 145, 105)),
        _set((175, 80, 75), (85, 125, 90), (80, 100, 140), (205, 175, 80),
             (215, 120, 60), (120, 85, 135), (215, 145, 170), (205, 178, 145)),
    ],
    lamps=[(255, 252, 245), (255, 225, 180), (215, 232, 255)],
)
HELD_OUT = Materials(
    tables=[
        ("stone", (175, 165, 150)), ("stone", (70, 115, 85)), ("wood", (95, 62, 42)),
        ("wood", (185, 110, 60)), ("cloth", (180, 70, 70)),
    ],
    arms=[(238, 205, 45), (50, 160, 75), (125, 60, 170), (175, 25, 55), (140, 142, 148)],
    cubes=[
        _set((220, 55, 35), (100, 180, 60), (35, 105, 190), (245, 225, 75),
             (245, 135, 30), (115, 60, 160), (240, 125, 175), (215, 180, 135)),
        _set((190, 45, 65), (20, 130, 95), (70, 85, 185), (235, 190, 45),
             (230, 105, 40), (145, 60, 150), (245, 170, 195), (195, 160, 125)),
    ],
    lamps=[(255, 205, 145), (232, 255, 228), (255, 238, 250)],
)
# fmt: on


def any_of(random: np.random.Generator, choices: Sequence[T]) -> T:
    return choices[int(random.integers(len(choices)))]


def any_rgb(random: np.random.Generator, least_saturation: float = 0.1) -> Rgb:
    hsv = random.uniform((0, least_saturation, 70), (1, 0.95, 245))
    red, green, blue = map(round, colorsys.hsv_to_rgb(*hsv))
    return red, green, blue


def furnished(materials: Materials, random: np.random.Generator) -> Room:
    """A table, its clutter, and the finish of everything on it."""
    kind, rgb = any_of(random, materials.tables)
    return Room(
        table=kind,
        table_colour=rgb,
        clutter=int(random.integers(13)),
        seed=int(random.integers(10**9)),
        bounce=random.uniform(0, 0.45),
        contact_shadow=max(random.uniform(-0.2, 0.6), 0),
        grain=0.2 * random.random() ** 2.5,
        bevel=random.uniform(0.03, 0.14),
        bevel_shade=random.uniform(0.75, 1.12),
    )


def relit(truth: CameraTruth, materials: Materials, random: np.random.Generator) -> CameraTruth:
    """With another lamp, exposure and picture quality."""
    uniform = random.uniform
    bearing = uniform(0, math.tau)
    light = {
        "lamp_direction": (math.cos(bearing), math.sin(bearing), uniform(0.6, 2.5)),
        "lamp_colour": any_of(random, materials.lamps),
        "shadow": uniform(0.1, 0.55),
        "softness": 0.5 * 12 ** random.random(),
        "glare": random.random() ** 2,
    }
    flaws = {
        "room": truth.room.model_copy(update=light),
        "exposure": any_of(random, [uniform(0.3, 0.7), *uniform(0.7, 1.2, 2)]),
        "noise": uniform(1, 7),
        "blur_px": uniform(0.3, 1.0) * truth.lens.size[1] / 480,
        "sharpening": max(uniform(-0.8, 0.8), 0),
        "jpeg_quality": int(uniform(50, 95)),
    }
    return truth.model_copy(update=flaws)
