"""From a picture to a reading: the scene, how sure it is and, if it is not, why."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.vision import poses, strays, survey
from deixis_ros.vision.camera_calibration import MatTracker
from deixis_ros.vision.colours import palette_of
from deixis_ros.vision.columns import Columns, read_columns
from deixis_ros.vision.faces import BalancedImage
from deixis_ros.vision.pictures import read_picture
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.survey import Areas, ProjectedMat
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import COLOURS, Scene

OLDEST_S = 2.0
DARKEST = 35  # the paper's grey level
SURE_MARGIN = 2.0  # in log-odds, between the best height of a column and the next best
GRIP_EVIDENCE = 8.0
SETTLES_S = 10.0  # a change behind the stacks that lasts this long is furniture, not a hand
BUMP_CUBES = 0.15  # a picture that has shifted by this many cubes needs a new background
# The area, in faces of a cube, from which a finding counts:
LOOSE_AREA, ON_MAT_AREA, IN_AIR_AREA = 0.08, 0.4, 4.5


class StackReading(NamedTuple):
    """A reading without poses, and what is needed to add them."""

    reading: Reading
    of_stacks: Reading  # before the check for intrusions
    look: BalancedImage
    columns: Columns  # the last is the hand
    areas: Areas


class SceneReader:
    """Reads one camera's pictures in order. It follows bumps, light and the background."""

    def __init__(self, settings: CameraSettings, layout: Layout) -> None:
        self.layout = layout
        self._palette = palette_of(settings.colours)
        self._tracker = MatTracker(settings.lens)
        self._projection: ProjectedMat | None = None
        self._background = np.zeros((0, 0, 3), np.uint8)
        self._previous = np.zeros(0, np.uint8)
        self._changed_at_s = math.inf
        if settings.empty_scene:
            empty = read_picture(settings.empty_scene)
            if (projection := self.project_mat(empty)) and projection.sees_every_cell():
                self._background = projection.balanced(empty)

    def read(
        self,
        image: np.ndarray,
        *,
        age_s: float = 0.0,
        cubes: Sequence[str] | None = None,
        gripping: bool | None = None,
        expected: Sequence[Scene] = (),
    ) -> Reading:
        """See `Detector.read`. `gripping` tips the balance when the arm has a cube's colour."""
        blank = Reading(self.layout, Scene(((),) * self.layout.slots))
        frozen, self._previous = np.array_equal(image, self._previous), image.copy()
        if age_s > OLDEST_S:
            return blank.doubting(Doubt.STALE, f"the newest picture is {age_s:.0f} s old")
        projection = self.project_mat(image)
        if np.percentile(image[::16, ::16], 95) < DARKEST:
            return blank.doubting(Doubt.DARK, "the picture is too dark: turn on a light")
        if frozen:
            return blank.doubting(Doubt.FROZEN, "the camera keeps sending the same picture")
        if projection is None:
            reason = "too few of the mat's markers show: uncover them, or aim the camera at the mat"
            return blank.doubting(Doubt.NO_MAT, reason)
        if not projection.sees_every_cell():
            reason = "some slots or the resting hand are out of view: move the camera back"
            return blank._replace(view=projection.view).doubting(Doubt.NO_MAT, reason)

        stacks = self.read_stacks(image, projection, gripping)
        reading = _with_strays_and_count(
            image, projection, stacks, _with_poses(image, projection, stacks), cubes
        )
        self._follow_background(projection, stacks, reading)
        return reading

    def project_mat(self, image: np.ndarray) -> ProjectedMat | None:
        """Find the camera from the mat's markers."""
        view, old = self._tracker.locate(image), self._projection
        if view is None:
            return None
        if old is None or view is not old.view:
            self._projection = new = ProjectedMat(view, self.layout)
            shift_px = np.abs(new.frames - old.frames).max() if old else math.inf
            if shift_px > BUMP_CUBES * new.cube_px or self._background.shape[1] != new.size[0]:
                self._background = np.zeros((*new.size[::-1], 3), np.uint8)
        return self._projection

    def read_stacks(
        self, image: np.ndarray, projection: ProjectedMat, gripping: bool | None = None
    ) -> StackReading:
        """The quick part of `read`: the scene, once the camera's place is known."""
        look = BalancedImage(projection.balanced(image), self._background, self._palette)
        columns = read_columns(look, projection.frames, hand=self.layout.slots)
        if gripping is not None:
            columns.scores[-1, 1] += GRIP_EVIDENCE if gripping else -GRIP_EVIDENCE
        heights, present, margins = columns.heights, columns.present, columns.margins
        *columns_seen, held = (
            tuple(COLOURS[colour] for colour in colours[:height])
            for colours, height in zip(columns.colours.tolist(), heights, strict=True)
        )
        scene = Scene(tuple(columns_seen), held[0] if held else None)
        reading = Reading(
            self.layout, scene, 1 / (1 + math.exp(-margins.min())), view=projection.view
        )
        if margins.min() < SURE_MARGIN:
            slot = margins.argmin()
            place = f"the stack on slot {slot}" if slot < self.layout.slots else "the gripper"
            reading = reading.doubting(Doubt.AMBIGUOUS, f"{place} is partly hidden or hard to see")
        elif heights.max() > self.layout.height:
            reason = f"slot {heights.argmax()} holds over {self.layout.height} cubes: take one off"
            reading = reading.doubting(Doubt.COUNT, reason)

        zones = projection.zones.copy()
        survey.cover(zones, projection.frames[present], columns.pixels[present], 0.15)
        areas = projection.unexplained(look, zones)
        return StackReading(_doubt_intrusions(reading, areas), reading, look, columns, areas)

    def _follow_background(
        self, projection: ProjectedMat, stacks: StackReading, reading: Reading
    ) -> None:
        """Learn what is behind the cubes from pictures that were understood."""
        now_s = time.monotonic()
        changed = stacks.areas.in_air > IN_AIR_AREA
        self._changed_at_s = min(self._changed_at_s, now_s) if changed else math.inf
        if now_s - self._changed_at_s > SETTLES_S:
            self._background[projection.zones == survey.AIR] = 0
        if reading.sure:
            bare, present = np.ones_like(projection.zones), stacks.columns.present
            survey.cover(bare, projection.frames[present], stacks.columns.pixels[present], 0.4)
            cv2.copyTo(stacks.look.picture, bare, self._background)


def _doubt_intrusions(reading: Reading, areas: Areas) -> Reading:
    """The reading, in doubt if anything but the cubes that it lists is about."""
    if areas.on_mat > ON_MAT_AREA or areas.loose_on_paper > ON_MAT_AREA:
        return reading.doubting(Doubt.HAND, "a hand or some other thing is over the mat")
    if areas.in_air > IN_AIR_AREA:
        return reading.doubting(Doubt.HAND, "a hand or some other thing is near the stacks")
    return reading


def _with_poses(image: np.ndarray, projection: ProjectedMat, stacks: StackReading) -> Reading:
    reading, view = stacks.of_stacks, projection.small_view
    pixels, rough = stacks.columns.pixels, projection.cells[:-1].copy()
    rough[..., :3] = view.on_plane(pixels[:-1], rough[..., 2:3])
    stacked = poses.measure(
        image, projection.view, rough, stacks.columns.present[:-1], reading.layout.cube_m
    )
    ray, shown = view.rays(pixels[-1, 0]), reading.layout.shown
    x, y, z = (view.position + ray * (shown.x - view.position[0]) / ray[0]).tolist()
    held = Pose(x, y, z, shown.yaw) if reading.scene.held else None
    return reading._replace(poses=stacked, held_pose=held)


def _with_strays_and_count(
    image: np.ndarray,
    projection: ProjectedMat,
    stacks: StackReading,
    reading: Reading,
    cubes: Sequence[str] | None,
) -> Reading:
    """The reading once strays have been looked for, if anything hints at one."""
    areas, seen = stacks.areas, Counter(reading.scene.cubes)
    wanted = seen if cubes is None else Counter(cubes)
    loose = areas.loose_on_paper + areas.loose_on_markers > LOOSE_AREA
    if loose or wanted - seen or strays.displaced(reading):
        reading = strays.with_strays(image, projection, stacks.look, reading, bool(wanted - seen))

    if reading.strays:
        zones = projection.zones.copy()
        for _, pose in reading.cubes:
            poses.fill(
                zones, projection.small_view, pose, 1.4 * reading.layout.cube_m, survey.ELSEWHERE
            )
        # In a heap, some cubes show too little of themselves to be found.
        areas = projection.unexplained(stacks.look, zones)._replace(loose_on_paper=0.0)
        colours = ", ".join(stray.colour for stray in reading.strays)
        reading = reading.doubting(Doubt.STRAY, f"not every cube is on a slot: {colours}")
    elif reading.sure and seen != wanted:
        advice = [f"put {n} {colour} back on a slot" for colour, n in (wanted - seen).items()]
        advice += [f"take {n} {colour} away" for colour, n in (seen - wanted).items()]
        reading = reading.doubting(Doubt.COUNT, f"the cubes do not add up: {', '.join(advice)}")
    return _doubt_intrusions(reading, areas)
