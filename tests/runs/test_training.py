"""`deixis train` owns its folder and keeps its work, however it ends."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from deixis_ros.bags.writer import BagWriter
from deixis_ros.cli import output
from deixis_ros.compiled import PACKAGE, dependencies
from deixis_ros.errors import InputError
from deixis_ros.learners.policy import load_policy, save_policy
from deixis_ros.runs import training as runs
from deixis_ros.runs.ownership import claim_folder
from deixis_ros.training.choices import Choices
from deixis_ros.training.evaluation import evaluate, has_score
from deixis_ros.training.symbolic import symbolic_training
from deixis_ros.world.tasks import load_task
from tests.cli.commands import result_of


class Watcher:
    """A display that calls `act` at the nth report of the bar with `title` in its name."""

    say = warn = staticmethod(output.say)

    def __init__(self, title, nth, act):
        self.title, self.left, self.act = title, nth, act

    @contextmanager
    def progress_bar(self, title):
        def show(share):
            self.left -= self.title in title
            if self.left == 0 and self.title in title:
                self.act()

        yield show


def train(out, display=output, **options):
    return runs.train_into_folder(symbolic_training(Choices(**options)), out, display)


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize(
    "numbers", [[signal.SIGTERM], [signal.SIGHUP], [signal.SIGINT, signal.SIGINT]]
)
def test_a_signal_leaves_the_policy_the_curve_and_the_summary(tmp_path, numbers):
    usual = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    try:
        display = Watcher("learns", 12, lambda: list(map(signal.raise_signal, numbers)))
        result = train(tmp_path, display, learner="q", steps=10**14)
    finally:
        signal.signal(signal.SIGHUP, usual)
    assert result["stopped_early"]
    assert summary_in(tmp_path)["steps"] == result["steps"] > 0
    assert load_policy(tmp_path).learner.knowledge()["values"].any()
    assert (tmp_path / "curve.csv").read_text().splitlines()[-1].startswith(str(result["steps"]))


def test_a_kill_would_find_the_work_saved_and_a_second_run_is_kept_out(tmp_path, monkeypatch):
    def look():
        assert summary_in(tmp_path)["steps"] > 0
        assert load_policy(tmp_path).learner.knowledge()["values"].any()
        with pytest.raises(InputError, match="another run is using it"):
            claim_folder(tmp_path)
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(runs, "SAVE_EVERY_S", 0)
    assert train(tmp_path, Watcher("learns", 5, look), learner="q", steps=10**14)["stopped_early"]


@pytest.mark.parametrize("name", ["summary.json", "curve.csv", "model.npz"])
def test_a_users_own_file_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"holds {name} already"):
        train(tmp_path, learner="q", steps=1)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_ctrl_c_in_imagination_keeps_the_pupil_which_is_credited_with_its_own_test(tmp_path):
    display = Watcher("imagination", 1, lambda: signal.raise_signal(signal.SIGINT))
    options = {"task": "blocks2", "learner": "q", "parameters": {"history": 0}, "arm_moves": 25}
    result = train(tmp_path, display, imagine=True, **options)

    pupil = load_policy(tmp_path)
    tested = evaluate(pupil.learner, pupil.senses, pupil.task, seed=10**9)
    assert (pupil.name, result["learner"], result["agent"]) == ("q", "q", "dyna-rules")
    assert result["stopped_early"]
    assert (result["solved"], result["episodes"]) == (tested.solved, 100)
    assert result["explorer_solved"] == result["explorer_episodes"] > 0


def test_bags_and_policies_are_forced_onto_the_disk_with_their_names(tmp_path, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (fsync(fd), synced.add(os.fstat(fd).st_ino)))
    bag = BagWriter(tmp_path / "bag")
    bag.flush()
    save_policy(symbolic_training(Choices(learner="q")).policy, tmp_path / "run/policy.npz")
    assert synced >= {path.stat().st_ino for path in (tmp_path, *tmp_path.rglob("*"))}
    bag.close()


def test_a_closed_pipe_does_not_end_a_run(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = [sys.executable, "-m", "deixis_ros", "train", "--steps", "1", "--out", tmp_path]
    assert subprocess.run(words, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)


def test_eval_ends_for_a_policy_that_never_moves(tmp_path):
    result_of("train --steps 0 --out", tmp_path)
    tested = result_of("eval --arm-moves 5", tmp_path)
    assert (tested["episodes"], tested["solved"]) == (100, 0)


def test_the_pile_is_learned_under_defaults(tmp_path):
    result_of("train --task pile --out", tmp_path)
    assert result_of("eval --episodes 20", tmp_path)["solved"] == 20


def test_only_the_published_tasks_have_the_published_score(tmp_path):
    (mine := tmp_path / "blocks2.yaml").write_text(
        "{start: [[green, red], []], goal: {flat: true}}"
    )
    assert not has_score(load_task(mine))
    assert has_score(load_task("blocks2").model_copy(update={"name": "copy"}))


CACHED = """
from deixis_ros.world.rng import new_rng, randint
print(randint(new_rng(0, "test"), 1000), sum(randint.stats.cache_hits.values()))
"""


def test_a_cache_that_is_damaged_or_cannot_be_written_only_costs_a_compilation(tmp_path):
    def run(cache):
        env = {**os.environ, "XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
        env["NUMBA_DISABLE_JIT"] = "0"
        return subprocess.check_output([sys.executable, "-c", CACHED], env=env, text=True).split()

    number, _ = run(tmp_path)
    for file in tmp_path.rglob("*.nbi"):
        file.write_bytes(b"")
    assert [run(tmp_path), run(tmp_path)] == [[number, "0"], [number, "1"]]
    (tmp_path / "file").touch()  # nobody, not even root, can make a folder in it
    assert run(tmp_path / "file") == [number, "0"]


def test_the_cache_key_covers_what_is_compiled_in_and_little_else():
    def names(file):
        return {str(p.relative_to(PACKAGE))[:-3] for p in dependencies(PACKAGE / f"{file}.py")}

    assert names("world/planning/reset_planning") >= {"world/cells", "world/planning/search"}
    assert names("learners/loop") >= {"learners/q", "world/rules", "training/offline/world"}
    assert not names("learners/q") & {"learners/lion", "world/planning/search"}
    assert not names("world/rules") & {"learners/q", "world/tasks"}
