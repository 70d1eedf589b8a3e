import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.learning.targets import FOUR_CUBES
from deixis_ros.learners.relational import inference
from deixis_ros.learners.relational.grammar import ALWAYS, JOIN_BITS, truth_of_rules, vocabulary_for
from deixis_ros.learners.relational.hypotheses import Example, domain_of, fit
from deixis_ros.learners.relational.posterior import MAX_EXAMPLES, RulePosterior
from deixis_ros.learners.relational.scenes import distinct, random_scenes, varied_scenes
from deixis_ros.world.cells import to_cells, to_scene
from deixis_ros.world.goal import Goal
from deixis_ros.world.patterns import holds
from deixis_ros.world.predicates import compile_formula
from deixis_ros.world.scene import Scene

SCENE = Scene((("blue", "red"), ("green",), (), ("blue",)))
VOCABULARY = vocabulary_for(FOUR_CUBES, (SCENE,))
COLOURS = VOCABULARY.colours
ALL_SCENES = distinct(random_scenes(to_cells(SCENE, 4, COLOURS), 9000, np.random.default_rng(0)))
LITERALS = st.integers(0, 2 * len(VOCABULARY.atoms) - 1)


def test_random_and_varied_scenes_keep_the_cubes_and_reach_every_scene():
    varied = varied_scenes(ALL_SCENES[:1], 200, np.random.default_rng(0))
    assert len(ALL_SCENES) == 660
    assert 20 < len(distinct(varied)) < 660
    assert {tuple(to_scene(cells, COLOURS).cubes) for cells in varied} == {FOUR_CUBES.cubes}


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(LITERALS, min_size=1, max_size=3), st.booleans(), st.booleans())
def test_a_rule_holds_where_its_formula_does(literals, outer, inner):
    rule = np.array([*literals, *[ALWAYS] * (3 - len(literals)), outer, inner * len(literals) == 3])
    goal = compile_formula(VOCABULARY.formula(rule), COLOURS)
    [truth] = truth_of_rules(rule[np.newaxis], VOCABULARY.truth(ALL_SCENES[:100]))
    assert truth.tolist() == [holds(goal, cells) for cells in ALL_SCENES[:100]]


def test_the_sample_predicts_as_the_listed_grammar_does():
    rng = np.random.default_rng(1)
    atoms = rng.random((15, 40)) < 0.4
    truth = np.stack([atoms, ~atoms], axis=1).reshape(30, 40)
    bits, rewarded = np.repeat(rng.uniform(4, 7, 15), 2), (truth[0] & (truth[2] | truth[5]))[:12]
    evidence = inference.VerdictCosts(truth[:, :12], 6.0 * ~rewarded, 6.0 * rewarded)
    weight, promised = 0.0, np.zeros(40)
    for length in (1, 2, 3):
        for joints in itertools.product([np.logical_and, np.logical_or], repeat=length - 1):
            literals = np.array(list(itertools.permutations(range(30), length)))
            verdicts = truth[literals[:, -1]]
            for position in reversed(range(length - 1)):
                verdicts = joints[position](truth[literals[:, position]], verdicts)
            errors = (verdicts[:, :12] != rewarded).sum(axis=1)
            weights = np.exp2(-(bits[literals] + JOIN_BITS).sum(axis=1) - 6.0 * errors)
            weight, promised = weight + weights.sum(), promised + weights @ verdicts

    rules, costs = inference.sample_rules(evidence, bits, 2000, seed=0)
    verdicts = truth_of_rules(rules, np.vstack([truth, np.ones(40, bool)]))
    assert np.exp2(-costs).sum() == pytest.approx(weight, rel=0.05)
    assert np.exp2(-costs) @ verdicts / weight == pytest.approx(promised / weight, abs=0.05)


@pytest.mark.parametrize(
    "fields",
    [
        {"all": [{"at": {0: "blue"}}, {"not": {"holding": "red"}}, {"above": ["red", "green"]}]},
        {"any": [{"holding": "green"}, {"stack": ["red", "blue"]}, {"at": {2: ["red"]}}]},
        {"all": [{"together": "blue"}, {"any": [{"at": {1: "red"}}, {"holding": "green"}]}]},
        {"any": [{"flat": True}, {"all": [{"tallest": 3}, {"left_of": ["red", "green"]}]}]},
        {"at": {0: ["blue"], 1: ["red"], 2: ["green"], 3: ["blue"]}},
    ],
)
def test_it_can_think_of_three_conditions_joined_in_any_way(fields):
    goal = Goal.model_validate(fields).compiled(COLOURS)
    met = np.array([holds(goal, cells) for cells in ALL_SCENES])
    shown = [*np.flatnonzero(~met)[:300], *np.resize(np.flatnonzero(met), 60)]
    examples = [Example(to_scene(ALL_SCENES[each], COLOURS), met[each]) for each in shown]
    found = fit(examples, domain_of([SCENE]))
    assert not found.errors(examples)[found.costs.argmin()].any()


def test_memory_is_bounded():
    posterior = RulePosterior([Example(SCENE, False)] * MAX_EXAMPLES, sessions=[10, 1900])
    posterior.learn(Example(SCENE, True))
    assert (len(posterior.examples), posterior.rewards, posterior.sessions) == (1501, 1, [10, 1400])
