import pytest

from deixis_ros.nodes.runtime import network
from tests.nodes.harness import environment


@pytest.fixture
def link(monkeypatch):
    """A node in this process, alone in its domain."""
    from deixis_ros.nodes.runtime.link import Link

    monkeypatch.setenv("ROS_DOMAIN_ID", environment()["ROS_DOMAIN_ID"])
    domain, claim = network.claim_domain(shared=False)
    with claim, Link("test", domain=domain) as link:
        yield link
