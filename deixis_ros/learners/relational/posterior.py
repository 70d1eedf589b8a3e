"""The posterior over what earns reward, kept up to date as examples arrive.

The goal may change, so it is a mixture over when the present goal began: Bayesian online
changepoint detection (Adams and MacKay 2007), tried only at a surprise and at a new session.
It is a function of the examples and the sessions alone, and is brought up to date when asked.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.learners.relational.hypotheses import (
    ANSWERED,
    STARTED,
    Example,
    Hypotheses,
    domain_of,
    fit,
    joined,
)
from deixis_ros.learners.relational.scenes import distinct, random_scenes, varied_scenes
from deixis_ros.world.cells import to_cells
from deixis_ros.world.predicates import Domain, Formula
from deixis_ros.world.scene import Scene

NEW_SESSION_BITS = 0.0  # the log odds against another goal, when a saved learner is trained again
NEW_GOAL_BITS = 8.0  # and at a surprise within a session; they grow with each such change
SURPRISE_BITS = 5.0
NEGLIGIBLE_BITS = 9.0
MAX_SEGMENTS = 3
STALE_BITS = 2.0  # a sample is drawn again once it has lost this much weight
STALE_SHARE = 0.5  # or this share of its rules
STALE_AGE = 0.2  # or has not seen this share of the examples

MAX_EXAMPLES = 2000
RECENT_REWARDS = 10
ERRORS_TO_PUZZLE = 3
COMPARED_SCENES = 1500
MAX_VARIED = 20  # rewarded scenes, from which others are imagined
MAX_GUESSES = 5
MAX_PHRASINGS = 12


class Segment(NamedTuple):
    """The hypothesis that the present goal began at the example `first`."""

    first: int
    cost_before: float  # of all earlier examples, and of the change
    changes: int  # since the learner was built or loaded
    drawn: Hypotheses  # with the costs that they had then
    costs: np.ndarray
    age: int = 0  # in examples since it was drawn

    @property
    def hypotheses(self) -> Hypotheses:
        return self.drawn._replace(costs=self.costs + self.cost_before)

    @property
    def is_stale(self) -> bool:
        lost_bits = self.hypotheses.total_cost - self.cost_before - self.drawn.total_cost
        lost_share = float(np.mean(self.costs > self.drawn.costs))
        return lost_bits > STALE_BITS or lost_share > STALE_SHARE


class Guess(NamedTuple):
    """The shortest of the rules that agree on every scene tried, and their summed probability."""

    formula: Formula
    probability: float
    errors: int  # among the examples of the present goal


class RulePosterior:
    _guesses: tuple[object, list[Guess]]  # the last ones, and what they were for

    def __init__(self, examples: Sequence[Example] = (), sessions: Sequence[int] = ()) -> None:
        self.examples = list(examples)
        self.sessions = list(sessions)  # the index of the first example of each, but the first
        self._restart()

    def learn(self, example: Example, new_session: bool = False) -> None:
        if new_session and self.examples:
            self.sessions.append(len(self.examples))
        self.examples.append(example)
        if len(self.examples) > MAX_EXAMPLES:
            self._forget(MAX_EXAMPLES // 2, MAX_EXAMPLES * 3 // 4)

    def take_back(self) -> Example:
        last = self.examples[-1]
        self._forget(len(self.examples) - 1, len(self.examples))
        return last

    @property
    def rewards(self) -> int:
        return sum(each.rewarded for each in self.examples)

    @property
    def present_examples(self) -> list[Example]:
        """Those since the goal most probably began."""
        return self.examples[self._updated()[0].first :]

    @property
    def last_surprise(self) -> int:
        """The index of the last example that it did not expect."""
        self._updated()
        return self._last_surprise

    def knows_table_of(self, scene: Scene) -> bool:
        """Whether the examples have shown as many slots, and as many cubes of each colour."""
        return bool(self._updated()) and domain_of([scene], self._domain) == self._domain

    def hypotheses(self) -> Hypotheses:
        """There must be an example."""
        return joined([segment.hypotheses for segment in self._updated()])

    def guesses(self, height: int) -> list[Guess]:
        """The likeliest first, of the rules that a rewarded scene has met: so none, at first."""
        key = len(self.examples), height
        if self._guesses[0] != key:
            self._guesses = key, self._ranked(height) if self.rewards else []
        return self._guesses[1]

    @property
    def is_puzzled(self) -> bool:
        """Whether even the likeliest rule keeps getting the recent examples wrong.

        One change of goal excuses what came before it, but a goal that keeps changing does not.
        """
        if not self.rewards:
            return False
        examples = self.present_examples if self._updated()[0].changes < 2 else self.examples
        rewarded = [when for when, each in enumerate(examples) if each.rewarded]
        if len(rewarded) < ERRORS_TO_PUZZLE:
            return False
        recent, found = examples[rewarded[-RECENT_REWARDS:][0] :], self._segments[0].hypotheses
        errors = found.subset([int(found.costs.argmin())]).errors(recent).sum()
        return bool(errors >= ERRORS_TO_PUZZLE + len(recent) // 100)

    def _restart(self) -> None:
        self._segments: list[Segment] = []
        self._absorbed = self._last_surprise = 0
        self._domain: Domain | None = None
        self._guesses = None, []

    def _forget(self, first: int, stop: int) -> None:
        del self.examples[first:stop]
        moved = {min(when, max(first, when - stop + first)) for when in self.sessions}
        self.sessions = sorted(when for when in moved if 0 < when < len(self.examples))
        self._restart()

    def _updated(self) -> list[Segment]:
        """The likeliest segment first."""
        while self._absorbed < len(self.examples):
            self._absorb()
        return self._segments

    def _absorb(self) -> None:
        """Take in the next example, or all that a teacher gave in a row."""
        when = stop = self._absorbed
        while stop < len(self.examples) and self.examples[stop].source >= ANSWERED:
            stop += 1
        self._absorbed, taught = max(stop, when + 1), stop > when
        scenes = [each.scene for each in self.examples[when : self._absorbed]]
        domain = domain_of(scenes, self._domain)
        must_draw, self._domain = taught or domain != self._domain, domain
        if not self._segments:
            self._segments = [self._drawn(0, 0.0, 0)]
            return
        segments, before = self._segments, _total_cost(self._segments)
        segments = [self._update(each, self.examples[when], must_draw) for each in segments]
        surprised = _total_cost(segments) - before > SURPRISE_BITS and not must_draw
        if must_draw or _total_cost(segments) - before > 1:
            self._last_surprise = when
        had_reward = any(each.rewarded for each in self.examples[segments[0].first : when])
        if when in self.sessions:
            segments.append(self._drawn(when, before + NEW_SESSION_BITS, 0))
        elif surprised and had_reward and self.examples[when].source != STARTED:
            changes = segments[0].changes + 1
            segments.append(self._drawn(when, before + NEW_GOAL_BITS * changes, changes))
        ranked = sorted((_total_cost([each]), each.first, each) for each in segments)
        least = ranked[0][0]
        self._segments = [each for cost, _, each in ranked if cost < least + NEGLIGIBLE_BITS]
        del self._segments[MAX_SEGMENTS:]

    def _update(self, segment: Segment, example: Example, must_draw: bool) -> Segment:
        """Bayes' rule on the sample at hand, or a new sample once too little of it is left."""
        if not must_draw:
            wrong = segment.drawn.errors([example])[:, 0]
            costs = segment.costs + example.error_bits * wrong
            segment = segment._replace(costs=costs, age=segment.age + 1)
            must_draw = segment.age > STALE_AGE * (self._absorbed - segment.first) + 3
        return self._drawn(*segment[:3]) if must_draw or segment.is_stale else segment

    def _drawn(self, first: int, cost_before: float, changes: int) -> Segment:
        assert self._domain is not None
        drawn = fit(self.examples[first : self._absorbed], self._domain)
        return Segment(first, cost_before, changes, drawn, drawn.costs)

    def _ranked(self, height: int) -> list[Guess]:
        found, present = self.hypotheses(), self.present_examples
        rewarded = [each for each in self.examples if each.rewarded]
        pool = scenes_around(self.examples, found.vocabulary.colours, height, COMPARED_SCENES)
        has_paid = ~found.errors(list(dict.fromkeys(rewarded))).all(axis=1)
        errors = found.errors(present)
        verdicts = np.packbits(np.hstack([found.truth(pool), errors]), axis=1)
        alike: dict[bytes, list[int]] = {}
        for rule in np.flatnonzero(has_paid).tolist():
            alike.setdefault(verdicts[rule].tobytes(), []).append(rule)
        chances = found.probabilities
        likeliest = sorted(alike.values(), key=lambda rules: -chances[rules].sum())[:MAX_GUESSES]
        shortest = [_shortest(found, np.array(rules)) for rules in likeliest]
        return [
            Guess(found.formula(rule), float(chances[rules].sum()), int(errors[rule].sum()))
            for rule, rules in zip(shortest, likeliest, strict=True)
        ]


def scenes_around(
    examples: Sequence[Example], colours: tuple[str, ...], height: int, count: int
) -> np.ndarray:
    """Cells of the latest rewarded scene's cubes: some at random, and some near such scenes."""
    rewarded: list[Scene] = [each.scene for each in examples if each.rewarded]
    size = rewarded[-1].cubes, len(rewarded[-1].stacks)
    recent = list(dict.fromkeys(rewarded[::-1]))[:MAX_VARIED]
    alike = [scene for scene in recent if (scene.cubes, len(scene.stacks)) == size]
    room = max(min(height, len(size[0])), *(max(scene.heights) for scene in alike))
    cells = np.array([to_cells(scene, room, colours) for scene in alike])
    rng = np.random.default_rng(len(examples))
    near = varied_scenes(cells, count // 2, rng)
    return distinct(np.concatenate([cells, near, random_scenes(cells[0], count // 2, rng)]))


def _total_cost(segments: Sequence[Segment]) -> float:
    return -float(np.logaddexp2.reduce([-each.hypotheses.total_cost for each in segments]))


def _shortest(found: Hypotheses, rules: np.ndarray) -> int:
    likeliest = rules[np.argsort(found.costs[rules], kind="stable")[:MAX_PHRASINGS]]
    return min(likeliest.tolist(), key=lambda rule: _length(found, rule))


def _length(found: Hypotheses, rule: int) -> tuple[int, int, float]:
    """To choose among rules that these cubes cannot tell apart, and other cubes might.

    The fewest words come first, and then the fewest `any`: naming a cube asks for more.
    """
    parts = {part for clause in found.formula(rule) for part in clause}
    words = sum(2 + part.negated + len(part.arguments) for part in parts)
    return words, sum(part.arguments.count("any") for part in parts), found.costs[rule]
