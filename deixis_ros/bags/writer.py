"""Writing rosbag2 MCAP bags that outlast a killed process, a power cut and a full disk."""

import fcntl
import os
import re
import time
from collections import Counter
from pathlib import Path
from typing import IO, Any, cast

from mcap import records
from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from mcap.summary import Summary
from mcap.writer import Writer

from deixis_ros.bags.reader import METADATA, Bag, Warn, mcap_records
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.files import replacing, sync_folder, write_yaml
from deixis_ros.messages.codec import DEFINITIONS

# Reliable and transient local, in the form of metadata version 5, which Humble and Jazzy both read.
_QOS = (
    "- {history: 1, depth: 10, reliability: 1, durability: 1, deadline: {sec: 0, nsec: 0},"
    " lifespan: {sec: 0, nsec: 0}, liveliness: 1, liveliness_lease_duration: {sec: 0, nsec: 0},"
    " avoid_ros_namespace_conventions: false}"
)


class _Spool:
    """Holds the MCAP writer's bytes until the disk has taken them, so that none is ever lost."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.waiting = bytearray()
        self.length = 0

    def write(self, data: bytes) -> None:
        self.waiting += data
        self.length += len(data)

    def tell(self) -> int:
        return self.length

    def flush(self) -> None:
        while self.waiting:
            del self.waiting[: os.write(self.file.fileno(), self.waiting)]


class BagWriter:
    """Adds one storage file to a bag folder, and leaves those already there alone."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        taken = [re.fullmatch(r"bag_(\d+)\.mcap", path.name) for path in folder.iterdir()]
        number = max((int(match[1]) + 1 for match in taken if match), default=0)
        self._file = (folder / f"bag_{number}.mcap").open("xb")
        fcntl.flock(self._file, fcntl.LOCK_EX)  # tells `repair` to keep off
        sync_folder(folder)
        self._spool = _Spool(self._file)
        self._mcap = Writer(cast(IO[bytes], self._spool))
        self._mcap.start(profile="ros2")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}

    def write(self, topic: str, ros_type: str, time_ns: int, data: bytes) -> None:
        if ros_type not in self._schemas:
            definition = DEFINITIONS.generate_msgdef(ros_type, ros_version=2)[0].encode()
            self._schemas[ros_type] = self._mcap.register_schema(ros_type, "ros2msg", definition)
        if topic not in self._channels:
            self._channels[topic] = self._mcap.register_channel(
                topic, "cdr", self._schemas[ros_type], {"offered_qos_profiles": _QOS}
            )
        self._mcap.add_message(self._channels[topic], time_ns, data, time_ns)

    def flush(self) -> None:
        """Put all messages beyond the reach of a kill or a power cut. Retry after an OSError."""
        self._mcap.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._mcap.finish()
            self._spool.flush()
            os.fsync(self._file.fileno())
        _write_metadata(self.folder)


def repair(bag: Bag, patience_s: float = 0.0) -> int:
    """Give each MCAP file its index and a folder its metadata. Returns how many had none."""
    for file in bag.files:
        with file.open("rb") as stream:
            if file.suffix != ".mcap" or not b"\x89MCAP".startswith(stream.read(5)):
                raise InputError(f"{file}: only MCAP files can be repaired; try `ros2 bag reindex`")
            if not _is_released(stream, patience_s):
                raise DeixisError(f"{file}: is still being recorded; end that run first")
    unfinished = [file for file in bag.files if _summary(file) is None]
    for file in unfinished:
        _rewrite(file, bag.warn)
    # Metadata that declares more than is there stays: it is the only sign of the loss.
    if bag.path.is_dir() and _metadata(bag.files)["message_count"] >= (bag.declared or 0):
        _write_metadata(bag.path)
    return len(unfinished)


def _is_released(stream: IO[bytes], patience_s: float) -> bool:
    deadline = time.monotonic() + patience_s
    while True:
        try:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.1)
        else:
            return True


def _rewrite(file: Path, warn: Warn) -> None:
    problems: list[str] = []
    with file.open("rb") as source, replacing(file) as target:
        mcap = Writer(target)
        mcap.start(profile="ros2")
        schemas, channels = {0: 0}, {}
        for record in mcap_records(source, problems.append):
            if isinstance(record, records.Schema) and record.id not in schemas:
                schemas[record.id] = mcap.register_schema(record.name, record.encoding, record.data)
            elif isinstance(record, records.Channel) and record.id not in channels:
                schema = schemas.get(record.schema_id, 0)
                channels[record.id] = mcap.register_channel(
                    record.topic, record.message_encoding, schema, record.metadata
                )
            elif isinstance(record, records.Message) and record.channel_id in channels:
                channel = channels[record.channel_id]
                mcap.add_message(channel, record.log_time, record.data, record.publish_time)
        mcap.finish()
        if damage := [problem for problem in problems if "damaged" in problem]:
            kept = file.with_name(f"{file.name}.damaged")
            os.link(file, kept)
            warn(f"{file}: {damage[0]}; the file as it was is kept as {kept.name}")


def _summary(file: Path) -> Summary | None:
    """The index at the end of a finished file."""
    with file.open("rb") as stream:
        try:
            stream.seek(-8, os.SEEK_END)
            if stream.read() != b"\x89MCAP0\r\n":
                return None
            stream.seek(0)
            summary = SeekingReader(stream).get_summary()
        except (McapError, OSError, ValueError):
            return None
    return summary if summary and summary.statistics else None


def _write_metadata(folder: Path) -> None:
    files = Bag(folder, warn=lambda _: None).files
    write_yaml(folder / METADATA, {"rosbag2_bagfile_information": _metadata(files)})


def _metadata(files: list[Path]) -> dict[str, Any]:
    counts: Counter[tuple[str, str, str]] = Counter()
    spans = {}
    for file in files:
        summary = _summary(file)
        if summary is None or summary.statistics is None or not summary.statistics.message_count:
            continue
        spans[file.name] = summary.statistics
        for channel_id, count in summary.statistics.channel_message_counts.items():
            channel = summary.channels[channel_id]
            schema = summary.schemas.get(channel.schema_id)
            qos = channel.metadata.get("offered_qos_profiles", "")
            counts[channel.topic, schema.name if schema else "", qos] += count
    return {
        "version": 5,
        "storage_identifier": "mcap",
        **_extent(list(spans.values())),
        "topics_with_message_count": [
            {
                "topic_metadata": {
                    "name": name,
                    "type": ros_type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": qos,
                },
                "message_count": count,
            }
            for (name, ros_type, qos), count in counts.items()
        ],
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": list(spans),
        "files": [{"path": name, **_extent([span])} for name, span in spans.items()],
    }


def _extent(spans: list[records.Statistics]) -> dict[str, Any]:
    start = min((span.message_start_time for span in spans), default=0)
    end = max((span.message_end_time for span in spans), default=0)
    return {
        "starting_time": {"nanoseconds_since_epoch": start},
        "duration": {"nanoseconds": end - start},
        "message_count": sum(span.message_count for span in spans),
    }
