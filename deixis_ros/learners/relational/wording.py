"""What `dyna-rules` has learned, in plain words."""

import numpy as np

from deixis_ros.learners.relational.effects import CUBE_PASSES, Effects
from deixis_ros.learners.relational.posterior import Guess, RulePosterior
from deixis_ros.world.cells import MAX_HEIGHT
from deixis_ros.world.predicates import in_words

SHOWN_RIVALS = 3
NOTABLE = 0.01  # the least probability of a rival that is worth naming
SETTLED = 0.9
PUZZLED = "No rule that I can think of explains the rewards, so I also go by remembered scenes."


def say_posterior(posterior: RulePosterior, guesses: list[Guess]) -> list[str]:
    count = len(posterior.examples)
    seen = f"{count:,} scene{'s' * (count != 1)}, {posterior.rewards:,} of them rewarded"
    if not guesses:
        return [f"I do not know yet what earns reward. I remember {seen}."]
    best, *rivals = guesses
    lead = f"{PUZZLED}\nMy best guess is that " if posterior.is_puzzled else ""
    present = len(posterior.present_examples)
    fits = f"all but {best.errors}" if best.errors else "them all"
    since = f"the goal seems to have changed for the last {present:,}, and " * (present < count)
    lines = [
        f"{lead}I am rewarded when {in_words(best.formula)}.",
        f"I remember {seen}; {since}this rule fits {fits}.",
    ]
    notable = [each for each in rivals[:SHOWN_RIVALS] if each.probability >= NOTABLE]
    if best.probability >= SETTLED and not notable:
        return [*lines, "No other likely rule would make a difference with these cubes."]
    lines.append(f"Still uncertain: I give it {best.probability:.0%}. It might instead be when")
    named = notable or rivals[:1]
    return lines + [f"  {in_words(each.formula)} ({_percent(each.probability)})" for each in named]


def _percent(probability: float) -> str:
    return f"{probability:.0%}" if probability >= NOTABLE else f"under {NOTABLE:.0%}"


def say_effects(effects: Effects, names: list[str]) -> list[str]:
    lines = []
    for name, counts in zip(names, effects.counts.sum(axis=3), strict=True):
        passed = counts[..., CUBE_PASSES]
        for hand_full in np.flatnonzero(passed.any(axis=1)):
            change = (
                "lifts the top cube of the focused stack if my hand is empty",
                "sets the held cube on the focused stack",
            )[hand_full]
            needs_top = counts[hand_full, 1].any() and not passed[hand_full, 1]
            lines.append(f"{name} {change}{' and the focus is on top' * int(needs_top)}.")
        if not passed.any():
            lines.append(f"I have not seen {name} do anything.")
    limit = effects.height_limit
    if limit < MAX_HEIGHT:
        return [*lines, f"A stack holds at most {limit} cubes."]
    return [*lines, "I have found no limit to the height of a stack."]
