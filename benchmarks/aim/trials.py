"""One trial of each kind, on the rig that a seed gives."""

import math
import random
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from benchmarks.aim.session import HelpNeededError, Rehearsal, session_of
from deixis_ros.arm.aim import jacobian
from deixis_ros.arm.so101.kinematics import JOINTS, ROLL
from deixis_ros.calibration.self_calibration import self_calibrate
from deixis_ros.errors import DeixisError
from deixis_ros.sim import meddling
from deixis_ros.sim.profile import Profile, load_profile
from deixis_ros.world.scene import COLOURS, Scene

OFF_M = 0.012
CORRECTED_M = 0.006  # at the worst slot: the room beside an open pad
CUBES, MOVES_AFTER = 8, 10


class Work(NamedTuple):
    moves: int
    first_try: int
    tallest: int
    move_s: float  # the mean, of those that needed no other
    extra_moves: int  # of checks and recovery
    helped: bool


class Correction(NamedTuple):
    moves: float  # touches, picks and puts until the aim stayed corrected; infinite if never
    failures: int
    helped: bool


def work_and_knock(seed: int, moves: int) -> tuple[Work, Correction | None]:
    """Self-calibration, random moves that favour tall stacks, and then a knock to the base."""
    rng = random.Random(seed)
    with session_of(load_profile("crooked"), _random_scene(rng), seed) as session:
        try:
            session.aim = self_calibrate(session.arm, session.detector, session.rig.frame)
        except DeixisError:
            return Work(moves, 0, 0, math.nan, 0, helped=True), None
        session.aim.doubt()  # as when a run loads it
        worked, helped = 0, True
        with suppress(HelpNeededError):
            session.start()
            for _ in range(moves):
                worked += session.move()
            helped = False
        extra = session.executive.status.calibration_moves + session.executive.status.mending_moves
        work = Work(moves, worked, session.tallest, float(np.mean(session.seconds)), extra, helped)
        if helped:
            return work, None
        heading = rng.uniform(0, math.tau)
        meddling.knock(session.rig, OFF_M * math.cos(heading), OFF_M * math.sin(heading))
        return work, _correction(session)


def off_at_the_start(seed: int) -> Correction:
    """The worn rig, with random errors in its joints' zeros and no stored aim."""
    rng, worn = random.Random(seed), load_profile("worn")
    model, layout = worn.arm.model, worn.layout
    joints = model.inverse_kinematics([cell[:3] for cell in layout.stacks], layout.cube_m, 0.0)
    zeros = np.array([rng.gauss(0, 1) for _ in range(ROLL)])
    errors_m = jacobian(model, joints, layout.cube_m)[..., :ROLL] @ zeros
    zeros_deg = np.degrees(zeros * OFF_M / np.linalg.norm(errors_m, axis=1).max())
    profile = _with_truth(worn, zero_errors_deg=dict(zip(JOINTS, zeros_deg.tolist(), strict=False)))
    with session_of(profile, _random_scene(rng), seed) as session:
        session.start()
        return _correction(session)


def gathers_scattered_cubes(seed: int) -> bool:
    """Six cubes, on a crooked rig with no stored aim."""
    rng = random.Random(seed)
    scene = Scene(tuple((rng.choice(COLOURS),) for _ in range(6)))
    profile = _with_truth(load_profile("crooked"), scatter=True)
    with session_of(profile, scene, seed) as session, suppress(HelpNeededError):
        seen, moves = session.start(), 0
        while moves < (moves := len(session.log)):  # a look straightens one askew cube
            seen = session.executive.look()
        return seen == session.rig.table.scene() and not session.rig.table.strays()
    return False


def _correction(session: Rehearsal) -> Correction:
    failures_before, helped = session.failures, True
    session.errors_m = errors_m = []
    with suppress(HelpNeededError):
        for _ in range(MOVES_AFTER):
            session.move()
        helped = False
    errors_m.append(session.worst_error_m())
    moves = max((n + 1 for n, error_m in enumerate(errors_m) if error_m > CORRECTED_M), default=0)
    return Correction(
        moves if moves < len(errors_m) else math.inf,
        session.failures - failures_before + helped,
        helped,
    )


def _with_truth(profile: Profile, **truth: object) -> Profile:
    return profile.model_copy(update={"simulator": profile.simulator.model_copy(update=truth)})


def _random_scene(rng: random.Random) -> Scene:
    stacks: list[tuple[str, ...]] = [()] * 6
    for _ in range(CUBES):
        stacks[rng.choice([n for n, stack in enumerate(stacks) if len(stack) < 6])] += (
            rng.choice(COLOURS),
        )
    return Scene(tuple(stacks))
