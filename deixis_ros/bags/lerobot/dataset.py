"""Writing a LeRobotDataset in format v3.0, with neither LeRobot nor PyTorch."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from deixis_ros.messages.standard import VIDEO_FPS

FILES_PER_CHUNK = 1000
CHUNK_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
DATA_PATH, VIDEO_PATH = f"data/{CHUNK_FILE}.parquet", f"videos/{{video_key}}/{CHUNK_FILE}.mp4"
# A key frame in every two, as in LeRobot's own videos: training reads frames at random.
ENCODING = {"g": "2", "crf": "23", "preset": "ultrafast"}
QUANTILES = (1, 10, 50, 90, 99)
SAMPLED_EVERY = 10  # frames, and pixels each way, that count toward a video's statistics

Statistics = dict[str, list[Any]]


class Demonstration(NamedTuple):
    """One episode, with a row of joints for each frame."""

    task: str
    state: np.ndarray
    action: np.ndarray


class VideoWriter:
    """One camera's view of one episode. It keeps a histogram of each colour, and no frames."""

    def __init__(self, root: Path, camera: str, episode: int, size: tuple[int, int]) -> None:
        path = root / VIDEO_PATH.format(video_key=video_key(camera), **_place(episode))
        path.parent.mkdir(parents=True, exist_ok=True)
        self.size, self.frames, self.histogram = size, 0, np.zeros((3, 256))
        self._file = av.open(str(path), "w")
        self._stream = self._file.add_stream("libx264", VIDEO_FPS, options=ENCODING)
        self._stream.width, self._stream.height = size
        self._stream.pix_fmt = "yuv420p"

    def write(self, bgr: np.ndarray) -> None:
        if self.frames % SAMPLED_EVERY == 0:
            rgb = bgr[::SAMPLED_EVERY, ::SAMPLED_EVERY, ::-1].reshape(-1, 3)
            self.histogram += [np.bincount(channel, minlength=256) for channel in rgb.T]
        self._file.mux(self._stream.encode(av.VideoFrame.from_ndarray(bgr, "bgr24")))
        self.frames += 1

    def close(self) -> None:
        self._file.mux(self._stream.encode())
        self._file.close()
        del self._stream, self._file  # an encoder holds 8 MB, and the writer is kept for its totals


def video_key(camera: str) -> str:
    return f"observation.images.{camera}"


def write_tables(
    root: Path,
    joints: Sequence[str],
    episodes: Sequence[Demonstration],
    videos: Mapping[str, Sequence[VideoWriter]],
) -> None:
    """All of a dataset but its videos, which are given by camera and episode."""
    tasks = list(dict.fromkeys(episode.task for episode in episodes))
    starts = np.cumsum([0, *(len(episode.state) for episode in episodes)]).tolist()
    tables = [
        _columns(episode, index, starts[index], tasks.index(episode.task))
        for index, episode in enumerate(episodes)
    ]
    rows = []
    for index, (episode, columns) in enumerate(zip(episodes, tables, strict=True)):
        _write_parquet(root / DATA_PATH.format(**_place(index)), _as_table(columns))
        filmed = {camera: each[index : index + 1] for camera, each in videos.items()}
        statistics = _statistics([columns], filmed)
        rows.append(_episode_row(episode, index, starts[index], list(videos), statistics))
    meta = root / "meta"
    episodes_path = meta / "episodes" / f"{CHUNK_FILE.format(**_place(0))}.parquet"
    _write_parquet(episodes_path, pa.Table.from_pylist(rows))
    _write_parquet(meta / "tasks.parquet", _task_table(tasks))
    info = _info(_features(joints, tables[0], videos), len(episodes), starts[-1], len(tasks))
    for name, fields in (("info", info), ("stats", _statistics(tables, videos))):
        (meta / f"{name}.json").write_text(json.dumps(fields, indent=2), encoding="utf-8")


def _place(episode: int) -> dict[str, int]:
    """Each episode has files of its own."""
    chunk, file = divmod(episode, FILES_PER_CHUNK)
    return {"chunk_index": chunk, "file_index": file}


def _columns(episode: Demonstration, index: int, start: int, task: int) -> dict[str, np.ndarray]:
    frames = np.arange(len(episode.state))
    return {
        "action": episode.action.astype(np.float32),
        "observation.state": episode.state.astype(np.float32),
        "timestamp": (frames / VIDEO_FPS).astype(np.float32),
        "frame_index": frames,
        "episode_index": np.full_like(frames, index),
        "index": start + frames,
        "task_index": np.full_like(frames, task),
    }


def _as_table(columns: Mapping[str, np.ndarray]) -> pa.Table:
    def column(values: np.ndarray) -> pa.Array:
        flat = pa.array(values.ravel())
        return (
            flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
        )

    return pa.table({name: column(values) for name, values in columns.items()})


def _task_table(tasks: Sequence[str]) -> pa.Table:
    """LeRobot reads it with pandas, and expects the sentences as the index."""
    kinds = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    columns = [
        {
            "name": name,
            "field_name": name,
            "pandas_type": kind,
            "numpy_type": dtype,
            "metadata": None,
        }
        for name, (kind, dtype) in kinds.items()
    ]
    layout = json.dumps({"index_columns": ["task"], "columns": columns})
    return pa.table({"task_index": range(len(tasks)), "task": tasks}, metadata={"pandas": layout})


def _write_parquet(path: Path, table: pa.Table) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def _episode_row(
    episode: Demonstration,
    index: int,
    start: int,
    cameras: Sequence[str],
    statistics: Mapping[str, Statistics],
) -> dict[str, Any]:
    length = len(episode.state)
    video = {**_place(index), "from_timestamp": 0.0, "to_timestamp": length / VIDEO_FPS}
    groups: dict[str, Mapping[str, Any]] = {
        "data": _place(index),
        **{f"videos/{video_key(camera)}": video for camera in cameras},
        **{f"stats/{feature}": values for feature, values in statistics.items()},
        "meta/episodes": _place(0),
    }
    return {
        "episode_index": index,
        "tasks": [episode.task],
        "length": length,
        "dataset_from_index": start,
        "dataset_to_index": start + length,
        **{f"{group}/{key}": value for group in groups for key, value in groups[group].items()},
    }


def _statistics(
    tables: Sequence[Mapping[str, np.ndarray]], videos: Mapping[str, Sequence[VideoWriter]]
) -> dict[str, Statistics]:
    """What LeRobot normalises each feature by."""
    found = {name: _of_rows(np.concatenate([each[name] for each in tables])) for name in tables[0]}
    return found | {video_key(camera): _of_pixels(each) for camera, each in videos.items()}


def _of_rows(values: np.ndarray) -> Statistics:
    rows = values.reshape(len(values), -1).astype(float)
    found = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    found |= {f"q{percent:02d}": np.percentile(rows, percent, axis=0) for percent in QUANTILES}
    return {**{name: value.tolist() for name, value in found.items()}, "count": [len(rows)]}


def _of_pixels(videos: Sequence[VideoWriter]) -> Statistics:
    """For each of red, green and blue, from 0 to 1, shaped (3, 1, 1)."""
    counts = np.sum([video.histogram for video in videos], axis=0)
    shares, levels = counts / counts.sum(1, keepdims=True), np.arange(256) / 255
    mean, met = shares @ levels, counts > 0
    found = {
        "min": levels[met.argmax(1)],
        "max": levels[255 - met[:, ::-1].argmax(1)],
        "mean": mean,
        "std": np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(1)),
        **{f"q{p:02d}": levels[(shares.cumsum(1) >= p / 100).argmax(1)] for p in QUANTILES},
    }
    shaped = {name: value.reshape(3, 1, 1).tolist() for name, value in found.items()}
    return {**shaped, "count": [sum(video.frames for video in videos)]}


def _features(
    joints: Sequence[str],
    columns: Mapping[str, np.ndarray],
    videos: Mapping[str, Sequence[VideoWriter]],
) -> dict[str, Any]:
    names = [f"{joint}.pos" for joint in joints]
    features: dict[str, Any] = {
        name: {
            "dtype": values.dtype.name,
            "shape": list(values.shape[1:]) or [1],
            "names": names if values.ndim > 1 else None,
        }
        for name, values in columns.items()
    }
    for camera, [first, *_] in videos.items():
        width, height = first.size
        video = {"height": height, "width": width, "channels": 3, "fps": VIDEO_FPS}
        video_info = {**video, "codec": "h264", "pix_fmt": "yuv420p"}
        features[video_key(camera)] = {
            "dtype": "video",
            "shape": [height, width, 3],
            "names": ["height", "width", "channels"],
            "info": {f"video.{key}": value for key, value in video_info.items()}
            | {"has_audio": False, "is_depth_map": False},
        }
    return features


def _info(features: dict[str, Any], episodes: int, frames: int, tasks: int) -> dict[str, Any]:
    return {
        "codebase_version": "v3.0",
        "robot_type": "so_follower",
        "fps": VIDEO_FPS,
        "features": features,
        "total_episodes": episodes,
        "total_frames": frames,
        "total_tasks": tasks,
        "splits": {"train": f"0:{episodes}"},
        "chunks_size": FILES_PER_CHUNK,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": 200,
        "data_path": DATA_PATH,
        "video_path": VIDEO_PATH,
    }
