"""Learning a goal from a teacher: shown scenes, then questions about imagined ones."""

from deixis_ros.errors import InputError
from deixis_ros.learners.base import Learner
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.relational.hypotheses import ANSWERED, SHOWN, Example
from deixis_ros.world.cells import MAX_CUBES, MAX_SLOTS
from deixis_ros.world.predicates import in_words
from deixis_ros.world.scene import Scene
from deixis_ros.world.task import Goal

# A teacher tires, so each question must promise more than the one before, up to a limit.
BITS_A_QUESTION, MOST_BITS_ASKED = 0.02, 0.4
MAX_QUESTIONS = 40
MAX_EXAMPLES = 500


class Lesson:
    """The evidence is kept in the learner, so saving its policy saves the lesson."""

    def __init__(self, learner: Learner, height: int) -> None:
        """`height` is how many cubes a stack of an imagined scene may hold."""
        learner = getattr(learner, "unwrapped", learner)  # a user's subclass may be taught too
        if not isinstance(learner, DynaRules):
            raise InputError("only dyna-rules learns from a teacher's examples")
        self._learner, self._height = learner, height
        learner.taught_height = height
        self._next: tuple[list[Example], Scene | None] = [], None

    @property
    def examples(self) -> list[Example]:
        """What the teacher has shown and answered, oldest first."""
        return [each for each in self._learner.posterior.examples if each.source >= ANSWERED]

    @property
    def shown(self) -> int:
        return sum(each.source == SHOWN for each in self.examples)

    @property
    def questions(self) -> int:
        return sum(each.source == ANSWERED for each in self.examples)

    def show(self, scene: Scene, wanted: bool = True) -> None:
        """A scene that the teacher chose: an example or a counter-example."""
        self._learn(Example(scene, wanted, SHOWN))

    def answer(self, scene: Scene, wanted: bool) -> None:
        """The teacher's verdict on a scene that the learner chose."""
        self._learn(Example(scene, wanted, ANSWERED))

    def take_back(self) -> Example | None:
        """Undo the last example or answer, unless the arm has learned by moving since."""
        posterior = self._learner.posterior
        is_taught = posterior.examples and posterior.examples[-1].source >= ANSWERED
        return posterior.take_back() if is_taught else None

    def question(self) -> Scene | None:
        """The scene whose answer would tell most. None if sure, at MAX_QUESTIONS or unshown."""
        return self._most_telling() if self.questions < MAX_QUESTIONS else None

    @property
    def sure(self) -> bool:
        posterior = self._learner.posterior
        return bool(posterior.rewards) and not self._most_telling() and not posterior.is_puzzled

    def guess(self) -> Goal | None:
        return self._learner.goal()

    def words(self) -> str:
        """The present guess, as a sentence."""
        guesses = self._learner.guesses()
        if not guesses:
            return "I have not been shown what you want yet."
        return f"{'You want' if self.sure else 'My guess is'} that {in_words(guesses[0].formula)}."

    def rivals(self, count: int = 3) -> list[tuple[str, float]]:
        """The next likeliest goals in words, each with its probability."""
        rivals = self._learner.guesses()[1 : 1 + count]
        return [(in_words(each.formula), each.probability) for each in rivals]

    def _most_telling(self) -> Scene | None:
        posterior = self._learner.posterior
        if self._next[0] != posterior.examples:
            scene = None
            if posterior.rewards:
                telling, bits = self._learner.best_question()
                least = min(BITS_A_QUESTION * max(1, self.questions), MOST_BITS_ASKED)
                scene = telling if bits > least else None
            self._next = list(posterior.examples), scene
        return self._next[1]

    def _learn(self, example: Example) -> None:
        scene, colours = example.scene, self._learner.senses.colours
        if unknown := sorted(set(scene.cubes) - set(colours)):
            raise InputError(f"{scene}: no colour {unknown[0]!r}; allowed: {', '.join(colours)}")
        if not (1 <= len(scene.cubes) <= MAX_CUBES and 1 <= len(scene.stacks) <= MAX_SLOTS):
            raise InputError(f"an example has 1 to {MAX_CUBES} cubes on 1 to {MAX_SLOTS} slots")
        if max(scene.heights) > self._height:
            raise InputError(f"{scene}: a stack is taller than the height, {self._height}")
        if len(self.examples) >= MAX_EXAMPLES:
            raise InputError(f"a lesson holds at most {MAX_EXAMPLES} examples and answers")
        self._learner.posterior.learn(example._replace(rewarded=bool(example.rewarded)))
        self._learner.effects.see(scene)
