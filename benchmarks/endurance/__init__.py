"""A long run of the whole graph, scored against the simulator's truth."""
