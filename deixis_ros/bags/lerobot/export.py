"""From filmed runs to a LeRobot dataset, with one frame of video in memory at a time."""

import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from deixis_ros.arm.settings import TICKS_PER_TURN, ArmSettings, Encoders
from deixis_ros.arm.so101.kinematics import JAW, JOINTS
from deixis_ros.bags.lerobot.dataset import Demonstration, VideoWriter, write_tables
from deixis_ros.bags.lerobot.episodes import Episode, read_episodes
from deixis_ros.bags.reader import Bag, Warn
from deixis_ros.bags.sessions import Session, decoded, parse_json, sessions_in
from deixis_ros.errors import InputError
from deixis_ros.files import check_settings
from deixis_ros.messages.standard import VIDEO
from deixis_ros.rig import Rig
from deixis_ros.world.predicates import in_words


def export_dataset(
    paths: Sequence[Path], out: Path, warn: Warn, on_progress: Callable[[float], None]
) -> dict[str, Any]:
    """`out` appears only once the dataset is whole."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"--out {out}: it exists already; give a new folder")
    by_bag, left_out = _episodes_by_bag(paths, warn)
    episodes = [episode for each in by_bag.values() for episode in each]
    cameras = [name for name in VIDEO if all(name in episode.stamps for episode in episodes)]
    sessions = {part.info.id: part for bag in by_bag for part in sessions_in(bag)}
    shown = [_demonstration(episode, sessions[episode.run.id]) for episode in episodes]
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as scratch:
        root, videos = Path(scratch, "dataset"), defaultdict[str, list[VideoWriter]](list)
        for camera in cameras:
            for index, frames in enumerate(_clips(by_bag, camera)):
                videos[camera].append(_encode(root, camera, index, frames))
                on_progress(sum(map(len, videos.values())) / len(cameras) / len(episodes))
            if len({video.size for video in videos[camera]}) > 1:
                raise InputError(f"the {camera} camera's size differs between the episodes")
        write_tables(root, JOINTS, shown, videos)
        root.replace(out)
    totals = {"episodes": len(shown), "frames": sum(len(each.state) for each in shown)}
    return {"dataset": out, **totals, "cameras": cameras, "left_out": dict(left_out)}


def lerobot_units(joints_rad: np.ndarray, arm: ArmSettings) -> np.ndarray:
    """Rows as LeRobot's follower reads them: degrees from mid-range, and the gripper 0 to 100."""
    encoders = Encoders(arm)
    ticks, low, high = encoders.ticks(joints_rad), encoders.min_ticks, encoders.max_ticks
    values = (ticks - (low + high) / 2) * 360 / (TICKS_PER_TURN - 1)
    values[:, JAW] = (100 * (ticks - low) / (high - low))[:, JAW].clip(0, 100)
    return values


def _episodes_by_bag(
    paths: Sequence[Path], warn: Warn
) -> tuple[dict[Bag, list[Episode]], Counter[str]]:
    by_bag, left_out, seen = {}, Counter[str](), set[int]()
    for path in paths:
        bag = Bag(path, warn)
        episodes, reasons = read_episodes(bag)
        by_bag[bag] = [episode for episode in episodes if episode.run.id not in seen]
        seen |= {episode.run.id for episode in episodes}
        left_out += reasons
        bag.warn = lambda _: None  # it is read again, and has said what is missing
    if not seen:
        found = ", ".join(f"{count} {reason}" for reason, count in left_out.items()) or "none"
        raise InputError(
            f"no episode to export (found: {found}). Record some with"
            " `deixis do SKILL --episodes 50 --video`"
        )
    return by_bag, left_out


def _demonstration(episode: Episode, session: Session) -> Demonstration:
    arm = check_settings(parse_json(episode.run.rig, session.path), Rig, str(session.path)).arm
    if tuple(arm.model.joints) != JOINTS or not arm.joints:
        raise InputError(f"{session.path}: LeRobot's units need an SO-101 with its calibration")
    state, action = (
        lerobot_units(rad, arm) for rad in (episode.measured_rad, episode.commanded_rad)
    )
    words = in_words(session.task.goal.formula())
    task = f"Arrange the cubes so that {words}." if session.description.task_fields else ""
    return Demonstration(task or session.description.task, state, action)


def _clips(by_bag: dict[Bag, list[Episode]], camera: str) -> Iterator[Iterator[np.ndarray]]:
    """Each episode's pictures in turn. Use one up before taking the next."""
    for bag, episodes in by_bag.items():
        frames = (frame for _, frame in decoded(bag, [VIDEO[camera]]))
        for episode in episodes:
            yield _pictures(frames, episode.stamps[camera], bag.path)


def _pictures(frames: Iterator[Any], stamps: np.ndarray, bag: Path) -> Iterator[np.ndarray]:
    for stamp, rows in groupby(stamps.tolist()):
        jpeg = next((frame.jpeg for frame in frames if frame.id == stamp), b"\0")
        if (image := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) is None:
            raise InputError(f"{bag}: a frame of the video is damaged or out of order")
        yield from (image for _ in rows)


def _encode(root: Path, camera: str, index: int, pictures: Iterator[np.ndarray]) -> VideoWriter:
    first = next(pictures)
    height, width = (2 * math.floor(side / 2) for side in first.shape[:2])  # as H.264 needs
    with closing(VideoWriter(root, camera, index, (width, height))) as video:
        video.write(first)
        for picture in pictures:
            video.write(picture)
    return video
