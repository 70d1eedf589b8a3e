"""What `teach` and `do` refuse, and what a teacher may type."""

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.cli.main import deixis
from deixis_ros.errors import InputError
from deixis_ros.messages.teaching import NO_SCENE, Prompt, evidence_as_json
from deixis_ros.ui.terminal import read_reply, show_prompt
from deixis_ros.world.scene import Scene
from deixis_ros.world.typed_scenes import read_scene
from tests.nodes.harness import needs_ros

COLOURS = st.sampled_from(["red", "light-blue", "grün"])
STACKS = st.lists(st.lists(COLOURS, max_size=3).map(tuple), min_size=1, max_size=4).map(tuple)
SCENE = Scene((("blue", "red"), (), ("green",)))


@given(st.builds(Scene, STACKS, st.none() | COLOURS))
def test_a_scene_is_read_as_it_is_printed_or_as_a_task_s_start(scene):
    assert read_scene(f" {scene}\r\n".upper()) == scene
    as_list = str([list(stack) for stack in scene.stacks]).replace("'", "")
    assert read_scene(as_list).stacks == scene.stacks


@pytest.mark.parametrize(
    ("phase", "line", "verb", "scene"),
    [
        ("question", " Y\r", "yes", NO_SCENE),
        ("question", "undo", "take-back", NO_SCENE),
        ("example", "", "example", NO_SCENE),
        ("example", "not", "counter-example", NO_SCENE),
        ("example", "not [blue, red] [] [green]", "counter-example", SCENE),
    ],
)
def test_typed_replies(phase, line, verb, scene):
    prompt = Prompt(7, phase, "", lesson=evidence_as_json([(SCENE, True, True)]))
    reply = read_reply(prompt, line, simulated=False)
    assert (reply.id, reply.verb, reply.scene) == (7, verb, scene)


@pytest.mark.parametrize(
    ("phase", "line", "problem"),
    [
        ("question", "", "allowed: yes, no"),
        ("example", "", "is no scene"),
        ("example", "blue red", "is no scene"),
        ("example", "[blue 3]", "no colour name"),
        ("example", "not [red]", "first show"),
    ],
)
def test_a_line_that_is_no_reply_is_explained(phase, line, problem):
    with pytest.raises(InputError, match=problem):
        read_reply(Prompt(7, phase, ""), line, simulated=True)


def test_a_question_is_drawn_above_the_mat_s_numbers():
    text = show_prompt(Prompt(7, "question", "[b]This?", scene=SCENE), simulated=True).plain
    *rows, question, _ = text.strip("\n").splitlines()
    assert [[row[at : at + 8].strip(" -") for at in (0, 9, 18)] for row in rows] == [
        ["red", "", ""],
        ["blue", "", "green"],
        ["0", "1", "2"],
    ]
    assert question == "[b]This?"


@needs_ros
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("teach --sim", "NAME"),
        ("teach a/b --sim", "cannot name a skill"),
        ("teach roof --start [red]", "needs --sim"),
        ("teach roof --sim --start [][][][][][][red]", "7 stacks"),
        ("do roof --sim", "no skill, policy or task"),
        ("do --sim --episodes 2", "needs a SKILL"),
        ("do tower --sim --task tower --start [red]", "choose one"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_written(tmp_path, line, problem):
    words = [*line.split(), "--out", str(tmp_path / "run")]
    with pytest.raises(InputError, match=problem):
        CliRunner().invoke(deixis, words, catch_exceptions=False)
    assert not (tmp_path / "run").exists()
