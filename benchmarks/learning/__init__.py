"""How few moves a task takes to learn."""
