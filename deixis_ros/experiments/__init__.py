"""The papers' claims as experiments, and the analysis of perceptual aliasing."""
