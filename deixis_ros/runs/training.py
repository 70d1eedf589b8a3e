"""A run of `deixis train`: it learns without an arm, and saves into its folder as it goes."""

import time
from pathlib import Path
from typing import Any

from numba.core.event import install_timer

from deixis_ros.learners.policy import Policy, save_policy
from deixis_ros.runs.folder import MODEL, POLICY, Reporter
from deixis_ros.runs.ownership import claim_folder
from deixis_ros.runs.stopping import StopRequest, stop_requests
from deixis_ros.training.curves import save_results
from deixis_ros.training.imagining import evaluate_pupil, teach_in_imagination
from deixis_ros.training.symbolic import Training

SAVE_EVERY_S = 10.0


def train_into_folder(training: Training, out: Path | None, reporter: Reporter) -> dict[str, Any]:
    """Returns the run's summary, and the path of its policy."""
    with stop_requests() as stop:
        lock = claim_folder(out)
        try:
            return _Checkpoints(training, lock.folder).run(stop, reporter)
        finally:
            lock.release()


class _Checkpoints:
    """Keeps the policy, the curve and the summary on the disk, and in step with one another."""

    def __init__(self, training: Training, folder: Path) -> None:
        self._training, self._folder = training, folder
        self._began_s = self._saved_s = time.perf_counter()
        self._compiling_s: list[float] = []  # loading from the cache included

    def run(self, stop: StopRequest, reporter: Reporter) -> dict[str, Any]:
        training, totals = self._training, {"stopped_early": True}
        self._save(training.policy, totals)
        try:
            with install_timer("numba:compiler_lock", self._compiling_s.append):
                self._learn(stop, reporter)
            totals["stopped_early"] = False
        except KeyboardInterrupt:
            reporter.say("Stopped early.")
        finally:
            summary = self._save(training.policy, totals)
        if training.pupil:
            stop.next_stage()
            policies, seed = (training.policy, training.pupil), training.description.seed
            with install_timer("numba:compiler_lock", self._compiling_s.append):
                tested = teach_pupil(*policies, self._folder, seed, stop, reporter)
            summary = self._save(None, {**totals, **tested})
        return {**summary, "policy": self._folder / POLICY}

    def _learn(self, stop: StopRequest, reporter: Reporter) -> None:
        policy, advice = self._training.policy, ""
        with reporter.progress_bar(f"{policy.name} learns") as show:

            def on_progress(share: float) -> None:
                nonlocal advice
                show(share)
                if not advice and (advice := getattr(policy.learner, "gave_up", "")):
                    reporter.say(advice)
                if time.perf_counter() > self._saved_s + SAVE_EVERY_S:
                    self._save(policy, {"stopped_early": True})

            self._training.learn(stop.checked(on_progress))

    def _save(self, policy: Policy | None, more: dict[str, Any]) -> dict[str, Any]:
        training, points = self._training, self._training.curve.so_far()
        seconds = time.perf_counter() - self._began_s - sum(self._compiling_s)
        if policy:
            save_policy(policy, self._folder / POLICY)
        totals = {**points[-1]._asdict(), **training.totals(), **more, "seconds": seconds}
        save_results(self._folder, summary := training.description.summary(totals), points)
        self._saved_s = time.perf_counter()
        return summary


def teach_pupil(
    explorer: Policy, pupil: Policy, folder: Path, seed: int, stop: StopRequest, reporter: Reporter
) -> dict[str, Any]:
    """Make the pupil the folder's policy, with the explorer's beside it. Returns its test."""
    best: list[Policy] = []

    def keep(better: Policy) -> None:
        save_policy(better, folder / POLICY)
        best[:] = [better]

    save_policy(explorer, folder / MODEL)
    try:
        with reporter.progress_bar(f"{pupil.name} learns in imagination") as show:
            teach_in_imagination(explorer, pupil, seed, stop.checked(show), keep)
    except KeyboardInterrupt:
        reporter.say(f"Imagination stopped early. {pupil.name} is kept at its best so far.")
        return {"stopped_early": True, **(evaluate_pupil(best[0], seed) if best else {})}
    reporter.say(f"{pupil.name} has learned in the model {folder / MODEL}.")
    return evaluate_pupil(best[0], seed)
