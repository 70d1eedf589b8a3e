"""Imagined scenes, many at a time: drawn at random, or varied from given ones.

A scene is a row of tokens: the held cube's colour, if any, then for each slot TABLE and its cubes.
Any reordering of a row is a scene of the same cubes, unless a stack or the hand overflows.
"""

import numpy as np

from deixis_ros.world.cells import AIR, HAND, TABLE


def random_scenes(like: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` scenes of the cubes and size of the cells `like`, each equally likely.

    On a crowded table few orders fit, so the rest keep the stacks' heights and shuffle the cubes.
    """
    tokens = np.tile(_as_tokens(like[np.newaxis]), (4 * count, 1))
    fitting = _as_cells(rng.permuted(tokens, axis=1), like.shape)[:count]
    shuffled = np.tile(like, (count - len(fitting), 1, 1))
    is_cube = (like != AIR) & (like != TABLE)
    shuffled[:, is_cube] = rng.permuted(shuffled[:, is_cube], axis=1)
    return np.concatenate([fitting, shuffled])


def varied_scenes(scenes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` scenes, each one of these with two tokens swapped or a run of them moved."""
    tokens = _as_tokens(scenes)[rng.integers(len(scenes), size=count)]
    places = np.arange(tokens.shape[1])
    first, last = np.sort(rng.integers(len(places), size=(2, count, 1)), axis=0)
    length = last - first + 1
    shift = np.choose(rng.integers(3, size=(count, 1)), [1, -1, rng.integers(length)])
    inside = (first <= places) & (places <= last)
    rotated = np.where(inside, first + (places - first + shift) % length, places)
    swapped = np.where(places == first, last, np.where(places == last, first, places))
    order = np.where(rng.random((count, 1)) < 0.3, swapped, rotated)
    return _as_cells(np.take_along_axis(tokens, order, axis=1), scenes.shape[1:])


def distinct(scenes: np.ndarray) -> np.ndarray:
    return np.array(list({scene.tobytes(): scene for scene in scenes}.values()))


def _as_tokens(scenes: np.ndarray) -> np.ndarray:
    return scenes[scenes != AIR].reshape(len(scenes), -1)[:, 1:]


def _as_cells(tokens: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The rows that fit a table of this shape."""
    places = np.arange(tokens.shape[1])
    columns = np.cumsum(tokens == TABLE, axis=1)
    levels = places - np.maximum.accumulate(np.where(tokens == TABLE, places, -1), axis=1)
    fits = (levels <= np.where(columns == HAND, 1, shape[1] - 2)).all(axis=1)
    cells = np.full((fits.sum(), *shape), AIR, np.int8)
    cells[:, :, 0] = TABLE
    cells[np.arange(len(cells))[:, np.newaxis], columns[fits], levels[fits]] = tokens[fits]
    return cells
