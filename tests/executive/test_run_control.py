"""Pause, single steps, slow motion and stop."""

from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.executive.run_control import SERVICES, RunControl, StepGate


@given(st.lists(st.sampled_from([*SERVICES, "step", "work", "work"]), max_size=30))
def test_a_paused_run_takes_exactly_the_steps_granted_and_only_resume_ends_a_stop(calls):
    announced, gate, owed = [], StepGate(), 0
    control = RunControl(announced.append)
    for call in calls:
        before = control.mode
        if call == "work":
            assert gate.is_open(before) == (before.state == "running" or owed > 0)
            gate.take_step(before)
            owed = max(0, owed - 1)
            continue
        done, _ = getattr(control, call)()
        assert control.mode == (announced[-1] if done else before)
        assert control.mode.slow == (call == "slow" if done else before.slow)
        if before.state == "stopped":
            assert (control.mode.state == "stopped") == (call != "resume")
        owed = owed + (call == "step") if control.mode.state == "paused" else 0
        gate.is_open(control.mode)


def test_only_the_next_command_is_admitted_and_only_once():
    control = RunControl(print)
    last = control.mode.last_id
    assert [control.admit(last + step) for step in (0, 2, 1, 1, 2)] == [0, 0, 1, 0, 1]
