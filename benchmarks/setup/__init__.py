"""The whole set-up on simulated rigs, with a scripted person."""
