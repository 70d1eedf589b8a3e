import importlib.util
import json
import re
import shutil
from html import unescape
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import binomtest

from deixis_ros.bags.writer import BagWriter
from deixis_ros.cli.commands import report, train
from deixis_ros.errors import InputError
from deixis_ros.learners.policy import load_policy, save_policy
from deixis_ros.messages.topics import MODE, RESULT, STATUS, Mode, Result, Status
from deixis_ros.training.curves import Point, save_results, write_table
from deixis_ros.ui.markup import tag
from deixis_ros.ui.report.charts import draw_solved, wilson_interval
from deixis_ros.ui.report.episodes import MAX_PICTURES, EpisodePicture, ShownEpisode
from deixis_ros.ui.report.runs import read_runs
from tests.bags.recording import record
from tests.ui.dashboard.conftest import browser, context  # noqa: F401
from tests.ui.report.pages import in_words, rows_of

MARKUP = "<script>alert(1)</script> $\\bad{"


def run(module, *words):
    words = [*map(str, words), "--json"]
    return json.loads(CliRunner().invoke(module.command, words, catch_exceptions=False).stdout)


def page_of(*words):
    return Path(run(report, *words)["report"]).read_text()


def made_up(folder, seed, solved, **changes):
    summary = {"task": "t", "learner": "q", "view": "wide", "actions": "original", "seed": seed}
    points = [Point(), Point(100, 20, 10, solved, 1.0)]
    save_results(folder, {**summary, "parameters": {"alpha": 0.1}, **changes}, points)
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    task = {"name": MARKUP, "start": [["green", "red"], []], "goal": {"holding": "green"}}
    (folder / "task.yaml").write_text(json.dumps(task))
    run(train, "--task", folder / "task.yaml", "--episodes", 4, "--out", folder / "run")
    return folder / "run"


def test_a_training_run_gets_a_page_that_stands_alone(trained):
    page = page_of(trained)

    assert f"dyna-rules on {MARKUP}" in in_words(page)
    assert "<script" not in page
    assert "4 of 4 episodes solved" in in_words(page)
    assert "I am rewarded when" in page
    assert "moves to test its guesses" in page
    assert re.findall(r"<figcaption>(?:Move \d: )?([\w -]+)", page) == [
        *("The start", "pick-up", "put-down", "pick-up")
    ]
    assert {link[:11] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:image/"}


def test_a_long_episode_is_pictured_rather_than_one_of_a_single_move():
    single, fitting, long = (
        ShownEpisode("", [EpisodePicture(b"", "")] * (1 + moves), is_solved=True).merit
        for moves in (1, 4, 2 * MAX_PICTURES)
    )
    assert single < long < fitting


def test_seeds_share_a_row_with_a_confidence_interval(tmp_path):
    runs = [made_up(tmp_path / f"{seed}", seed, solved) for seed, solved in enumerate((2, 4, 6))]
    other = made_up(tmp_path / "other", 0, 9, parameters={"alpha": 0.5})

    text = in_words(page_of(*runs, runs[0], other, "--out", tmp_path / "all.html"))

    assert "q, alpha 0.1 3 10 4.0 ± 5.0 20 100" in text  # t is 4.303, and the deviation 2
    assert "q, alpha 0.5 1 10 9 20 100" in text


@pytest.mark.parametrize(
    "change",
    [
        {"budget": {"steps": 7}},
        {"frozen": True},
        {"starting_policy": "tower"},
        {"explorer": "dyna-rules"},
        {"stopped_early": True},
        {"goal_id": "another"},
    ],
)
def test_nothing_but_seeds_is_merged(tmp_path, change):
    for seed, changes in enumerate(({}, {}, change)):
        made_up(tmp_path / str(seed), seed, 5, **changes)
    assert [row["runs"] for row in rows_of(tmp_path, *"012")] == ["2", "1"]


def test_folders_of_release_0_1_are_told_apart_by_budget_and_imagination(tmp_path):
    for name, steps in {"a": 200, "b": 200, "c": 300, "d": 200}.items():
        run(train, "--learner", "q", "--steps", steps, "--out", tmp_path / name)
        summary = json.loads((file := tmp_path / name / "summary.json").read_text())
        old_keys = "version", "task", "learner", "view", "actions", "parameters", "seed"
        file.write_text(json.dumps({key: summary[key] for key in old_keys}))
    (tmp_path / "d/model.npz").touch()
    assert [(row[""], row["runs"]) for row in rows_of(tmp_path, *"abcd")] == [
        *(("q, 200 steps", "2"), ("q, 300 steps", "1"), ("q in the model of dyna-rules", "1"))
    ]


def test_other_files_beside_the_runs_are_passed_over(tmp_path):
    for seed in range(2):
        made_up(tmp_path / str(seed), seed, 5)
    (tmp_path / "earlier.html").touch()
    (tmp_path / "pictures").mkdir()
    assert [row["runs"] for row in rows_of(tmp_path, *sorted(tmp_path.iterdir()))] == ["2"]


def test_the_band_of_a_share_is_wilsons():
    bands = np.transpose(wilson_interval(np.array([0, 0.3, 1]), 10))
    expected = [binomtest(k, 10).proportion_ci(method="wilson") for k in (0, 3, 10)]
    assert bands == pytest.approx(np.array(expected), abs=1e-4)


def test_a_report_fits_a_phone_and_prints_its_legend(tmp_path, context):  # noqa: F811
    for seed in range(4):
        made_up(tmp_path / str(seed), seed, seed, task="long" * 30, learner="ab"[seed % 2] * 50)
    rows_of(tmp_path, *"0123")
    page = context.new_page()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "rows.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    sheet = pypdfium2.PdfDocument(page.pdf(print_background=False))[0]
    text = sheet.get_textpage()
    _, bottom, _, top = text.get_charbox(text.get_text_range().rindex("100"))
    picture = np.array(sheet.render(scale=3).to_pil().convert("RGB"), int)
    rows = [round(3 * (sheet.get_height() - y)) for y in (top + 20, bottom - 5)]
    assert (abs(picture[rows[0] : rows[1]] - (0xD5, 0x5E, 0)).max(axis=2) < 10).any()


def test_a_short_curve_shows_beside_a_long_one(tmp_path):
    for name, moves in (("short", 25), ("long", 500_000)):
        made_up(tmp_path / name, 0, 0)
        points = [Point(), Point(4 * moves, moves, moves // 3, moves // 3, 1.0)]
        write_table(tmp_path / name / "curve.csv", Point._fields, points)
    runs, _ = read_runs([tmp_path / "short", tmp_path / "long"])
    panel = draw_solved([[each] for each in runs]).axes[0]
    end = (panel.transData + panel.transAxes.inverted()).transform(panel.lines[0].get_xydata()[-1])
    assert (end > 0.15).all()


def test_a_sweep_reports_its_tests_and_its_failures(tmp_path):
    made_up(tmp_path / "runs/ab", 0, 5, test_episodes=10, test_solved=7)
    made_up(tmp_path / "runs/of_an_older_grid", 1, 5)
    rows = [("runs/ab", "done", None), (None, "failed", MARKUP), (None, "waiting", None)]
    write_table(tmp_path / "results.csv", ("run", "status", "error"), rows)

    text = in_words(page_of(tmp_path))

    assert "7 of 10 solved in the frozen test" in text
    assert f"A run failed: {MARKUP} 1 A run is still waiting. 1" in text


def test_a_recording_reports_robot_time_and_each_fault_once(tmp_path):
    record(tmp_path / "bag", episodes=2)
    bag, asking = BagWriter(tmp_path / "bag"), Status(request="Add a cube.")
    last = Status(reset_moves=7, help_requests=2, robot_seconds=125, reset_seconds=60)
    said = [(STATUS, status) for status in (asking, asking, Status(), asking, last)]
    said += [(RESULT, Result(1, False, "it slipped", 1.0)), (RESULT, Result(2, True, "", 1.0))]
    for topic, value in [*said, *[(MODE, Mode(0, "stopped"))] * 2]:
        bag.write(f"/deixis/{topic.name}", topic.ros_type, 10**18, topic.encode(value))
    bag.close()

    text = in_words(page_of(tmp_path))

    assert re.search(r"2:05 1:00 \d+ \d+ 7 0 0 0 2 Faults", text)
    assert text.endswith(
        "Asked for help: Add a cube. 2 A move failed: it slipped 1 A person stopped the arm. 1"
    )


def test_files_saved_by_a_spreadsheet_give_the_same_page(tmp_path):
    clean = page_of(made_up(tmp_path, 0, 5))
    for file in (tmp_path / "curve.csv", tmp_path / "summary.json"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert in_words(page_of(tmp_path)) == in_words(clean)


@pytest.mark.parametrize(
    ("file", "text", "problem"),
    [
        ("summary.json", "{", "summary.json: is damaged"),
        ("summary.json", '{"version": 2}', "needs a newer"),
        ("summary.json", '{"task": "t"}', "summary.json: learner: Field required"),
        ("curve.csv", "steps\n1\n", "curve.csv: lacks the columns arm_moves"),
        ("curve.csv", f"{','.join(Point._fields)}\n1,x,1,1,1\n", "curve.csv: could not convert"),
        ("curve.csv", f"{','.join(Point._fields)}\n1,nan,1,1,1\n", "curve.csv: expected finite"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, file, text, problem):
    (made_up(tmp_path, 0, 5) / file).write_text(text)
    with pytest.raises(InputError, match=problem):
        page_of(tmp_path)


def test_no_file_of_another_kind_is_overwritten(trained, tmp_path):
    with pytest.raises(InputError, match=r"ends in \.html"):
        page_of(trained, "--out", trained / "policy.npz")
    with pytest.raises(InputError, match="holds no run"):
        page_of(tmp_path)


def test_a_run_without_a_step_or_with_a_damaged_policy_still_gets_its_page(tmp_path):
    run(train, "--steps", 0, "--out", tmp_path / "none")
    assert "0 of 0 episodes solved" in in_words(page_of(tmp_path / "none"))
    (tmp_path / "none/policy.npz").write_text("torn")
    assert "not a whole deixis policy file" in page_of(tmp_path / "none")


@pytest.mark.skipif(not importlib.util.find_spec("pybullet"), reason="needs PyBullet")
def test_the_animation_shows_the_arm_meet_a_goal_that_no_task_states(trained, tmp_path):
    film = tmp_path / "film.webp"
    taught = load_policy(shutil.copytree(trained, tmp_path / "run"))._replace(task=None)
    save_policy(taught, tmp_path / "run/policy.npz")  # as a person's reward leaves it
    (tmp_path / "run/inputs").mkdir()
    shutil.copy(trained.with_name("task.yaml"), tmp_path / "run/inputs")
    run(report, tmp_path / "run", "--animation", film)

    def green_heights(frame):
        animation.seek(frame)
        red, green, blue = np.array(animation.convert("RGB"), int).transpose(2, 0, 1)
        return np.nonzero((green > red + 50) & (green > blue + 30))[0]

    with Image.open(film) as animation:
        assert animation.n_frames > 50
        assert green_heights(0).mean() > 280 > 200 > green_heights(animation.n_frames - 1).mean()
    assert film.stat().st_size < 1_500_000


@given(st.text(), st.text())
def test_text_stays_text(words, title):
    markup = tag("p", words, title=title)
    assert markup.count("<") == markup.count(">") == markup.count('"') == 2
    assert unescape(markup) == f'<p title="{title}">{words}</p>'


def test_a_task_that_was_edited_between_runs_gets_a_curve_of_its_own(tmp_path):
    for seed, colour in enumerate(["green", "red", "green"]):
        task = {"cubes": {"green": 1, "red": 1}, "goal": {"holding": colour}}
        (tmp_path / "mine.yaml").write_text(json.dumps(task))
        options = f"--learner q --steps 100 --seed {seed} --out {tmp_path / str(seed)}"
        run(train, "--task", tmp_path / "mine.yaml", *options.split())
    page = page_of(*(tmp_path / name for name in "012"), "--out", tmp_path / "all.html")
    assert re.findall("<h2>Learning: (.*?)</h2>", page) == ["mine", "mine (variant 2)"]
