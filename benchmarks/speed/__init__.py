"""Each path that users wait for, timed beside its baseline."""
