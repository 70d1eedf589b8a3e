"""The learners by name, and building one from parameters that a user typed."""

import inspect
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pydantic

from deixis_ros.errors import DeixisError, one_of
from deixis_ros.files import Settings, check_settings
from deixis_ros.learners.base import Agent, Knowledge, Learner
from deixis_ros.learners.loop import Budget
from deixis_ros.plugins import load_class
from deixis_ros.world.senses import Senses

DEFAULT_LEARNER = "dyna-rules"


class Entry(NamedTuple):
    factory: str  # module:name
    budget: Budget = Budget(steps=2_000_000)  # in the symbolic world, where none is given
    view: str = "focused"


BUILT_IN = {
    "dyna-rules": Entry("deixis_ros.learners.dyna_rules:DynaRules", Budget(arm_moves=200)),
    "q": Entry("deixis_ros.learners.q:create"),
    "n-step-q": Entry("deixis_ros.learners.n_step_q:create"),
    "sarsa": Entry("deixis_ros.learners.sarsa:create"),
    "dyna": Entry("deixis_ros.learners.dyna:create", Budget(steps=500_000)),
    "lion": Entry("deixis_ros.learners.lion:create", view="two-marker"),
    "ndp": Entry("deixis_ros.learners.ndp:create", Budget(steps=500_000)),
    "g": Entry("deixis_ros.learners.g:create", Budget(steps=500_000)),
    "u-tree": Entry("deixis_ros.learners.u_tree:create", Budget(steps=200_000)),
    "fsc": Entry("deixis_ros.learners.fsc:create"),
    "actor-critic-g": Entry("deixis_ros.learners.actor_critic_g:create", Budget(steps=1_000_000)),
}


def learner_name(typed: str) -> str:
    """A built-in name, or `module:Class` for a user's own learner."""
    if ":" in typed:
        return typed.strip()
    return one_of(typed, [*BUILT_IN, "module:Class"], "learner")


def entry_for(name: str) -> Entry:
    return BUILT_IN.get(name, Entry(name, Budget(steps=100_000)))


def check_parameters(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """All of a learner's parameters: those after `senses` and `seed` in its factory's signature."""
    _, _, *parameters = inspect.signature(factory_of(name), eval_str=True).parameters.values()
    fields: dict[str, Any] = {each.name: _as_field(each) for each in parameters}
    model = pydantic.create_model("Parameters", __base__=Settings, **fields)
    return check_settings(dict(given), model, f"parameters of {name}").model_dump(mode="json")


def build_learner(name: str, senses: Senses, seed: int, parameters: Mapping[str, Any]) -> Learner:
    learner = factory_of(name)(senses, seed, **parameters)
    return learner if name in BUILT_IN else _Checked(learner, len(senses.actions))


def factory_of(name: str) -> Callable[..., Learner]:
    return load_class(entry_for(name).factory, "learner")


def _as_field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    default = ... if parameter.default is parameter.empty else parameter.default
    if parameter.annotation is not parameter.empty:
        return parameter.annotation, default
    return (Any if default in (..., None) else type(default)), default


class _Checked:
    """A user's learner. Compiled worlds trust every action, so its actions are checked here."""

    def __init__(self, learner: Any, actions: int) -> None:
        self.unwrapped, self._actions = learner, actions

    def start(self, percept: np.ndarray) -> None:
        self.unwrapped.start(percept.copy())

    def act(self) -> int:
        action = operator.index(self.unwrapped.act())
        if not 0 <= action < self._actions:
            raise DeixisError(
                f"the learner chose action {action}; allowed: 0 to {self._actions - 1}"
            )
        return action

    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        self.unwrapped.observe(action, reward, percept.copy(), ended)

    def frozen(self, seed: int) -> Agent:
        return _Checked(self.unwrapped.frozen(seed), self._actions)

    def knowledge(self) -> Knowledge:
        return self.unwrapped.knowledge()

    def recall(self, knowledge: Knowledge) -> None:
        self.unwrapped.recall(knowledge)

    def explain(self, senses: Senses) -> str:
        return self.unwrapped.explain(senses)
