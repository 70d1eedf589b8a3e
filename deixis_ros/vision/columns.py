"""Reading columns of cubes, from the bottom up.

Colour alone cannot tell a red cube from a red mug behind a shorter stack, or from a red gripper.
So every cell that has a cube's colour is measured for several cues, and each possible height gets
a score in log-odds: the cues of all its cubes' sides, plus those of its top cube's lid. A cube is
looked for near the one below, so a leaning stack is followed, and none can float.
"""

from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled_with_allocation
from deixis_ros.vision.colours import Bgr, contrast, likeliest, strangeness, tint
from deixis_ros.vision.cues import Cue, weigh
from deixis_ros.vision.faces import (
    FAR,
    NEAR,
    REACH,
    UNKNOWN,
    BalancedImage,
    CubeFrame,
    Index,
    align_across,
    align_up,
    find_held,
    find_rim,
    patch,
)

CUE_COUNT = len(Cue)
LEAST_LIKENESS, PLAINLY_SEEN = 0.22, 0.3
LID_BRIGHTER = 1.1
FOLLOW = 0.7  # a cube is expected between the one below and its own cell


class Columns(NamedTuple):
    """Arrays over [column, level]."""

    colours: np.ndarray  # indices into COLOURS; -1 from the first cell that has none
    pixels: np.ndarray  # where the cubes' centres were found
    cues: np.ndarray  # and [Cue]; NaN where one cannot be measured
    scores: np.ndarray  # over [column, height], with 0 for an empty column

    @property
    def heights(self) -> np.ndarray:
        return self.scores.argmax(axis=1)

    @property
    def present(self) -> np.ndarray:
        return np.arange(self.colours.shape[1]) < self.heights[:, None]

    @property
    def margins(self) -> np.ndarray:
        """By how much each column's best height leads; 0 if something hides a part of it."""
        ranked, heights = np.sort(self.scores, axis=1), self.heights
        lids = self.cues[np.arange(len(heights)), heights - 1, Cue.LID_COLOURED]
        hidden = (self.present & (self.cues[..., Cue.COLOURED] < PLAINLY_SEEN)).any(axis=1)
        hidden |= (heights > 0) & (lids < PLAINLY_SEEN)
        return np.where(hidden, 0.0, ranked[:, -1] - ranked[:, -2])


def read_columns(look: BalancedImage, frames: np.ndarray, hand: int = -1) -> Columns:
    """Read cells with frames (columns, levels, 4, 2). Column `hand` is one cube in the air."""
    colours, shifts, cues = _measure(look, frames, hand)
    pixels = (
        frames[:, :, 0] + 2 * shifts[..., :1] * frames[:, :, 1] + shifts[..., 1:] * frames[:, :, 3]
    )
    scores = np.zeros((len(frames), frames.shape[1] + 1))
    scores[:, 1:] = np.where(colours < 0, -np.inf, weigh(cues, hand))
    return Columns(colours, pixels, cues, scores)


@compiled_with_allocation
def _measure(
    look: BalancedImage, frames: np.ndarray, hand: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, levels = frames.shape[:2]
    colours, shifts = np.full((count, levels), -1), np.zeros((count, levels, 2))
    cues = np.full((count, levels, CUE_COUNT), np.nan)
    for column in range(count):
        frame, below_colour = frames[column, 0], np.int64(-1)
        below = find_held(look, frame) if column == hand else CubeFrame(frame, 0.0, 0.0)
        for level in range(1 if column == hand else levels):
            found, reach = cues[column, level], 1 if column == hand else REACH - 2 * (level > 0)
            cube, colour = _locate(look, frames[column, level], below, below_colour, reach, found)
            if found[Cue.COLOURED] < LEAST_LIKENESS:
                break
            if colour == below_colour:
                if _shows_its_lid(look.picture, below, cues[column, level - 1]):
                    break  # this cube lies on the table behind it
                found[Cue.UNLIKE_BELOW] = contrast(
                    _upper(look.picture, cube), _upper(look.picture, below)
                )
            elif level > 0:
                found[Cue.LID_BELOW] = cues[column, level - 1, Cue.LID_COLOURED]
            _sides(look, cube, colour, found)
            _against_background(look, cube, found)
            _lid(look, cube, colour, found)
            colours[column, level], below, below_colour = colour, cube, np.int64(colour)
            shifts[column, level, 0], shifts[column, level, 1] = cube.across, cube.up
    return colours, shifts, cues


@compiled_with_allocation
def _locate(
    look: BalancedImage,
    frame: np.ndarray,
    below: CubeFrame,
    below_colour: Index,
    reach: int,
    cues: np.ndarray,
) -> tuple[CubeFrame, int]:
    """The likeliest cube on top of another, and its colour."""
    follow = FOLLOW if below_colour >= 0 else 1.0
    cube = CubeFrame(frame, follow * below.across, follow * below.up)
    colour = likeliest(look.palette, patch(look.picture, cube, -0.4, 0.4, -0.1, 0.2, NEAR))
    cube = align_across(look, cube, colour, reach)[0]
    # On its own colour a cube shows no lower edge, and must not slide down onto the lid below.
    continues = colour == below_colour
    cube, alike, foot, inside = align_up(look, cube, colour, 0 if continues else reach - 1)
    cube, left, right = align_across(look, cube, colour, np.int64(1))
    cues[Cue.COLOURED], cues[Cue.CROSSED] = alike, inside
    cues[Cue.FOOT] = np.nan if continues else foot
    cues[Cue.FAINTER_EDGE], cues[Cue.CLEARER_EDGE] = min(left, right), max(left, right)
    cues[Cue.SHIFTED] = np.hypot(cube.across - below.across, 1.5 * (cube.up - below.up))
    return cube, colour


@compiled_with_allocation
def _sides(look: BalancedImage, cube: CubeFrame, colour: int, cues: np.ndarray) -> None:
    picture = look.picture
    upper, low_edge, beside = _upper(picture, cube), np.inf, np.inf
    for side in (-1.0, 1.0):
        within = patch(picture, cube, 0.75 * side, 0.75 * side, -0.38, -0.1, NEAR)
        beyond = patch(picture, cube, 1.25 * side, 1.25 * side, -0.38, -0.1, NEAR)
        low_edge = min(low_edge, contrast(within, beyond))
        beside = min(
            beside, tint(upper, patch(picture, cube, 1.3 * side, 1.3 * side, -0.3, 0.38, NEAR))
        )
    cues[Cue.LOW_EDGE], cues[Cue.TINT_BESIDE] = low_edge, beside
    cues[Cue.UNEVEN] = contrast(upper, _lower(picture, cube))
    cues[Cue.OFF_HUE], cues[Cue.OFF_SATURATION], cues[Cue.OFF_BRIGHTNESS] = strangeness(
        look.palette, colour, upper
    )


@compiled_with_allocation
def _against_background(look: BalancedImage, cube: CubeFrame, cues: np.ndarray) -> None:
    now, before = _upper(look.picture, cube), _upper(look.background, cube)
    if before == UNKNOWN:
        return
    # New light changes what is beside the cell as much as the cell.
    change = contrast(now, before)
    for across in (-1.4, 1.4):
        was = patch(look.background, cube, across, across, 0.15, 0.38, NEAR)
        if was != UNKNOWN:
            gain = max(patch(look.picture, cube, across, across, 0.15, 0.38, NEAR)) / max(was)
            change = min(
                change, contrast(now, (before[0] * gain, before[1] * gain, before[2] * gain))
            )
    cues[Cue.NEW_SHADE], cues[Cue.NEW_TINT] = change, tint(now, before)
    before = _lower(look.background, cube)
    if before != UNKNOWN:
        cues[Cue.NEW_LOW_TINT] = tint(_lower(look.picture, cube), before)


@compiled_with_allocation
def _lid(look: BalancedImage, cube: CubeFrame, colour: int, cues: np.ndarray) -> None:
    rim, cues[Cue.RIM], cues[Cue.LID_COLOURED] = find_rim(look, cube, colour, np.int64(REACH - 1))
    lid = patch(look.picture, cube, -0.5, 0.5, rim - 0.17, rim - 0.12, FAR)
    side = patch(look.picture, cube, -0.6, 0.6, 0.0, 0.25, NEAR)
    cues[Cue.RIM_SHIFTED] = abs(rim - 0.5)
    cues[Cue.LID_LIT], cues[Cue.LID_TINTED] = max(lid) / max(side), tint(lid, side)
    cues[Cue.TINT_BEYOND] = tint(
        lid, patch(look.picture, cube, -0.5, 0.5, rim + 0.12, rim + 0.2, FAR)
    )
    before = patch(look.background, cube, -0.5, 0.5, rim - 0.17, rim - 0.12, FAR)
    if before != UNKNOWN:
        cues[Cue.NEW_LID] = contrast(lid, before)


@compiled_with_allocation
def _shows_its_lid(picture: np.ndarray, cube: CubeFrame, cues: np.ndarray) -> bool:
    """Against its own colour, a lid is a band that is brighter than what is below and beyond it."""
    if cues[Cue.RIM_SHIFTED] > 0.15:
        return False
    brighter = 0
    for across in (-0.65, -0.35, 0.0, 0.35, 0.65):
        left, right = across - 0.1, across + 0.1
        side = max(patch(picture, cube, left, right, 0.0, 0.35, NEAR))
        lid = max(patch(picture, cube, left, right, 0.33, 0.38, FAR))
        beyond = max(patch(picture, cube, left, right, 0.58, 0.68, FAR))
        brighter += lid > LID_BRIGHTER * max(side, beyond)
    return brighter >= 3


@compiled_with_allocation
def _upper(picture: np.ndarray, cube: CubeFrame) -> Bgr:
    """The part of the sides that the lid of the cube below never reaches."""
    return patch(picture, cube, -0.6, 0.6, 0.15, 0.38, NEAR)


@compiled_with_allocation
def _lower(picture: np.ndarray, cube: CubeFrame) -> Bgr:
    return patch(picture, cube, -0.6, 0.6, -0.35, -0.12, NEAR)
