"""What the nodes say to one another, which is also what a bag holds.

A stored field keeps its name and meaning for good. A field added later needs a default.
"""

from dataclasses import dataclass

from deixis_ros.messages.codec import VOLATILE, optional_text, record_topic
from deixis_ros.world.scene import Scene

BAG_FORMAT = 1
RESET = -1  # in place of an action: start an episode
# An episode starts from the scene that the last one left; from a random one; from one that is new,
# hard and quick to lay out; or from whatever cubes lie there, unless there is nothing to solve.
STARTS = ("none", "random", "nearby", "table")
BACKLOG = 2000  # how many steps a topic keeps for a listener that lags


@dataclass(frozen=True)
class RunInfo:
    """What was run. A resumed run says it again."""

    id: int  # the time at which it started
    format: int
    version: str
    task: str  # JSON with the fields of a task file
    rig: str  # JSON with the fields of a rig file
    simulated: bool
    seed: int
    learner: str
    parameters: str  # JSON: the learner's
    senses: str  # JSON with the fields of a `SensesSpec`
    from_policy: bool  # the learner did not start from nothing
    reward: str = "task"  # or "human": a person's answers stood for the task's goal
    outside_agent: bool = False  # the actions are not the learner's
    description: str = ""  # JSON with the fields of a `RunDescription`


@dataclass(frozen=True)
class Action:
    """Carried out only if its id is the one after `Status.last_id`, and so never twice."""

    id: int
    action: int
    frozen: bool = False  # the agent is being tested, and learns nothing from this
    start: str = optional_text()  # with RESET, one of STARTS; by default the run's own
    goal: str = optional_text()  # with RESET, the JSON of a goal that replaces the task's


@dataclass(frozen=True)
class Step:
    """The answer to the action with the same id."""

    id: int
    episode: int
    action: int
    frozen: bool
    reward: float
    ending: int  # an index into `world.base.ENDINGS`
    arm_moved: bool
    percept: tuple[int, ...]
    extra_moves: int = 0  # so far in the run: the picks and puts that were not the agent's
    refusal: str = optional_text()  # why no episode began; with SOLVED, the goal is met already


@dataclass(frozen=True)
class Status:
    """Perception's heartbeat, and the totals that only it knows."""

    last_id: int = 0
    reset_moves: int = 0
    mending_moves: int = 0  # of recovery: fetching a stray cube or straightening a stack
    calibration_moves: int = 0  # the touches, picks and puts that check the aim
    failed_moves: int = 0
    help_requests: int = 0
    robot_seconds: float = 0.0
    reset_seconds: float = 0.0  # the part of `robot_seconds` that went into resets
    request: str = ""  # what a person must do before the run can go on
    moves: int = 0  # every pick and put: the agent's, retries, resets, recovery and calibration


@dataclass(frozen=True)
class Progress:
    """The decision node's totals."""

    episodes: int = 0
    solved: int = 0
    steps: int = 0
    arm_moves: int = 0
    tested: int = 0  # the frozen ones among the episodes
    tested_solved: int = 0
    seconds: float = 0.0
    share_done: float = 0.0
    testing: bool = False
    news: str = ""  # in words, what has just happened
    refusal: str = ""  # why the table was left as it lay
    sure: bool = False  # the learner holds that further experiments would tell it nothing
    gave_up: str = ""  # why it stopped without being sure


@dataclass(frozen=True)
class Command:
    """Carried out only if its id is the one after `Mode.last_id`, and so never twice."""

    id: int
    verb: str  # "pick", "put", "touch" the mat, or "show": be still at the resting pose
    slot: int = 0  # of the mat
    heights: tuple[int, ...] = ()  # of every stack on the mat, before the move
    cube: tuple[float, ...] = ()  # the x, y, z and yaw at which to pick, put or touch, if known
    rest: bool = True  # end at the resting pose
    purpose: str = "task"  # or "reset", "recovery" or "calibration"
    aim: tuple[float, ...] = ()  # the coefficients of `arm.aim`; none keeps the last ones
    careful: bool = False  # allow for a poor aim by feeling the way down
    wide: bool = False  # allow for it by opening the jaws wider
    turned: bool = False  # turn the wrist to the cube's yaw


@dataclass(frozen=True)
class Result:
    """The answer to the command with the same id, sent once the arm has settled."""

    id: int
    ok: bool
    reason: str
    robot_seconds: float
    holding: bool = False  # what the jaws feel
    joints: tuple[float, ...] = ()  # as measured at the end
    at: tuple[float, ...] = ()  # the joints as the cube was gripped or let go, or at contact
    touched: bool = False  # contact ended the way down


@dataclass(frozen=True)
class Mode:
    """The motor's heartbeat, and what the services of `RunControl` have set."""

    last_id: int
    state: str = "running"  # or "paused" or "stopped"
    single_steps: int = 0  # how many have been granted since the start
    slow: bool = False  # running, with a short wait before each step


@dataclass(frozen=True)
class FrameRequest:
    """Asks the camera for a frame taken from now on, and the detector to read it."""

    id: int  # the present time
    cubes: tuple[str, ...] = ()  # the colours in play, if known
    jaws: str = ""  # "holding" or "empty", if the motor was asked
    expected: tuple[Scene, ...] = ()  # the last sure scene, and the one after each move since


@dataclass(frozen=True)
class CameraFault:
    """Why the frame request with the same id gets no frame."""

    id: int
    problem: str


@dataclass(frozen=True)
class SceneObservation:
    """The whole mat, as read from the frame with the same id."""

    id: int
    scene: Scene
    confidence: float


@dataclass(frozen=True)
class SurveyRequest:
    """Asks what lies on the table. It ends any episode, and later ones use the cubes it finds."""

    id: int


@dataclass(frozen=True)
class Survey:
    """The task's slots, in answer to the request with the same id."""

    id: int
    scene: Scene
    problem: str = ""  # why these cubes cannot be played with


@dataclass(frozen=True)
class Outcome:
    """The task's slots as they were seen before and after the arm's moves."""

    before: Scene
    slots: tuple[int, ...]  # an empty hand picked at each of these, and a full one put
    after: Scene
    resetting: bool
    frame: int = 0  # the id of the one in which `after` was seen


@dataclass(frozen=True)
class Question:
    """Is this scene the one that the person wants? It is said again with their answer."""

    id: int
    scene: Scene
    at_start: bool  # a yes then earns no reward, but another reset
    answer: str = ""  # "yes" or "no"


@dataclass(frozen=True)
class Verdict:
    """A person's answer to the question with the same id."""

    id: int
    wanted: bool


@dataclass(frozen=True)
class Belief:
    """What the learner has learned so far, in its own words."""

    text: str


@dataclass(frozen=True)
class Recording:
    """The recorder's heartbeat. Perception neither starts without it nor runs far ahead of it."""

    steps: int
    problem: str = ""


@dataclass(frozen=True)
class Port:
    """Where the simulator's servo bus is."""

    path: str


RUN = record_topic("run", RunInfo)
ACTION = record_topic("action", Action, BACKLOG, VOLATILE)
STEP = record_topic("percept", Step, BACKLOG)
STATUS = record_topic("status", Status, 100)
PROGRESS = record_topic("progress", Progress, 100)
COMMAND = record_topic("move", Command, BACKLOG, VOLATILE)
RESULT = record_topic("move_result", Result, BACKLOG)
MODE = record_topic("mode", Mode, 100)
LOOK = record_topic("camera/request", FrameRequest, qos=VOLATILE)
CAMERA_FAULT = record_topic("camera/fault", CameraFault, qos=VOLATILE)
SIGHTING = record_topic("scene", SceneObservation, BACKLOG)
SURVEY_REQUEST = record_topic("survey/request", SurveyRequest, qos=VOLATILE)
SURVEY = record_topic("survey", Survey)
OUTCOME = record_topic("outcome", Outcome, BACKLOG)
QUESTION = record_topic("question", Question, 100)
VERDICT = record_topic("verdict", Verdict, qos=VOLATILE)
BELIEF = record_topic("belief", Belief)
RECORDING = record_topic("recording", Recording)
PORT = record_topic("sim/port", Port)
