"""Looking, moving and checking, on the real driver and the simulated rig, without ROS."""

import math

import pytest

from deixis_ros.errors import DeixisError
from deixis_ros.messages.standard import Frame
from deixis_ros.messages.topics import LOOK, Status
from deixis_ros.world.scene import Move, Scene
from deixis_ros.world.tasks import load_task

pytest.importorskip("pybullet")
pytest.importorskip("rclpy")

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.arm import Arm
from deixis_ros.executive.executive import Executive, Timing
from deixis_ros.executive.motor_commands import carry_out
from deixis_ros.messages.detection import DETECTION, Detection
from deixis_ros.messages.jpeg import MAX_JPEG_BYTES, to_jpeg
from deixis_ros.nodes.detector import detect
from deixis_ros.sim import meddling
from deixis_ros.sim.camera.props import hand
from deixis_ros.sim.profile import load_profile
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.reading import Doubt

START = Scene((("blue",), ("green", "red"), ()))
REARRANGED = Scene((("blue", "red"), (), ("green",)))


class Bench:
    """The `Ports` of a table, wired straight to the arm and the camera."""

    def __init__(self, rig, arm):
        self.rig, self.arm = rig, arm
        self.commands, self.outcomes, self.requests, self.hints = [], [], [], []
        self.detector = build_detector(rig.profile.camera, rig.profile.layout)
        self.turns, self.single_steps = 0, False
        self.person = lambda: None  # what happens whenever the table waits

    def table(self, fresh_s=math.inf, quiet_s=0.0):
        task, timing = load_task("blocks2"), Timing(2.0, fresh_s, quiet_s)
        layout = self.arm.layout
        return Executive(self, layout, task, timing, Status(), AimFilter(self.arm.settings, layout))

    def lay_out(self, scene):
        with self.rig.lock:
            self.rig.table.lay_out(scene)

    def detect(self, request):
        """Through the messages that the detector node gets and sends."""
        self.hints.append(request := LOOK.decode(LOOK.encode(request)))
        frame = Frame(0, to_jpeg(self.rig.frame()))
        assert len(frame.jpeg) <= MAX_JPEG_BYTES
        reading = detect(self.detector, request, frame, age_s=0.0)
        sent = DETECTION.encode(Detection.of(request.id, frame.id, reading))
        return frame.id, DETECTION.decode(sent).reading(reading.layout)

    def command(self, command):
        self.commands.append(command.verb)
        return carry_out(self.arm, command)

    def moved(self, outcome):
        self.outcomes.append(outcome)

    def report(self, status):
        self.requests.append(status.request)

    def await_turn(self):
        self.turns += 1
        return self.single_steps

    def sleep(self, seconds):
        self.person()


@pytest.fixture
def bench():
    profile = load_profile("ideal")
    with VirtualRig(profile, START, lockstep=True) as rig:
        arm = Arm(profile.arm, profile.layout, rig.port, lockstep=True)
        arm.connect()
        yield Bench(rig, arm)
        arm.close()


def test_a_hand_over_the_mat_keeps_the_torque_off_until_it_has_gone(bench):
    bench.rig.in_view = hand(0.27, 0.05, 0.03)

    def leave():
        assert bench.commands == []
        bench.rig.in_view = []

    bench.person, table = leave, bench.table()
    assert table.look() == START
    table.withdraw_request()
    assert "hand" in bench.requests[0]
    assert (bench.requests[-1], table.status.help_requests) == ("", 1)


def test_help_that_never_comes_ends_the_wait_and_names_the_cause(bench):
    table = bench.table()
    table.look()
    meddling.nudge(bench.rig, 0, -0.106, 0.029)
    with pytest.raises(
        DeixisError, match=r"cannot fetch the blue cube \d+ cm from slot \d: put it"
    ):
        table.look()
    assert set(bench.commands) == {"show"}


def test_a_hand_that_soon_leaves_is_waited_out_without_asking(bench):
    table = bench.table(quiet_s=5.0)
    table.look()
    bench.rig.in_view = hand(0.27, 0.05, 0.03)
    bench.person = lambda: bench.rig.in_view.clear()
    assert (table.look(), table.status.help_requests) == (START, 0)


def test_a_barely_sure_look_among_doubtful_ones_is_not_believed(bench, monkeypatch):
    table, read = bench.table(quiet_s=5.0), SceneReader.read
    table.look()
    misread = Scene((*REARRANGED.stacks, (), (), ()))
    flickers = [
        lambda reading: reading.doubting(Doubt.AMBIGUOUS, "hard to see"),
        lambda reading: reading._replace(scene=misread, confidence=0.9),
        lambda reading: reading.doubting(Doubt.AMBIGUOUS, "hard to see"),
        lambda reading: reading,
    ]
    monkeypatch.setattr(SceneReader, "read", lambda *a, **k: flickers.pop(0)(read(*a, **k)))
    assert table.look() == START


def test_a_hand_that_leaves_only_for_a_moment_is_still_waited_for(bench):
    table, reaching = bench.table(quiet_s=5.0), hand(0.27, 0.05, 0.03)
    table.look()
    bench.rig.in_view, coming = reaching, [[], reaching, [], []]
    bench.person = lambda: setattr(bench.rig, "in_view", coming.pop(0))
    assert (table.look(), coming) == (START, [])


@pytest.mark.parametrize(
    "mishap",
    [
        lambda rig: meddling.nudge(rig, 0, 0.03, 0.0),
        lambda rig: meddling.nudge(rig, 1, 0.008, 0.0),
        lambda rig: meddling.topple(rig, 1, 0.3),
        lambda rig: meddling.rearrange(rig, Scene(((), ("green", "red"), (), (), ("blue",), ()))),
    ],
    ids=["nudged off its slot", "leaning", "toppled", "on a slot that the task lacks"],
)
def test_the_arm_puts_a_disturbed_table_back_as_it_was(bench, mishap):
    table = bench.table()
    table.look()
    mishap(bench.rig)
    assert table.look() == START
    assert bench.rig.table.scene(within_m=0.005).stacks[:3] == START.stacks
    assert table.status.mending_moves > 0
    assert table.status.help_requests == 0


def test_a_cube_that_slips_from_the_hand_is_fetched(bench):
    table = bench.table()
    table.look()
    table.move(Move("pick", 0), resetting=False)
    table.look()
    meddling.slip(bench.rig)
    table.move(Move("put", 2), resetting=False)
    assert table.look().cubes == bench.rig.table.scene().cubes == START.cubes
    assert (table.status.failed_moves, table.status.help_requests) == (1, 0)


def test_a_missed_grasp_is_tried_again_where_the_cube_is_now(bench):
    table = bench.table()
    table.look()
    meddling.nudge(bench.rig, 0, 0.028, -0.024)
    table.move(Move("pick", 0), resetting=False)
    assert table.look().held == "blue"
    assert table.status.failed_moves == 1


def test_a_failed_pick_is_counted_and_its_put_is_left_out(bench):
    table = bench.table()
    table.look()
    bench.lay_out(REARRANGED)
    table.move(Move("pick", 1), resetting=True)
    table.move(Move("put", 2), resetting=True)
    assert table.look() == REARRANGED
    assert "put" not in bench.commands
    assert (table.status.failed_moves, table.status.reset_moves) == (1, 1)
    assert [(seen.before, seen.after) for seen in bench.outcomes] == [(START, REARRANGED)]


def test_the_arm_does_not_move_on_an_old_look_at_a_table_that_has_changed(bench):
    table = bench.table(fresh_s=0.0)
    table.look()
    table.move(Move("pick", 1), resetting=False)
    assert table.look().held == "red"
    table.move(Move("put", 2), resetting=False)
    table.look()
    bench.lay_out(REARRANGED)
    del bench.commands[:]
    table.move(Move("pick", 1), resetting=False)
    assert table.look() == REARRANGED
    assert set(bench.commands) == {"show"}
    assert (len(bench.outcomes), table.status.failed_moves) == (2, 0)


@pytest.mark.parametrize(("single_steps", "turns"), [(False, 1), (True, 2)])
def test_a_reset_waits_between_pick_and_put_only_for_single_steps(bench, single_steps, turns):
    table, bench.single_steps = bench.table(), single_steps
    table.look()
    table.move(Move("pick", 1), resetting=True)
    table.move(Move("put", 2), resetting=True)
    assert table.look() == Scene((("blue",), ("green",), ("red",)))
    assert (bench.turns, len(bench.outcomes), table.status.reset_moves) == (turns, turns, 2)
    hint = bench.hints[-1]
    assert (hint.cubes, hint.jaws) == (("blue", "green", "red"), "empty")
    assert [scene.held for scene in hint.expected[-2:]] == ["red", None]
