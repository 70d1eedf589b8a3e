"""Draws from a seed the errors of a real SO-101 that no encoder shows."""

import math
from typing import Any

import numpy as np

from deixis_ros.arm.so101.kinematics import JAW, JOINTS
from deixis_ros.sim.profile import Simulator

LINK_MM = 1.0
FLEX_DEG_PER_NM = 2.3  # 8 mm at the hand, on the slots
HORN_PLAY_DEG = 0.5
STATIC_FRICTION_DEG = (0.1, 0.3)
TILT_DEG, SHIFT_MM = 1.0, 4.0
ZERO_DEG, DRIFT_DEG = 1.0, 0.5
MAT_SCALE = (0.97, 1.0)


def draw_errors(given: Simulator, seed: int) -> Simulator:
    """The truth of one crooked rig. An error that the profile sets itself is kept."""
    rng = np.random.default_rng([seed, 1])  # a stream apart from the camera's and the wire's

    def heading(length: float) -> list[float]:
        angle = rng.uniform(0, math.tau)
        return [length * math.cos(angle), length * math.sin(angle)]

    def link_error() -> list[float]:
        direction = rng.normal(size=3)
        return (rng.uniform(0, LINK_MM) * direction / np.linalg.norm(direction)).tolist()

    drawn: dict[str, Any] = {
        "zero_errors_deg": {name: rng.uniform(-ZERO_DEG, ZERO_DEG) for name in JOINTS[:JAW]},
        "drift_deg": {name: rng.uniform(-DRIFT_DEG, DRIFT_DEG) for name in JOINTS[:JAW]},
        "link_errors_mm": {name: link_error() for name in JOINTS[:JAW]},
        "flex_deg_per_nm": rng.uniform(0, FLEX_DEG_PER_NM),
        "horn_play_deg": HORN_PLAY_DEG,
        "base_tilt_deg": heading(TILT_DEG),
        "base_shift_mm": heading(rng.uniform(0, SHIFT_MM)),
        "servos": {"static_friction_deg": rng.uniform(*STATIC_FRICTION_DEG)},
        "camera": {"mat_scale": rng.uniform(*MAT_SCALE)},
    }
    kept = given.model_dump(exclude_defaults=True)
    for section in ("servos", "camera"):
        kept[section] = drawn[section] | kept.get(section, {})
    return Simulator.model_validate(drawn | kept)
