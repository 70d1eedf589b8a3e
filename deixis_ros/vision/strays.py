"""Finding cubes that lie on no slot, nearest to the camera first, by trying a cube everywhere."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import cv2
import numpy as np

from deixis_ros.vision import mat, poses
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.colours import WHITE, colour_labels
from deixis_ros.vision.columns import read_columns
from deixis_ros.vision.cues import Cue
from deixis_ros.vision.faces import BalancedImage, frames_of
from deixis_ros.vision.reading import Reading, Stray
from deixis_ros.vision.survey import MARKER, NEAR_MARKER_M, PAPER, ProjectedMat
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import COLOURS

OFF_SLOT_WIDTHS = 0.48  # a stack whose foot is further than this from its slot has strayed
NEAT_WIDTHS = 0.22
NEAREST_M, FURTHEST_M = 0.034, 0.45  # from the pan axis
MOST_TRIES, MOST_SEEDS = 24, 500
UNCOLOURED, TAKEN = len(COLOURS), len(COLOURS) + 1  # labels besides the colours
INSIDE = np.array(list(product((-0.44, -0.15, 0.15, 0.44), repeat=3)))
FOOT = np.array([(x, y, -0.5) for x, y in product((-0.7, 0.0, 0.7), repeat=2) if x or y])
YAWS = np.linspace(0, math.pi / 2, 4, endpoint=False)


def displaced(reading: Reading) -> list[int]:
    """The slots whose stack has been pushed off them."""
    layout = reading.layout
    return [
        slot
        for slot, stack in enumerate(reading.poses)
        if stack
        and math.dist(stack[0][:2], layout.cell(slot, 0)[:2]) > OFF_SLOT_WIDTHS * layout.cube_m
    ]


def with_strays(
    image: np.ndarray,
    projection: ProjectedMat,
    look: BalancedImage,
    reading: Reading,
    missing: bool,
) -> Reading:
    """The reading with every cube that is on no slot, in the order in which to fetch them.

    The table beside the mat is searched only if a cube is `missing` or one has strayed on the mat.
    """
    labels, view = colour_labels(look.picture, look.palette), projection.small_view
    unchanged = cv2.absdiff(look.picture, look.background).max(axis=2) < 0.1 * WHITE
    labels[unchanged & (look.background[..., 1] > 0)] = UNCOLOURED
    on_mat = np.where(np.isin(projection.zones, (PAPER, MARKER)), labels, np.uint8(UNCOLOURED))
    if not (
        missing or displaced(reading) or any(_search(image, projection, look, reading, on_mat))
    ):
        return reading
    settled = _without_false_stacks(reading, labels, view)
    strays = list(_search(image, projection, look, settled, labels.copy()))
    clarity = _clarity([*settled.cubes, *strays], labels, view, reading.layout.cube_m)
    ranked = sorted(zip(clarity[len(settled.cubes) :], strays, strict=True), reverse=True)
    if strays:
        return settled._replace(strays=tuple(stray for _, stray in ranked))
    return reading


def _without_false_stacks(reading: Reading, labels: np.ndarray, view: CameraPose) -> Reading:
    """Strays near a slot can pass for a stack on it, but then part of that stack is empty air."""
    stacks, placed = list(reading.scene.stacks), list(reading.poses)
    for slot, stack in enumerate(reading.poses):
        ends = np.reshape(stack[:1] + stack[-1:], (-1, 4))
        points = poses.placed(INSIDE, ends, reading.layout.cube_m)
        hollow = (_at(labels, view, points) == UNCOLOURED).mean(axis=1) > 0.3
        if hollow.any() or slot in displaced(reading):
            stacks[slot], placed[slot] = (), ()
    return reading._replace(scene=reading.scene._replace(stacks=tuple(stacks)), poses=tuple(placed))


def _search(
    image: np.ndarray,
    projection: ProjectedMat,
    look: BalancedImage,
    reading: Reading,
    labels: np.ndarray,
) -> Iterator[Stray]:
    layout, view, untried = reading.layout, projection.small_view, np.ones_like(labels)
    size_m = layout.cube_m
    _skip_covered_markers(untried, look.picture, view)
    for _, pose in reading.cubes:
        poses.fill(labels, view, pose, 1.15 * size_m, TAKEN)
    for _ in range(MOST_TRIES):
        seeds = cv2.erode(untried * (labels < UNCOLOURED), np.ones((3, 3), np.uint8))
        best = _best_fit(labels, seeds, view, size_m)
        if best is None:
            return
        colour, foot, fit, hidden = best
        # At the near end of a flush row, a cube shows too few edges for a column to be read.
        evident = fit > 0.9 and hidden <= 0.05 and _at(projection.zones, view, foot[:3]) == PAPER
        pile = _pile(image, projection, look, foot, layout, evident)
        # The edges of a half-hidden cube mislead, so there the fit of its colour stands.
        misled = hidden > 0.2 and pile and math.dist(pile[0].pose[:2], foot[:2]) > 0.15 * size_m
        if misled or (hidden > 0.05 and not pile):
            pile = [Stray(COLOURS[colour], Pose(*foot.tolist()))]
        poses.fill(untried, view, Pose(*foot), 0.8 * size_m, 0)
        for stray in pile:
            poses.fill(labels, view, stray.pose, 1.15 * size_m, TAKEN)
            yield stray._replace(pose=_facing_the_arm(stray.pose))


def _clarity(
    cubes: Sequence[tuple[str, Pose]], labels: np.ndarray, view: CameraPose, cube_m: float
) -> list[float]:
    """For each cube, the share of it that shows in its colour, less what spills out around it."""
    owners = np.full(labels.shape, -1, np.int16)
    for index in np.argsort([-math.dist(pose[:3], view.position) for _, pose in cubes]).tolist():
        poses.fill(owners, view, cubes[index][1], cube_m, index)
    clarity = []
    for index, (colour, pose) in enumerate(cubes):
        around, own = np.zeros_like(labels), labels == COLOURS.index(colour)
        poses.fill(around, view, pose, 1.4 * cube_m, 1)
        spilt = (labels < UNCOLOURED) & (owners < 0) & (around > 0)
        clarity.append(((own & (owners == index)).sum() - spilt.sum()) / max(around.sum(), 1))
    return clarity


def _skip_covered_markers(untried: np.ndarray, picture: np.ndarray, view: CameraPose) -> None:
    """A cube is too small to hide a whole marker, so what does is a card, whatever its colour."""
    across = np.linspace(-0.38, 0.38, 7) * mat.MARKER_M
    for x, y in mat.MARKER_CENTRES.values():
        samples = _at(picture, view, np.array(list(product(x + across, y + across, [0.0]))))
        plain = np.ptp(samples, axis=0).max() < 0.15 * WHITE
        if plain or np.mean(np.ptp(samples, axis=1) > 0.1 * WHITE) > 0.95:
            around = np.pad(mat.square(x, y, mat.MARKER_M + 2 * NEAR_MARKER_M), ((0, 0), (0, 1)))
            cv2.fillConvexPoly(untried, view.project(around).round().astype(np.int32), 0)


def _at(picture: np.ndarray, view: CameraPose, points: np.ndarray) -> np.ndarray:
    pixels = view.project(points).round().astype(int).clip(0, np.subtract(view.intrinsics.size, 1))
    return picture[pixels[..., 1], pixels[..., 0]]


def _best_fit(
    labels: np.ndarray, seeds: np.ndarray, view: CameraPose, cube_m: float
) -> tuple[int, np.ndarray, float, float] | None:
    """The best colour and pose, its fit (at most 1), and the share that known cubes hide."""
    # The centre of a half-hidden cube may lie behind a known one.
    visible = np.where(seeds > 0, labels, np.uint8(UNCOLOURED))
    seeded = np.where(labels == TAKEN, cv2.erode(visible, np.ones((13, 13), np.uint8)), visible)
    rows, columns = np.nonzero(seeded < UNCOLOURED)
    centres = view.on_plane(np.stack([columns, rows], axis=1), cube_m / 2)
    near = np.flatnonzero((centres[:, 0] > NEAREST_M) & (np.hypot(*centres.T[:2]) < FURTHEST_M))
    if not len(near):
        return None
    near = near[:: len(near) // MOST_SEEDS + 1]
    colours = np.repeat(seeded[rows[near], columns[near]], len(YAWS))
    tried = np.c_[np.repeat(centres[near], len(YAWS), axis=0), np.tile(YAWS, len(near))]
    fits, hidden = _fits(labels, view, colours, tried, cube_m)
    best = fits.argmax()
    return (int(colours[best]), tried[best], fits[best], hidden[best]) if fits[best] > 0.4 else None


def _fits(
    labels: np.ndarray, view: CameraPose, colours: np.ndarray, tried: np.ndarray, cube_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """How well cubes at poses (n, 4) explain the labels, and what share known cubes hide."""
    inside = _at(labels, view, poses.placed(INSIDE, tried, cube_m))
    feet = poses.placed(FOOT, tried, cube_m)
    own, taken = (inside == colours[:, None]).mean(axis=1), (inside == TAKEN).mean(axis=1)
    in_front = ((feet - tried[:, None, :3]) * (view.position - feet))[..., :2].sum(axis=2) > 0
    spills = ((_at(labels, view, feet) < UNCOLOURED) & in_front).sum(axis=1) / in_front.sum(axis=1)
    bare = (inside == UNCOLOURED).mean(axis=1)
    foreign = 1 - own - taken - bare  # other colours: a cube on top, or the fit is too far back
    fits = 0.6 + 0.4 * own + 0.2 * taken - 0.15 * foreign - 1.5 * bare - 1.2 * spills
    return np.where(own > 0.2, fits, 0.0), taken


def _pile(
    image: np.ndarray,
    projection: ProjectedMat,
    look: BalancedImage,
    foot: np.ndarray,
    layout: Layout,
    evident: bool,
) -> list[Stray]:
    """The cubes that stand at a place, bottom first, read as a stack on a slot would be."""
    rough = foot + np.arange(layout.height)[None, :, None] * (0, 0, layout.cube_m, 0)
    column = read_columns(look, frames_of(projection.small_view, rough, layout.cube_m))
    rough[..., :3] = projection.small_view.on_plane(column.pixels, rough[..., 2:3])
    # Cubes that fell in a line towards the camera look piled too, but less neatly, and show lids.
    cues, offsets = column.cues, np.linalg.norm(rough[..., :2] - rough[:, :1, :2], axis=2)
    lids = (cues[..., Cue.LID_COLOURED] > 0.7) & (cues[..., Cue.LID_LIT] > 1.08)
    piled = (offsets < NEAT_WIDTHS * layout.cube_m) & ~np.pad(lids[:, :-1], ((0, 0), (1, 0)))
    neat = np.logical_and.accumulate(column.present & piled, axis=1)
    neat[0, 0] |= evident and column.colours[0, 0] >= 0
    measured = poses.measure(image, projection.view, rough, neat, layout.cube_m)[0]
    return [Stray(COLOURS[c], pose) for c, pose in zip(column.colours[0], measured, strict=False)]


def _facing_the_arm(pose: Pose) -> Pose:
    bearing = math.atan2(pose.y, pose.x)
    return pose._replace(yaw=bearing + math.remainder(pose.yaw - bearing, math.pi / 2))
