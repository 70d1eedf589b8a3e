"""The recorder node: writes all that is worth keeping into the run's bag, as it happens."""

import shutil
import time
from functools import partial
from operator import itemgetter
from typing import Any

from deixis_ros.bags.writer import BagWriter
from deixis_ros.errors import DeixisError
from deixis_ros.messages import standard, teaching, topics
from deixis_ros.messages.codec import Topic
from deixis_ros.messages.topics import RECORDING, STEP, Recording
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.runs.folder import RunFolder

RECORDED: tuple[Topic[Any], ...] = (
    *(topics.RUN, topics.ACTION, topics.STEP, topics.STATUS, topics.PROGRESS),
    *(topics.COMMAND, topics.RESULT, topics.MODE, topics.SIGHTING, topics.OUTCOME),
    *(standard.SCENE_FRAME, standard.CUBES, standard.JOINT_STATES, standard.DIAGNOSTICS),
    *(standard.DESCRIPTION, topics.QUESTION, teaching.PROMPT, teaching.REPLY),
)
FILMED: tuple[Topic[Any], ...] = standard.JOINT_COMMANDS, *standard.VIDEO.values()
FLUSH_S = 0.4
RESERVE_BYTES = 8_000_000  # the run pauses while there is still room for its policy and index


class Recorder:
    def __init__(self, link: Link, run: RunFolder) -> None:
        self._folder = run.bag
        self._bag = BagWriter(run.bag)
        self._link, self._steps = link, 0
        self._arrived: list[tuple[int, bytes, Topic[Any]]] = []
        recorded = (*RECORDED, *FILMED) if run.settings.video else RECORDED
        self._names = {topic.name: link.node.resolve_topic_name(topic.name) for topic in recorded}
        for topic in recorded:
            link.listen_raw(topic, partial(self._keep, topic))

    def _keep(self, topic: Topic[Any], data: bytes) -> None:
        self._arrived.append((topic.sent_at_ns(data), data, topic))

    def record(self) -> Recording:
        """Put what has arrived onto the disk or, if that is full, keep it until there is room."""
        self._link.drain(0)
        arrived, self._arrived = self._arrived, []
        for time_ns, data, topic in sorted(arrived, key=itemgetter(0)):
            self._bag.write(self._names[topic.name], topic.ros_type, time_ns, data)
            self._steps += topic is STEP
        try:
            self._bag.flush()
            is_full = shutil.disk_usage(self._folder).free < RESERVE_BYTES
            trouble = "the disk is full" if is_full else ""
        except OSError as error:
            trouble = error.strerror or str(error)
        request = f"Paused: cannot record into {self._folder} ({trouble}). Make room on the disk."
        return Recording(self._steps, request if trouble else "")

    def close(self) -> None:
        self._link.drain(0.1)  # the last messages of a node that died
        self.record()
        try:
            self._bag.close()
        except OSError as error:
            raise DeixisError(
                f"{self._folder}: {error.strerror}. What was written can still be read;"
                " once there is room, `deixis bag repair` makes it whole."
            ) from None


def main(link: Link, run: RunFolder) -> None:
    recorder, report = Recorder(link, run), link.sender(RECORDING)
    try:
        while True:
            report(recorder.record())
            time.sleep(FLUSH_S)  # a batch takes one wait for all topics, not one for each message
            link.idle(0)
    finally:
        recorder.close()
