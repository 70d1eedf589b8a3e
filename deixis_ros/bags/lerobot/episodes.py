"""The filmed episodes of a bag that are worth imitating, resampled to the dataset's frame rate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.arm.controller import TICK_S
from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import decoded_with_topic
from deixis_ros.messages.codec import Topic
from deixis_ros.messages.standard import JOINT_COMMANDS, JOINT_STATES, VIDEO, VIDEO_FPS, JointState
from deixis_ros.messages.topics import COMMAND, RESET, RESULT, RUN, STEP, RunInfo, Step
from deixis_ros.world.base import GOING_ON, SOLVED

MAX_GAP_S = 0.2  # between a row of the dataset and the frame that stands for it


class Episode(NamedTuple):
    """A row for each frame of the dataset."""

    run: RunInfo
    stamps: dict[str, np.ndarray]  # by camera: which of its frames to show
    measured_rad: np.ndarray
    commanded_rad: np.ndarray


@dataclass
class _Recording:
    """What was heard from an episode's start to its end, without the pictures."""

    measured: list[JointState] = field(default_factory=list)
    commanded: list[JointState] = field(default_factory=list)
    purposes: set[str] = field(default_factory=set)  # of its moves
    failed: bool = False


def read_episodes(bag: Bag) -> tuple[list[Episode], Counter[str]]:
    """The episodes that a frozen policy solved with no failed move, and why others are not."""
    stamps: dict[str, list[int]] = defaultdict(list)
    finished = list(_recordings(bag, stamps))
    frames = {camera: np.unique(each) for camera, each in stamps.items()}
    episodes, left_out = [], Counter[str]()
    for run, last, recording in finished:
        if reason := _unfit(last, recording):
            left_out[reason] += 1
        elif episode := _resampled(run, recording, frames):
            episodes.append(episode)
        else:
            left_out["with a gap in the video"] += 1
    return episodes, left_out


def _recordings(
    bag: Bag, stamps: dict[str, list[int]]
) -> Iterator[tuple[RunInfo, Step, _Recording]]:
    """Each finished episode. `stamps` collects those of each camera's frames on the way."""
    cameras = {topic.name: camera for camera, topic in VIDEO.items()}
    topics: list[Topic[Any]] = [
        RUN,
        STEP,
        COMMAND,
        RESULT,
        JOINT_STATES,
        JOINT_COMMANDS,
        *VIDEO.values(),
    ]
    run, recording = None, _Recording()
    for _, topic, value in decoded_with_topic(bag, topics):
        if topic.name in cameras:
            stamps[cameras[topic.name]].append(value.id)
        elif topic in (JOINT_STATES, JOINT_COMMANDS):
            (recording.measured if topic is JOINT_STATES else recording.commanded).append(value)
        elif topic is RUN:
            run = value
        elif topic is COMMAND:
            recording.purposes |= {value.purpose} if value.verb != "show" else set()
        elif topic is RESULT:
            recording.failed |= not value.ok
        elif value.action == RESET:
            recording = _Recording()
        elif value.ending != GOING_ON and run:
            yield run, value, recording
            recording = _Recording()


def _unfit(last: Step, recording: _Recording) -> str:
    if not recording.commanded or not recording.measured:
        return "not filmed"
    if last.ending != SOLVED:
        return "not solved"
    if not last.frozen:
        return "played while learning"
    if recording.failed or "recovery" in recording.purposes:
        return "with a failed move or a recovery"
    return "with a check of the aim" if "calibration" in recording.purposes else ""


def _resampled(
    run: RunInfo, recording: _Recording, frames: dict[str, np.ndarray]
) -> Episode | None:
    """Time runs only while the arm is commanded, so pauses between moves leave no idle frames."""
    origin_ns = recording.commanded[0].stamp_ns  # floats are too coarse for times since 1970
    ticks_ns = np.array([each.stamp_ns for each in recording.commanded]) - origin_ns
    ticks_s = np.arange(len(ticks_ns)) * TICK_S
    rows_s = np.arange(int(ticks_s[-1] * VIDEO_FPS) + 1) / VIDEO_FPS
    shown = {}
    for camera, all_stamps in frames.items():
        margins_ns = np.array([-TICK_S * 1e9, ticks_ns[-1] + TICK_S * 1e9], np.int64)
        stamps = all_stamps[slice(*np.searchsorted(all_stamps, origin_ns + margins_ns))]
        if not len(stamps):
            return None
        frames_s = np.interp(stamps - origin_ns, ticks_ns, ticks_s)
        nearest = _nearest_frames(frames_s, rows_s)
        if np.abs(frames_s[nearest] - rows_s).max() > MAX_GAP_S:
            return None
        shown[camera] = stamps[nearest]
    if "front" not in shown:
        return None
    measured = _joints_at(shown["front"], recording.measured)
    return Episode(run, shown, measured, _joints_at(shown["front"], recording.commanded))


def _nearest_frames(frames_s: np.ndarray, rows_s: np.ndarray) -> np.ndarray:
    """Rows are first brought into phase with the camera, or jitter would repeat and skip frames."""
    turn = 2 * np.pi * VIDEO_FPS
    phase_s = np.angle(np.exp(1j * turn * frames_s).sum()) / turn
    return np.searchsorted((frames_s[1:] + frames_s[:-1]) / 2, rows_s + phase_s)


def _joints_at(stamps_ns: np.ndarray, samples: list[JointState]) -> np.ndarray:
    sampled_ns = np.array([each.stamp_ns for each in samples]) - stamps_ns[0]
    joints = np.array([each.angles_rad for each in samples]).T
    return np.column_stack([np.interp(stamps_ns - stamps_ns[0], sampled_ns, j) for j in joints])
