"""From a picture to a reading: the scene, how sure it is and, if it is not, why."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.vision import columns, doubts, placement
from deixis_ros.vision.colours import ColourModel
from deixis_ros.vision.columns import Candidate, Column, Judge, cube_at
from deixis_ros.vision.doubts import Findings
from deixis_ros.vision.fitting import ON_SLOT
from deixis_ros.vision.pictures import read_picture
from deixis_ros.vision.projection import AIR, STRIDE, ProjectedMat
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.strays import find_strays
from deixis_ros.vision.survey import MatSurvey
from deixis_ros.vision.tracking import MatTracker
from deixis_ros.vision.wireframe import CLEAR, View
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene

OLDEST_S = 2.0
DARKEST = 35  # the paper's grey level
GRIP_EVIDENCE = 3.0  # in log-odds
SETTLES_S = 10.0  # a change behind the stacks that lasts this long is furniture, not a hand
BUMP_CUBES = 0.15  # a picture that has shifted by this many cubes needs a new background
OFF_SLOT_WIDTHS = 0.48  # a stack whose foot is further than this from its slot has strayed


class _Placed(NamedTuple):
    """The camera's pose, and why the mat cannot be read from there, if it cannot."""

    projection: ProjectedMat
    fault: str


class SceneReader:
    """Reads one camera's pictures in order. It follows bumps, light and the background."""

    def __init__(
        self, settings: CameraSettings, layout: Layout, judge: Judge = columns.judge_by_features
    ) -> None:
        self.layout = layout
        self._colours, self._judge = ColourModel(settings), judge
        self._tracker = MatTracker(settings.lens)
        self._placed: _Placed | None = None
        self._background = self._previous = np.zeros((0, 0, 3), np.uint8)
        self._changed_at_s = math.inf
        if settings.empty_scene:
            empty = read_picture(settings.empty_scene)
            if (placed := self._locate(empty)) and not placed.fault:
                self._background = placed.projection.balanced(empty)

    def read(
        self,
        image: np.ndarray,
        *,
        age_s: float = 0.0,
        cubes: Sequence[str] | None = None,
        gripping: bool | None = None,
        expected: Sequence[Scene] = (),
    ) -> Reading:
        """See `Detector.read`."""
        blank = Reading(self.layout, Scene(((),) * self.layout.slots))
        frozen, self._previous = np.array_equal(image[::4], self._previous), image[::4].copy()
        if age_s > OLDEST_S:
            return blank.doubting(Doubt.STALE, f"the newest picture is {age_s:.0f} s old")
        if (image[::16, ::16] >= DARKEST).mean() < 0.05:
            return blank.doubting(Doubt.DARK, "the picture is too dark: turn on a light")
        if frozen:
            return blank.doubting(Doubt.FROZEN, "the camera keeps sending the same picture")
        if (placed := self._locate(image)) is None:
            return blank.doubting(Doubt.NO_MAT, placement.why_no_mat(image))
        blank = blank._replace(view=placed.projection.view)
        if fault := placed.fault or placement.colour_fault(image):
            return blank.doubting(Doubt.NO_MAT, fault)

        picture = placed.projection.balanced(image)
        findings = self._find(picture, placed.projection, len(cubes or ()), gripping, expected)
        reading = doubts.conclude(blank, findings, self._colours, cubes, expected)
        self._follow_background(picture, placed.projection, findings, reading.sure)
        return reading

    def find_stacks(self, image: np.ndarray) -> list[Column]:
        """The cubes on each slot, whatever their colours. Raises if the mat cannot be read."""
        if (placed := self._locate(image)) is None or placed.fault:
            raise DeixisError(placed.fault if placed else placement.why_no_mat(image))
        return self._find(placed.projection.balanced(image), placed.projection, 0, False).stacks

    def _find(
        self,
        picture: np.ndarray,
        projection: ProjectedMat,
        count: int,
        gripping: bool | None,
        expected: Sequence[Scene] = (),
    ) -> Findings:
        """Every cube in a balanced picture. With fewer than `count`, the table is searched too."""
        if self._background.shape != picture.shape:
            self._background = projection.printed_background()
        depth = np.full(picture.shape[:2], CLEAR, np.uint8)
        view = View(picture, self._background, depth, projection.packed)
        prior = 0.0 if gripping is None else GRIP_EVIDENCE * (2 * gripping - 1)
        shown = cube_at(self.layout.shown, self.layout.cube_m)
        hand = columns.read_hand(view, shown, self._judge, prior)
        stacks, piles = self._read_slots(view, projection, expected)
        known = _cubes([hand, *stacks, *piles])
        columns.occlude(view, hand.cubes)
        survey = MatSurvey(projection, view, self._colours.known)
        piles += find_strays(
            view, projection, survey, survey.clues_on_the_mat(), known, self._judge
        )
        known = _cubes([hand, *stacks, *(pile for pile in piles if pile.margin > 0)])
        if any(pile.margin > 0 for pile in piles) or len(known) < count:
            beside = find_strays(
                view, projection, survey, survey.clues_anywhere(), known, self._judge
            )
            piles += [
                pile for pile in beside if self._colours.match(pile.cubes[0].bgr).strangeness < 1
            ]
        return Findings(stacks, hand, piles, survey.areas(), survey.bare)

    def _read_slots(
        self, view: View, projection: ProjectedMat, expected: Sequence[Scene]
    ) -> tuple[list[Column], list[Column]]:
        """The stack on each slot, and those pushed off theirs. Near ones hide far ones."""
        layout, stacks, piles = self.layout, {}, []
        for slot, foot in projection.near_to_far:
            bottom = columns.examine(view, cube_at(foot, layout.cube_m), ON_SLOT)
            hoped = [len(stack) for scene in expected for stack in scene.stacks[slot : slot + 1]]
            # One level more than is allowed, to notice a stack that is too high.
            stacks[slot] = stack = columns.climb(
                view, bottom, layout.height + 1, self._judge, hoped
            )
            columns.occlude(view, stack.cubes)
            off_m = math.dist(stack.cubes[0].pose[:2], foot[:2]) if stack.cubes else 0.0
            if off_m > OFF_SLOT_WIDTHS * layout.cube_m:
                stacks[slot] = stack._replace(cubes=[])
                piles.append(stack._replace(margin=max(stack.margin, 1.0)))
        return [stacks[slot] for slot in sorted(stacks)], piles

    def _locate(self, image: np.ndarray) -> _Placed | None:
        view, old = self._tracker.locate(image), self._placed
        if view is None:
            return None
        if old is None or view is not old.projection.view:
            new = ProjectedMat(view, self.layout)
            self._placed = _Placed(new, placement.pose_fault(new))
            shift_px = np.abs(new.cell_pixels - old.projection.cell_pixels).max() if old else 0.0
            if shift_px > BUMP_CUBES * new.cube_px:
                self._background = self._background[:0]
        return self._placed

    def _follow_background(
        self, picture: np.ndarray, projection: ProjectedMat, findings: Findings, sure: bool
    ) -> None:
        """Learn what is behind the cubes from pictures that were understood."""
        now_s = time.monotonic()
        changed = findings.areas.in_air > doubts.IN_AIR_AREA
        self._changed_at_s = min(self._changed_at_s, now_s) if changed else math.inf
        if now_s - self._changed_at_s > SETTLES_S:
            self._background[_in_pixels(projection.zones) == AIR] = 0
        if sure:
            bare = cv2.erode(findings.bare, np.ones((3, 3), np.uint8))
            cv2.copyTo(picture, _in_pixels(bare), self._background)


def _in_pixels(blocks: np.ndarray) -> np.ndarray:
    wide = cv2.resize(blocks, None, fx=STRIDE, fy=1, interpolation=cv2.INTER_NEAREST)
    return wide.repeat(STRIDE, axis=0)  # three times as fast as resizing both ways


def _cubes(found: Sequence[Column]) -> list[Candidate]:
    return [cube for column in found for cube in column.cubes]
