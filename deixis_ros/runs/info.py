"""The message with which a run's bag begins."""

import json
import re
import time
from importlib.metadata import version

from deixis_ros.messages.topics import BAG_FORMAT, RunInfo
from deixis_ros.rig import Rig
from deixis_ros.runs.folder import RunFolder
from deixis_ros.world.task import Task


def run_info(run: RunFolder, task: Task, rig: Rig) -> RunInfo:
    settings, fields = run.settings, rig.model_dump(mode="json", exclude_none=True)
    # Bags are passed around, and a camera's URL may hold a password or a token.
    fields["camera"]["source"] = re.sub(r"(?<=//).*@|\?.*", "", rig.camera.source)
    return RunInfo(
        id=time.time_ns(),
        format=BAG_FORMAT,
        version=version("deixis_ros"),
        task=json.dumps(task.as_fields()),
        rig=json.dumps(fields),
        simulated=settings.simulated,
        seed=settings.seed,
        learner=settings.learner,
        parameters=json.dumps(settings.parameters),
        senses=json.dumps(settings.senses),
        from_policy=settings.from_policy,
        reward=settings.reward,
        outside_agent=settings.awaits_others,
        description=run.description.model_dump_json(),
    )
