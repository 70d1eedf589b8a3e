"""Reading and writing the servos' registers over a serial port. One thread owns a bus."""

import errno
import termios
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import serial

from deixis_ros.arm.feetech import protocol
from deixis_ros.arm.feetech.protocol import BROADCAST, OVERHEAD, Instruction, Packet, Register
from deixis_ros.errors import DeixisError

TIMEOUT_S = 0.05  # six replies take about 4 ms over USB
ATTEMPTS = 3
SYNC_FAILURES_ALLOWED = 10  # in a row, before every servo is read singly


class BusError(DeixisError):
    """The port is gone, or a servo does not answer."""


@dataclass
class Traffic:
    """Counts of replies, for diagnostics."""

    good: int = 0
    bad: int = 0


class Bus:
    def __init__(
        self, port: str, timeout_s: float = TIMEOUT_S, traffic: Traffic | None = None
    ) -> None:
        self.port = port
        self.traffic = traffic or Traffic()
        self.garbled: set[int] = set()  # the servos whose last reply failed its checksum
        self._sync_failures = 0
        self._overdue: deque[int] = deque(maxlen=12)  # the sizes of replies that may yet come
        try:
            self._serial = serial.Serial(
                port, protocol.BAUD, timeout=timeout_s, write_timeout=1.0, exclusive=True
            )
        except (OSError, ValueError, termios.error) as error:
            raise BusError(f"cannot open {port or 'the arm'}: {_open_failure(error)}") from None

    def close(self) -> None:
        self._serial.close()

    @property
    def reads_singly(self) -> bool:
        """Firmware 3.9 corrupts its replies to a sync-read."""
        return self._sync_failures >= SYNC_FAILURES_ALLOWED

    def read(self, ids: Sequence[int], address: int, count: int) -> dict[int, bytes]:
        """`count` bytes from each servo that gives a valid reply within a few attempts."""
        found = {} if self.reads_singly else self._request(ids, address, count, together=True)
        at_once = len(found)
        for servo in ids:
            for _ in range(ATTEMPTS - 1 + self.reads_singly):
                if servo not in found:
                    found |= self._request([servo], address, count, together=False)
        if len(found) > at_once:
            self._sync_failures += 1
        elif found:
            self._sync_failures = 0
        return found

    def scan(self) -> list[int]:
        """The ids that answer a broadcast ping. Servos that share an id garble their replies."""
        with self._port_errors():
            self._serial.reset_input_buffer()
            self._serial.write(Packet(BROADCAST, Instruction.PING).encode())
            stream = self._serial.read(BROADCAST * OVERHEAD)
        return sorted(protocol.find_replies(stream, range(BROADCAST), 0))

    def send(self, register: Register, values: Mapping[int, int]) -> None:
        """Write a value to each servo. Nothing answers, so it may be lost unnoticed."""
        rows = b"".join(bytes((servo,)) + register.encode(value) for servo, value in values.items())
        data = bytes((register.address, register.size)) + rows
        with self._port_errors():
            self._serial.write(Packet(BROADCAST, Instruction.SYNC_WRITE, data).encode())

    def write(self, register: Register, values: Mapping[int, int]) -> None:
        """Write a value to each servo, until it reads back."""
        pending = dict(values)
        for _ in range(ATTEMPTS + 2):
            self.send(register, pending)
            found = self.read(list(pending), register.address, register.size)
            pending = {s: v for s, v in pending.items() if found.get(s) != register.encode(v)}
            if not pending:
                return
        names = ", ".join(map(str, pending))
        raise BusError(f"servo {names} did not take a write to register {register.address}")

    def _request(
        self, ids: Sequence[int], address: int, count: int, together: bool
    ) -> dict[int, bytes]:
        # Replies carry no address. Request a length that no overdue reply has, to tell them apart.
        size = next(size for size in range(count, 256) if size not in self._overdue)
        if together:
            request = Packet(BROADCAST, Instruction.SYNC_READ, bytes((address, size, *ids)))
        else:
            request = Packet(ids[0], Instruction.READ, bytes((address, size)))
        expected = len(ids) * (size + OVERHEAD)
        with self._port_errors():
            self._serial.reset_input_buffer()
            self._serial.write(request.encode())
            stream = self._serial.read(expected)
            if self._overdue and len(stream) == expected:
                stream = self._read_past_late_replies(stream, ids, size)
        replies = protocol.find_replies(stream, ids, size)
        if len(replies) < len(ids):
            self._overdue.append(size)
        else:
            self._overdue.clear()  # replies keep their order, so no older one can follow
        self.traffic.good += len(replies)
        self.traffic.bad += len(ids) - len(replies)
        self.garbled -= set(ids)
        if stream and not replies:
            self.garbled |= set(ids)
        return {servo: reply.data[:count] for servo, reply in replies.items()}

    def _read_past_late_replies(self, stream: bytes, ids: Sequence[int], size: int) -> bytes:
        deadline = time.monotonic() + (self._serial.timeout or 0.0)
        while len(protocol.find_replies(stream, ids, size)) < len(ids):
            if time.monotonic() > deadline:
                break
            stream += self._serial.read(self._serial.in_waiting or 1)
        return stream

    @contextmanager
    def _port_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error):
            raise BusError(f"{self.port} is gone; check the USB cable") from None


def _open_failure(error: Exception) -> str:
    return {
        errno.ENOENT: "no such port. Plug the arm in, or find its port with `deixis setup`",
        errno.EACCES: "permission denied. Run `sudo usermod -aG dialout $USER` and log in again",
        errno.EAGAIN: "another program is using it. Stop that program first",
    }.get(getattr(error, "errno", None) or 0, f"it is not a serial port ({error})")
