"""The published claims, as experiments whose verdicts are computed."""
