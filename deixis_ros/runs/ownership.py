"""One run owns a folder: no second process writes there, and no file of the user's is replaced."""

import fcntl
import itertools
import os
import time
import weakref
from contextlib import suppress
from pathlib import Path

from deixis_ros.errors import InputError

RUN_FILES = (
    *("policy.npz", "model.npz", "bag", "inputs"),
    *("summary.json", "curve.csv", "report.html", "truth.jsonl", "error.txt"),
)


class FolderLock:
    """Held until `release`, or until this object or its process has gone."""

    def __init__(self, folder: Path) -> None:
        self.folder, descriptor = folder, os.open(folder, os.O_RDONLY)
        self.release = weakref.finalize(self, os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.release()
            raise InputError(f"{folder}: another run is using it; wait for that to end") from None


def claim_folder(out: Path | None) -> FolderLock:
    """`out` if it holds none of a run's files, or else a new folder under `runs/`."""
    lock = lock_folder(out or _dated_folder())
    for name in RUN_FILES:
        if os.path.lexists(lock.folder / name):
            lock.release()
            problem = "there is a run in it" if name == RUN_FILES[0] else f"holds {name}"
            raise InputError(f"--out {out}: {problem} already; choose another folder")
    return lock


def lock_folder(out: Path) -> FolderLock:
    """Creates the folder if need be."""
    if out.is_file():
        raise InputError(f"--out {out}: this is a file; give a folder")
    out.mkdir(parents=True, exist_ok=True)
    return FolderLock(out)


def _dated_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    Path("runs").mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        folder = Path("runs", stamp if attempt == 1 else f"{stamp}_{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
