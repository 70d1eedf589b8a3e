"""`deixis sweep`: a grid of runs, on all cores or on a cluster."""
