import importlib.util
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest

from deixis_ros.errors import InputError
from deixis_ros.learners.policy import load_policy
from deixis_ros.training.parallel import Finished
from deixis_ros.training.sweep.cluster import on_ray
from deixis_ros.training.sweep.grid import load_grid
from deixis_ros.training.sweep.job import run_job
from deixis_ros.training.sweep.results import Sweep
from tests.cli.commands import result_of
from tests.ui.report.pages import rows_of

DEIXIS = str(Path(sys.executable).with_name("deixis"))
SWEEP = [DEIXIS, "sweep", "grid.yaml", "--json", "--learner", "moody:Moody"]
MOODY = "tasks: flatten\nlearners: moody:Moody\nsteps: 300\ntest_episodes: 1\n"

# Ray listens on every interface, so it gets a network of its own. It also gets process
# ids of its own, so that none of its processes outlives the test.
APART = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
TWO_HOSTS = Path(__file__).with_name("two_hosts.sh")


def sweep(folder, *more, status=0, before=(), env=None):
    done = subprocess.run(
        [*before, *SWEEP, *more], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    result = json.loads(done.stdout)
    return result, pd.read_csv(folder / result["table"]), done.stderr


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in [*folder.rglob("*.csv"), *folder.rglob("*.npz")]
    }


def test_a_row_is_what_train_and_eval_give_and_a_changed_file_keeps_only_what_fits(folder):
    grid = "tasks: blocks1\nlearners: q\nseeds: 2\nsteps: 20000\ntest_episodes: 10\n"
    (folder / "grid.yaml").write_text(f"{grid}parameters: {{alpha: [0.1, 0.3]}}")
    result, table, _ = sweep(folder)
    assert (result["runs"], result["done"], result["table"]) == (4, 4, "runs/grid/results.csv")
    row = table.set_index(["param_alpha", "seed"]).loc[0.3, 1]
    options = "--task blocks1 --learner q --seed 1 --steps 20000 --set alpha=0.3"
    trained = result_of(f"train {options} --out {folder}/one")
    tested = result_of(f"eval {folder}/one --seed 1000000001 --episodes 10")
    assert all(row[name] == trained[name] for name in ("steps", "arm_moves", "episodes", "solved"))
    del tested["moves"]
    assert [row[f"test_{name}"] for name in tested] == pytest.approx(
        list(tested.values()), abs=1e-6
    )
    assert (folder / "runs/grid" / row.run / "policy.npz").read_bytes() == (
        folder / "one/policy.npz"
    ).read_bytes()
    curve = pd.read_csv(folder / "runs/grid" / row.run / "curve.csv")
    assert (len(curve), curve.solved.iloc[-1]) == (101, row.solved)
    assert curve.equals(pd.read_csv(folder / "one/curve.csv"))

    (folder / "grid.yaml").write_text(f"{grid}parameters: {{alpha: 0.3}}")
    result, smaller, _ = sweep(folder)
    assert (result["runs"], result["kept"]) == (2, 2)
    assert smaller.equals(table[table.param_alpha == 0.3].reset_index(drop=True))


STUDY = """
tasks: {random: 2}
learners: [dyna-rules, {learner: dyna-rules, teacher: scripted}, {learner: q, moves: 100}]
moves: 60
test_points: 3
test_episodes: 10
"""


def collected(folder, text):
    (folder / "grid.yaml").write_text(text)
    found = Sweep(load_grid(folder / "grid.yaml"), folder / "out")
    found.collect((Finished(job, run_job(job)) for job in found.waiting), lambda _: None)
    return pd.read_csv(found.table)


def test_one_file_compares_learners_on_generated_goals(folder):
    table = collected(folder, STUDY)
    ours, taught, tabular = (table.iloc[first::3] for first in range(3))
    assert (set(ours.moves), set(taught.moves), set(tabular.moves)) == ({60}, {0}, {100})
    assert ours.moves_to_learn.isin([1, 6, 60]).all()
    assert (taught.questions > 0).all()
    assert (tabular.arm_moves < 100).all()  # its resets are counted
    curve = pd.read_csv(folder / "out" / ours.run.iloc[0] / "test_curve.csv")
    assert list(curve.moves) == [1, 6, 60]
    rows = rows_of(folder, "out")
    assert [row["runs"] for row in rows] == ["2"] * 3
    assert rows[0]["% learned"] == "100"


def test_a_pupil_gets_a_row_for_each_test_task(folder):
    text = "tasks: blocks1\ntest_tasks: [blocks1, flatten]\nlearners: sarsa\nimagine: true\n"
    table = collected(folder, f"{text}arm_moves: 25\ntest_episodes: 10")
    assert list(table.test_task) == ["blocks1", "flatten"]
    assert table.test_solved[0] == 10 > table.test_solved[1]
    assert table.solved.isna().all()
    assert load_policy(folder / "out" / table.run[0] / "model.npz").name == "dyna-rules"


def test_failures_and_ctrl_c_lose_no_other_run_and_the_same_command_goes_on(folder):
    (folder / "grid.yaml").write_text(f"{MOODY}seeds: 5\nparameters: {{label: '=1+1'}}")
    for seed, mood in {1: "tired", 2: "die", 4: "hang"}.items():
        (folder / f"{seed}.order").write_text(mood)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*SWEEP, "--cores", "1"], cwd=folder, start_new_session=True, **pipes
    ) as run:
        while run.poll() is None and (
            (folder / "4.order").exists() or len(list(folder.rglob("summary.json"))) < 2
        ):
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGINT)
        out, err = run.communicate()
    assert (run.returncode, json.loads(out)["done"], json.loads(out)["failed"]) == (1, 2, 2), err
    assert "seed 1): RuntimeError: tired (moody.py:" in err
    table = pd.read_csv(folder / "runs/grid/results.csv")
    assert table.status.tolist() == ["done", "failed", "failed", "done", "waiting"]
    assert table.error[2] == "its process died (Killed)"
    assert set(table.param_label) == {"'=1+1"}

    result, table, _ = sweep(folder, "--cores", "1")
    assert (result["kept"], result["done"], set(table.status)) == (2, 5, {"done"})

    with (folder / "moody.py").open("a") as source:
        source.write("Moody.act = lambda self: 0\n")
    result, table, _ = sweep(folder, "--cores", "1")
    assert (result["kept"], table.arm_moves.sum()) == (0, 0)


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
@pytest.mark.long
def test_ray_gives_identical_results_though_a_worker_and_a_host_are_lost(folder):
    if not (shutil.which("ip") and shutil.which("unshare")) or subprocess.call([*APART, "true"]):
        pytest.skip("needs network namespaces")
    (folder / "grid.yaml").write_text(f"{MOODY.replace('moody:Moody', '[moody:Moody, q]')}seeds: 4")
    sweep(folder, "--out", "here", "--cores", "1")
    (folder / "2.order").write_text("die")
    with tempfile.TemporaryDirectory() as short:  # Ray's socket paths must fit 107 bytes
        ray = [*APART, "sh", TWO_HOSTS]
        env = {**os.environ, "RAY_TMPDIR": short, "RAY": Path(sys.executable).with_name("ray")}
        env |= {"RAY_health_check_timeout_ms": "3000", "RAY_health_check_period_ms": "500"}
        env |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        result, _, _ = sweep(folder, "--out", "there", before=ray, env=env)
    assert result["done"] == 8
    assert (folder / "unplug").exists()
    assert not (folder / "2.order").exists()
    assert files_in(folder / "there") == files_in(folder / "here")


@pytest.mark.parametrize("address", ["", "local", "127.0.0.1"])
def test_no_address_makes_ray_start_a_cluster(address):
    with pytest.raises(InputError, match="allowed: HOST:PORT"):
        next(on_ray(abs, [1], address))
