"""What the decision node does while an outside agent acts: it only keeps count."""

import time
from collections import Counter
from collections.abc import Mapping

from deixis_ros.messages.topics import PROGRESS, RESET, STEP, Progress, Step
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.world.base import ENDINGS, GOING_ON, SOLVED


def watch(link: Link, done: Mapping[str, int], manual: bool) -> None:
    """`done` holds the totals from before the run was resumed."""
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
