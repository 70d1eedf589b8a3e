"""Logs the simulator's ground truth at each frame, and injects disturbances."""

import itertools
import json
import math
import random
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from deixis_ros.sim import meddling
from deixis_ros.sim.faults import injected
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.scene import Scene

TROUBLES = ("slip", "nudge", "topple", "hand-in-view", "camera-out", "unplug")
OUTAGE_S = 3.0
OUTAGE_FRAMES = 9  # as many as are asked for in that time; counted, so that a seed gives one run
NUDGE_M = (0.005, 0.025)
ON_SLOT_WIDTHS = 0.6  # further off than this, a cube on a slot would be a wrong reading


class TruthLog:
    """Its notes, one JSON object a line, are for scoring a finished run. No node reads them."""

    def __init__(self, rig: VirtualRig, notes: Path, seed: int) -> None:
        self._rig, self._notes, self._random = rig, notes, random.Random(seed)
        self._start = self._last = rig.table.scene()
        self._troubles = itertools.cycle(TROUBLES)
        self._next, self._moves, self._answered = next(self._troubles), 0, 0
        self._frames_out = 0
        self._outage, self._outage_lock = ExitStack(), threading.Lock()

    def __enter__(self) -> "TruthLog":
        return self

    def __exit__(self, *_: object) -> None:
        self._end_outage()

    def before_frame(self, frame_id: int) -> None:
        self._frames_out -= 1
        if self._frames_out == 0:
            self._end_outage()
        scene, _ = self._truth()
        self._moves += 0 if scene == self._last else 1 + (bool(scene.held) == bool(self._last.held))
        every = self._rig.profile.simulator.trouble_every
        if every and self._moves >= every and (disturb := self._disturbance(self._next, scene)):
            disturb()
            self._note(trouble=self._next)
            self._next, self._moves = next(self._troubles), self._moves - every
        self._last, strays = self._truth()
        self._note(frame=frame_id, scene=str(self._last), strays=strays)

    def hear(self, request: str, requests: int) -> None:
        """Answer each request for help once, by laying out the first scene again."""
        if request and requests > self._answered:
            meddling.rearrange(self._rig, self._start)
            self._last, self._answered = self._start, requests
            self._note(helped=request)

    def _end_outage(self) -> None:
        with self._outage_lock:
            self._outage.close()

    def _disturbance(self, trouble: str, scene: Scene) -> Callable[[], None] | None:
        """None if this trouble cannot happen to this scene."""
        rig, rng = self._rig, self._random
        towards_rad, far_m = rng.uniform(0, math.tau), rng.uniform(*NUDGE_M)
        slots = [slot for slot, high in enumerate(scene.heights) if high > (trouble == "topple")]
        if trouble == "slip":
            return (lambda: meddling.slip(rig)) if scene.held else None
        if trouble == "nudge" and slots:
            shift = far_m * math.cos(towards_rad), far_m * math.sin(towards_rad)
            return lambda: meddling.nudge(rig, rng.choice(slots), *shift, rng.uniform(-0.5, 0.5))
        if trouble == "topple" and slots:
            return lambda: meddling.topple(rig, rng.choice(slots), towards_rad)
        return None if trouble in ("nudge", "topple") else lambda: self._begin_outage(trouble)

    def _begin_outage(self, fault: str) -> None:
        with self._outage_lock:
            self._outage.enter_context(injected(self._rig, fault))
        if fault == "unplug":  # no frame is asked for until the bus is back
            timer = threading.Timer(OUTAGE_S, self._end_outage)
            timer.daemon = True
            timer.start()
        else:
            self._frames_out = OUTAGE_FRAMES

    def _truth(self) -> tuple[Scene, int]:
        with self._rig.lock:
            table = self._rig.table
            scene = table.scene(ON_SLOT_WIDTHS * table.layout.cube_m)
            return scene, len(table.cubes) - len(scene.cubes)

    def _note(self, **fields: Any) -> None:
        with suppress(OSError), self._notes.open("a") as notes:  # a full disk only pauses a run
            print(json.dumps(fields), file=notes)
