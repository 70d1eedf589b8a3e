"""What a run is: the one description in its summary, its bag, exports, sweeps and reports."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

SUMMARY_FORMAT = 1
HUMAN_GOAL = "a person's reward"  # in place of a task's name


class RunDescription(BaseModel):
    """Runs that differ in `seed` alone are samples of one experiment. No others may be averaged.

    Unknown keys are ignored, so a summary or a later release's description reads as one.
    """

    model_config = ConfigDict(frozen=True)

    task: str  # its name, or that of a person's goal
    task_fields: dict[str, Any] | None = None  # None where a person stood for the goal
    teacher: Literal["task", "human", "scripted", "examples"] = "task"
    goal_id: str = ""  # tells apart the goals that no task file states
    family: str = ""  # names the distribution that a generated goal was drawn from
    learner: str  # whose policy the run leaves
    view: str
    actions: str
    parameters: dict[str, Any]
    explorer: str | None = None  # it acted, and `learner` was trained in its model
    actor: Literal["learner", "outside", "manual"] = "learner"
    frozen: bool = False
    starting_policy: str = ""  # its name and digest; empty if learning began from nothing
    budget: dict[str, int] = {}  # empty: until the learner is sure, or a person ends the run
    resets: Literal["none", "random"] = "random"
    place: Literal["symbolic", "simulated", "real", "bags"] = "symbolic"
    source: str = ""  # the simulator's profile, or a digest of the recordings
    seed: int

    @property
    def agent(self) -> str:
        """Who chose the actions, and so whose episodes the run's curve and bag show."""
        others = {"outside": "an outside agent", "manual": "a person"}
        return others.get(self.actor) or self.explorer or self.learner

    def summary(self, totals: Mapping[str, Any]) -> dict[str, Any]:
        """The fields of summary.json. A pupil is credited with its own frozen test alone."""
        fields = {"version": SUMMARY_FORMAT, **self.model_dump(), "agent": self.agent, **totals}
        if self.explorer:
            for name in sorted(totals.keys() & {"episodes", "solved", "tested", "tested_solved"}):
                fields.setdefault(f"explorer_{name}", totals[name])
                fields[name] = totals.get(f"test_{name}", 0)
        return fields

    def rewarded_by_a_person(self, goal_id: str) -> "RunDescription":
        """The task then only supplied the cubes."""
        goal = {"task": HUMAN_GOAL, "task_fields": None, "teacher": "human", "goal_id": goal_id}
        return self.model_copy(update=goal)
