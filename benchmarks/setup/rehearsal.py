"""One set-up in this process, and how well the arm works after it."""

import json
import math
import tempfile
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Any

from benchmarks.aim.session import HelpNeededError, Rehearsal
from deixis_ros.arm.aim_filter import AimFilter, aim_path
from deixis_ros.arm.arm import Arm
from deixis_ros.arm.settings import Encoders
from deixis_ros.arm.so101.lerobot import read_calibration
from deixis_ros.calibration.draft import starting_draft
from deixis_ros.calibration.wizard import SetupWizard
from deixis_ros.rig import Rig, load_rig
from deixis_ros.sim.person import ScriptedPerson
from deixis_ros.sim.profile import Profile
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.vision.detector import build_detector
from deixis_ros.world.scene import Scene

SCENE = Scene((("red", "green"), ("blue",), ("yellow", "red", "blue"), (), ("green",), ("red",)))


class CountingPerson(ScriptedPerson):
    prompts = 1  # the port is given here, and is otherwise confirmed

    def ask(self, step: str, words: str, **details: Any) -> bool:
        self.prompts += step != "finish"
        return super().ask(step, words, **details)


def set_up(virtual: VirtualRig, seed: int, folder: Path) -> tuple[Rig, AimFilter, int]:
    """From a LeRobot file: the rig, its stored aim, and the number of prompts."""
    path, lerobot = folder / "rig.yaml", folder / "lerobot.json"
    joints = virtual.profile.arm.joints.items()
    fields = {name: joint.model_dump(exclude={"sign", "trim_deg"}) for name, joint in joints}
    lerobot.write_text(json.dumps(fields))
    draft = starting_draft(
        path, port=virtual.port, source="0", calibration=read_calibration(lerobot)
    )
    person = CountingPerson(virtual, seed)
    camera = nullcontext(virtual.frame)
    SetupWizard(path, draft, person, lambda _: None, lambda _: camera, lockstep=True).run()
    rig = load_rig(path)
    aim = AimFilter(rig.arm, rig.layout)
    aim.load(aim_path(path))
    return rig, aim, person.prompts


def worst_slot_m(virtual: VirtualRig, rig: Rig) -> float:
    """How far from a slot the hand truly goes, by the rig file alone."""
    layout, errors_m, true = rig.layout, [], virtual.profile.arm
    rehomed = [j.homing_offset - true.joints[n].homing_offset for n, j in rig.arm.joints.items()]
    for slot in range(layout.slots):
        point_m = layout.cell(slot, 0)[:3] - rig.arm.base_m
        ticks = Encoders(rig.arm).ticks(rig.arm.model.inverse_kinematics(point_m, layout.cube_m, 0))
        reached = virtual.joints.true_grasp_point(Encoders(true).radians(ticks + rehomed))
        errors_m.append(math.dist(reached, virtual.table.cell(slot, 0)[:3]))
    return max(errors_m)


def rehearse(profile: Profile, seed: int, moves: int) -> dict[str, Any]:
    with (
        VirtualRig(profile, SCENE, seed, lockstep=True) as virtual,
        tempfile.TemporaryDirectory() as folder,
    ):
        rig, aim, prompts = set_up(virtual, seed, Path(folder))
        row: dict[str, Any] = {"seed": seed, "prompts": prompts, "robot_s": round(virtual.seconds)}
        row["worst_slot_mm"] = round(1000 * worst_slot_m(virtual, rig), 1)
        settings = rig.arm.model_copy(update={"slow_moves": 0})
        with closing(Arm(settings, rig.layout, lockstep=True)) as arm:
            arm.connect()
            session = Rehearsal(virtual, arm, SCENE, seed)
            session.detector = build_detector(rig.camera, rig.layout)
            session.aim, worked = aim, 0
            with suppress(HelpNeededError):
                session.start()
                for _ in range(moves):
                    worked += session.move()
    return row | {"moves": moves, "first_try": worked}
