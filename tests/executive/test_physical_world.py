"""The logic between a learner and a table, on a table of plain values that can misbehave."""

import pytest

from deixis_ros.executive.physical_world import PhysicalWorld
from deixis_ros.executive.resets import NearbyReset, NoReset, RandomReset, carry_out_reset
from deixis_ros.executive.reward import GoalReward, HumanReward
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import new_policy
from deixis_ros.training.loop import train
from deixis_ros.world.base import GOING_ON, INTERRUPTED, SOLVED
from deixis_ros.world.cells import after, move_at, to_cells
from deixis_ros.world.planning.goal_planning import plan_or_refute
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import first_start, symbolic_world
from deixis_ros.world.tasks import load_task

TASK = load_task("blocks2")
SENSES = senses_for(TASK)


class PlainTable:
    def __init__(self, scene):
        self.scene, self.effect = scene, after
        self.reset_moves, self.requests = 0, []

    def look(self):
        return self.scene

    def move(self, move, resetting):
        self.scene = self.effect(self.scene, move)
        self.reset_moves += resetting

    def ask_for_help(self, request):
        self.requests.append(request)
        self.scene = TASK.first_scene


def picking_red(table):
    world = PhysicalWorld(TASK, SENSES, 0, table)
    world.reset()
    world.step(SENSES.action_names.index("focus-on-red"))
    return world, SENSES.action_names.index("pick-up")


def test_a_sound_table_teaches_what_the_symbolic_world_does():
    task = load_task("tower")
    policies = [new_policy("q", SENSES, 3), new_policy("q", SENSES, 3)]
    table = PlainTable(first_start(task, 3))
    worlds = [symbolic_world(task, SENSES, 3), PhysicalWorld(task, SENSES, 3, table)]
    for world, policy in zip(worlds, policies, strict=True):
        assert train(world, policy.learner, Budget(episodes=3)).episodes == 3
    symbolic, physical = (policy.learner.knowledge()["values"].tolist() for policy in policies)
    assert symbolic == physical
    assert table.reset_moves > 0


def test_a_missed_grasp_is_a_failed_action_that_counts_as_an_arm_move():
    table = PlainTable(TASK.first_scene)
    world, pick = picking_red(table)
    table.effect = lambda scene, move: scene
    assert world.step(pick) == (-0.2, GOING_ON, True)


def test_meddling_interrupts_and_the_next_episode_starts_from_what_lies_there():
    table = PlainTable(TASK.first_scene)
    world, pick = picking_red(table)
    meddled = Scene(((), ("green",), ("blue", "red")))
    table.effect = lambda scene, move: meddled
    assert world.step(pick)[1] == INTERRUPTED
    world.reset()
    assert (world.mirror.scene, table.reset_moves) == (meddled, 0)


@pytest.mark.parametrize(
    ("scene", "effect", "request_"),
    [
        (Scene((("yellow",), ("green", "red"), ())), after, "add 1 blue and take away 1 yellow"),
        (Scene((("blue",), ("green",), ("red",))), lambda scene, move: scene, "[green red] []"),
    ],
)
def test_a_person_is_told_exactly_what_the_arm_cannot_mend(scene, effect, request_):
    table = PlainTable(scene)
    table.effect = effect
    world, _ = picking_red(table)
    [asked] = table.requests
    assert request_ in asked
    assert world.mirror.scene == TASK.first_scene


def holds_green(scene, at_start=False):
    return scene.held == "green"


@pytest.mark.parametrize("source", [GoalReward(TASK), HumanReward(holds_green)], ids=type)
def test_every_reward_source_rewards_the_move_that_reaches_its_goal(source):
    table = PlainTable(TASK.first_scene)
    world, _ = picking_red(table)
    world.reward, outcomes = source, []
    for name in ("pick-up", "move-focus-left", "put-down", "focus-on-green", "pick-up"):
        outcomes.append(world.step(SENSES.action_names.index(name)))
        assert (outcomes[-1][1] == SOLVED) == holds_green(table.scene)
        assert source.is_known_goal(table.scene) <= holds_green(table.scene)
    assert outcomes[-1] == (TASK.rewards.goal, SOLVED, True)


def test_a_persons_reward_replaces_the_tasks_goal():
    table = PlainTable(TASK.first_scene)
    world, pick = picking_red(table)
    world.reward = HumanReward(lambda scene, at_start: scene.held == "red")
    assert world.step(pick)[1] == SOLVED
    for name in ("move-focus-left", "put-down", "focus-on-green", "pick-up"):
        assert world.step(SENSES.action_names.index(name))[1] == GOING_ON
    assert table.scene.held == "green"


@pytest.mark.parametrize(
    "make", [lambda *_: NoReset(), RandomReset, lambda *given: NearbyReset(*given, set())]
)
def test_every_reset_policy_plans_a_way_to_a_start_with_the_same_cubes(make):
    task = load_task("tower")
    policy, reward, starts = make(task, 1), GoalReward(task), set()
    table = PlainTable(first_start(task, 0))
    for _ in range(8):
        reset, table.reset_moves = policy.plan(table.scene, reward), 0
        carry_out_reset(table, task, table.scene, reset)
        assert (table.scene, table.reset_moves) == (reset.start, len(reset.slots))
        assert reset.start.cubes == task.first_scene.cubes
        assert not reward.is_known_goal(reset.start)
        starts.add(reset.start)
    assert (len(starts) > 1) == policy.varies


@pytest.mark.parametrize("name", ["lift-green", "red-on-blue", "tower", "sort", "flatten"])
def test_nearby_starts_are_new_take_several_moves_and_cost_few(name):
    task, reset_moves = load_task(name), 0
    goal, scene = task.goal.compiled(task.palette.names), first_start(task, 5)

    def solution(scene):
        return plan_or_refute(goal, to_cells(scene, task.height, task.palette.names)).slots

    policy = NearbyReset(task, 0, visited := {scene})
    for _ in range(3):
        for slot in solution(scene):
            visited.add(scene := after(scene, move_at(scene, slot)))
        scene, slots = policy.plan(scene, GoalReward(task))
        assert scene not in visited
        assert len(solution(scene)) >= 3
        reset_moves += len(slots)
    assert reset_moves <= 18
