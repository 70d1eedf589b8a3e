"""The decision node: runs any learner on percepts and rewards, and keeps its policy saved."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress

from deixis_ros.compiled import Record
from deixis_ros.learners.loop import Budget, new_tally
from deixis_ros.learners.policy import Policy, load_policy, save_policy
from deixis_ros.messages.topics import BELIEF, PROGRESS, RESET, STEP, Belief, Progress, Step
from deixis_ros.nodes.runtime.lifetime import protect_work
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.nodes.runtime.remote_world import RefusedError, RemoteWorld
from deixis_ros.nodes.runtime.teaching import hold_class
from deixis_ros.runs.folder import Phase, RunFolder
from deixis_ros.training.loop import share_spent, train
from deixis_ros.training.symbolic import verdict_of
from deixis_ros.training.warm_up import warm_up
from deixis_ros.ui.markup import counted
from deixis_ros.world.base import ENDINGS, GOING_ON, SOLVED, Outcome

COUNTS = ("episodes", "solved", "steps", "arm_moves")
SAVE_EVERY_S = 10.0
NEWS_EVERY_S = 0.25
BELIEF_EVERY_S, BELIEF_SHARE_OF_TIME, BELIEF_CHARACTERS = 0.5, 0.03, 4000


class ReportedWorld(RemoteWorld):
    """Tells the console of each episode and the page of each belief, and saves the policy."""

    def __init__(self, link: Link, run: RunFolder, policy: Policy) -> None:
        super().__init__(link, lambda: warm_up(policy.name))
        self._run, self._policy, self._tell = run, policy, link.sender(PROGRESS)
        self._tallies = [_tally(run.settings.learning), _tally(run.settings.testing)]
        self._budget, self.news, self._moves = Budget(), "", 0
        self._reported_steps, self.refusal = 0, ""
        self._began_s = self._told_s = self._saved_s = time.monotonic()
        publish_belief(link, policy, lambda: self._tallies[0].steps)

    def play(self, phase: Phase, frozen: bool) -> None:
        if phase.budget is not None:
            learner, seed = self._policy.learner, self._run.settings.seed
            self.report()
            self.frozen, self._budget = frozen, Budget(**phase.budget)
            agent = learner.frozen(seed) if frozen else learner
            train(self, agent, self._budget, tally=self._tallies[frozen])

    def connect(self, recorded: bool = False) -> None:
        super().connect(recorded)
        self._began_s = time.monotonic()
        self._link.every(NEWS_EVERY_S, self._report_if_changed)

    def reset(self) -> None:
        self.report()
        super().reset()
        self._moves = 0

    def step(self, action: int) -> Outcome:
        _, ending, arm_moved = outcome = super().step(action)
        protect_work()
        self._moves += arm_moved
        if ending != GOING_ON:
            kind, number = "Test" if self.frozen else "Episode", self._tallies[self.frozen].episodes
            moves = counted(self._moves, "arm move")
            self.news = f"{kind} {number + 1}: {ENDINGS[ending]} after {moves}."
        return outcome

    def _report_if_changed(self) -> None:
        if self._reported_steps != sum(tally.steps for tally in self._tallies):
            self.report()

    def report(self) -> None:
        learned, tested = self._tallies
        self._reported_steps = learned.steps + tested.steps
        self._told_s = time.monotonic()
        totals = {name: learned[name] + tested[name] for name in COUNTS}
        verdict = verdict_of(self._policy.learner)
        progress = Progress(
            **totals,
            tested=tested.episodes,
            tested_solved=tested.solved,
            seconds=self._told_s - self._began_s,
            share_done=share_spent(self._budget, self._tallies[self.frozen]),
            testing=self.frozen,
            news=self.news,
            refusal=self.refusal,
            sure=verdict["sure"],
            gave_up=verdict["gave_up"] or "",
        )
        self._tell(progress)
        self.news = ""
        if self._told_s > self._saved_s + SAVE_EVERY_S and not self.frozen:
            with suppress(OSError):  # on a full disk the recorder pauses the run, and says so
                save_policy(self._policy, self._run.policy)
            self._saved_s = time.monotonic()


def publish_belief(link: Link, policy: Policy, steps_learned: Callable[[], int]) -> None:
    """Publish what was learned whenever it may have changed and someone subscribes."""
    send, due_s, told_at = link.sender(BELIEF), 0.0, -1

    def tell() -> None:
        nonlocal due_s, told_at
        if time.monotonic() < due_s or steps_learned() == told_at:
            return
        began_s, told_at = time.thread_time(), steps_learned()
        try:
            text = str(policy.learner.explain(policy.senses))
        except Exception as error:  # a user's learner must not fail only when it is watched
            text = f"This learner cannot explain itself: {error!r}"
        send(Belief(text[:BELIEF_CHARACTERS]))
        due_s = time.monotonic() + (time.thread_time() - began_s) / BELIEF_SHARE_OF_TIME

    link.every_while_heard(BELIEF_EVERY_S, send, tell)


def watch(link: Link, done: Mapping[str, int], manual: bool) -> None:
    """Only count, while an outside agent acts. `done` has the totals from before a resume."""
    tell, totals, began_s = link.sender(PROGRESS), Counter(done), time.monotonic()

    def report(news: str = "") -> None:
        tell(Progress(**totals, seconds=time.monotonic() - began_s, news=news))  # type: ignore[arg-type]

    def count(step: Step) -> None:
        totals.update(steps=step.action != RESET, arm_moves=step.arm_moved)
        if step.ending != GOING_ON:
            totals.update(episodes=1, solved=step.ending == SOLVED)
            report(f"Episode {totals['episodes']}: {ENDINGS[step.ending]}.")

    link.listen(STEP, count)
    link.every(0.5, report)
    agent = "you, on the dashboard," if manual else 'gymnasium.make("deixis_ros:Arm-v0")'
    report(f"Waiting for {agent} to act.")
    try:
        link.idle()
    finally:
        link.drain(0.02)
        report()


def _tally(phase: Phase) -> Record:
    tally = new_tally()
    for name, count in phase.done.items():
        tally[name] = count
    return tally


def main(link: Link, run: RunFolder) -> None:
    settings = run.settings
    if settings.outside_agent:
        return watch(link, settings.learning.done, settings.manual)
    if settings.teaching:
        return hold_class(link, run, settings.teaching)
    policy = load_policy(run.policy, settings.seed, settings.learner)
    world = ReportedWorld(link, run, policy)
    try:
        world.connect(recorded="recorder" not in settings.without)
        world.play(settings.learning, frozen=False)
        if settings.learning.budget is None or not verdict_of(policy.learner)["gave_up"]:
            world.play(settings.testing, frozen=True)
    except RefusedError as error:
        world.refusal = world.news = str(error)
    finally:
        world.report()
        save_policy(policy, run.policy)
