"""Fitting the weights of `vision.cues`, by logistic regression over each column's height."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.seeing.rooms import TUNED, Shot
from benchmarks.seeing.scoring import rooms
from deixis_ros.vision import cues
from deixis_ros.vision.colours import palette_of
from deixis_ros.vision.columns import read_columns
from deixis_ros.vision.reader import SURE_MARGIN, SceneReader
from deixis_ros.world.scene import COLOURS

RIDGE = 0.3
UNPREPARED_SHARE = 0.3  # how much a column counts when it is read with no background or colours


def fit_weights(
    scenes: int, seed: int, progress: Callable[[float], None], fix_signs: bool = True
) -> dict[str, tuple[float, float]]:
    """Each cue's weight in a stack and in the hand, then the priors'.

    Without `fix_signs`, the data alone decide whether a cue speaks for a cube or against it.
    """
    examples: dict[bool, list[tuple[np.ndarray, int, float]]] = {False: [], True: []}
    for reader, shots in rooms(TUNED, scenes, seed, progress):
        for shot in shots:
            for in_hand, terms, height, share in _examples(reader, shot):
                examples[in_hand].append((terms, height, share))
    fits = [
        _fit(*map(np.array, zip(*examples[hand], strict=True)), fix_signs) for hand in (False, True)
    ]
    names = [*(cue.name for cue in cues.Cue), *cues.PRIORS]
    return dict(zip(names, map(tuple, np.round(fits, 1).T.tolist()), strict=True))


def _examples(reader: SceneReader, shot: Shot) -> Iterator[tuple[bool, np.ndarray, int, float]]:
    """For each column: whether it is the hand, its evidence by height, the truth, its share."""
    projection = reader.project_mat(shot.image)
    if projection and shot.trouble in ("", "nudge"):
        look, hand = reader.read_stacks(shot.image, projection).look, reader.layout.slots
        unprepared = look._replace(background=0 * look.background, palette=palette_of({}))
        truth = [*shot.scene.stacks, (shot.scene.held,) if shot.scene.held else ()]
        for seen, share in ((look, 1.0), (unprepared, UNPREPARED_SHARE)):
            columns = read_columns(seen, projection.frames, hand)
            terms = np.where(columns.colours[..., None] < 0, np.nan, cues.evidence(columns.cues))
            for index, stack in enumerate(truth):
                if list(map(COLOURS.index, stack)) == columns.colours[index, : len(stack)].tolist():
                    yield index == hand, np.pad(terms[index], ((1, 0), (0, 0))), len(stack), share
    reader.read(shot.image, gripping=bool(shot.scene.held))  # keeps the background up to date


def _fit(terms: np.ndarray, heights: np.ndarray, shares: np.ndarray, fix_signs: bool) -> np.ndarray:
    true = np.eye(terms.shape[1])[heights]
    handicap = np.where(np.isnan(terms[..., 0]), -1e9, SURE_MARGIN * (1 - true))
    terms = np.nan_to_num(terms)
    signs = np.sign(cues.IN_A_STACK) * (np.arange(terms.shape[2]) < len(cues.Cue))
    ridge = RIDGE * (np.abs(signs) + 0.03)
    signs *= fix_signs

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, pull = log_softmax(terms @ weights + handicap, axis=1), weights - signs / 2
        slope = np.einsum("n,nh,nhk->k", shares, np.exp(logs) - true, terms)
        return ridge @ pull**2 - shares @ (logs * true).sum(axis=1), slope + 2 * ridge * pull

    bounds = [(0.1 if sign > 0 else None, -0.1 if sign < 0 else None) for sign in signs]
    return minimize(loss, signs, jac=True, bounds=bounds).x
