"""Fitting the classifier's weights, on the very candidates that the reader examines."""

import math
import warnings
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.seeing.materials import TUNED, any_of
from benchmarks.seeing.rooms import DECOYS, LITTER, Shot, varied_room
from benchmarks.seeing.snapshots import Snapshot, snapshots
from benchmarks.seeing.visits import Visit, rendered_visits, set_up
from deixis_ros.errors import DeixisError
from deixis_ros.vision.classifier import COVERED, LAYERS, LEAST_CHANCE, NOTHING, TOP
from deixis_ros.vision.columns import Candidate
from deixis_ros.vision.fitting import IN_HAND, LOOSE
from deixis_ros.vision.photographs import Disc, Photograph, overlap
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.wireframe import SIZE, Z

NETWORKS, HIDDEN, EPOCHS = 3, (64, 32), 12
SHOTS = {"": 6, "foreign": 4, "decoy": 1, "topple": 2, "scatter": 1, "nudge": 1, "hand": 1}
SHOTS |= {DECOYS: 5, LITTER: 3}
LANDED, MISSED, IN_CELL = 0.22, 0.36, 0.42  # distances from a true cube, in widths
SAME_OUTLINE, OTHER_OUTLINE, KEPT_SHARE = 0.76, 0.62, 0.7


class Teacher:
    """A judge that knows the truth about a shot, and keeps each candidate as an example."""

    def __init__(self) -> None:
        self.features: list[np.ndarray] = []
        self.labels: list[int] = []
        self._cubes: list[tuple[np.ndarray, int]] = []
        self._held: np.ndarray | None = None

    def show(self, visit: Visit, random: np.random.Generator) -> None:
        """Read a room's shots as a run would, and some of them under handicaps."""
        layout, lens = visit.layout, visit.intrinsics
        self._learn(visit.samples)
        try:
            settings = set_up(visit, self)
        except DeixisError:  # set-up would have the camera moved
            return
        prepared = SceneReader(settings, layout, self)
        bumped = SceneReader(CameraSettings(lens=lens), layout, self)
        # With only the end slots, the stacks between them are loose piles.
        ends = tuple((x, y, yaw) for x, y, _, yaw in layout.stacks[:: layout.slots - 1])
        piled = SceneReader(settings, layout.model_copy(update={"poses": ends}), self)
        for index, shot in enumerate(visit.shots):
            self._learn(shot)
            reader = (prepared, prepared, bumped, prepared, prepared, bumped, piled)[index % 7]
            # With a count that never adds up, a reader is never sure and learns no background.
            reader.read(_processed(shot.image, random), cubes=None if reader is prepared else [])

    def _learn(self, shot: Shot) -> None:
        columns = [*shot.poses, *([pose] for _, pose in shot.strays)]
        self._cubes = [
            (np.array(pose[:3]), TOP if pose is column[-1] else COVERED)
            for column in columns
            for pose in column
        ]
        self._held = np.array(shot.held_pose[:3]) if shot.scene.held else None

    def show_snapshot(self, snapshot: Snapshot, random: np.random.Generator) -> None:
        """Most seeds are nowhere near a cube, so only some of those are examined."""
        photograph = Photograph(snapshot.image)
        seeds = photograph.seeds()
        for seed in seeds:
            on_a_cube = any(_suits(seed, true) for true in snapshot.shown)
            if random.random() > (0.4 if on_a_cube else 1.2 * seed[2] / len(seeds)):
                continue
            for found, outline in photograph.candidates(seed):
                best = max(
                    (overlap(outline, true) for true in snapshot.outlines + snapshot.shown),
                    default=0,
                )
                if best > SAME_OUTLINE:
                    self._keep(found, TOP)
                elif best < OTHER_OUTLINE and random.random() < KEPT_SHARE:
                    self._keep(found, NOTHING)

    def __call__(self, candidate: Candidate) -> np.ndarray:
        return self._keep(candidate, self._label(candidate))

    def _keep(self, candidate: Candidate, label: int | None) -> np.ndarray:
        if label is not None:
            self.features.append(candidate.features)
            self.labels.append(label)
        return np.log(np.where(np.arange(3) == (label or NOTHING), 1.0, LEAST_CHANCE))

    def _label(self, found: Candidate) -> int | None:
        """None for a fit that is neither on a cube nor clearly off it."""
        size = found.cube[SIZE]
        if found.place == IN_HAND:
            if self._held is None:
                return NOTHING
            # The distance from the camera is not fitted, and shifts the other two a little.
            return TOP if math.dist(found.cube[1:3], self._held[1:]) < 0.45 * size else None
        level = [cube for cube in self._cubes if abs(cube[0][2] - found.cube[Z]) < size / 2]
        if not level:
            return NOTHING
        centre, label = min(level, key=lambda cube: math.dist(cube[0], found.cube[:3]))
        off = math.dist(centre, found.cube[:3]) / size
        if off < LANDED:
            return label
        if found.place != LOOSE and math.dist(centre, found.guess[:3]) < IN_CELL * size:
            return label  # the cell is occupied, however poor the fit
        return NOTHING if off > MISSED else None


def _processed(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With what the renderer leaves out: glints and crumbs, and a camera's noise reduction."""
    if random.random() < 0.25:
        count, (height, width) = int(random.integers(300, 4000)), image.shape[:2]
        specks = np.zeros((height, width), np.float32)
        specks.flat[random.integers(specks.size, size=count)] = random.exponential(150, count)
        soft = cv2.GaussianBlur(specks, (0, 0), random.uniform(0.4, 0.9))
        layer = cv2.cvtColor(cv2.convertScaleAbs(soft), cv2.COLOR_GRAY2BGR)
        image = cv2.addWeighted(image, 1, layer, any_of(random, [1, 1, -0.5]), 0)
    if random.random() < 0.2:
        image = cv2.bilateralFilter(image, 5, random.uniform(10, 40), 2)
    return image


def _suits(seed: Disc, outline: np.ndarray) -> bool:
    inside = cv2.pointPolygonTest(outline, seed[:2], False) > 0
    return inside and seed[2] > 0.27 * cv2.contourArea(outline) ** 0.5


def fit_networks(
    features: Sequence[np.ndarray], labels: Sequence[int], seed: int, networks: int = NETWORKS
) -> dict[str, np.ndarray]:
    """The layers, as `vision.classifier` reads them."""
    inputs = np.array(features)
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.02
    inputs, fitted = (inputs - mean) / spread, []
    for index in range(networks):
        network = MLPClassifier(
            HIDDEN,
            alpha=0.02,
            batch_size=256,
            learning_rate_init=0.002,
            max_iter=EPOCHS,
            random_state=seed + index,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(inputs, labels)
            network.set_params(warm_start=True, learning_rate_init=0.0002, max_iter=2)
            network.fit(inputs, labels)
        weights, biases = network.coefs_, network.intercepts_
        weights[0] /= spread[:, None]
        biases[0] -= mean @ weights[0]
        fitted.append([np.vstack(layer) for layer in zip(weights, biases, strict=True)])
    return {name: np.array(layer, np.float32) for name, *layer in zip(LAYERS, *fitted, strict=True)}


def gather_examples(rooms: int, seed: int, progress: Callable[[float], None]) -> Teacher:
    """From so many rooms of the TUNED materials, and three times as many snapshots."""
    teacher, random = Teacher(), np.random.default_rng(seed)
    visits = rendered_visits(lambda i: varied_room(TUNED, [seed, i]), rooms, SHOTS, progress)
    for index, visit in enumerate(visits):
        teacher.show(visit, random)
        for snapshot in snapshots(TUNED, [seed, index], 3):
            teacher.show_snapshot(snapshot, random)
    return teacher
