import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.errors import InputError
from deixis_ros.files import check_settings
from deixis_ros.world.goal import Goal
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import BUILT_IN, load_task

CLEAN = "slots: 4\nheight: 4\ncubes: {red: 1, green: 1, blue: 2}\ngoal: {stack: [blue, red]}\n"
CUBES = "cubes: {red: 1, green: 1, blue: 2}\n"
BOMB = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 8)}]\n"
    for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_task(path)

    return load


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace(" ", "\u00a0").replace("goal", "\u200bgoal"),
        CLEAN.replace("{stack: [blue, red]}", "\n\u00a0\u00a0stack: [blue, red]"),
        CLEAN.title(),
        CLEAN.upper(),
        CLEAN.replace(":", " :  ").replace("\n", "  \n\n"),
        CLEAN.replace("[blue, red]", "[' blue', 'Red ']"),
        CLEAN.replace("red: 1, green: 1, blue: 2", "blue: 2, yellow: 0, green: 1, red: 1"),
        CLEAN.replace("{stack: [blue, red]}", "\n  stack:\n    - blue  # bottom\n    - red"),
    ],
)
def test_a_file_as_people_type_it_is_the_same_task(load, typed):
    assert load(typed) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("height", "heigth"), "unknown key 'heigth'; allowed: .*height"),
        (CLEAN.replace("stack", "stak"), "goal: unknown key 'stak'; allowed: holding, stack"),
        (CLEAN.replace("[blue", "[purple"), "no 'purple' cube; allowed: blue, green, red, any"),
        (CLEAN.replace("blue: 2", "blue: 20"), "cubes: 22 are too many; 1 to 16 fit"),
        (CLEAN.replace("green: 1", "Red: 1"), "'red' is given twice"),
        (CLEAN + "slots: 5\n", "line 5: .*duplicate key"),
        (CLEAN.replace("slots: 4", "slots: 400"), "slots: .*less than or equal to 12"),
        (CLEAN.replace("slots: 4", "slots: true"), "slots: .*number"),
        (CLEAN + "start: [[red], [], [], []]", "exactly one of cubes, start"),
        (CUBES, "goal: Field required"),
        (CUBES + "goal: {flat: true, sorted: true}", "goal: give exactly one"),
        (CUBES + "goal: {flat: false}", "can only be true"),
        (CUBES + "goal: {holding: yellow}", "impossible, since .* the task has no yellow cube"),
        (CUBES + "goal: {stack: [red, red]}", "it needs 2 red, but the task has 1"),
        (CUBES + "goal: {stack: [red blue, green]}", "'red blue' is no colour name"),
        (CUBES + "goal: {stack: [red, table]}", "`table` can only be first"),
        (CUBES + "goal: {at: {red: 0}}", "at.red: expected a whole number, not 'red'"),
        (CUBES + "goal: {together: [red, blue]}", "together: expected a single colour"),
        (CLEAN + "colours: {red: '#ff0000'}", r"colours.red: expected \[R, G, B\]"),
        (CUBES + "goal: {at: {4: red}}", "no slot 4; they count from 0 to 3"),
        (CUBES + "goal: {at: {0: red, 1: red}}", "impossible with .* red cube is at slot 1"),
        (CUBES + "goal: {left_of: [red]}", "left_of: The list should have at least 2"),
        (
            "cubes: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1}\ngoal: {flat: true}",
            "9 colours",
        ),
        (CLEAN + "colours: {red: [300, 0, 0]}", "colours.red.0: .*255"),
        (CUBES + "slots: 3\ngoal: {flat: true}", "goal: impossible with 3 slots"),
        (
            CUBES + "height: 2\ngoal: {stack: [red, green, blue]}",
            "goal: impossible with .*height 2",
        ),
        (CUBES + "goal: {all: [{holding: red}, {sorted: true}]}", "goal: impossible"),
        (CUBES + "goal: {not: {holding: red}}", "goal: it already holds"),
        ("slots: 2\nheight: 2\n" + CUBES + "goal: {holding: red}", "too many for this table"),
        ("slots: 3\nstart: [[red], []]\ngoal: {holding: red}", "start: has 2 stacks"),
        ("", "expected `key: value` pairs"),
        ("goal: [", "line 1"),
        ((CUBES + "# Würfel").encode("cp1252"), "line 2: the file is not in UTF-8"),
        (CUBES + "goal:\n  stack: blue, red", r"stack: .*square brackets, such as \[blue, red\]"),
        (CUBES + "goal:\n\tholding: red", "line 3: YAML allows no tab"),
        (CUBES + "goal:\n  holding:red", "goal: .*a space after each colon"),
        (CLEAN.replace("red: 1", "red:1"), "'red:1' needs a space"),
        (CLEAN.replace("red: 1", "red: true"), "cubes: red: expected a number, not true"),
        (CLEAN.replace("red: 1", "red: "), "cubes.red: the value is missing"),
        ("cubes: [red, blue]\ngoal: {holding: red}", "cubes: expected `key: value` pairs"),
        ("start: [red, blue]\ngoal: {holding: red}", r"start.0: .*such as \[red\]"),
        ("goal: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
        ("goal: " + "[" * 100_000, "nested deeper"),
        ("goal: &a [*a]", "levels allowed"),
        (BOMB, "values or"),
        ("#" * 300_000, "larger than"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_bad_file_is_refused_by_name(load, content, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        load(content)


def test_a_bare_dash_is_an_empty_slot(load):
    task = load("start:\n - [green, red]\n -\n - [blue]\ngoal: {holding: green}")
    assert task.start == (("green", "red"), (), ("blue",))


def test_an_unknown_task_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match=r"no task 'towr'.*tower"):
        load_task("towr")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_task_passes_the_checks_of_a_file(load, name):
    assert load(str(load_task(name).as_fields())) == load_task(name)


WORDS = st.sampled_from([*Task.model_fields, *Goal.model_fields, "not", "red", "table", "0"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@given(st.sampled_from(list(Task.model_fields)), VALUES)
def test_any_value_in_any_field_gives_a_task_or_a_message(field, value):
    try:
        task = check_settings({**BUILT_IN["tower"], field: value}, Task, "file")
    except InputError as error:
        message = str(error)
    else:
        assert Task.model_validate(task.as_fields()) == task
        return
    assert message.startswith("file: ")
