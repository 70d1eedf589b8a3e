"""How often the detector is right, over rooms that it has been set up in."""

import math
import time
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

import numpy as np

from benchmarks.seeing.rooms import Shot, lowest_stack
from benchmarks.seeing.visits import Visit, set_up
from benchmarks.speed.plain import markers_and_contours
from deixis_ros.errors import DeixisError
from deixis_ros.vision.colour_calibration import check_colours
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene

GRASPABLE_M = 0.005


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    errors_mm: list[float] = field(default_factory=list)  # of the top cubes' positions
    times_ms: list[tuple[float, float]] = field(default_factory=list)  # ours, and the baseline's

    def figures(self) -> dict[str, float]:
        figures: dict[str, float] = dict(sorted(self.counts.items()))
        if self.errors_mm:
            median, high = np.percentile(self.errors_mm, (50, 95)).round(2).tolist()
            figures |= {"position_mm_median": median, "position_mm_95": high}
        if self.times_ms:
            ours, baseline = np.mean(self.times_ms, axis=0).round(2).tolist()
            figures |= {"read_ms": ours, "baseline_ms": baseline}
        return figures


def measure_seeing(visits: Iterable[Visit], jaw: bool = True) -> dict[str, float]:
    """Each shot gets one look. With `jaw` the detector is told whether the gripper feels a cube.

    Only for the counts "in a run" is it told which cubes are in play, and what the run expects.
    """
    score = Score()
    for visit in visits:
        score.counts["rooms"] += 1
        try:
            settings = set_up(visit)
            check_colours(settings.colours)
        except DeixisError:
            score.counts["rooms_refused_at_set_up"] += 1
            continue
        detector, hinted = (build_detector(settings, visit.layout) for _ in range(2))
        for shot in visit.shots:
            gripping, began_s = bool(shot.scene.held) if jaw else None, time.process_time()
            reading = detector.read(shot.image, gripping=gripping)
            read_s = time.process_time()
            score.counts.update(outcomes(shot, reading))
            if shot.trouble in ("", "decoy", "foreign"):
                scenes = expected_in_a_run(shot, settings.colours)
                read = hinted.read(
                    shot.image, cubes=scenes[-1].cubes, gripping=gripping, expected=scenes
                )
                score.counts.update(
                    {
                        f"{key}_in_a_run": count
                        for key, count in outcomes(shot, read).items()
                        if "_" in key
                    }
                )
            if not shot.trouble and len(shot.image) == 480:
                again_s = time.process_time()
                markers_and_contours(shot.image)
                score.times_ms.append(
                    (1e3 * (read_s - began_s), 1e3 * (time.process_time() - again_s))
                )
            if reading.sure and reading.scene == shot.scene and not shot.trouble:
                score.errors_mm += [
                    1000 * math.dist(true[-1][:2], seen[-1][:2])
                    for true, seen in zip(shot.poses, reading.poses, strict=False)
                    if true
                ]
    return score.figures()


def expected_in_a_run(shot: Shot, colours: Container[str]) -> list[Scene]:
    """The worst for a decoy: it is the cube just put, which should be on the stack before it."""
    stacks = [tuple(name for name in stack if name in colours) for stack in shot.scene.stacks]
    scenes = [shot.scene._replace(stacks=tuple(stacks))]
    if shot.trouble == "decoy":
        stacks[lowest_stack(shot.scene)] += (shot.strays[0].colour,)
        scenes.append(shot.scene._replace(stacks=tuple(stacks)))
    return scenes


def outcomes(shot: Shot, reading: Reading) -> dict[str, int]:
    """What a reading adds to each count. A doubting reading is never right."""
    right = reading.sure and reading.scene == shot.scene
    verdicts = {"": True, "_wrong_yet_sure": reading.sure and not right}
    if shot.trouble == "nudge":
        verdicts["_reported"] = right and _leaning_slot(shot, reading.layout) in dict(reading.askew)
    elif shot.trouble:
        verdicts["_doubted"] = not reading.sure
    else:
        verdicts["_right"] = right
    if shot.trouble in ("topple", "scatter", "decoy"):
        verdicts["_located"] = reading.doubt is Doubt.STRAY and any(
            colour == reading.strays[0].colour
            and math.dist(pose[:3], reading.strays[0].pose[:3]) < GRASPABLE_M
            for colour, pose in shot.strays
        )
    return {f"{shot.trouble or 'scene'}s{name}": int(holds) for name, holds in verdicts.items()}


def _leaning_slot(shot: Shot, layout: Layout) -> int:
    tops = {slot: stack[-1] for slot, stack in enumerate(shot.poses) if stack}
    return max(tops, key=lambda slot: math.dist(tops[slot][:2], layout.cell(slot, 0)[:2]))
