"""Giving the servos the ids 1 to 6 from the base on. From the factory, all have id 1."""

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import ATTEMPTS, Bus, BusError
from deixis_ros.arm.feetech.inspection import describe_missing, read_servos
from deixis_ros.arm.so101.kinematics import JOINTS
from deixis_ros.calibration.person import TRIES, Person

USUAL_IDS = {name: number for number, name in enumerate(JOINTS, start=1)}


def offer_ids(bus: Bus, person: Person) -> None:
    """If some servos do not answer to their ids, offer to assign those, one servo at a time."""
    found = read_servos(bus, USUAL_IDS)
    missing = {name: id_ for name, id_ in USUAL_IDS.items() if name not in found}
    if not missing:
        return
    cause = describe_missing(bus, missing)
    # A bus that is wholly silent has no power, and new ids would not help.
    if not (bus.garbled or bus.scan()) or not person.ask(
        "agree", f"There is a fault: {cause}.\nIf the cables are sound, assign these ids now?"
    ):
        raise BusError(cause)
    for name, id_ in missing.items():
        _change_id(bus, _lone_servo(bus, person, name), id_)
    person.ask("connect", "Chain all six servos to the board again.", joint=None)


def _lone_servo(bus: Bus, person: Person, joint: str) -> int:
    preamble = ""
    for _ in range(TRIES):
        words = f"{preamble}Connect the board to the {joint} servo alone, with no cable onward."
        person.ask("connect", words, joint=joint)
        if len(ids := bus.scan()) == 1:
            return ids[0]
        preamble = f"{len(ids)} servos answer. " if ids else "No servo answers clearly. "
    raise BusError(f"found no single servo for {joint}; check its cable and the power supply")


def _change_id(bus: Bus, old: int, new: int) -> None:
    bus.write(reg.LOCK, {old: 0})
    for _ in range(ATTEMPTS):  # it reads back only under the new id
        bus.send(reg.ID, {old: new})
    bus.write(reg.LOCK, {new: 1})
