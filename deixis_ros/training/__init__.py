"""Training and evaluation without an arm: in the symbolic world, in imagination and from bags."""
