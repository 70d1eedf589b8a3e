"""The parts of the page that are read, as HTML."""

from collections.abc import Iterable, Sequence

from deixis_ros.messages.standard import Diagnosis
from deixis_ros.messages.topics import RESET, Progress, Status, Step
from deixis_ros.ui.dashboard.feed import Event, Feed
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
    "stopped": "Stopped: the arm holds still until you resume.",
}


def alarms(feed: Feed) -> Html:
    """Whatever needs a person."""
    is_stopped = feed.mode.count and feed.mode.newest.state == "stopped"  # which is said already
    needs = [
        ("Help needed", feed.status.count and feed.status.newest.request),
        ("Help needed", feed.recording.count and feed.recording.newest.problem),
        ("The arm", feed.arm and feed.arm.level != "ok" and not is_stopped and feed.arm.message),
    ]
    return joined(
        tag("div.alarm", tag("b", title), text, role="alert") for title, text in needs if text
    )


def state(feed: Feed, progress: Progress, activity: str, is_slow: bool) -> Html:
    mode = feed.mode.newest.state if feed.mode.count else "running"
    if is_slow:
        return tag("div.state.paused", "Slow motion: watch the rings move.")
    if mode in STATES:
        return tag(f"div.state.{mode}", STATES[mode])
    if feed.step is None:
        return tag("div.state", "No episode has begun yet.")
    if feed.step.ending != GOING_ON:
        dealing = " The arm deals a new scene." * (feed.next_action == RESET)
        ending = ENDINGS[feed.step.ending]
        return tag("div.state", f"Episode {feed.step.episode}: {ending}.{dealing}")
    doing = "a test of what it learned" if progress.testing else activity
    return tag("div.state", f"Episode {feed.step.episode}: {doing}.")


def totals(progress: Progress, status: Status) -> Html:
    return figures(
        {
            "episodes solved": f"{progress.solved:,} of {progress.episodes:,}",
            "arm moves": f"{progress.arm_moves:,}",
            "glances": f"{progress.steps - progress.arm_moves:,}",
            "robot time": as_clock(status.robot_seconds),
        }
    )


def percept(senses: Senses, values: Sequence[int]) -> Html:
    """A chip for each feature. Those that do not hold are faint, and say so."""
    chips = []
    for (name, names), value in zip(senses.features, values, strict=True):
        said = dict(enumerate(names)).get(value, "new")
        look = "faint" if names == NO_YES and not value else said
        if name != "awake":
            chips.append(tag(f"span.chip.{look}", f"{name.replace('_', ' ')}: ", tag("b", said)))
    return tag("div.percept", *chips)


def experience(senses: Senses, step: Step | None, next_action: int | None) -> Html:
    """The last action, what came of it, and what the agent has chosen now."""
    if step is None:
        return tag("p.note", "No percept yet.")
    rows = {"Action": joined(["none yet; an episode begins"]), "Reward": joined(["none yet"])}
    if step.action != RESET:
        action = senses.actions[step.action]
        kind = "an arm move" if step.arm_moved else "refused" if action.uses_arm else "a glance"
        rows = {"Action": joined([tag("b", action.name), f" ({kind})"]), "Reward": _reward(step)}
    rows["Percept"] = percept(senses, step.percept)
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
        return tag("p.note", "No word from the servos yet.")
    heats = [
        tag("span.chip.faint", name.removesuffix(" temperature").replace("_", " "), f" {value}")
        for name, value in arm.values.items()
        if name.endswith(" temperature")
    ]
    link = ", ".join(f"{arm.values.get(name, '?')} {name}" for name in ("volts", "bad replies"))
    return tag("div.health", tag(f"b.{arm.level}", arm.message), f" ({link})", tag("div", *heats))
