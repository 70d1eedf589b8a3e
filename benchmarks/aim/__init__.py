"""How well the arm corrects its own aim."""
