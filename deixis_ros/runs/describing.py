"""The description of a run on the node graph, also from a folder that was made without one."""

from deixis_ros.description import RunDescription
from deixis_ros.files import read_settings
from deixis_ros.learners.policy import load_policy
from deixis_ros.runs.folder import RunFolder
from deixis_ros.training.choices import Choices, describe_run
from deixis_ros.world.task import Task


def describe_graph_run(run: RunFolder, learner: str | None = None) -> RunDescription:
    """With the budget and the rig that its settings have now. `learner` is a trusted class."""
    settings = run.settings
    first = run.description if run.description_file.exists() else _from_inputs(run, learner)
    is_learning = settings.learning.budget is not None
    outside = "manual" if settings.manual else "outside"
    fields = {
        "actor": outside if settings.outside_agent else "learner",
        "frozen": not is_learning,
        "budget": (settings.learning if is_learning else settings.testing).budget or {},
        "resets": settings.resets,
        "place": "simulated" if settings.simulated else "real",
        "source": settings.simulator or "",
    }
    return first.model_copy(update=fields)


def _from_inputs(run: RunFolder, learner: str | None) -> RunDescription:
    settings, has_pupil = run.settings, run.pupil.exists()
    choices = Choices(seed=settings.seed, policy=run.first_policy if settings.from_policy else None)
    description = describe_run(
        choices,
        read_settings(run.task, Task),
        load_policy(run.first_policy, learner=None if has_pupil else learner),
        load_policy(run.pupil, learner=learner) if has_pupil else None,
    )
    if settings.reward == "human":
        return description.rewarded_by_a_person(str(run.folder.resolve()))
    return description
