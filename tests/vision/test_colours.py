import numpy as np
import pytest

from deixis_ros.vision.colours import ColourModel
from deixis_ros.vision.settings import CameraSettings

MEASURED = {"red": (150, 35, 40), "green": (50, 130, 70), "blue": (40, 70, 160)}
MEASURED |= {"yellow": (200, 175, 60), "wood": (165, 135, 100)}


def bgr(rgb, gains=(1, 1, 1)):
    return tuple((np.multiply(rgb, gains)[::-1] / 255).tolist())


def test_cubes_tell_of_the_light_on_each_other_and_a_foreign_one_still_stands_out():
    model, dim = ColourModel(CameraSettings(colours=MEASURED)), (0.3, 0.29, 0.28)
    seen = [bgr(rgb, dim) for rgb in [*MEASURED.values(), *MEASURED.values(), (200, 100, 170)]]
    *known, foreign = model.match_together(seen)
    assert [match.name for match in known] == [*MEASURED] * 2
    assert max(model.match(each).strangeness for each in seen[:-1]) > 0.8
    assert max(match.strangeness for match in known) < 0.4
    assert foreign.strangeness > 1


def test_a_cube_that_mirrored_the_paper_in_set_up_is_known_without_it():
    paint = np.array([25, 50, 120]) / 255
    glossy = tuple((255 * (paint**2.2 + 0.09) ** (1 / 2.2)).round().astype(int).tolist())
    model = ColourModel(CameraSettings(colours={**MEASURED, "blue": glossy}))
    assert model.match(bgr(255 * paint)).strangeness < 1
    assert model.match(bgr((90, 25, 120))).strangeness > 1


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        *(((190, 30, 50), "red"), ((20, 150, 135), "green"), ((25, 45, 120), "blue")),
        *(((215, 95, 25), None), ((60, 45, 115), None), ((130, 220, 220), None)),
    ],
)
def test_orange_violet_and_turquoise_pass_for_no_usual_colour(rgb, name):
    match = ColourModel(CameraSettings()).match(bgr(rgb))
    assert (match.name if match.strangeness < 1 else None) == name
