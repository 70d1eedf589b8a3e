"""The commands of the README and the first lesson, taken from those very pages."""

import json
import re
from pathlib import Path

import pytest

from tests.nodes.harness import deixis, needs_ros
from tests.ui.report.pages import rows_in

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("hardware/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    return [
        line.split("#")[0].strip() for block in blocks(page, "sh") for line in block.splitlines()
    ]


def run(folder, command):
    line = command.removeprefix("uv run ").removeprefix("deixis ")
    with deixis(folder, f"{line} --json{' --speed max' * line.startswith('sim')}") as running:
        return json.loads(running.finish().out)


@needs_ros
def test_the_readme_s_two_commands(tmp_path):
    demonstration, tests = commands("README.md")
    result = run(tmp_path, demonstration)

    assert result["tested_solved"] == result["tested"] > 0
    assert result["robot_seconds"] - result["reset_seconds"] < 120
    assert tests in (ROOT / ".ci" / "run").read_text()


@needs_ros
def test_the_first_lesson_shows_what_it_says(tmp_path):
    [task] = blocks("docs/first-lesson.md", "yaml")
    (tmp_path / "roof.yaml").write_text(task)
    results = {command: run(tmp_path, command) for command in commands("docs/first-lesson.md")}
    scores = {
        name: results[f"deixis eval runs/{name}"]["score"] for name in ("q", "sarsa", "imagined")
    }

    assert "I hold a green cube" in results["deixis explain runs/demo"]["explanation"]
    assert scores["q"] < 0.5 < 0.9 < min(scores["sarsa"], scores["imagined"])
    rows = rows_in((tmp_path / "runs" / "lesson.html").read_text())
    trained = [found for command, found in results.items() if "train --task blocks1" in command]
    assert [(row[""], row["runs"], row["arm moves"], row["solved"]) for row in rows] == [
        ("q", "1", f"{trained[0]['arm_moves']:,}", f"{trained[0]['solved']:,}"),
        ("sarsa", "1", f"{trained[1]['arm_moves']:,}", f"{trained[1]['solved']:,}"),
        ("sarsa in the model of dyna-rules", "1", "25", ""),
    ]
    assert rows[2]["frozen test, % solved"] == "100"
    assert list(results.values())[-1]["solved"] == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
