"""Scenes as a person types them."""

import re

from deixis_ros.errors import InputError
from deixis_ros.world.palette import colour_name
from deixis_ros.world.scene import Scene

SCENE_HINT = "type the stacks from slot 0 on, bottom first, such as [blue red] [] [green]"


def read_scene(typed: str) -> Scene:
    """Such as `[blue red] [] [green] holding blue`, or with commas, as a task's `start`."""
    text = re.sub(r"^\[\s*(\[.*\])\s*\]", r"\1", typed.strip().lower().replace(",", " "))
    found = re.fullmatch(r"((?:\[[^][]*\]\s*)+)(?:holding\s+(\S+))?", text)
    if not found:
        raise InputError(f"{typed[:60]!r} is no scene; {SCENE_HINT}")
    try:
        stacks = [tuple(map(colour_name, s.split())) for s in re.findall(r"\[(.*?)\]", found[1])]
        return Scene(tuple(stacks), found[2] and colour_name(found[2]))
    except ValueError as error:
        raise InputError(str(error)) from None
