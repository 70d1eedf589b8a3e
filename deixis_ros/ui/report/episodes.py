"""One episode in pictures: the camera's own, or else drawings of the frozen policy at play."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import decoded
from deixis_ros.learners.policy import Policy
from deixis_ros.messages.standard import SCENE_FRAME
from deixis_ros.messages.topics import RESET, RUN, STEP, RunInfo, Step
from deixis_ros.ui.markup import counted
from deixis_ros.vision.pictures import decode
from deixis_ros.world.base import ENDINGS, GOING_ON, SOLVED, Outcome, World
from deixis_ros.world.rendering import CAPTION_LINES, LINE_PX, as_picture, sketch_table
from deixis_ros.world.state import limits_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

MAX_PICTURES = 10
WIDTH_PX = 400
TRIED_SEEDS = range(10**6, 10**6 + 12)  # so that the scenes are not those of the training


class EpisodePicture(NamedTuple):
    jpeg: bytes
    caption: str


class ShownEpisode(NamedTuple):
    title: str
    pictures: list[EpisodePicture]  # the start, and the table after each arm move
    is_solved: bool
    is_frozen: bool = True

    @property
    def merit(self) -> tuple[bool, ...]:
        """Best to look at is a solved one that has several moves, fits and shows the end result.

        Without resets, an episode of one move often begins with the goal already built.
        """
        count = len(self.pictures)
        return self.is_solved, count > 2, count <= MAX_PICTURES, self.is_frozen, count > 4


def recorded_episode(bag: Bag, action_names: list[str]) -> ShownEpisode | None:
    best: ShownEpisode | None = None
    pictures: list[EpisodePicture] = []
    frame, glances = b"", 0
    for _, value in decoded(bag, (STEP, SCENE_FRAME, RUN)):
        if isinstance(value, RunInfo):
            pictures = []
        elif not isinstance(value, Step):
            frame = value.jpeg
        elif value.action == RESET:
            pictures, glances = [EpisodePicture(frame, "The start")], 0
        elif pictures and value.action in range(len(action_names)):
            outcome = value.reward, value.ending % len(ENDINGS), value.arm_moved
            if value.arm_moved:
                pictures.append(
                    EpisodePicture(frame, _say(action_names[value.action], glances, outcome))
                )
            glances = 0 if value.arm_moved else glances + 1
            if value.ending != GOING_ON:
                name = "A frozen test" if value.frozen else f"Episode {value.episode} (learning)"
                title = f"{name}, as the camera saw it."
                episode = ShownEpisode(title, pictures, value.ending == SOLVED, value.frozen)
                best = episode if best is None or episode.merit >= best.merit else best
    return best and _fitted(best, (decode(picture.jpeg) for picture in best.pictures))


def imagined_episode(policy: Policy, task: Task) -> ShownEpisode:
    seed = telling_seed(policy, task)
    world = symbolic_world(task, policy.senses, seed, limits_for(task, frozen=True))
    images, pictures, glances, ending = [], [], 0, GOING_ON
    for action, outcome in play(world, policy, seed):
        _, ending, arm_moved = outcome
        if action == RESET or arm_moved:
            images.append(
                as_picture(sketch_table(world.state, task.palette), "")[: -LINE_PX * CAPTION_LINES]
            )
            name = policy.senses.action_names[action]
            pictures.append(
                EpisodePicture(b"", _say(name, glances, outcome) if arm_moved else "The start")
            )
        glances = 0 if arm_moved or action == RESET else glances + 1
    title = f"The frozen policy on a new scene of the symbolic world: {ENDINGS[ending]}."
    return _fitted(ShownEpisode(title, pictures, ending == SOLVED), (i[..., ::-1] for i in images))


def telling_seed(policy: Policy, task: Task) -> int:
    """Of a few new scenes, one that the frozen policy solves in several moves, if there is one."""

    def merit(seed: int) -> tuple[bool, ...]:
        world = symbolic_world(task, policy.senses, seed, limits_for(task, frozen=True))
        outcomes = [outcome for _, outcome in play(world, policy, seed)]
        pictures = [EpisodePicture(b"", "")] * (1 + sum(arm_moved for *_, arm_moved in outcomes))
        return ShownEpisode("", pictures, outcomes[-1][1] == SOLVED).merit

    return max(TRIED_SEEDS, key=merit)


def play(world: World, policy: Policy, seed: int) -> Iterator[tuple[int, Outcome]]:
    """The reset and each action of one frozen episode, with what came of it."""
    agent, ending = policy.learner.frozen(seed), GOING_ON
    world.reset()
    agent.start(world.percept)
    yield RESET, (0.0, ending, False)
    while ending == GOING_ON:
        reward, ending, _ = outcome = world.step(action := agent.act())
        agent.observe(action, reward, world.percept, ending == SOLVED)
        yield action, outcome


def _say(action: str, glances: int, outcome: Outcome) -> str:
    reward, ending, _ = outcome
    end = "" if ending == GOING_ON else f", {ENDINGS[ending]}"
    return f"{action}\nafter {counted(glances, 'glance')}\nReward {reward:+g}{end}"


def _fitted(episode: ShownEpisode, images: Iterable[np.ndarray | None]) -> ShownEpisode:
    """Small pictures, and of a long episode only the last."""
    pictures = []
    skipped = max(0, len(episode.pictures) - MAX_PICTURES)
    for number, (image, (_, caption)) in enumerate(zip(images, episode.pictures, strict=True)):
        if number >= skipped and image is not None:
            scale = min(1.0, WIDTH_PX / image.shape[1])
            small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()
            pictures.append(
                EpisodePicture(jpeg, f"Move {number}: {caption}" if number else caption)
            )
    return episode._replace(pictures=pictures)
