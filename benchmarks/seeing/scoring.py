"""How often the detector is right, over rooms that it has been set up in."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from benchmarks.seeing.rooms import Shot
from benchmarks.seeing.visits import Visit, set_up
from benchmarks.speed.plain import markers_and_contours
from deixis_ros.errors import DeixisError
from deixis_ros.vision.colour_calibration import check_colours
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.layout import Layout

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

    It is never told which cubes are in play, nor what the run expects.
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
        detector = build_detector(settings, visit.layout)
        for shot in visit.shots:
            began_s = time.process_time()
            reading = detector.read(shot.image, gripping=bool(shot.scene.held) if jaw else None)
            read_s = time.process_time()
            score.counts.update(outcomes(shot, reading))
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
