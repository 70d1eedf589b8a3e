"""The decision node: runs any learner on percepts and rewards, and keeps its policy saved."""

import time
from contextlib import suppress

from deixis_ros.compiled import Record
from deixis_ros.learners.loop import Budget, new_tally
from deixis_ros.learners.policy import Policy, load_policy, save_policy
from deixis_ros.messages.topics import PROGRESS, Progress
from deixis_ros.nodes.runtime.belief import tell_belief
from deixis_ros.nodes.runtime.external_agent import watch
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.nodes.runtime.remote_world import RemoteWorld
from deixis_ros.runs.folder import Phase, RunFolder
from deixis_ros.training.loop import share_spent, train
from deixis_ros.ui.markup import counted
from deixis_ros.world.base import ENDINGS, GOING_ON, Outcome

COUNTS = ("episodes", "solved", "steps", "arm_moves")
SAVE_EVERY_S = 10.0
NEWS_EVERY_S = 0.25


class ReportedWorld(RemoteWorld):
    """Tells the console of each episode and the page of each belief, and saves the policy."""

    def __init__(self, link: Link, run: RunFolder, policy: Policy) -> None:
        super().__init__(link)
        self._run, self._policy, self._tell = run, policy, link.sender(PROGRESS)
        self._tallies = [_tally(run.settings.learning), _tally(run.settings.testing)]
        self._budget, self._news, self._moves = Budget(), "", 0
        self._began_s = self._told_s = self._saved_s = time.monotonic()
        tell_belief(link, policy, lambda: self._tallies[0].steps)

    def play(self, phase: Phase, frozen: bool) -> None:
        if phase.budget is not None:
            learner, seed = self._policy.learner, self._run.settings.seed
            self.report()
            self.frozen, self._budget = frozen, Budget(**phase.budget)
            agent = learner.frozen(seed) if frozen else learner
            train(self, agent, self._budget, tally=self._tallies[frozen])

    def connect(self) -> None:
        super().connect()
        self._began_s = time.monotonic()

    def reset(self) -> None:
        self.report()
        super().reset()
        self._moves = 0

    def step(self, action: int) -> Outcome:
        if time.monotonic() > self._told_s + NEWS_EVERY_S:
            self.report()
        _, ending, arm_moved = outcome = super().step(action)
        self._moves += arm_moved
        if ending != GOING_ON:
            kind, number = "Test" if self.frozen else "Episode", self._tallies[self.frozen].episodes
            moves = counted(self._moves, "arm move")
            self._news = f"{kind} {number + 1}: {ENDINGS[ending]} after {moves}."
        return outcome

    def report(self) -> None:
        learned, tested = self._tallies
        self._told_s = time.monotonic()
        totals = {name: learned[name] + tested[name] for name in COUNTS}
        progress = Progress(
            **totals,
            tested=tested.episodes,
            tested_solved=tested.solved,
            seconds=self._told_s - self._began_s,
            share_done=share_spent(self._budget, self._tallies[self.frozen]),
            testing=self.frozen,
            news=self._news,
        )
        self._tell(progress)
        self._news = ""
        if self._told_s > self._saved_s + SAVE_EVERY_S and not self.frozen:
            with suppress(OSError):  # on a full disk the recorder pauses the run, and says so
                save_policy(self._policy, self._run.policy)
            self._saved_s = time.monotonic()


def _tally(phase: Phase) -> Record:
    tally = new_tally()
    for name, count in phase.done.items():
        tally[name] = count
    return tally


def main(link: Link, run: RunFolder) -> None:
    settings = run.settings
    if settings.outside_agent:
        return watch(link, settings.learning.done, settings.manual)
    policy = load_policy(run.policy, settings.seed, settings.learner)
    world = ReportedWorld(link, run, policy)
    try:
        world.connect()
        world.play(settings.learning, frozen=False)
        world.play(settings.testing, frozen=True)
    finally:
        world.report()
        save_policy(policy, run.policy)
