"""Rules and effects in plain words."""

import numpy as np

from deixis_ros.learners.relational.effects import CUBE_PASSES, Effects
from deixis_ros.learners.relational.exploration import rivals_that_matter
from deixis_ros.learners.relational.grammar import COLOUR_TERMS
from deixis_ros.learners.relational.posterior import RulePosterior
from deixis_ros.world.cells import MAX_HEIGHT
from deixis_ros.world.patterns import ANY_CUBE, BARE_TABLE, NOTHING, OTHER_CUBE, Clause, Constraint

NOUNS = {term: f"{colour} cube" for term, colour in COLOUR_TERMS.items()}
NOUNS |= {ANY_CUBE: "cube", OTHER_CUBE: "cube"}
RIVAL_BITS = 6.0
SHOWN_RIVALS = 3
PUZZLED = "No rule that I can think of explains the rewards, so I also go by remembered scenes."


def say_rule(clause: Clause) -> str:
    return " and ".join(map(_say_claim, clause))


def _say_claim(claim: Constraint) -> str:
    (terms, in_hand, *_), present = claim
    if in_hand and terms == (ANY_CUBE,):
        return "my hand is full" if present else "my hand is empty"
    if in_hand:
        return f"I hold {'a' if present else 'no'} {NOUNS[terms[0]]}"
    uncovered = terms[-1] == NOTHING
    upper, *lower = reversed(terms[:-1] if uncovered else terms)
    if upper == BARE_TABLE:
        return f"{'a' if present else 'no'} slot is empty"
    subject = f"{'a' if present else 'no'} {NOUNS[upper]}"
    bases = [
        "the table" if term == BARE_TABLE else f"a {NOUNS[term]}{' of another colour' * unlike}"
        for term, unlike in zip(
            lower, (each == OTHER_CUBE for each in (upper, *lower)), strict=False
        )
    ]
    if not bases:
        return f"{subject} is uncovered"
    return f"{subject} lies {'uncovered ' * uncovered}on {' that lies on '.join(bases)}"


def say_belief(posterior: RulePosterior, effects: Effects) -> list[str]:
    count = len(posterior.memories)
    seen = f"{count:,} scene{'s' * (count != 1)}, {posterior.rewards:,} of them rewarded"
    if not posterior.rewards:
        return [f"I do not know yet what earns reward. I remember {seen}."]
    best = posterior.best_rules()[0]
    rivals = rivals_that_matter(posterior.memories[0].scene, posterior, effects, RIVAL_BITS)
    errors = posterior.errors(best, posterior.memories)
    lead = f"{PUZZLED}\nMy best guess is that " if posterior.is_puzzled else ""
    lines = [f"{lead}I am rewarded when {say_rule(posterior.language.clause(best))}."]
    lines.append(
        f"I remember {seen}; this rule fits {f'all but {errors}' if errors else 'them all'}."
    )
    if not rivals:
        return [*lines, "No other likely rule would make a difference with these cubes."]
    lines.append("Still uncertain: it might instead be when")
    for rival in rivals[:SHOWN_RIVALS]:
        odds = posterior.weight(best) / posterior.weight(rival)
        lines.append(f"  {say_rule(posterior.language.clause(rival))} (odds of 1 to {odds:.0f})")
    return lines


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
