"""A lesson in a terminal: prompts as text and coloured blocks, and replies as typed lines."""

from rich.style import Style
from rich.text import Text

from deixis_ros.errors import InputError
from deixis_ros.messages.teaching import NO_SCENE, Prompt, Reply
from deixis_ros.world.palette import STANDARD, is_light
from deixis_ros.world.scene import Scene
from deixis_ros.world.typed_scenes import SCENE_HINT, read_scene

TYPED = {  # what stands for each verb; its first letter will do
    "yes": "yes",
    "no": "no",
    "take-back": "undo",
    "more": "more scenes",
    "accept": "accept the guess",
    "save": "save it unproved",
    "back": "back to the questions",
    "cancel": "quit",
    "quit": "quit",
}
MIN_CUBE_CHARACTERS = 8


def show_prompt(prompt: Prompt, simulated: bool) -> Text:
    lines = [Text(prompt.notice, "bold yellow")] if prompt.notice else []
    if prompt.guess and prompt.skill:
        lines.append(Text(f"My guess: {prompt.guess}"))
    if prompt.scene != NO_SCENE:
        lines += draw_scene(prompt.scene)
    lines.append(Text(prompt.text, "bold"))
    if prompt.phase == "example":
        build = "Either" if simulated else "Build it on the mat and press Enter, or"
        page = ", or build it on the page" * simulated
        lines.append(Text(f"{build} {SCENE_HINT}{page}."))
        if "counter-example" in prompt.verbs:
            lines.append(Text("Begin the line with `not` for a scene that you do not want."))
    if choices := [TYPED[verb] for verb in prompt.verbs if verb in TYPED]:
        lines.append(Text(", ".join(f"[{word[0]}]{word[1:]}" for word in choices), "dim"))
    return Text("\n").join([Text(), *lines])


def draw_scene(scene: Scene) -> list[Text]:
    """From the front, above the numbers that the mat bears."""
    width = max([MIN_CUBE_CHARACTERS, *map(len, scene.cubes)])

    def cube(colour: str) -> Text:
        rgb = STANDARD.rgb(colour)
        look = Style(color="black" if is_light(rgb) else "white", bgcolor=f"#{bytes(rgb).hex()}")
        return Text(colour.center(width), look)

    rows = [
        Text(" ").join(cube(s[level]) if s[level:] else Text(" " * width) for s in scene.stacks)
        for level in reversed(range(max(scene.heights)))
    ]
    numbers = " ".join(f" {slot} ".center(width, "-") for slot in range(len(scene.stacks)))
    hand = [Text.assemble("In the hand: ", cube(scene.held))] if scene.held else []
    return [*hand, *rows, Text(numbers)]


def read_reply(prompt: Prompt, line: str, simulated: bool) -> Reply:
    """Raises InputError for a line that is no reply to this prompt."""
    line = line.strip().lower()
    for verb in prompt.verbs:
        if verb in TYPED and line in (TYPED[verb][0], TYPED[verb].split()[0], TYPED[verb]):
            return Reply(prompt.id, verb)
    if prompt.phase != "example":
        allowed = ", ".join(TYPED[verb].split()[0] for verb in prompt.verbs if verb in TYPED)
        raise InputError(f"{line[:40]!r} is no answer; allowed: {allowed}")
    scene = line.removeprefix("not")
    verb = "example" if scene == line else "counter-example"
    if verb not in prompt.verbs:
        raise InputError("first show a scene that you do want")
    return Reply(prompt.id, verb, scene=read_scene(scene) if scene or simulated else NO_SCENE)
