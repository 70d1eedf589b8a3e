"""`deixis run` against a rig that is served from outside, as hardware would be."""

import os
import signal
import threading
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

from deixis_ros.messages.standard import (
    ANNOTATED,
    ARM,
    CUBES,
    DESCRIPTION,
    DIAGNOSTICS,
    JOINT_STATES,
)
from deixis_ros.messages.topics import COMMAND, MODE, RESULT, RUN, STATUS, STEP
from deixis_ros.world.scene import Scene
from tests.nodes.harness import deixis, needs_ros, recorded, until

pytestmark = needs_ros

TABLE = Scene((("blue",), ("green", "red"), ()))


class Bench:
    """A simulated rig, whose camera can be unplugged."""

    def __init__(self, stack, folder):
        from deixis_ros.rig import save_rig
        from deixis_ros.sim.profile import load_profile
        from deixis_ros.sim.stream import serving
        from deixis_ros.sim.virtual_rig import VirtualRig

        profile = load_profile("ideal")
        self.rig = stack.enter_context(VirtualRig(profile, TABLE))
        self.camera_on = threading.Event()
        url = stack.enter_context(
            serving(lambda: self.rig.frame() if self.camera_on.is_set() else None)
        )
        save_rig(
            profile.rig_at(self.rig.port, url.replace("//", "//me:secret@")), folder / "rig.yaml"
        )

    @property
    def has_torque(self):
        """The gripper aside, which keeps hold of a cube while the arm rests."""
        from deixis_ros.arm.feetech.protocol import TORQUE_ENABLE

        with self.rig.lock:
            return any(servo.get(TORQUE_ENABLE) for servo in self.rig.joints.servos[:5])

    @property
    def joints_rad(self):
        with self.rig.lock:
            return np.array(self.rig.table.joint_states()[0])


@pytest.fixture
def bench(tmp_path):
    with ExitStack() as stack:
        yield Bench(stack, tmp_path)


def test_a_real_run_is_safe_to_leave_alone(bench, tmp_path):
    from deixis_ros.nodes.runtime.link import Link

    with (
        deixis(tmp_path, "run --rig rig.yaml --task blocks2 --episodes 99 --out run --json") as run,
        Link("operator", domain=run.domain) as link,
    ):
        call = {name: link.caller(name) for name in ("pause", "step", "resume", "stop")}
        status, steps, joints = link.inbox(STATUS), link.inbox(STEP), link.inbox(JOINT_STATES)
        commands, results, mode = link.inbox(COMMAND), link.inbox(RESULT), link.inbox(MODE)

        # No torque before a good frame.
        assert "camera" in link.receive(status, 200, "a request", lambda s: s.request).request
        assert not bench.has_torque
        bench.camera_on.set()

        # Stop holds the arm in mid-move, until it is resumed.
        pick = link.receive(commands, 90, "a pick", lambda command: command.verb == "pick")
        link.receive(joints, 60, "motion", lambda j: np.abs(j.speeds_rad_s[:5]).max() > 0.3)
        assert call["stop"]()[0]
        stopped_at = bench.joints_rad
        link.idle(1.0)
        held_at = bench.joints_rad
        link.idle(0.5)
        assert np.abs(held_at - stopped_at).max() < 0.3  # a tenth of a second at full speed
        assert np.abs(bench.joints_rad - held_at).max() < 0.005
        assert bench.has_torque
        assert results.newest.id < pick.id
        assert not call["pause"]()[0]

        # Pause lets the step end, and single steps follow one by one.
        assert call["resume"]()[0]
        assert call["pause"]()[0]
        link.receive(steps, 60, "the step of that move", lambda step: step.arm_moved)
        for _ in range(2):
            count = steps.count
            assert call["step"]()[0]
            link.expect(lambda: steps.count > count, 60, "a single step")  # noqa: B023
            link.idle(0.4)
            assert steps.count == count + 1

        # A repeated command, and one out of turn, move nothing.
        count, last, send = results.count, commands.newest, link.sender(COMMAND)
        for repeated in (replace(pick, id=last.id + 2), pick, last):
            send(repeated)
        link.expect(lambda: results.count > count, 60, "the same answer again")
        assert results.newest.id == mode.newest.last_id == last.id

        check_what_viewers_get(link)

        # When the others fall silent, the arm parks. It wakes when they are back.
        os.kill(run.nodes()["perception"], signal.SIGSTOP)
        assert call["resume"]()[0]
        until(lambda: not bench.has_torque, "the arm to park", timeout_s=50)
        os.kill(run.nodes()["perception"], signal.SIGCONT)
        link.receive(steps, 120, "the next move", lambda step: step.arm_moved)
        assert bench.has_torque

        run.signal_all(signal.SIGINT)
        assert run.result()["failed_moves"] == 0
    assert not bench.has_torque
    assert not bench.rig.table.strays()
    assert "secret" not in str(recorded(tmp_path / "run", RUN))


def check_what_viewers_get(link):
    heard, diagnoses = set(), {}
    for topic in (ARM, CUBES, DESCRIPTION, ANNOTATED):
        link.listen_raw(topic, lambda _, name=topic.name: heard.add(name))
    link.listen(DIAGNOSTICS, lambda diagnosis: diagnoses.update({diagnosis.name: diagnosis}))
    link.expect(lambda: len(heard) == 4, 60, "the drawings")
    link.expect(lambda: len(diagnoses) == 2, 60, "diagnostics")
    assert float(diagnoses["deixis: arm"].values["volts"]) > 4
