"""The lessons in a bag: what a teacher showed and answered."""

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import decoded
from deixis_ros.errors import InputError
from deixis_ros.messages.teaching import PROMPT, Evidence


def recorded_lessons(bag: Bag) -> dict[str, list[Evidence]]:
    """The evidence with which each skill's newest lesson ended. The newest comes last."""
    last = {}
    for _, prompt in decoded(bag, [PROMPT]):
        if prompt.skill:
            last.pop(prompt.skill, None)
            last[prompt.skill] = prompt
    try:
        return {name: prompt.evidence for name, prompt in last.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{bag.path}: the record of a lesson is damaged") from None
