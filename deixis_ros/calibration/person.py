"""Whoever stands at the rig during the set-up."""

import json
import socket
from collections.abc import Callable
from typing import Any, Protocol

from deixis_ros.errors import DeixisError

QUESTION = "agree"  # the one step that may be answered with no
TRIES = 4


class Person(Protocol):
    def ask(self, step: str, words: str, **details: Any) -> bool:
        """Returns once it is done, or with the answer to a question.

        `words` are for a person. `step` and `details` say the same to scripted hands.
        """

    def tell(self, step: str, words: str) -> None:
        """Something to do that nothing waits for."""


def insist(
    person: Person, step: str, words: str, fault: Callable[[], str], found: str = "", **details: Any
) -> None:
    """Ask until `fault` finds nothing wrong, and say each time what it found, at first `found`."""
    for _ in range(TRIES):
        person.ask(step, f"Not yet: {found}. {words}" if found else words, **details)
        if not (found := fault()):
            return
    raise DeixisError(found)


class RemotePerson:
    """The scripted hands of `deixis virtual-rig`, at the Unix socket that it names."""

    def __init__(self, path: str) -> None:
        self._path = path

    def ask(self, step: str, words: str, **details: Any) -> bool:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(30.0)
                connection.connect(self._path)
                request = json.dumps({"step": step, "words": words, **details})
                connection.sendall(f"{request}\n".encode())
                return bool(json.loads(connection.recv(16)))
        except (OSError, ValueError) as error:
            raise DeixisError(f"the hands at {self._path} do not answer: {error}") from None

    def tell(self, step: str, words: str) -> None:
        self.ask(step, words)
