"""U-Tree's memory: every step taken, and the model of the tree's leaves that these steps give."""

from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.learners.base import Knowledge
from deixis_ros.learners.choice import highest
from deixis_ros.learners.history import copy_entries
from deixis_ros.learners.table import require_finite
from deixis_ros.learners.tree import LEAF, Tree, find_leaf

SWEEPS = 30
BEFORE, AFTER = range(2)


class Instances(NamedTuple):
    """The last steps, oldest first, and what they add up to."""

    before: np.ndarray  # [instance, entry of a history]
    after: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray
    nodes: np.ndarray  # [instance, BEFORE or AFTER]: the leaf when last filed, or ROOT
    length: np.ndarray  # one entry


class LeafModel(NamedTuple):
    """For each leaf and action: its tries, their reward, and a linked list of where they led."""

    tries: np.ndarray  # [node, action]
    reward_sums: np.ndarray
    first_link: np.ndarray
    links: np.ndarray  # [link, (LED_TO, TIMES, NEXT_LINK)]
    link_count: np.ndarray  # one entry
    utilities: np.ndarray  # each leaf's highest value


LED_TO, TIMES, NEXT_LINK = range(3)
SAVED = ("before", "after", "actions", "rewards", "ended")


def new_instances(room: int, entries: int) -> Instances:
    before, after = np.zeros((2, room, entries), np.int8)
    steps = np.zeros(room, np.int8), np.zeros(room), np.zeros(room, bool)
    return Instances(before, after, *steps, np.zeros((room, 2), np.int64), np.zeros(1, np.int64))


def new_model(tree: Tree, room: int) -> LeafModel:
    shape = tree.values.shape
    counts = np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int64)
    links = np.zeros((room + 1, 3), np.int64)  # link 0 ends a list
    return LeafModel(*counts, links, np.ones(1, np.int64), np.zeros(shape[0]))


def instance_knowledge(instances: Instances) -> dict[str, np.ndarray]:
    return {name: getattr(instances, name)[: instances.length[0]] for name in SAVED}


def recall_instances(instances: Instances, knowledge: Knowledge, actions: int) -> None:
    count = len(knowledge["actions"])
    for name in SAVED:
        kept = getattr(instances, name)[:count]
        if knowledge[name].shape != kept.shape:
            raise ValueError("the steps do not fit this view and history, or exceed max_instances")
        kept[:] = knowledge[name].astype(kept.dtype, casting="safe")
    require_finite(instances.rewards[:count])
    if np.any((knowledge["actions"] < 0) | (knowledge["actions"] >= actions)):
        raise ValueError("a step names an action that the senses lack")
    instances.length[0] = count


@compiled
def forget_older_half(instances: Instances) -> None:
    dropped = (instances.length[0] + 1) // 2
    instances.length[0] -= dropped
    for new in range(instances.length[0]):
        old = new + dropped
        copy_entries(instances.before[old], instances.before[new])
        copy_entries(instances.after[old], instances.after[new])
        copy_entries(instances.nodes[old], instances.nodes[new])
        instances.actions[new] = instances.actions[old]
        instances.rewards[new], instances.ended[new] = instances.rewards[old], instances.ended[old]


@compiled
def leaves_of(tree: Tree, instances: Instances, instance: int) -> tuple[int, int]:
    """Where a step began and where it led, in the tree as it is now."""
    return (
        find_leaf(tree, instances.before[instance], instances.nodes[instance, BEFORE]),
        find_leaf(tree, instances.after[instance], instances.nodes[instance, AFTER]),
    )


@compiled
def file_instance(tree: Tree, instances: Instances, instance: int) -> None:
    leaf, led_to = leaves_of(tree, instances, instance)
    instances.nodes[instance, BEFORE], instances.nodes[instance, AFTER] = leaf, led_to
    tree.visits[leaf] += 1


@compiled
def refile(tree: Tree, instances: Instances, model: LeafModel) -> None:
    """Refile every instance and rebuild the model, after a split or a loss of instances."""
    for node in range(tree.growth.nodes):
        tree.visits[node] = 0
    for instance in range(instances.length[0]):
        file_instance(tree, instances, instance)
    recount(tree, instances, model)


@compiled
def count_instance(tree: Tree, instances: Instances, model: LeafModel, instance: int) -> None:
    leaf, led_to = leaves_of(tree, instances, instance)
    action, links = instances.actions[instance], model.links
    model.tries[leaf, action] += 1
    model.reward_sums[leaf, action] += instances.rewards[instance]
    if instances.ended[instance]:
        return
    link = model.first_link[leaf, action]
    while link and links[link, LED_TO] != led_to:
        link = links[link, NEXT_LINK]
    if not link:
        link = model.link_count[0]
        model.link_count[0] += 1
        links[link, LED_TO], links[link, TIMES] = led_to, 0
        links[link, NEXT_LINK] = model.first_link[leaf, action]
        model.first_link[leaf, action] = link
    links[link, TIMES] += 1


@compiled
def recount(tree: Tree, instances: Instances, model: LeafModel) -> None:
    model.link_count[0] = 1
    for node in range(tree.growth.nodes):
        for action in range(model.tries.shape[1]):
            model.tries[node, action] = model.reward_sums[node, action] = 0.0
            model.first_link[node, action] = 0
    for instance in range(instances.length[0]):
        count_instance(tree, instances, model, instance)


@compiled
def solve(tree: Tree, model: LeafModel, gamma: float) -> None:
    """Sweeps of value iteration. An action that a leaf has not tried keeps its value."""
    for node in range(tree.growth.nodes):
        model.utilities[node] = highest(tree.values[node])
    for _ in range(SWEEPS):
        for leaf in range(tree.growth.nodes):
            if tree.tested[leaf] == LEAF:
                _back_up(tree, model, leaf, gamma)


@compiled
def _back_up(tree: Tree, model: LeafModel, leaf: int, gamma: float) -> None:
    for action in range(model.tries.shape[1]):
        total, link = model.reward_sums[leaf, action], model.first_link[leaf, action]
        while link:
            total += gamma * model.links[link, TIMES] * model.utilities[model.links[link, LED_TO]]
            link = model.links[link, NEXT_LINK]
        if model.tries[leaf, action]:
            tree.values[leaf, action] = total / model.tries[leaf, action]
    model.utilities[leaf] = highest(tree.values[leaf])
