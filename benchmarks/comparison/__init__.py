"""dyna-rules against baselines that see the same scenes and make the same moves."""
