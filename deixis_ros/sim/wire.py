"""The servos' side of the bus: requests in, replies out, with the flaws of a real wire."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import zip_longest
from operator import and_

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.protocol import (
    BROADCAST,
    HEADER,
    OVERHEAD,
    Instruction,
    Packet,
    frame_at,
)
from deixis_ros.sim.servo import VirtualServo

FRAME_GAP_S = 0.1  # a longer pause ends whatever frame was begun


class Wire:
    """`on_goals` is called after each request that carries goal positions, even a lost one."""

    def __init__(
        self,
        servos: Sequence[VirtualServo],
        bad_frames: float,
        seed: int,
        on_goals: Callable[[], None],
    ) -> None:
        self.servos = servos
        self.bad_frames = bad_frames  # the share that arrive with a bit flipped
        self.lost_replies = 0.0  # the share that never arrive
        self.late_replies = 0.0  # the share that arrive only after the next request
        self._on_goals = on_goals
        # Separate streams: the number of idle reads must not change which write is lost.
        self._write_rng, self._read_rng = random.Random(2 * seed), random.Random(2 * seed + 1)
        self._unread = self._late = b""
        self._last_byte_s = 0.0

    def receive(self, data: bytes) -> bytes:
        """What the servos send back to these bytes from the host."""
        if time.monotonic() > self._last_byte_s + FRAME_GAP_S:
            self._unread = b""
        self._unread, self._last_byte_s = self._unread + data, time.monotonic()
        sent = b""
        for request in self._requests():
            writes = request.code in (Instruction.WRITE, Instruction.SYNC_WRITE)
            rng = self._write_rng if writes else self._read_rng
            # A read that a servo does not understand is, to the host, a lost reply.
            replies = b"" if writes and rng.random() < self.bad_frames else self._answer(request)
            sent, self._late = sent + self._late, b""
            if self._read_rng.random() < self.late_replies:
                self._late = replies
            else:
                sent += replies
            if writes and _sets_goals(request):
                self._on_goals()
        return sent

    def _requests(self) -> Iterator[Packet]:
        while (start := self._unread.find(HEADER)) >= 0:
            stream = self._unread = self._unread[start:]
            if len(stream) < OVERHEAD or (stream[2] != 0xFF and len(stream) < stream[3] + 4):
                return
            frame = frame_at(stream, 0)
            self._unread = stream[len(frame.data) + OVERHEAD if frame else 1 :]
            if frame:
                yield frame
        self._unread = self._unread[-1:]

    def _answer(self, request: Packet) -> bytes:
        data = request.data
        if request.code == Instruction.SYNC_READ and len(data) >= 2:
            read = Packet(0, Instruction.READ, data[:2])
            return b"".join(self._ask(read._replace(id=id_), synced=True) for id_ in data[2:])
        if request.code == Instruction.SYNC_WRITE and len(data) >= 2:
            for row in range(2, len(data) - data[1], data[1] + 1):
                for servo in self._addressed(data[row]):
                    servo.write(data[0], data[row + 1 : row + 1 + data[1]])
            return b""
        if request.id != BROADCAST:
            return self._ask(request)
        ids = sorted({servo.id for servo in self.servos})
        replies = b"".join(self._ask(request._replace(id=id_)) for id_ in ids)
        return replies if request.code == Instruction.PING else b""

    def _addressed(self, id_: int) -> list[VirtualServo]:
        return [servo for servo in self.servos if servo.id == id_ and servo.connected]

    def _ask(self, request: Packet, synced: bool = False) -> bytes:
        replies = []
        for servo in self._addressed(request.id):
            if (data := _execute(servo, request)) is not None:
                reply = Packet(request.id, servo.alarms, data).encode()
                corrupt = synced and servo.get(reg.FIRMWARE_MINOR) == 9
                replies.append(self._flip_a_bit(reply) if corrupt else reply)
        if not replies or self._read_rng.random() < self.lost_replies:
            return b""
        if len(replies) > 1:
            return _collide(replies)
        bad = self._read_rng.random() < self.bad_frames
        return self._flip_a_bit(replies[0]) if bad else replies[0]

    def _flip_a_bit(self, frame: bytes) -> bytes:
        corrupt = bytearray(frame)
        corrupt[self._read_rng.randrange(len(frame))] ^= 1 << self._read_rng.randrange(8)
        return bytes(corrupt)


def _execute(servo: VirtualServo, request: Packet) -> bytes | None:
    """The data of the servo's reply, or None if it gives none."""
    data = request.data
    if request.code == Instruction.PING:
        return b""
    if request.code == Instruction.READ and len(data) == 2 and data[1] < 254:
        return servo.read(*data)
    if request.code == Instruction.WRITE and data:
        servo.write(data[0], data[1:])
    elif request.code == Instruction.REG_WRITE:
        servo.hold_write(data)
    elif request.code == Instruction.ACTION:
        servo.apply_held_write()
    else:
        return None
    return b"" if servo.get(reg.REPLY_LEVEL) else None


def _collide(replies: list[bytes]) -> bytes:
    """Simultaneous replies on the half-duplex line: out of step, and combined by wired AND."""
    staggered = [b"\xff" * index + reply for index, reply in enumerate(replies)]
    return bytes(reduce(and_, column) for column in zip_longest(*staggered, fillvalue=0xFF))


def _sets_goals(request: Packet) -> bool:
    if len(request.data) < 2:
        return False
    count = request.data[1] if request.code == Instruction.SYNC_WRITE else len(request.data) - 1
    return 0 <= reg.GOAL_POSITION.address - request.data[0] < count
