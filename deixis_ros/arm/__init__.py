"""From cube poses to joints: arm model, trajectories, motion primitives and controller."""
