"""The lessons in a bag: what a teacher showed and answered."""

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import decoded, parse_json
from deixis_ros.errors import InputError
from deixis_ros.messages.teaching import PROMPT, Judgement, Prompt
from deixis_ros.messages.topics import RUN


def recorded_lessons(bag: Bag) -> dict[str, list[Judgement]]:
    """The evidence with which each skill's newest lesson ended. The newest comes last."""
    last: dict[str, Prompt] = {}
    for _, prompt in decoded(bag, [PROMPT]):
        if prompt.skill:
            last.pop(prompt.skill, None)
            last[prompt.skill] = prompt
    try:
        return {name: prompt.evidence for name, prompt in last.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{bag.path}: the record of a lesson is damaged") from None


def is_taught(bag: Bag) -> bool:
    """Whether `deixis teach` made it: a person was the teacher, but gave no rewards."""
    for _, info in decoded(bag, [RUN]):
        description = parse_json(info.description or "{}", bag.path)
        return description.get("teacher") == "human" and info.reward != "human"
    return False
