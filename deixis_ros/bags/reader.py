"""The messages of any rosbag2 bag, whole or not, as a stream. Needs no ROS.

Storage files are read directly and from the front. Readers that go by the index or by
metadata.yaml give nothing for a recording that was killed, and miss messages in some whole ones.
"""

import re
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import zstandard
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader, breakup_chunk

from deixis_ros.errors import InputError
from deixis_ros.files import read_yaml

METADATA = "metadata.yaml"
MAX_RECORD_BYTES = 2**29  # of a chunk or a message, unpacked

_MCAP, _SQLITE, _ZSTD = b"\x89MCAP0\r\n", b"SQLite f", b"\x28\xb5\x2f\xfd"
_STORAGE_NAME = re.compile(r"[^.].*\.(mcap|db3)(\.zstd)?", re.IGNORECASE)
# What the libraries raise on bytes that are not what they should be; lz4 raises RuntimeError.
_DAMAGE = (McapError, struct.error, ValueError, OverflowError, zstandard.ZstdError, RuntimeError)

Warn = Callable[[str], None]


class Channel(NamedTuple):
    topic: str
    ros_type: str


class Message(NamedTuple):
    channel: Channel
    time_ns: int
    data: bytes


class Bag:
    """A bag folder, a run's folder or one storage file. `warn` hears of all that is missing."""

    def __init__(self, path: Path, warn: Warn) -> None:
        self.path = path / "bag" if (path / "bag").is_dir() else path
        self.warn = warn
        self.declared: int | None = None
        if not self.path.exists():
            raise InputError(f"{path}: no such file or folder")
        self.files = self._storage_files() if self.path.is_dir() else [self.path]

    def messages(self) -> Iterator[Message]:
        """Every message that can be read, in the order in which it was written."""
        count = 0
        for file in self.files:
            for message in self._read(file):
                count += 1
                yield self._unpacked(message) if message.data.startswith(_ZSTD) else message
        if self.declared is not None and count < self.declared:
            self.warn(f"{self.path}: declares {self.declared} messages, but {count} can be read")

    def _storage_files(self) -> list[Path]:
        names = sorted((path.name for path in self.path.iterdir()), key=_by_number)
        stored = [name for name in names if _STORAGE_NAME.fullmatch(name)]
        if not stored:
            found = ", ".join(names[:8]) or "nothing"
            raise InputError(f"{self.path}: holds no .mcap or .db3 file; found {found}")
        if METADATA in names:
            self._read_metadata(stored)
        # Playing a compressed bag leaves its unpacked twin beside it.
        return [self.path / name for name in stored if f"{name}.zstd" not in stored]

    def _read_metadata(self, stored: list[str]) -> None:
        try:
            metadata = read_yaml(self.path / METADATA)["rosbag2_bagfile_information"]
            self.declared = int(metadata["message_count"])
            listed = [Path(name).name for name in metadata["relative_file_paths"]]
        except (ValueError, KeyError, TypeError):
            self.warn(f"{self.path / METADATA}: cannot be read, so lost messages would not show")
            return
        for name in listed:
            if name not in stored and name.removesuffix(".zstd") not in stored:
                self.warn(f"{self.path}: {name} is listed in {METADATA}, but is missing")

    def _read(self, file: Path) -> Iterator[Message]:
        with _decompressed(file, self.warn) as plain, plain.open("rb") as stream:
            magic = stream.read(len(_MCAP))
            if magic == _SQLITE:
                yield from _sqlite_messages(plain, lambda text: self.warn(f"{file}: {text}"))
            elif magic == _MCAP:
                stream.seek(0)
                yield from _mcap_messages(stream, lambda text: self.warn(f"{file}: {text}"))
            elif _MCAP.startswith(magic) or _SQLITE.startswith(magic):
                self.warn(f"{file}: is empty")
            else:
                kind = "a ROS 1 bag" if magic.startswith(b"#ROSBAG") else "something else"
                raise InputError(f"{file}: expected an MCAP or sqlite3 ROS 2 bag; found {kind}")

    def _unpacked(self, message: Message) -> Message:
        """A message of a bag that was compressed message by message."""
        try:
            with zstandard.ZstdDecompressor().stream_reader(message.data) as stream:
                size = zstandard.frame_content_size(message.data)
                limit = size if 0 <= size < MAX_RECORD_BYTES else MAX_RECORD_BYTES
                return message._replace(data=stream.read(limit))
        except zstandard.ZstdError as error:
            topic = message.channel.topic
            raise InputError(f"{self.path}: a message on {topic} is damaged: {error}") from None


def bags_among(paths: Iterable[Path], warn: Warn) -> list[Path]:
    """`runs/*` also names other things. If none is a bag, all are kept, for `Bag` to refuse."""
    paths = list(paths)
    bags = list(filter(_may_be_bag, paths)) or paths
    for path in paths:
        if path not in bags:
            warn(f"{path}: holds no recording, and is left out")
    return bags


def _may_be_bag(path: Path) -> bool:
    """By names alone. A missing path counts, so that `Bag` says what is wrong with it."""
    names = [each.name for each in path.iterdir()] if path.is_dir() else [path.name]
    return not path.exists() or any(n == "bag" or _STORAGE_NAME.fullmatch(n) for n in names)


def mcap_records(stream: IO[bytes], warn: Warn) -> Iterator[records.McapRecord]:
    """The records of an MCAP file, up to where it breaks off and without its damaged chunks."""
    reader = StreamReader(stream, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES)
    try:
        for record in reader.records:
            if isinstance(record, records.Chunk):
                yield from _chunk_records(record, warn)
            else:
                yield record
    except (*_DAMAGE, MemoryError):
        if unread := len(stream.read(1)):
            warn(f"is damaged near byte {stream.tell() - unread}; what follows cannot be read")
        else:
            warn("was cut short or is still being recorded; it is read as far as it goes")


def _chunk_records(chunk: records.Chunk, warn: Warn) -> list[records.McapRecord]:
    try:
        if chunk.uncompressed_size > MAX_RECORD_BYTES:
            raise ValueError(f"it is larger than the {MAX_RECORD_BYTES:,} bytes allowed")
        return breakup_chunk(chunk, validate_crc=True)
    except (*_DAMAGE, MemoryError) as error:
        warn(f"a damaged chunk of messages is left out: {error}")
        return []


def _mcap_messages(stream: IO[bytes], warn: Warn) -> Iterator[Message]:
    types: dict[int, str] = {}
    channels: dict[int, Channel] = {}
    count = 0
    for record in mcap_records(stream, warn):
        if isinstance(record, records.Message) and record.channel_id in channels:
            count += 1
            yield Message(channels[record.channel_id], record.log_time, record.data)
        elif isinstance(record, records.Schema):
            types[record.id] = record.name
        elif isinstance(record, records.Channel):
            channels[record.id] = Channel(record.topic, types.get(record.schema_id, ""))
        elif isinstance(record, records.Statistics) and count < record.message_count:
            warn(f"declares {record.message_count} messages, but {count} can be read")


def _sqlite_messages(file: Path, warn: Warn) -> Iterator[Message]:
    # A killed recorder leaves its last messages in the write-ahead log, which `immutable` skips.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    query = """SELECT CAST(name AS TEXT), CAST(type AS TEXT), timestamp, CAST(data AS BLOB)
               FROM messages JOIN topics ON topics.id = topic_id ORDER BY messages.id"""
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True)) as database:
            for topic, ros_type, time_ns, data in database.execute(query):
                yield Message(Channel(topic, ros_type), time_ns, data or b"")
    except sqlite3.Error as error:
        warn(f"cannot be read to its end as a bag: {error}")


@contextmanager
def _decompressed(file: Path, warn: Warn) -> Iterator[Path]:
    """The file itself or, if it was compressed as a whole, a passing copy that is not."""
    with file.open("rb") as stream:
        if stream.read(len(_ZSTD)) != _ZSTD:
            yield file
            return
        stream.seek(0)
        with tempfile.NamedTemporaryFile() as plain:
            try:
                shutil.copyfileobj(zstandard.ZstdDecompressor().stream_reader(stream), plain)
            except zstandard.ZstdError as error:
                warn(f"{file}: cannot be unpacked to its end: {error}")
            plain.flush()
            yield Path(plain.name)


def _by_number(name: str) -> str:
    """A key that puts `bag_2` before `bag_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
