"""Feetech's wire protocol and the STS3215's registers.

A frame is `FF FF id length code data... checksum`. The code is the instruction in a request and
the servo's error bits in a reply. Nothing is escaped, and a reply does not say what it answers.
"""

from collections.abc import Collection
from enum import IntEnum, IntFlag
from typing import NamedTuple

BAUD = 1_000_000
BROADCAST = 0xFE
HEADER = b"\xff\xff"
OVERHEAD = 6  # the bytes of a frame that are not data
STS3215 = 777
RAM_START = 40  # lower addresses are EEPROM


class Instruction(IntEnum):
    PING = 0x01
    READ = 0x02
    WRITE = 0x03
    REG_WRITE = 0x04
    ACTION = 0x05
    SYNC_READ = 0x82
    SYNC_WRITE = 0x83


class Alarm(IntFlag):
    """A servo's condition. The data of a flagged reply is still good."""

    VOLTAGE = 0x01
    ANGLE_SENSOR = 0x02
    OVERHEAT = 0x04
    OVER_CURRENT = 0x08
    OVERLOAD = 0x20


class PhaseBit(IntEnum):
    """The bits of the `PHASE` register that change what other registers mean."""

    FINE_SPEED = 0x04  # without it, speeds count in fifties of ticks a second
    ZERO_IS_FULL_SPEED = 0x08
    MULTI_TURN = 0x10


class Register(NamedTuple):
    """Low byte first. A signed value is a magnitude and a sign bit, never two's complement."""

    address: int
    size: int = 1
    sign_bit: int = 16

    @property
    def end(self) -> int:
        return self.address + self.size

    def encode(self, value: int) -> bytes:
        if abs(value) >> self.sign_bit:
            raise OverflowError(f"{value} does not fit register {self.address}")
        return (-value | 1 << self.sign_bit if value < 0 else value).to_bytes(self.size, "little")

    def decode(self, memory: bytes | bytearray, start: int = 0) -> int:
        """This register's value in a stretch of memory that begins at address `start`."""
        address, size, sign_bit = self
        raw = memory[address - start] | (memory[address - start + 1] << 8 if size == 2 else 0)
        magnitude = raw & ((1 << sign_bit) - 1)
        return -magnitude if raw >> sign_bit & 1 else magnitude


FIRMWARE_MAJOR = Register(0)
FIRMWARE_MINOR = Register(1)
MODEL = Register(3, 2)
ID = Register(5)
REPLY_LEVEL = Register(8)  # 0 answers only read and ping
MIN_POSITION = Register(9, 2)
MAX_POSITION = Register(11, 2)
MAX_TEMPERATURE = Register(13)
MAX_VOLTAGE = Register(14)  # 0.1 V
MIN_VOLTAGE = Register(15)
MAX_TORQUE = Register(16, 2)  # becomes TORQUE_LIMIT at power-up
PHASE = Register(18)
PROTECTIONS = Register(19)  # the alarms that cut the output
P_GAIN = Register(21)
PROTECTION_CURRENT = Register(28, 2)  # 6.5 mA
HOMING_OFFSET = Register(31, 2, sign_bit=11)
MODE = Register(33)  # 0 is position control
PROTECTIVE_TORQUE = Register(34)  # per cent, once overloaded
OVERLOAD_TIME = Register(35)  # 10 ms
OVERLOAD_TORQUE = Register(36)  # per cent
OVER_CURRENT_TIME = Register(38)  # 10 ms
TORQUE_ENABLE = Register(40)
ACCELERATION = Register(41)  # 100 ticks/s^2
GOAL_POSITION = Register(42, 2, sign_bit=15)  # writing it switches torque on
GOAL_TIME = Register(44, 2)
GOAL_SPEED = Register(46, 2, sign_bit=15)  # ticks/s
TORQUE_LIMIT = Register(48, 2)  # thousandths of full drive
LOCK = Register(55)  # while 1, EEPROM writes are lost at power-off
POSITION = Register(56, 2, sign_bit=15)
SPEED = Register(58, 2, sign_bit=15)
LOAD = Register(60, 2, sign_bit=10)  # thousandths of full drive
VOLTAGE = Register(62)  # 0.1 V
TEMPERATURE = Register(63)
WRITE_HELD = Register(64)
ALARMS = Register(65)
MOVING = Register(66)
CURRENT = Register(69, 2, sign_bit=15)  # 6.5 mA
MAX_ACCELERATION = Register(85)


class Packet(NamedTuple):
    id: int
    code: int
    data: bytes = b""

    def encode(self) -> bytes:
        body = bytes((self.id, len(self.data) + 2, self.code)) + self.data
        return HEADER + body + bytes((~sum(body) & 0xFF,))


def frame_at(stream: bytes, start: int) -> Packet | None:
    """The frame whose header is at `start`, if it is whole and its checksum is right."""
    if len(stream) < start + OVERHEAD or stream[start + 2] == 0xFF:
        return None
    end = start + 4 + stream[start + 3]
    if not start + OVERHEAD <= end <= len(stream) or sum(stream[start + 2 : end]) & 0xFF != 0xFF:
        return None
    return Packet(stream[start + 2], stream[start + 4], stream[start + 5 : end - 1])


def find_replies(stream: bytes, ids: Collection[int], count: int) -> dict[int, Packet]:
    """The valid replies of these servos that hold `count` bytes, among any noise."""
    replies = {}
    for servo in ids:
        start = stream.find(HEADER + bytes((servo, count + 2)))
        frame = frame_at(stream, start) if start >= 0 else None
        if frame and not _runs_into_another(stream, start, start + OVERHEAD + count):
            replies[servo] = frame
    return replies


def _runs_into_another(stream: bytes, start: int, end: int) -> bool:
    """A frame cut short takes its last bytes from the next, and passes the checksum 1 in 256."""
    inner = stream.find(HEADER, start + 2, end)
    while inner >= 0:
        if (
            frame_at(stream, inner)
            or stream[inner + 3 : inner + 4] == stream[start + 3 : start + 4]
        ):
            return True
        inner = stream.find(HEADER, inner + 1, end)
    return False
