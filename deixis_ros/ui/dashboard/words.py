"""The parts of the page that are read, as HTML."""

from collections.abc import Iterable, Sequence

from deixis_ros.messages.standard import Diagnosis
from deixis_ros.messages.topics import RESET, Progress, Status, Step
from deixis_ros.ui.dashboard.feed import Event, Feed
from deixis_ros.ui.dashboard.pictures import ScenePainter
from deixis_ros.ui.markup import Html, as_clock, counted, figures, joined, tag
from deixis_ros.world.base import ENDINGS, GOING_ON, SOLVED
from deixis_ros.world.senses import NO_YES, Senses

LEGEND = (
    "The agent never sees this camera picture. It points with the two rings, and senses only the"
    " percept below. Moving a ring is a glance, which costs no arm time."
)
RULES = (
    "There are cubes on a table that you cannot see. You sense only what lies under your focus."
    " Blue buttons are glances; orange ones ask for the arm. Get as much reward as you can."
)
STATES = {
    "paused": "Paused. Step takes one glance or one arm move.",
    "slow": "Slow motion.",
    "stopped": "Stopped: the arm holds still until you resume.",
}
PURPOSES = {
    "reset": "Laying out a new scene: ",
    "recovery": "Tidying up: ",
    "calibration": "Checking its aim: ",
}


def mode_of(feed: Feed) -> str:
    """One of running, slow, paused and stopped."""
    return "running" if feed.mode is None else "slow" if feed.mode.slow else feed.mode.state


def alarms(feed: Feed) -> Html:
    """Whatever needs a person."""
    needs = [
        ("Help needed", feed.status.request),
        ("Help needed", feed.recording and feed.recording.problem),
        ("The arm", feed.arm and feed.arm.level != "ok" and feed.arm.message),
    ]
    return joined(
        tag("div.alarm", tag("b", title), text, role="alert") for title, text in needs if text
    )


def episode(step: Step | None, activity: str) -> str:
    if step is None:
        return (
            "No episode has begun yet. The first start on a machine is slower, since it compiles."
        )
    return (
        f"Episode {step.episode}: {activity if step.ending == GOING_ON else ENDINGS[step.ending]}."
    )


def state(feed: Feed, otherwise: str) -> Html:
    """The mode unless it is running, and what the arm is doing now."""
    mode = mode_of(feed)
    moving = "" if mode == "stopped" else motion(feed)
    return tag(f"div.state.{mode}", STATES.get(mode, otherwise), " ", tag("b", moving))


def motion(feed: Feed) -> str:
    """Such as `Laying out a new scene: picking up the red cube from slot 2.`"""
    command, scene = feed.motion, feed.observation and feed.observation.scene
    if command is None or command.verb not in ("pick", "put"):
        if command and command.verb == "touch":
            return "Checking its aim: feeling for the table."
        is_reset_due = feed.next_action == RESET and feed.action and feed.action.start != "table"
        return "Next, the arm lays out a new scene." if is_reset_due else ""
    colour = None
    if scene and command.verb == "put":
        colour = scene.held
    elif scene and scene.heights == command.heights and command.purpose != "recovery":
        colour = next(reversed(scene.stacks[command.slot]), None)
    cube = f"the {colour} cube" if colour else "a cube"
    if command.verb == "put":
        deed = f"putting {cube} on slot {command.slot}."
    else:
        deed = f"picking up {cube}{f' from slot {command.slot}' * bool(colour)}."
    purpose = PURPOSES.get(command.purpose, "")
    return purpose + deed if purpose else f"The arm is {deed}"


def totals(progress: Progress, moves: int, status: Status) -> Html:
    return figures(
        {
            "episodes solved": f"{progress.solved:,} of {progress.episodes:,}",
            "moves": f"{moves:,}",
            "glances": f"{progress.steps - progress.arm_moves:,}",
            "robot time": as_clock(status.robot_seconds),
        }
    )


def percept(senses: Senses, values: Sequence[int], painter: ScenePainter) -> Html:
    """A chip for each feature. Those that do not hold are faint, and say so."""
    chips = []
    for (name, names), value in zip(senses.features, values, strict=True):
        said = dict(enumerate(names)).get(value, "new")
        chip = "span.chip.faint" if names == NO_YES and not value else "span.chip"
        is_colour = name.endswith("colour") and said not in ("table", "new")
        swatch = painter.swatch(said) if is_colour else ""
        if name != "awake":
            chips.append(tag(chip, f"{name.replace('_', ' ')}: ", swatch, tag("b", said)))
    return tag("div.percept", *chips)


def experience(
    senses: Senses, step: Step | None, next_action: int | None, painter: ScenePainter
) -> Html:
    """The last action, what came of it, and what the agent has chosen now."""
    if step is None:
        return tag("p.note", "No percept yet.")
    rows = {"Action": joined(["none yet; an episode begins"]), "Reward": joined(["none yet"])}
    if step.action != RESET:
        action = senses.actions[step.action]
        kind = "an arm move" if step.arm_moved else "refused" if action.uses_arm else "a glance"
        rows = {"Action": joined([tag("b", action.name), f" ({kind})"]), "Reward": _reward(step)}
    rows["Percept"] = percept(senses, step.percept, painter)
    if next_action is not None and next_action in range(len(senses.actions)):
        rows["Next"] = tag("b", senses.action_names[next_action])
    cells = (tag("tr", tag("th", name), tag("td", value)) for name, value in rows.items())
    return tag("table.experience", *cells)


def events(senses: Senses, latest: Iterable[Event]) -> Html:
    lines = []
    for step, glances in latest:
        if step.action == RESET:
            lines.append(tag("li", f"Episode {step.episode} begins"))
        else:
            lead = f"{counted(glances, 'glance')}, then " if glances else ""
            lines.append(tag("li", lead, senses.action_names[step.action], ": ", _reward(step)))
    return tag("ul.events", *lines)


def _reward(step: Step) -> Html:
    ending = "" if step.ending == GOING_ON else f", {ENDINGS[step.ending]}"
    return tag("b.solved" if step.ending == SOLVED else "span", f"{step.reward:+g}{ending}")


def health(arm: Diagnosis | None) -> Html:
    if arm is None:
        return tag("p.note", "The servos have not been read yet.")
    heats = [
        tag("span.chip.faint", name.removesuffix(" temperature").replace("_", " "), f" {value}")
        for name, value in arm.values.items()
        if name.endswith(" temperature")
    ]
    link = ", ".join(f"{arm.values.get(name, '?')} {name}" for name in ("volts", "bad replies"))
    return tag("div.health", tag(f"b.{arm.level}", arm.message), f" ({link})", tag("div", *heats))
