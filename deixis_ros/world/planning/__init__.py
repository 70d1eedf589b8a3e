"""Search among scenes: plans to a goal, and plans for a reset."""
