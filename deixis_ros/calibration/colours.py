"""The cubes' part of the set-up: their colours, by name."""

from collections.abc import Callable, Sequence

from deixis_ros.calibration.camera import Picture
from deixis_ros.calibration.person import Person, insist
from deixis_ros.errors import DeixisError
from deixis_ros.vision.colour_calibration import check_colours, measure_colours, sample_scene
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.world.layout import Layout
from deixis_ros.world.palette import STANDARD, Rgb


def calibrate_colours(
    picture: Picture,
    person: Person,
    settings: CameraSettings,
    layout: Layout,
    names: Sequence[str],
    say: Callable[[str], None],
) -> CameraSettings:
    """Ask for one cube of each colour until they look like their names and unlike each other."""
    scene, reader = sample_scene(names, layout), SceneReader(settings, layout)
    measured: dict[str, Rgb] = {}

    def fault() -> str:
        try:
            measured.update(measure_colours(reader, picture(), scene))
            check_colours(measured)
        except DeixisError as error:
            return str(error)
        return ""

    places = [
        f"{' under '.join(stack)} on {slot}" for slot, stack in enumerate(scene.stacks) if stack
    ]
    words = f"Put cubes on the numbered slots: {', '.join(places)}. Stand clear: one will move."
    if set(names) <= set(STANDARD.names):
        words += " (For other colours, start again with --colours.)"
    insist(person, "colours", words, fault, stacks=scene.stacks)
    seen = (f"{name} #{bytes(measured[name]).hex()}" for name in names)
    say(f"Saw {', '.join(seen)}: each looks like its name, and unlike the others.")
    return settings.model_copy(update={"colours": {name: measured[name] for name in names}})
