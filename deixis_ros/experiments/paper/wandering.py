"""Finney et al.'s (2002) claims on how hard the goal is to find by chance."""

import math
from fractions import Fraction

import numpy as np

from deixis_ros.experiments.confidence import Estimate, mean_of
from deixis_ros.experiments.paper.claims import Claim, ClaimCheck, Experiment, check
from deixis_ros.experiments.paper.protocol import blocks, new_learner
from deixis_ros.learners.dynamic_programming import value_iteration
from deixis_ros.learners.loop import Budget
from deixis_ros.training.loop import train
from deixis_ros.world.senses import senses_for
from deixis_ros.world.state import EpisodeLimits
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

TRIALS_A_SEED = 500
DISTRACTORS = np.arange(5)
FAR = 3  # "far faster" is more than this many times as fast, and "about as fast" is less


def with_distractors(count: int, reds: int = 1) -> Task:
    """`blocks1` with blue cubes on the left and the right in turn. No stack can grow too high."""
    start = ("blue",) * ((count + 1) // 2), ("green", *["red"] * reds), ("blue",) * (count // 2)
    return load_task("blocks1").model_copy(update={"start": start, "height": count + reds + 1})


def time_to_goal(seed: int, task: Task, view: str, actions: str) -> float:
    """The mean steps of a random agent."""
    senses = senses_for(task, view, actions)
    wanderer = new_learner("q", senses, seed, history=0).frozen(seed)  # it knows nothing
    world = symbolic_world(task, senses, seed, EpisodeLimits())
    return train(world, wanderer, Budget(episodes=TRIALS_A_SEED)).steps / TRIALS_A_SEED


def _times(seed: int, view: str, actions: str, reds: int) -> np.ndarray:
    tasks = [with_distractors(count, reds) for count in DISTRACTORS.tolist()]
    return np.array([time_to_goal(seed, task, view, actions) for task in tasks])


def _growth_claim(
    name: str, statement: str, pairs: list[tuple[str, str]], above: float, below: float = math.inf
) -> Claim:
    """For each pair of action sets, how many times more the first's time grows."""
    names = [each for pair in pairs for each in pair]

    def judge(*times: np.ndarray) -> list[ClaimCheck]:
        growth = {key: each[:, -1] / each[:, 0] for key, each in zip(names, times, strict=True)}
        said = {key: f"{key} ({each.mean():.1f}-fold)" for key, each in growth.items()}
        return [
            check(
                f"growth of {said[first]} over that of {said[second]}",
                mean_of(growth[first] / growth[second]),
                above,
                below,
            )
            for first, second in pairs
        ]

    return Claim(name, statement, [TIMES[each] for each in names], judge)


def _chances_to_advance(seed: int, view: str) -> np.ndarray:
    """Along a shortest way from the hardest start: that a random action comes a step nearer."""
    mdp = blocks("blocks1", view).mdp
    worth = value_iteration(mdp._replace(rewards=np.full(mdp.rewards.shape, -1.0)))
    values, actions = worth.max(axis=1), worth.shape[1]
    state, chances = np.where(mdp.starts > 0, values, 0).argmin(), []
    while True:
        outcomes = mdp.transitions[state * actions : (state + 1) * actions].toarray()
        ahead = outcomes[worth[state].argmax()]
        nearer = values >= (ahead @ values if ahead.any() else 0) - 1e-9
        chances.append(1 - outcomes[:, ~nearer].sum() / actions)
        if not ahead.any():
            return np.array(chances)
        state = ahead.argmax()


def _judge_chances(named: np.ndarray, deictic: np.ndarray) -> list[ClaimCheck]:
    said = [
        ", ".join(str(Fraction(chance).limit_denominator(100)) for chance in each[0])
        for each in (named, deictic)
    ]
    as_published = named.size == 4 and np.allclose(named[0], np.array([1, 2, 1, 1]) / 8)
    what = f"deictic {said[1]}; their product over the propositional one"
    return [
        ClaimCheck(f"propositional {said[0]}", as_published),
        check(what, Estimate(deictic.prod() / named.prod()), below=1 / FAR),
    ]


TIMES = {
    "propositional": Experiment(_times, ("propositional", "original", 1)),
    "propositional, two reds": Experiment(_times, ("propositional", "original", 2)),
    "propositional modified": Experiment(_times, ("propositional", "modified", 1)),
    "deictic": Experiment(_times, ("focused", "original", 1)),
    "deictic reduced": Experiment(_times, ("focused", "reduced", 1)),
    "deictic modified": Experiment(_times, ("focused", "modified", 1)),
}

CLAIMS = [
    _growth_claim(
        "F3",
        "Deictic time-to-goal grows far faster with distractors",
        [("deictic", "propositional")],
        above=FAR,
    ),
    _growth_claim(
        "F4",
        "Neither a 7-step propositional task nor the reduced set removes that gap",
        [("deictic", "propositional, two reds"), ("deictic reduced", "propositional")],
        above=FAR,
    ),
    _growth_claim(
        "F5",
        "Both modified sets grow about as the original propositional set does",
        [("deictic modified", "propositional"), ("propositional modified", "propositional")],
        above=1 / FAR,
        below=FAR,
    ),
    Claim(
        "F11",
        "Chances to advance at random along the propositional optimum are 1/8, 2/8, 1/8, 1/8; "
        "the original deictic ones are low",
        [
            Experiment(_chances_to_advance, (view,), is_exact=True)
            for view in ("propositional", "focused")
        ],
        _judge_chances,
    ),
]
