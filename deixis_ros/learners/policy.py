"""A learner together with what it fits, and the file that keeps it.

The file is a numpy `.npz`: a JSON header and the learner's arrays. It holds no pickles.
"""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.format import read_array

from deixis_ros.errors import InputError
from deixis_ros.files import Settings, check_settings, replacing
from deixis_ros.learners.base import Knowledge, Learner
from deixis_ros.learners.registry import build_learner, check_parameters, learner_name
from deixis_ros.world.senses import Senses, SensesSpec, build_senses
from deixis_ros.world.task import Task

FORMAT_VERSION = 1
HEADER = "deixis_policy"
MAX_BYTES = 2**31  # unpacked
DAMAGE = (ValueError, LookupError, TypeError, EOFError, MemoryError, RuntimeError, zlib.error)


class Policy(NamedTuple):
    name: str  # the learner's
    parameters: dict[str, Any]
    senses: Senses
    learner: Learner
    task: Task | None = None  # last trained on: for people and tools, not for the learner


class Header(Settings):
    version: int
    learner: str
    parameters: dict[str, Any]
    senses: SensesSpec
    feature_names: list[str]
    action_names: list[str]
    task: Task | None = None


def new_policy(
    name: str, senses: Senses, seed: int, parameters: Mapping[str, Any] | None = None
) -> Policy:
    name = learner_name(name)
    checked = check_parameters(name, parameters or {})
    return Policy(name, checked, senses, build_learner(name, senses, seed, checked))


def save_policy(policy: Policy, path: Path, extra: Knowledge | None = None) -> None:
    """`extra` arrays are stored beside the learner's."""
    header = Header(
        version=FORMAT_VERSION,
        learner=policy.name,
        parameters=policy.parameters,
        senses=policy.senses.spec,
        feature_names=policy.senses.feature_names,
        action_names=policy.senses.action_names,
        task=policy.task,
    )
    text = header.model_dump_json(by_alias=True, exclude_none=True)
    arrays: dict[str, Any] = {
        **policy.learner.knowledge(),
        **(extra or {}),
        HEADER: np.array(text.encode()),
    }
    with replacing(path) as file:
        np.savez(file, **arrays)


def load_policy(
    path: Path,
    seed: int = 0,
    learner: str | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> Policy:
    """`learner` must be given for a user's own class, since a file never decides what code runs.

    `parameters` replace the saved ones. A run's folder stands for the `policy.npz` in it.
    """
    path = path / "policy.npz" if path.is_dir() else path
    header, arrays = _read(path)
    if learner and learner_name(learner) != header.learner:
        raise InputError(f"{path}: this is a policy of {header.learner}, not of {learner}")
    if ":" in header.learner and not learner:
        raise InputError(f"{path}: if you trust its learner, add --learner {header.learner}")
    senses = build_senses(header.senses)
    policy = new_policy(header.learner, senses, seed, {**header.parameters, **(parameters or {})})
    try:
        policy.learner.recall(arrays)
    except DAMAGE as error:
        raise InputError(f"{path}: its contents do not fit {header.learner}: {error}") from None
    return policy._replace(task=header.task)


def _read(path: Path) -> tuple[Header, dict[str, np.ndarray]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("it unpacks to more than the 2 GB allowed")
            arrays = {
                name.removesuffix(".npy"): read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
        fields = json.loads(arrays.pop(HEADER).item())
        version = fields["version"]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, *DAMAGE) as error:
        raise InputError(f"{path}: not a whole deixis policy file ({error})") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: version: {version} needs a newer deixis_ros; this one reads 1")
    return check_settings(fields, Header, str(path)), arrays
