"""The commands of the README and the first lesson, taken from those very pages."""

import itertools
import os
import re
import sys
import termios
from pathlib import Path

import click
import pytest

from deixis_ros.cli import main
from tests.nodes.harness import DEIXIS, deixis, needs_ros, running
from tests.ui.report.pages import rows_in

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("hardware/*.md")])
TAKE_TERMINAL = (  # as a shell gives it to a command
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0);"
    " os.execv(sys.argv[1], sys.argv[1:])"
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    return [
        line.split("#")[0].strip() for block in blocks(page, "sh") for line in block.splitlines()
    ]


def run(folder, command):
    line = command.removeprefix("uv run ").removeprefix("deixis ")
    if line.startswith("teach"):
        return teach_in_a_terminal(folder, f"{line} --speed max --json")
    with deixis(folder, f"{line} --json{' --speed max' * line.startswith('sim')}") as command:
        return command.result()


def teach_in_a_terminal(folder, line):
    """Teaches red on blue, reading each question from the blocks that are printed."""

    def asked():
        prompts = command.err.split("[q]uit\n")[:-1]
        return prompts[typed] if len(prompts) > typed else None

    keys, terminal = os.openpty()
    words, typed = [sys.executable, "-c", TAKE_TERMINAL, *DEIXIS, *line.split()], 0
    with running(words, folder, terminal) as command:
        while "no more questions" not in (prompt := command.until(asked, "a prompt")):
            rows = [re.findall(".{9}", f"{row} ") for row in prompt.splitlines()]
            pairs = (pair for two in itertools.pairwise(rows) for pair in zip(*two, strict=False))
            is_wanted = ["red", "blue"] in ("".join(pair).split() for pair in pairs)
            os.write(
                keys, b"[Blue Red] [green]\n" if not typed else b"y\n" if is_wanted else b"n\n"
            )
            typed += 1
        os.write(keys, b"a\n")
        command.until(lambda: "I built this" in command.err, "the proof")
        command.until(lambda: termios.tcgetattr(terminal)[3] & termios.ECHO, "a line to be read")
        os.write(keys, b"yes\n")
        result = command.result()
    for end in (keys, terminal):
        os.close(end)
    return result


def test_the_readme_begins_with_the_lesson_s_demonstration_and_ends_with_ci_s_tests():
    demonstration, *_, tests = commands("README.md")
    lesson = commands("docs/first-lesson.md")
    assert f"{demonstration.removeprefix('uv run ')} --out runs/demo" in lesson
    assert tests in (ROOT / ".ci" / "run").read_text()


@needs_ros
def test_the_first_lesson_shows_what_it_says(tmp_path):
    [task] = blocks("docs/first-lesson.md", "yaml")
    (tmp_path / "roof.yaml").write_text(task)
    results = {command: run(tmp_path, command) for command in commands("docs/first-lesson.md")}
    scores = {
        name: results[f"deixis eval runs/{name}"]["score"] for name in ("q", "sarsa", "imagined")
    }

    demonstration = results["deixis sim --out runs/demo"]
    assert demonstration["tested_solved"] == demonstration["tested"] > 0
    assert demonstration["robot_seconds"] - demonstration["reset_seconds"] < 120
    taught = results["deixis teach pair --sim"]
    assert (taught["saved"], taught["shown"], taught["solved"]) == (True, 1, 1)
    assert "a red cube lies on a blue cube" in str(results["deixis skills"])
    assert "holds a green cube" in results["deixis explain runs/demo"]["explanation"]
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_cited_source_file_exists(page):
    """A path is given from the root or the package. A bare file name may lie anywhere in them."""
    roots = [ROOT, ROOT / "deixis_ros"]
    folders = {folder.name for root in roots for folder in root.iterdir() if folder.is_dir()}
    for path in re.findall(r"`([\w./-]+)`", page.read_text()):
        folder, slash, _ = path.partition("/")
        is_file_or_folder = path.endswith("/") or Path(path).suffix
        if slash and folder in folders - {"runs"} and is_file_or_folder:
            assert any((root / path).exists() for root in roots), path
        elif path.endswith(".py"):
            sources = [*ROOT.glob(f"*/{path}"), *(ROOT / "deixis_ros").rglob(path)]
            assert sources, path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_cited_command_takes_its_options(page):
    text = page.read_text()
    lines = [*commands(page), *re.findall(r"`(deixis [^`]+)`", text)]
    for line in lines if page.name != "CHANGELOG.md" else []:  # which also names what has gone
        if found := re.match(r"(?:uv run )?deixis ([a-z].*)", line, re.DOTALL):
            command, words = main.deixis, found[1].split()
            while isinstance(command, click.Group) and words:
                command = command.get_command(click.Context(command), words.pop(0))
                assert command, line
            options = {name for each in command.params for name in each.opts}
            assert {word for word in words if word.startswith("--")} <= options, line


def test_every_picture_is_shown():
    text = "".join(page.read_text() for page in PAGES)
    assert not [p.name for p in ROOT.glob("docs/images/*") if f"images/{p.name})" not in text]


def test_the_virtual_rig_s_snippet_picks_up_its_cube(capsys):
    [snippet] = blocks("docs/virtual-rig.md", "python")
    exec(snippet, {})
    assert "holding blue" in capsys.readouterr().out
