"""Demonstrations from `--video` to a LeRobot dataset, checked against the bag they came from."""

import json
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from deixis_ros.arm.settings import Encoders
from deixis_ros.bags.lerobot.episodes import read_episodes
from deixis_ros.bags.lerobot.export import export_dataset, lerobot_units
from deixis_ros.bags.reader import Bag
from deixis_ros.cli.main import deixis
from deixis_ros.errors import InputError
from deixis_ros.messages.standard import JOINT_COMMANDS, VIDEO
from deixis_ros.messages.topics import COMMAND, RESULT, STEP
from deixis_ros.sim.profile import load_profile
from deixis_ros.sim.stream import serving
from tests.nodes.harness import needs_ros, recorded, result_of

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
MAX_GAP_S = "deixis_ros.bags.lerobot.episodes.MAX_GAP_S"
ORANGE_BGR = (0, 128, 255)


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A folder with the run `run` of three episodes, and its dataset `towers`."""
    folder = tmp_path_factory.mktemp("filmed")
    with serving(lambda: np.full((49, 65, 3), ORANGE_BGR, np.uint8)) as url:
        options = f"--episodes 3 --video --wrist-camera {url} --speed max --out run"
        result_of(folder, f"do red-on-blue --sim {options}")
    words = ["bag", "export", f"{folder}/run", "--format=lerobot", f"--out={folder}/towers"]
    with pytest.MonkeyPatch.context() as patch:
        # The wrist camera keeps the wall clock's time, so its gaps depend on the machine's load.
        patch.setattr(MAX_GAP_S, np.inf)
        printed = CliRunner().invoke(deixis, [*words, "--json"], catch_exceptions=False).stdout
        yield folder, json.loads(printed.splitlines()[-1])


def frames_of(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


@needs_ros
def test_the_video_has_thirty_frames_for_each_second_of_motion(filmed):
    run = filmed[0] / "run"
    seconds = len(recorded(run, JOINT_COMMANDS)) / 50
    assert len(recorded(run, VIDEO["front"])) == pytest.approx(30 * seconds, rel=0.02)


@needs_ros
def test_the_dataset_holds_the_episodes_without_their_resets(filmed):
    folder, result = filmed
    root = folder / "towers"
    info = json.loads((root / "meta/info.json").read_text())
    rows = pd.read_parquet(root / "data")
    episodes = pd.read_parquet(root / "meta/episodes")

    assert result["left_out"] == {"with a check of the aim": 1}
    assert result["episodes"] == info["total_episodes"] == 2
    assert rows["index"].tolist() == list(range(info["total_frames"]))
    assert episodes.length.tolist() == rows.groupby("episode_index").size().tolist()
    commands = {command.id: command for command in recorded(folder / "run", COMMAND)}
    seconds = [
        answer.robot_seconds
        for answer in recorded(folder / "run", RESULT)
        if commands[answer.id].purpose == "task" and commands[answer.id].verb != "show"
    ]
    steps = recorded(folder / "run", STEP)
    first_moves = sum(step.arm_moved for step in steps if step.episode == steps[0].episode)
    assert len(rows) / 30 == pytest.approx(sum(seconds[first_moves:]), abs=0.5)
    assert info["features"]["action"]["names"] == [f"{joint}.pos" for joint in JOINTS]
    [task] = pd.read_parquet(root / "meta/tasks.parquet").index
    assert "red cube" in task
    assert "blue cube" in task

    action, state = np.stack(rows.action), np.stack(rows["observation.state"])
    lags = [np.abs(action[:-9] - state[lag : lag - 9])[:, :4].mean() for lag in range(9)]
    assert 0 < np.argmin(lags) < 6  # the arm follows its commands by a few frames
    statistics = json.loads((root / "meta/stats.json").read_text())
    assert statistics["action"]["mean"] == pytest.approx(action.mean(0), abs=0.01)
    mean_rgb = np.ravel(statistics["observation.images.wrist"]["mean"])
    assert mean_rgb == pytest.approx([1, 0.5, 0], abs=0.02)


@needs_ros
def test_each_row_shows_the_frame_that_was_taken_then(filmed):
    run, videos = filmed[0] / "run", filmed[0] / "towers/videos"
    episode = read_episodes(Bag(run, pytest.fail))[0][1]
    jpegs = {frame.id: frame.jpeg for frame in recorded(run, VIDEO["front"])}
    front, wrist = (
        frames_of(videos / f"observation.images.{camera}/chunk-000/file-001.mp4")
        for camera in ("front", "wrist")
    )
    assert len(front) == len(wrist) == len(episode.measured_rad)
    assert len(set(episode.stamps["front"])) > 0.95 * len(front)

    row = int(np.abs(np.diff(episode.measured_rad[:, 1])).argmax())  # where the arm is fastest
    taken = cv2.imdecode(np.frombuffer(jpegs[episode.stamps["front"][row]], np.uint8), 1)
    assert np.argmin([cv2.norm(frame, taken) for frame in front]) == row


@needs_ros
def test_an_episode_with_a_gap_in_its_video_is_left_out(filmed, monkeypatch):
    monkeypatch.setattr(MAX_GAP_S, 0.001)  # less than the jitter of any camera
    episodes, left_out = read_episodes(Bag(filmed[0] / "run", pytest.fail))
    assert (episodes, left_out["with a gap in the video"]) == ([], 2)


@needs_ros
def test_an_existing_dataset_is_left_alone(filmed):
    with pytest.raises(InputError, match="exists already"):
        export_dataset([filmed[0] / "run"], filmed[0] / "towers", pytest.fail, print)


def test_a_bag_without_video_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"not filmed.*--video"):
        export_dataset([Path(__file__).with_name("format_1")], tmp_path / "out", print, print)
    assert not list(tmp_path.iterdir())


def test_units_are_lerobot_s_whatever_the_signs_and_trims():
    arm = load_profile("ideal").arm
    ranges = {"range_min": 736, "range_max": 3460, "sign": -1, "trim_deg": 4.0}
    joints = {name: joint.model_copy(update=ranges) for name, joint in arm.joints.items()}
    arm = arm.model_copy(update={"joints": joints})
    ticks = np.array([[2500, 2098, 736, 3460, 2098, 1417]])
    expected = [35.341, 0, -119.736, 119.736, 0, 25]
    assert lerobot_units(Encoders(arm).radians(ticks), arm)[0] == pytest.approx(expected, abs=0.001)
