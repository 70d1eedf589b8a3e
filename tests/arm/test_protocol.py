import os
import select
import threading
import tty

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import Bus, BusError
from deixis_ros.arm.feetech.protocol import Instruction, Packet, find_replies, frame_at

quick = settings(derandomize=True, deadline=None, max_examples=200)
IDS = range(1, 7)
replies = st.integers(1, 30).flatmap(
    lambda size: st.tuples(
        *(
            st.builds(
                Packet, st.just(id_), st.integers(0, 63), st.binary(min_size=size, max_size=size)
            )
            for id_ in IDS
        )
    )
)


def parsed(stream, frames):
    """What the parser finds, which must never be anything but what was sent."""
    found = find_replies(stream, IDS, len(frames[0].data))
    assert all(frame == frames[id_ - 1] for id_, frame in found.items())
    return set(found)


@pytest.mark.parametrize(
    ("frame", "wire"),
    [
        (Packet(1, Instruction.PING), "FF FF 01 02 01 FB"),
        (Packet(1, Instruction.READ, b"\x03\x02"), "FF FF 01 04 02 03 02 F3"),
        (Packet(2, 3, b"\x1f" + reg.HOMING_OFFSET.encode(-1000)), "FF FF 02 05 03 1F E8 0B E3"),
        (Packet(6, 0x20, reg.LOAD.encode(-100)), "FF FF 06 04 20 64 04 6D"),
    ],
)
def test_frames_are_those_of_the_makers_sdk(frame, wire):
    assert frame.encode() == bytes.fromhex(wire)
    assert frame_at(bytes.fromhex(wire), 0) == frame


@quick
@given(st.sampled_from([reg.HOMING_OFFSET, reg.LOAD, reg.POSITION]), st.integers(-40000, 40000))
def test_a_signed_value_comes_back_or_is_refused(register, value):
    if abs(value) < 2**register.sign_bit:
        assert register.decode(register.encode(value), register.address) == value
    else:
        with pytest.raises(OverflowError):
            register.encode(value)


@quick
@given(replies, st.lists(st.binary(max_size=12), min_size=6, max_size=6))
def test_noise_between_frames_loses_nothing(frames, noises):
    stream = b"".join(noise + frame.encode() for noise, frame in zip(noises, frames, strict=True))
    assert parsed(stream, frames) == set(IDS)


@quick
@given(replies, st.data())
def test_a_wrong_byte_loses_only_its_frame(frames, data):
    stream = bytearray(b"".join(frame.encode() for frame in frames))
    place = data.draw(st.integers(0, len(stream) - 1))
    stream[place] ^= data.draw(st.integers(1, 255))
    assert parsed(bytes(stream), frames) == set(IDS) - {place * 6 // len(stream) + 1}


@quick
@given(replies, st.integers(0, 220))
def test_a_stream_split_anywhere_yields_its_whole_frames(frames, cut):
    stream = b"".join(frame.encode() for frame in frames)
    assert len(parsed(stream[:cut], frames)) == min(6, cut // len(frames[0].encode()))


def test_a_frame_cut_short_is_refused_even_when_its_checksum_happens_to_fit():
    for first in range(256):  # one of which makes the checksum fit, for every cut
        frames = (Packet(1, 0, bytes([first, 2, 3, 4, 5, 6])), Packet(2, 0, bytes(6)))
        for cut in range(6, 11):
            assert parsed(frames[0].encode()[:cut] + frames[1].encode(), frames) == {2}


@quick
@given(st.binary(max_size=300), st.integers(0, 40))
def test_noise_alone_raises_nothing(stream, size):
    assert all(frame.encode() in stream for frame in find_replies(stream, IDS, size).values())


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.sampled_from(["prompt", "late", "lost", "split"]), max_size=10))
def test_a_late_reply_is_never_taken_for_the_next(manners):
    """Each register holds its own address, and reads of one size follow one another."""
    near, far = os.openpty()
    tty.setraw(far)
    over = threading.Event()

    def serve():
        held, left = b"", list(manners)
        while not over.is_set():
            data = os.read(near, 999) if select.select([near], [], [], 0.01)[0] else b""
            while request := frame_at(data, 0):
                data, (address, count) = data[len(request.encode()) :], request.data[:2]
                reply = Packet(1, 0, bytes(range(address, address + count))).encode()
                manner = left.pop() if left else "prompt"
                now = {"prompt": len(reply), "split": 4}.get(manner, 0)
                os.write(near, held + reply[:now])
                held = b"" if manner == "lost" else reply[now:]

    server = threading.Thread(target=serve)
    server.start()
    bus = Bus(os.ttyname(far), timeout_s=0.02)
    try:
        for address in range(0, 100, 10):
            assert bus.read([1], address, 2) in ({}, {1: bytes([address, address + 1])})
        assert any(bus.read([1], 7, 2) == {1: b"\x07\x08"} for _ in range(100))
    finally:
        over.set()
        server.join()
        bus.close()
        os.close(near)
        os.close(far)


def test_a_port_that_cannot_be_opened_says_why(bench, tmp_path):
    with pytest.raises(BusError, match="no such port"):
        Bus(str(tmp_path / "absent"))
    (tmp_path / "plain").touch()
    with pytest.raises(BusError, match="not a serial port"):
        Bus(str(tmp_path / "plain"))
    bench.arm.connect()
    with pytest.raises(BusError, match="another program is using it"):
        Bus(bench.rig.port)
