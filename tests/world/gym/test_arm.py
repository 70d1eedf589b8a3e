"""Arm-v0 against the real graph. The agent is a process of its own, as a user's would be."""

import signal
import sys

from deixis_ros.learners.policy import load_policy
from tests.nodes.harness import deixis, needs_ros, running

pytestmark = needs_ros

AGENT = """
import os, signal, time, warnings
import gymnasium, pytest
from gymnasium.utils.env_checker import check_env
from deixis_ros.errors import DeixisError
from deixis_ros.nodes.runtime.link import Link

SOLUTION = "focus-on-red pick-up move-focus-left put-down focus-on-green pick-up".split()

def play(env, names):
    steps = [env.step(env.senses.action_names.index(name)) for name in names]
    return [(percept.tolist(), *rest) for percept, *rest in steps]

arm = gymnasium.make("deixis_ros:Arm-v0")
twin = gymnasium.make("deixis_ros:Blocks-v0", task="blocks1", view="wide")
assert arm.simulated and arm.observation_space == twin.observation_space
assert arm.reset()[0].tolist() == twin.reset(seed=3)[0].tolist()
assert play(arm, SOLUTION) == play(twin, SOLUTION)
with pytest.raises(gymnasium.error.ResetNeeded):
    arm.step(0)

second = gymnasium.make("deixis_ros:Arm-v0")
with pytest.raises(DeixisError, match="another environment"):
    second.reset()
arm.close()
with pytest.raises(DeixisError, match="closed"):
    arm.reset()

second.reset()
with Link("person") as person:  # stops the arm, and breaks off the step that then hangs
    person.caller("stop")()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(1)
    with pytest.raises(KeyboardInterrupt):
        play(second, SOLUTION)
    person.caller("resume")()
second.reset()
assert play(second, SOLUTION)[-1][1:3] == (5.0, True)
with warnings.catch_warnings():
    warnings.simplefilter("error")
    check_env(second)

print("Played.", flush=True)
while not os.path.exists("ended"):
    time.sleep(0.1)
with pytest.raises(DeixisError, match="has ended"):
    second.reset()
second.close()
"""


def test_outside_agents_take_turns_on_the_arm(tmp_path):
    line = "sim --outside-agent --task blocks1 --view wide --seed 3 --speed max --out run --json"
    with deixis(tmp_path, line) as run:
        domain = str(run.domain)
        with running([sys.executable, "-c", AGENT], tmp_path, ROS_DOMAIN_ID=domain) as agent:
            agent.until(lambda: "Played." in agent.out, "the agent had played")
            run.signal_all(signal.SIGINT)
            result = run.result()
            (tmp_path / "ended").touch()
            agent.finish()
    assert (result["episodes"], result["solved"]) == (2, 2)
    assert result["arm_moves"] >= 6
    assert load_policy(tmp_path / "run").learner.knowledge()["values"].max() > 0


def test_an_outside_agent_has_no_budget(tmp_path):
    with deixis(tmp_path, "sim --outside-agent --episodes 3") as run:
        assert "takes no budget" in run.finish(status=2).err
