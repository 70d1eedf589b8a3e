"""What a benchmark gives, and the means that they all use."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from deixis_ros.errors import DeixisError
from deixis_ros.files import write_yaml

DEIXIS = [sys.executable, "-m", "deixis_ros"]
WHOLE_RIG = "6 x 6, 18 cubes"


class Row(NamedTuple):
    """`target` is the least gain over the baseline. Where the baseline is a limit, it is 1."""

    path: str
    input: str
    unit: str
    ours: float
    baseline: float | None  # None if there is no peer, or it is not installed
    target: float
    better: Literal["more", "less"]
    note: str = ""

    @property
    def gain(self) -> float | None:
        if self.baseline is None:
            return None
        return self.ours / self.baseline if self.better == "more" else self.baseline / self.ours


Benchmark = Callable[[Path], Iterator[Row]]  # given a folder of its own


def deixis(folder: Path, line: str, **environment: str) -> dict[str, Any]:
    """The result of a command, with its whole `wall_s` and its largest process's `peak_mb`."""
    words, began = [*DEIXIS, *line.split(), "--json"], time.perf_counter()
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
        run = subprocess.Popen(words, cwd=folder, env=env, stdout=printed, stderr=errors)
        _, run.returncode, usage = os.wait4(run.pid, 0)
        cost = {"wall_s": time.perf_counter() - began, "peak_mb": usage.ru_maxrss / 1024}
        printed.seek(0)
        errors.seek(0)
        if run.returncode:
            raise DeixisError(f"`deixis {line}` failed: {errors.read()[-500:]}")
        return {**json.load(printed), **cost}


def tasks(folder: Path, small: str = "blocks2") -> dict[str, str]:
    """A small and a large value for `--task`, by their descriptions."""
    cubes = {"red": 6, "green": 6, "blue": 6}
    fields = {"slots": 6, "height": 6, "cubes": cubes, "goal": {"stack": ["blue", "green", "red"]}}
    write_yaml(large := folder / "large.yaml", fields)
    return {small: small, WHOLE_RIG: str(large)}


def least_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Of several tries, since noise only ever adds time, and the first may load compiled code."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def run_benchmark(benchmark: Benchmark) -> list[dict[str, Any]]:
    """Call it in a new process, so that the peak memory is this benchmark's own."""
    import resource  # not on Windows, where the other commands must still load

    with tempfile.TemporaryDirectory() as folder:
        rows = list(benchmark(Path(folder)))
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak_mb = max(resource.getrusage(each).ru_maxrss for each in whose) / 1024
    return [
        {
            **{name: getattr(row, name) for name in ("path", "input", "unit", "ours", "baseline")},
            "gain": row.gain,
            "target": row.target,
            "met": row.gain and row.gain >= row.target,
            "peak_mb": peak_mb,
            "note": row.note,
        }
        for row in rows
    ]
