"""The arm's condition in words and figures, for diagnostics."""

from deixis_ros.arm.controller import Health
from deixis_ros.arm.feetech import inspection
from deixis_ros.arm.feetech.driver import WORKING, Driver
from deixis_ros.arm.feetech.protocol import Alarm
from deixis_ros.arm.so101.kinematics import JOINTS


def describe(alarms: int) -> str:
    names = (str(alarm.name) for alarm in Alarm if alarms & alarm)
    return " and ".join(name.lower().replace("_", " ") for name in names)


def assess(driver: Driver, fault: str, pause: str) -> Health:
    values = {
        "torque": "on" if driver.limits else "off",
        "readings": "stale" if driver.outage else "fresh",
        "good replies": str(driver.traffic.good),
        "bad replies": str(driver.traffic.bad),
        "outages": str(driver.outages),
        "servo restarts": str(driver.restarts),
    }
    warnings = [pause] if pause else []
    if state := driver.state:
        values |= {"volts": f"{state.volts:.1f}", "lowest volts": f"{driver.lowest_volts:.1f}"}
        for name, heat, alarms in zip(JOINTS, state.temperatures_c, state.alarms, strict=True):
            values[f"{name} temperature"] = f"{heat} C"
            if alarms:
                warnings.append(f"{name} reports {describe(alarms)} at {state.volts} V, {heat} C")
    if driver.limits == WORKING and driver.agility < 1:
        warnings.append(
            f"a servo keeps its acceleration cap (register 85), so the arm moves at "
            f"{driver.agility:.0%} of its speed"
        )
    warnings += inspection.cautions(driver.servos)
    if driver.outage or fault:
        return Health("error", driver.outage or fault, values)
    if warnings:
        return Health("warn", "; ".join(warnings), values)
    return Health("ok", "working" if driver.limits else "resting with torque off", values)
