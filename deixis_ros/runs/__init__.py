"""A run's folder: its settings, its owner, and resuming it."""
