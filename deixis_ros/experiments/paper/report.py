"""Running the experiments behind some claims, and writing down what they show."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deixis_ros.errors import DeixisError, one_of
from deixis_ros.experiments.paper import learning, proposals, trees, wandering, whitehead
from deixis_ros.experiments.paper.claims import Claim, Experiment, verdict
from deixis_ros.experiments.paper.figures import PICTURES, Results
from deixis_ros.experiments.paper.peers import PEERS
from deixis_ros.experiments.paper.protocol import ARM_MOVES, STEPS, first_solved
from deixis_ros.experiments.plots import save_figure
from deixis_ros.files import replacing
from deixis_ros.training.parallel import in_parallel

PAGE = "claims.md"
MARKS = {True: "✓", False: "✗", None: "?"}

CLAIMS = [
    *whitehead.CLAIMS,
    *sorted([*learning.CLAIMS, *wandering.CLAIMS, *trees.CLAIMS], key=lambda c: int(c.name[1:])),
    *proposals.CLAIMS,
]


def claims_named(names: Iterable[str]) -> list[Claim]:
    allowed = [claim.name.lower() for claim in CLAIMS]
    chosen = {one_of(name, allowed, "claim") for name in names}
    return [claim for claim in CLAIMS if claim.name.lower() in chosen]


def reproduce(
    claims: Sequence[Claim], seeds: range, folder: Path, on_progress: Callable[[float], None]
) -> dict[str, Any]:
    """Write the page and its pictures, and return its contents. No claims means everything."""
    wanted = [each for claim in claims or CLAIMS for each in claim.experiments]
    wanted += [] if claims else PEERS.values()
    results = run_experiments(wanted, seeds, on_progress)
    pictures = []
    for name, experiments, draw in PICTURES:
        if results.keys() >= set(experiments):
            pictures.append(folder / f"{name}.png")
            save_figure(draw(results), pictures[-1])
    found = {
        "seeds": list(seeds),
        "claims": [_judged(claim, results) for claim in claims or CLAIMS],
        "peers": [
            _first_solved(*key, results[run]) for key, run in PEERS.items() if run in results
        ],
        "pictures": pictures,
        "page": folder / PAGE,
    }
    with replacing(folder / PAGE) as file:
        file.write(_as_markdown(found).encode())
    return found


def run_experiments(
    experiments: Iterable[Experiment], seeds: range, on_progress: Callable[[float], None]
) -> Results:
    runs = {each: seeds[:1] if each.is_exact else seeds for each in experiments}
    # Seed by seed, so that two cores seldom compile the same learner at once.
    jobs = [(each, seed) for seed in seeds for each in runs if seed in runs[each]]
    done = {}
    for (experiment, seed), result, error in in_parallel(_measure, jobs):
        if error:
            raise DeixisError(f"{experiment.measure.__name__} failed with seed {seed}: {error}")
        done[experiment, seed] = result
        on_progress(len(done) / len(jobs))
    return {each: np.array([done[each, seed] for seed in runs[each]]) for each in runs}


def _measure(job: tuple[Experiment, int]) -> np.ndarray:
    experiment, seed = job
    return experiment.measure(seed, *experiment.arguments)


def _judged(claim: Claim, results: Results) -> dict[str, Any]:
    checks = claim.judge(*(results[each] for each in claim.experiments))
    return {
        "name": claim.name,
        "claim": claim.statement,
        "checks": [each._asdict() for each in checks],
        "verdict": verdict(checks),
    }


def _first_solved(task: str, learner: str, curves: np.ndarray) -> dict[str, Any]:
    """The medians are None unless most seeds solved the task."""
    solved, rows = first_solved(curves)
    medians = np.median(np.where(solved[:, None], rows, np.inf), axis=0)
    counts = {"steps": medians[STEPS], "arm_moves": medians[ARM_MOVES]}
    return {
        "task": task,
        "learner": learner,
        "steps_given": int(curves[0, -1, STEPS]),
        "solved": int(solved.sum()),
        **{name: round(count) if count < np.inf else None for name, count in counts.items()},
    }


def measurements_of(claim: dict[str, Any]) -> list[str]:
    return [f"{MARKS[each['passed']]} {each['measurement']}" for each in claim["checks"]]


def _as_markdown(found: dict[str, Any]) -> str:
    seeds = found["seeds"]
    lines = [
        "# The published claims",
        "",
        f"Means over seeds {seeds[0]} to {seeds[-1]}, with 95% confidence intervals. "
        "✓ the interval lies within the claimed bounds, ✗ outside them, ? across one.",
        "",
        "| # | Claim | Measurement | Verdict |",
        "|---|---|---|---|",
    ]
    for claim in found["claims"]:
        cells = claim["name"], claim["claim"], "<br>".join(measurements_of(claim)), claim["verdict"]
        lines.append(_row(cells))
    if found["peers"]:
        heads = "Task", "Learner", "Steps given", "Seeds solved", "Median steps", "Median arm moves"
        lines += ["", _row(heads), "|---|---|--:|--:|--:|--:|"]
        lines += [_row(peer.values()) for peer in found["peers"]]
    lines += [f"\n![{path.stem}]({path.name})" for path in found["pictures"]]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[Any]) -> str:
    texts = (f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in cells)
    return f"| {' | '.join(texts)} |"
