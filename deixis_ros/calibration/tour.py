"""Showing the camera a tag on the hand: small turns for each joint's direction, then many poses.

Until the directions are known, one joint at a time turns by a few degrees, from a pose that the
camera has seen to be clear of the table either way. Each later stage goes lower, by a better fit.
"""

import math
from collections.abc import Iterable
from itertools import cycle, product

import numpy as np

from deixis_ros.arm.feetech.controller import ServoController
from deixis_ros.arm.model import OutOfReachError, Vector
from deixis_ros.arm.settings import TICK_RAD, ArmSettings, Encoders
from deixis_ros.arm.so101.kinematics import JAW, JOINTS, ROLL, inverse_kinematics
from deixis_ros.arm.trajectories import time_parameterize
from deixis_ros.calibration.camera import Picture, delayed, measure_lag
from deixis_ros.calibration.hand_eye import MisfitError, Pinch, Sighting, locate_tag
from deixis_ros.vision import mat
from deixis_ros.vision.camera_calibration import find_markers
from deixis_ros.vision.hand_tag import TAG_ID
from deixis_ros.vision.tracking import MatTracker
from deixis_ros.world.layout import Layout

NUDGE_RAD_S, TOUR_RAD_S = 0.35, 0.7
NUDGES_RAD = (0.1, 0.1, 0.1, 0.15, 0.3)  # to either side; none moves the fingers by over 35 mm
MIN_TAG_HEIGHT_M = 0.17  # the fingertips hang up to 0.12 m below a tag on a wrist camera
MIN_TAG_RADIUS_M = 0.15  # nearer to the base, the arm could fold onto itself
MIN_NUDGE_M = 0.004
MAX_ROLL_FROM_PINCH_RAD = math.radians(45)
# Which way a positive turn of each joint moves a tag on the upper side of the hand.
POSITIVE_WAYS = ((0, -1, 0), (0.3, 0, -0.95), (0, 0, -1), (-0.5, 0, -0.85), (0, 1, 0))

# Stages of (radius m, height m, pitch deg), each visited at every bearing.
HIGH = ((0.23, 0.15, 45), (0.28, 0.13, 30))
LOW = ((0.24, 0.09, 60), (0.20, 0.04, 70), (0.28, 0.04, 35), (0.24, 0.04, 50))
BEARINGS_RAD = (-0.6, -0.2, 0.2, 0.6)
ROLLS_RAD = (0.0, 0.5, -0.5)
MIN_SEEN = 0.5  # of a stage's poses


class Tour:
    """Keeps `sightings` in ticks, so that they outlast every change of the calibration."""

    def __init__(self, controller: ServoController, picture: Picture, tracker: MatTracker) -> None:
        self._controller, self._picture = controller, picture
        if (view := tracker.locate(picture())) is None:
            raise MisfitError("the camera does not see the mat; check its aim and the light")
        self.view = view
        self._encoders = controller.driver.encoders
        self.sightings: list[Sighting] = []

    def start_fault(self, pinch: Pinch) -> str:
        """Why it would be unsafe or useless to begin from the present pose, or nothing."""
        if (sighting := self._look()) is None:
            return "the camera does not see the tag"
        x, y, z = locate_tag(sighting.tag_px, self.view)[0]
        if z < MIN_TAG_HEIGHT_M:
            return f"the tag is {100 * z:.0f} cm above the mat, and must be higher"
        if x < MIN_TAG_RADIUS_M or abs(y) > x / 2:
            return "the hand is not above the middle slots"
        if abs(sighting.ticks - pinch.ticks)[ROLL] * TICK_RAD > MAX_ROLL_FROM_PINCH_RAD:
            return "the hand is not turned as it was on the cube"
        return ""

    def find_signs(self) -> dict[str, int]:
        """Turn each joint a little both ways, and see which way the tag goes."""
        start, signs = self._controller.goal, {}
        # A lagging stream would show the hand in mid-move.
        nudged = start + NUDGES_RAD[0] * np.eye(len(JOINTS))[0]
        lag_s = measure_lag(self._picture, lambda: self._move(nudged))
        self._picture = delayed(self._picture, lag_s or 0.0)
        for index, name in enumerate(JOINTS[:JAW]):
            places: dict[int, Vector] = {}
            for side in (-1, 1, 0):  # the start stands in for a side where the tag is out of view
                self._move(start + side * NUDGES_RAD[index] * np.eye(len(JOINTS))[index])
                if len(places) < 2 and (sighting := self._look() or self._look()):
                    self.sightings.append(sighting)
                    places[side] = locate_tag(sighting.tag_px, self.view)[0]
            if len(places) < 2:
                raise MisfitError(f"the camera lost the tag as {name} turned; check the light")
            moved_m = float((places[max(places)] - places[min(places)]) @ POSITIVE_WAYS[index])
            if abs(moved_m) < MIN_NUDGE_M:
                raise MisfitError(
                    f"the tag hardly moved as {name} turned. Check that it is on the hand's upper "
                    "side, that the horn is screwed on, and that the ids run from the base on"
                )
            signs[name] = int(self._encoders.signs[index] * np.sign(moved_m))
        return signs

    def visit(self, arm: ArmSettings, cube_m: float, stage: Iterable[tuple[float, ...]]) -> None:
        """Go through a stage's poses by this calibration, and keep what the camera sees."""
        before, rolls = len(self.sightings), cycle(ROLLS_RAD)
        poses = list(product(enumerate(stage), BEARINGS_RAD))
        for (row, (radius_m, z_m, pitch_deg)), bearing in poses:
            bearing *= (-1) ** row  # to and fro, which also averages out the pan's play
            point = radius_m * math.cos(bearing), radius_m * math.sin(bearing), z_m
            try:
                joints = inverse_kinematics(point - arm.base_m, cube_m, 0, math.radians(pitch_deg))
            except OutOfReachError:
                continue
            joints[ROLL] += next(rolls)
            self._go(arm, joints)
            if sighting := self._look():
                self.sightings.append(sighting)
        if (seen := len(self.sightings) - before) < MIN_SEEN * len(poses):
            raise MisfitError(
                f"the camera saw the tag in only {seen} of {len(poses)} poses; tape it flat on "
                "the side of the hand that faces the camera, and light it without glare"
            )

    def rest(self, arm: ArmSettings, layout: Layout) -> None:
        self._go(arm, inverse_kinematics(layout.shown[:3] - arm.base_m, layout.cube_m))

    def give_way(self) -> None:
        if self._controller.enabled:
            self._controller.give_way()

    def _go(self, arm: ArmSettings, joints_rad: Vector) -> None:
        """To these angles of another calibration than the driver's. The jaw stays as it is."""
        goal = self._encoders.radians(Encoders(arm).ticks(joints_rad))
        goal[JAW] = self._controller.goal[JAW]
        self._move(goal, TOUR_RAD_S)

    def _move(self, goal_rad: Vector, speed_rad_s: float = NUDGE_RAD_S) -> None:
        controller, model = self._controller, self._controller.driver.settings.model
        corners = np.array([controller.goal, goal_rad.clip(model.lower_rad, model.upper_rad)])
        controller.follow(time_parameterize(corners, np.full(len(JOINTS), speed_rad_s)), 1.0)

    def _look(self) -> Sighting | None:
        markers = find_markers(self._picture(), {TAG_ID, *mat.MARKER_CENTRES})
        if (tag_px := markers.pop(TAG_ID, None)) is None:
            return None
        return Sighting(self._encoders.ticks(self._controller.read().joints_rad), tag_px, markers)
