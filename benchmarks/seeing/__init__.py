"""How often the scene is read right, and the fit of the detector's weights."""
