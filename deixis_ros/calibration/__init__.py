"""The set-up wizard, which calibrates the arm and the camera, and the checks of `deixis doctor`."""
