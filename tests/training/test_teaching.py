"""`train --examples` and `train --teacher scripted`."""

import pytest

from deixis_ros.errors import InputError
from tests.cli.commands import result_of
from tests.ui.report.pages import in_words

RED_ON_BLUE = """
wanted:
  - [[blue, red], [green], [green], []]
  - [[green], [], [green, blue, red], []]
  - [[], [green], [], [blue, red, green]]
unwanted:
  - [[red, blue], [green], [green], []]
  - [[blue], [green], [green, red], []]
  - [[], [blue, green, red], [], [green]]
  - [[blue], [red], [green, green], []]
"""


def taught(folder, text, *more):
    (folder / "lesson.yaml").write_bytes(text.encode())
    return result_of("train --out", folder / "run", "--examples", folder / "lesson.yaml", *more)


def test_the_tasks_goal_teaches_without_a_move(tmp_path):
    result = result_of("train --task tower --teacher scripted --out", tmp_path)
    assert (result["shown"], result["moves"], result["sure"]) == (1, 0, True)
    assert 0 < result["questions"] <= 20
    assert result_of("eval --episodes 20", tmp_path)["solved"] == 20


def test_examples_as_people_type_them_teach_a_goal_that_no_task_states(tmp_path):
    result = taught(tmp_path, "\ufeff" + RED_ON_BLUE.title().replace("\n", "\r\n"))
    assert (result["shown"], result["questions"], result["task"]) == (7, 0, "lesson")
    assert result_of("eval --episodes 20 --task red-on-blue", tmp_path / "run")["solved"] == 20
    page = in_words((tmp_path / result_of("report", tmp_path / "run")["report"]).read_text())
    assert "7 examples 0 questions" in page
    assert "solved" in page


def test_an_example_may_hold_a_cube_and_a_teacher_may_follow_it(tmp_path):
    text = "wanted: [{start: [[red], [blue, blue], [], []], holding: green}]"
    result = taught(tmp_path, text, "--teacher", "scripted", "--task", "lift-green")
    assert (result["shown"], result["sure"]) == (1, True)
    assert "holds a green cube" in result["guess"]


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("unwanted: [[[red]]]", "", "wanted: Field required"),
        ("wanted:", "", "at least one scene"),
        ("wanted: [[blue, red], []]", "", "a scene is a list of stacks"),
        ("wanted: [[[red], []], [[red]]]", "", "differ in slots"),
        ("{wanted: [[[red]]], unwanted: [[[red]]]}", "", "both wanted and unwanted"),
        ("wanted: [[[], []]]", "", "lesson.yaml: .*too few"),
        ("wanted: [[[red], []]]", "--task tower", "have 2 slots, and tower has 4"),
        ("wanted: [[[pink], [], [], []]]", "--task tower", "no colour 'pink'"),
        ("wanted: [[[red], []]]", "--learner q", "only dyna-rules"),
        ("wanted: [[[red], []]]", "--moves 5", "--moves: the arm does not move"),
    ],
)
def test_a_bad_lesson_is_refused_and_leaves_nothing(tmp_path, text, more, message):
    with pytest.raises(InputError, match=message):
        taught(tmp_path, text, *more.split())
    assert not (tmp_path / "run").exists()
