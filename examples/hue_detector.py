"""A whole detector: `deixis sim --detector hue_detector:HueDetector`.

It looks at the hue where each cube could lie, so it finds no cube that is off its slot.
"""

import cv2
import numpy as np

from deixis_ros.vision.tracking import MatTracker

HUES = {"red": 178, "yellow": 25, "green": 69, "blue": 109}  # OpenCV's, 0 to 180


class HueDetector:
    def __init__(self, camera, layout):
        self.layout, self.tracker = layout, MatTracker(camera.lens)

    def detect(self, image):
        """The colour and pose (x, y, z, yaw; metres in the mat frame) of each cube in a picture."""
        view, cubes = self.tracker.locate(image), []
        hsv = cv2.cvtColor(cv2.medianBlur(image, 5), cv2.COLOR_BGR2HSV)
        for slot in range(self.layout.slots if view else 0):
            for level in range(self.layout.height):
                pose, half = self.layout.cell(slot, level), self.layout.cube_m / 2
                # High on the face towards the camera, above where the top of a lower cube shows.
                face = np.add(pose[:3], half * np.array([np.cos(pose.yaw), np.sin(pose.yaw), 0.6]))
                x, y = view.project(face).round().astype(int)
                hue, saturation, _ = hsv[y, x].astype(int)
                colour = min(HUES, key=lambda name: abs((HUES[name] - hue + 90) % 180 - 90))
                if saturation < 120:
                    break
                cubes.append((colour, pose))
        return cubes
