"""Timing, measuring and weight fitting. They run from a clone, and are not installed."""
