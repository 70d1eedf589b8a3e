"""The node of an outside agent: the running graph as a Gymnasium environment."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from deixis_ros.errors import DeixisError
from deixis_ros.files import check_settings
from deixis_ros.messages.topics import RUN, RunInfo
from deixis_ros.nodes.runtime import network
from deixis_ros.nodes.runtime.lifetime import Ended
from deixis_ros.nodes.runtime.link import START_S, Inbox, Link
from deixis_ros.nodes.runtime.remote_world import RemoteWorld
from deixis_ros.world.base import Outcome
from deixis_ros.world.gym.single import WorldEnv
from deixis_ros.world.senses import SensesSpec, build_senses

LAUNCH_S = 10.0  # for a run that was started at the same moment as its agent
HOW_TO_START = "start one with `deixis sim --outside-agent` or `deixis run --outside-agent`"


class ArmEnv(WorldEnv):
    """The run chooses task, view, actions and seed. A call returns once the arm has moved.

    `domain` is the run's ROS_DOMAIN_ID. `namespace` names a run with `--network`, on any machine.
    """

    def __init__(
        self, domain: int | None = None, namespace: str | None = None, render_mode: None = None
    ) -> None:
        self._domain = int(os.environ.get("ROS_DOMAIN_ID") or 0) if domain is None else domain
        self._runs: Inbox[RunInfo] = Inbox()
        self._is_local = self._is_closed = False
        self._world: RemoteWorld | None = None
        with ExitStack() as exits, self._while_running():
            link = Link("agent", bool(namespace), self._has_ended, self._domain, namespace)
            self._link = exits.enter_context(link)
            run = self._find_run()
            spec = check_settings(json.loads(run.senses), SensesSpec, "the run's senses")
            super().__init__(build_senses(spec), render_mode)
            self._exits = exits.pop_all()
        self.simulated = run.simulated
        self._is_local = not namespace

    def close(self) -> None:
        """The run goes on, and another agent may take the arm."""
        self._is_closed = True
        self._exits.close()

    def _begin(self, seed: int | None) -> None:
        with self._while_running():
            self._world = self._world or self._take_the_arm()
            self._world.reset()
        self._percept[:] = self._world.percept

    def _act(self, action: int) -> Outcome:
        assert self._world
        with self._while_running():
            outcome = self._world.step(action)
        self._percept[:] = self._world.percept
        return outcome

    def _find_run(self) -> RunInfo:
        link, runs = self._link, self._runs
        link.listen(RUN, runs.put)
        if not link.wait(lambda: runs.count or self._is_present("launcher"), LAUNCH_S):
            raise DeixisError(f"there is no run in ROS domain {self._domain}; {HOW_TO_START}")
        run = link.receive(runs, START_S, f"the run in ROS domain {self._domain}")
        if not run.outside_agent:
            raise DeixisError(f"the run in ROS domain {self._domain} has an agent; {HOW_TO_START}")
        return run

    def _take_the_arm(self) -> RemoteWorld:
        with ExitStack() as exits:
            if not (claim := network.announce(self._domain, "agent")):
                raise DeixisError("another environment is using the arm; close() it first")
            exits.enter_context(claim)
            world = RemoteWorld(self._link)
            world.join()
            self._exits.push(exits.pop_all())
        return world

    def _has_ended(self) -> bool:
        """A later run in the same domain may have another task, or a real arm."""
        return self._runs.count > 1 or (self._is_local and not self._is_present("perception"))

    def _is_present(self, name: str) -> bool:
        return network.is_present(self._domain, name)

    @contextmanager
    def _while_running(self) -> Iterator[None]:
        if self._is_closed:
            raise DeixisError("this environment is closed; make another")
        try:
            yield
        except Ended:
            raise DeixisError(f"the run in ROS domain {self._domain} has ended") from None
