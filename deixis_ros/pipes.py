"""Standard streams whose reader may leave, as `| head` does, without ending the program."""

import errno
import io
import sys
from typing import Any


class _DroppingFile(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):  # a closed pipe, a terminal hung up
                raise
            return len(data)


def survive_closed_pipes() -> None:
    for name in ("stdout", "stderr"):
        old = getattr(sys, name)
        file = io.BufferedWriter(_DroppingFile(old.fileno(), "w", closefd=False))
        setattr(sys, name, io.TextIOWrapper(file, old.encoding, old.errors, line_buffering=True))
