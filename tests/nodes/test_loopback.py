"""Who can reach a run, judged by the sockets that DDS really binds."""

import json
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path

import pytest

from deixis_ros.errors import DeixisError
from deixis_ros.messages.topics import BELIEF, Belief
from deixis_ros.nodes.runtime import loopback, network
from tests.nodes.harness import needs_ros, running

ROOT = Path(__file__).parents[2]
KILTED = ROOT / ".venv-kilted"  # made by .ci/run
# A network of its own, with an outward interface that leads nowhere.
APART = ["unshare", "--map-root-user", "--net", "sh", "-c"]
NETWORK = """ip link set lo up && ip link add out type veth peer name end \
&& ip address add 192.0.2.1/24 dev out && ip link set out up && ip link set end up && exec "$@" """
WITH_THE_OTHER_VERSION_S_PROFILE = """
from deixis_ros.nodes.runtime import loopback
from deixis_ros.nodes.runtime.link import Link
loopback.PROFILES.update({2: loopback.PROFILES[3], 3: loopback.PROFILES[2]})
try:
    Link("motor")
except Exception as error:
    print(error, "| still open:", loopback.listening_addresses())
"""


@pytest.fixture
def apart():
    words = [*APART, NETWORK, "sh"]
    if not (shutil.which("ip") and shutil.which("unshare")) or subprocess.call([*words, "true"]):
        pytest.skip("needs network namespaces")
    return words


@pytest.fixture
def kilted():
    """A Python with Kilted's wheels, and behind them this environment's other packages."""
    if not KILTED.exists():
        pytest.skip("needs the Kilted wheels, which .ci/run installs")
    [packages] = KILTED.glob("lib/*/site-packages")
    (packages / "deixis.pth").write_text(f"{ROOT}\n{sysconfig.get_path('purelib')}\n")
    unset = ["-u", "LD_LIBRARY_PATH", "-u", "_ROS_WHEELS_BOOTSTRAP_COMPLETE"]  # Jazzy's
    return ["env", *unset, KILTED / "bin/python"]


@needs_ros
@pytest.mark.parametrize("distribution", ["installed", "kilted"])
def test_a_node_whose_profile_was_rejected_refuses_to_go_on(distribution, apart, request, tmp_path):
    python = request.getfixturevalue("kilted") if distribution == "kilted" else [sys.executable]
    with running([*apart, *python, "-c", WITH_THE_OTHER_VERSION_S_PROFILE], tmp_path) as node:
        said = node.finish().out
    assert "ignored the loopback profile and listens on 0.0.0.0:" in said
    assert "still open: set()" in said


@needs_ros
def test_a_run_on_kilted(apart, kilted, tmp_path):
    sim = ["-m", "deixis_ros", "sim", "--learner", "q", "--arm-moves", "1", "--json"]
    with running([*apart, *kilted, *sim], tmp_path) as run:
        assert json.loads(run.finish().out)["arm_moves"] == 1
        assert "XMLPARSER" not in run.err


@needs_ros
def test_nodes_find_each_other_among_forty_other_participants():
    from deixis_ros.nodes.runtime.link import Link

    with ExitStack() as stack:
        domain, claim = network.claim_domain(shared=False)
        stack.enter_context(claim)
        *_, speaker, listener = (
            stack.enter_context(Link(f"node{n}", domain=domain)) for n in range(42)
        )
        inbox = listener.inbox(BELIEF)
        speaker.sender(BELIEF)(Belief("found"))  # latched, so it waits for the match
        assert listener.receive(inbox, 120, "the message").text == "found"


@pytest.mark.parametrize("ip", ["0.0.0.0", "::", "192.168.1.7", "239.255.0.1"])
def test_one_outward_address_is_refused(ip):
    loopback.verify_participant({("127.0.0.1", 7660), ("::1", 7661)}, domain=1)
    with pytest.raises(DeixisError, match=f"listens on {ip}:7661"):
        loopback.verify_participant({("127.0.0.1", 7660), (ip, 7661)}, domain=1)


def test_a_participant_beyond_the_reach_of_discovery_is_refused():
    loopback.verify_participant({("127.0.0.1", 7608), ("127.0.0.1", 7609)}, domain=0)
    with pytest.raises(DeixisError, match="more than 100 participants"):
        loopback.verify_participant({("127.0.0.1", 7610), ("127.0.0.1", 7611)}, domain=0)


def test_the_profiles_differ_only_in_the_renamed_setting():
    second, third = (path.read_text() for path in loopback.PROFILES.values())
    assert second.replace("heartbeatPeriod", "heartbeat_period") == third != second
    assert f"<maxInitialPeersRange>{loopback.MAX_PARTICIPANTS}<" in second


def test_a_missing_profile_stops_the_start_rather_than_open_the_network(monkeypatch, tmp_path):
    monkeypatch.setitem(loopback.PROFILES, loopback.fast_dds_version(), tmp_path / "gone.xml")
    with pytest.raises(DeixisError, match="is missing"):
        loopback.stay_on_loopback({})
