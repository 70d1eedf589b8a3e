from deixis_ros.sim.profile import load_profile


def lerobot_fields():
    """The calibration of the built-in profiles, as LeRobot would have saved it."""
    return {
        name: joint.model_dump(exclude={"sign", "trim_deg"}) | {"drive_mode": 0}
        for name, joint in load_profile("ideal").arm.joints.items()
    }
