"""A virtual rig with the real driver on its port."""

import random
import threading
import time
from contextlib import ExitStack, contextmanager

from deixis_ros.arm.arm import Arm
from deixis_ros.arm.controller import TICK_S
from deixis_ros.arm.feetech.protocol import HEADER, Instruction, frame_at
from deixis_ros.arm.ros2_control.controller import TrajectoryController
from deixis_ros.sim.faults import injected
from deixis_ros.sim.profile import Profile, load_profile
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.cells import after
from deixis_ros.world.scene import COLOURS, Move, Scene

SIGHT_M = 0.0013
SCENE = Scene(((), ("red",), ("blue", "green"), (), ("blue",), ()))


def profile_with(name="ideal", servos=None, **sections):
    """A built-in profile with some keys of `layout`, `arm` or `simulator` replaced."""
    fields = load_profile(name).model_dump(mode="json")
    fields["simulator"]["servos"] |= servos or {}
    for section, values in sections.items():
        fields[section] |= values
    return Profile.model_validate(fields)


class Bench:
    def __init__(self, rig):
        self.rig, self.table = rig, rig.table
        self.drive_by(rig.profile.arm)
        self.states, self.requests, self.faults = [], [], ExitStack()
        self._cues = {}
        if not rig.ros2_control:
            self.servos, answer = rig.joints.servos, rig.wire.receive
            rig.wire.receive = lambda data: self._overhear(data) or answer(data)

    def drive_by(self, settings):
        rig = self.rig
        controller = rig.ros2_control and TrajectoryController(
            settings, rig.ros2_control, rig.lockstep, self._on_state
        )
        layout = rig.profile.layout
        self.arm = Arm(settings, layout, rig.port, rig.lockstep, self._on_state, controller)
        self.driver = getattr(self.arm.controller, "driver", None)

    @property
    def ticks(self):
        return round(self.arm.robot_seconds / TICK_S)

    def start(self):
        self.arm.connect()
        self.arm.wake()
        return self

    def move(self, verb, slot, **options):
        with self.rig.lock:
            heights = self.table.scene().heights
        return self.arm.move(Move(verb, slot), heights, **options)

    def in_ticks(self, ticks, action):
        """Do something on the driver's thread, once it has sent so many more goals."""
        self._cues[self.ticks + ticks] = action

    def inject(self, fault):
        self.faults.enter_context(injected(self.rig, fault))

    def writes(self):
        """The first address of each write that the host has sent."""
        writing = (Instruction.WRITE, Instruction.SYNC_WRITE)
        return [request.data[0] for request in self.requests if request.code in writing]

    def torques(self):
        return [servo.memory[40] for servo in self.servos]

    def _on_state(self, state):
        self.states.append(state)
        for due in [due for due in self._cues if due <= self.ticks]:
            self._cues.pop(due)()

    def _overhear(self, data):
        while data.startswith(HEADER) and (request := frame_at(data, 0)):
            self.requests.append(request)
            data = data[len(request.encode()) :]


@contextmanager
def bench_of(profile=None, scene=SCENE, seed=0, lockstep=True):
    profile = profile or load_profile("ideal")
    with VirtualRig(profile, scene, seed, lockstep) as rig:
        bench = Bench(rig)
        try:
            yield bench
        finally:
            bench.arm.controller.close()
            bench.faults.close()


@contextmanager
def once(condition, action):
    """Meanwhile, on another thread, act as soon as a condition holds."""
    happened = []

    def watch():
        deadline = time.monotonic() + 120
        while not (met := condition()) and time.monotonic() < deadline and not over.wait(0.01):
            pass
        happened.append(met)
        action()

    over, thread = threading.Event(), threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
    assert happened == [True]


def random_scene(layout, cubes, seed):
    luck, stacks = random.Random(seed), [[] for _ in range(layout.slots)]
    for _ in range(cubes):
        luck.choice([s for s in stacks if len(s) < layout.height]).append(luck.choice(COLOURS))
    return Scene(tuple(map(tuple, stacks)))


def random_move(bench, luck):
    """What went wrong, if anything, and the robot time. A pick aims as well as a camera would."""
    table = bench.table
    scene, cube = table.scene(), None
    barred = table.layout.height if scene.held else 0
    slot = luck.choice([slot for slot, height in enumerate(scene.heights) if height != barred])
    move = Move("put" if scene.held else "pick", slot)
    if not scene.held:
        cube = table.pose_of(table.stacks()[slot][-1])
        cube = cube._replace(x=luck.gauss(cube.x, SIGHT_M), y=luck.gauss(cube.y, SIGHT_M))
    result = bench.arm.move(move, scene.heights, cube)
    right = table.scene() == after(scene, move) and not table.strays()
    mishap = "" if right else f"{move} turned {scene} into {table.scene()}"
    return result.reason or mishap, result.robot_seconds


def random_moves(bench, count, seed):
    """The robot time of each move. All must succeed."""
    luck, seconds = random.Random(seed), []
    for _ in range(count):
        mishap, robot_seconds = random_move(bench, luck)
        assert not mishap, mishap
        seconds.append(robot_seconds)
    return seconds
