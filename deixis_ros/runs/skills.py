"""Saved skills: one policy file each in the user's data folder, which also holds its goal."""

import json
import os
import re
import tempfile
import unicodedata
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from platformdirs import user_data_path

from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, sync_folder

if TYPE_CHECKING:  # listing skills needs neither a learner nor numba
    from deixis_ros.learners.base import Agent
    from deixis_ros.learners.policy import Policy
    from deixis_ros.world.task import Task

HEADER = "deixis_skill"
MAX_NAME = 40


class Listing(NamedTuple):
    name: str
    words: str  # its goal or, if `damaged`, what is wrong
    path: Path
    damaged: bool = False


class Skill(NamedTuple):
    name: str
    words: str
    task: "Task"  # the goal, and the table on which it was learned
    policy: "Policy"
    is_told: bool = False  # the goal is that of a task, and the policy knows none

    def agent(self, seed: int) -> "Agent":
        learner: Any = self.policy.learner
        return learner.told(self.task.goal) if self.is_told else learner.frozen(seed)


def skills_folder() -> Path:
    return user_data_path("deixis_ros") / "skills"


def check_name(typed: str) -> str:
    """The name as it is stored: in lower case, with a hyphen for each run of spaces."""
    name = "-".join(unicodedata.normalize("NFC", typed).lower().split())
    if not re.fullmatch(rf"[^\W_][\w-]{{0,{MAX_NAME - 1}}}", name):
        raise InputError(
            f"{typed!r} cannot name a skill; allowed: up to {MAX_NAME} letters, digits, - and _,"
            " of which the first is a letter or a digit"
        )
    return name


def exists(name: str) -> bool:
    return _path(name).exists()


def list_skills() -> list[Listing]:
    listings = []
    for path in sorted(skills_folder().glob("[!.]*.npz")):
        try:
            listings.append(Listing(path.stem, _read_header(path)["words"], path))
        except InputError as error:
            listings.append(Listing(path.stem, str(error), path, damaged=True))
    return listings


def save_skill(name: str, policy: "Policy", task: "Task", replace: bool = False) -> Path:
    """`task` gives the table. Its goal gives way to the one that the policy has learned."""
    from deixis_ros.learners.policy import save_policy
    from deixis_ros.runs.effects import remember_effects
    from deixis_ros.training.teaching import with_learned_goal

    path = _path(name)
    task = with_learned_goal(policy, task).model_copy(update={"name": path.stem})
    header = json.dumps({"version": 1, "words": task.goal.in_words(), "task": task.as_fields()})
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        save_policy(policy, draft := Path(folder, "draft"), {HEADER: np.array(header.encode())})
        try:
            (os.replace if replace else os.link)(draft, path)  # a link never replaces a file
        except FileExistsError:
            raise InputError(f"there is a skill {path.stem} already; choose another name") from None
    sync_folder(path.parent)
    remember_effects(policy)
    return path


def load_skill(typed: str, seed: int = 0, learner: str | None = None) -> Skill:
    """A saved skill's name, or else a policy file, a run's folder, a task or a task file.

    `learner` is a user's own class, whose policy may then be opened.
    """
    from deixis_ros.learners.policy import load_policy, new_policy
    from deixis_ros.learners.registry import DEFAULT_LEARNER
    from deixis_ros.runs.effects import with_known_effects
    from deixis_ros.training.teaching import with_learned_goal
    from deixis_ros.world.senses import senses_for
    from deixis_ros.world.task import Task
    from deixis_ros.world.tasks import BUILT_IN, load_task

    path, saved = Path(typed).expanduser(), None
    with suppress(InputError):
        saved = _path(typed) if exists(typed) else None
    if saved:
        task = check_settings(_read_header(saved)["task"], Task, str(saved))
        name, policy = saved.stem, load_policy(saved, seed, learner)
    elif typed.strip().lower() in BUILT_IN or (path.is_file() and path.suffix.lower() != ".npz"):
        task = load_task(typed)
        policy = with_known_effects(new_policy(DEFAULT_LEARNER, senses_for(task), seed))
        return Skill(task.name, task.goal.in_words(), task, policy._replace(task=task), True)
    elif path.exists():
        policy = load_policy(path, seed, learner)
        name, task = typed, policy.task or with_learned_goal(policy)
    else:
        names = ", ".join(each.name for each in list_skills()) or "none yet, see `deixis teach`"
        raise InputError(
            f"no skill, policy or task {typed!r}. Skills: {names}. Tasks: {', '.join(BUILT_IN)}"
        )
    return Skill(name, task.goal.in_words(), task, with_known_effects(policy))


def _path(name: str) -> Path:
    return skills_folder() / f"{check_name(name)}.npz"


def _read_header(path: Path) -> dict[str, Any]:
    try:
        with np.load(path) as arrays:
            header = json.loads(arrays[HEADER].item())
        version, fields = header["version"], {"words": str(header["words"]), "task": header["task"]}
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path}: not a whole skill file; teach it again") from None
    if version != 1:
        raise InputError(f"{path}: version {version} needs a newer deixis_ros; this one reads 1")
    return fields
