"""A run in plain text, a line for each step and for each move that is not the agent's."""

from deixis_ros.messages.topics import RESET, Command, Step
from deixis_ros.world.base import ENDINGS, GOING_ON
from deixis_ros.world.senses import Senses


def narrate_step(step: Step, senses: Senses) -> str:
    if step.refusal:
        return step.refusal
    seen = ", ".join(
        f"{feature.name}={feature.values[value] if value < len(feature.values) else 'other'}"
        for feature, value in zip(senses.features, step.percept, strict=True)
    )
    title = f"{'test' if step.frozen else 'episode'} {step.episode}"
    if step.action == RESET:
        return f"{title} begins; sees {seen}"
    ending = "" if step.ending == GOING_ON else f", {ENDINGS[step.ending]}"
    action = senses.action_names[step.action]
    return f"{title}: {action}, reward {step.reward:+g}{ending}; sees {seen}"


def narrate_command(command: Command) -> str:
    return f"{command.purpose}: {command.verb} at slot {command.slot}"
