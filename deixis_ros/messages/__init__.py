"""The topics between the nodes, and their codec."""
