import pytest

from benchmarks.learning import targets
from benchmarks.learning.trials import Trial, has_learned, taught
from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import load_policy, new_policy, save_policy
from deixis_ros.learners.relational.lesson import Lesson
from deixis_ros.training.loop import train
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task

SEED = 500
TASK = load_task("red-on-blue")
SENSES = senses_for(TASK)
EXAMPLE = Scene((("green",), (), ("blue", "red"), ("green",)))


def new_lesson():
    policy = new_policy("dyna-rules", SENSES, SEED)
    return policy, Lesson(policy.learner, TASK.height)


@pytest.mark.parametrize(("goals", "questions"), [("one condition", 12), ("two conditions", 20)])
def test_one_example_and_a_few_questions_teach_a_random_goal(goals, questions):
    runs = [targets.by_teaching(goals, questions, SEED + each) for each in range(3)]
    assert sum(run["learned"] for run in runs) >= 2


@pytest.mark.parametrize("task", targets.RARE)
def test_a_goal_that_blind_search_would_not_find_is_taught(task):
    policy, lesson, _ = taught(task, SEED)
    assert lesson.questions <= 25
    assert has_learned(policy, task, SEED, episodes=10)


@pytest.mark.parametrize("wrong", [0, 2])
def test_a_wrong_answer_is_outvoted(wrong):
    _, lesson, _ = taught(TASK, SEED, wrong)
    assert (lesson.guess(), lesson.sure) == (TASK.goal, True)
    assert lesson.words() == "You want that a red cube lies on a blue cube."


def test_taking_back_an_answer_restores_the_question_and_the_guess():
    _, lesson = new_lesson()
    assert (lesson.question(), lesson.guess(), lesson.take_back()) == (None, None, None)
    lesson.show(EXAMPLE)
    before = lesson.question(), lesson.words(), lesson.rivals()
    lesson.answer(before[0], True)
    assert lesson.question() != before[0]
    assert lesson.take_back()[:2] == (before[0], True)
    assert (lesson.question(), lesson.words(), lesson.rivals()) == before
    assert (lesson.shown, lesson.questions, lesson.sure) == (1, 0, False)


def test_a_saved_lesson_goes_on_with_the_same_question(tmp_path):
    policy, lesson = new_lesson()
    lesson.show(EXAMPLE)
    lesson.answer(lesson.question(), False)
    save_policy(policy, tmp_path / "policy.npz")
    assert Lesson(load_policy(tmp_path).learner, TASK.height).question() == lesson.question()


def test_examples_alone_teach_also_with_other_cubes_in_each():
    _, lesson = new_lesson()
    lesson.show(Scene((("blue", "red"), ("green",), ())))
    lesson.show(Scene((("green",), (), ("green", "blue", "red"), ())))
    lesson.show(Scene((("red",), ("blue", "red", "green"), ("blue",))))
    lesson.show(Scene((("blue", "green", "red"), ("green",), (), ())), wanted=False)
    assert lesson.guess() == TASK.goal


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (Scene((("pink",), ())), "no colour 'pink'; allowed: red, green, blue"),
        (Scene((("red",) * 5,)), "taller than the height, 4"),
        (Scene(((), ())), "1 to 64 cubes"),
    ],
)
def test_a_scene_that_does_not_fit_is_refused(scene, message):
    _, lesson = new_lesson()
    with pytest.raises(InputError, match=message):
        lesson.show(scene)
    assert not lesson.examples


def test_what_moves_do_carries_over_to_another_skill():
    def failed_attempts(learner):
        before = learner.effects.counts[..., 0].sum()
        tally = train(symbolic_world(TASK, SENSES, SEED), learner.told(TASK.goal), Budget(3))
        assert tally.solved == 3
        return learner.effects.counts[..., 0].sum() - before

    novice, heir = new_lesson()[0].learner, new_lesson()[0].learner
    heir.adopt_effects(Trial(load_task("tower"), SEED).train(20).learner)
    assert failed_attempts(heir) == 0 < failed_attempts(novice)
