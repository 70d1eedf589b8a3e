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
        if view is None:
            return None  # the arm waits
        hsv = cv2.cvtColor(cv2.medianBlur(image, 5), cv2.COLOR_BGR2HSV)
        layout = self.layout
        stacks = [[layout.cell(s, n) for n in range(layout.height)] for s in range(layout.slots)]
        for places in [*stacks, [layout.shown]]:  # the last is in the resting hand
            for pose in places:
                # High on the face towards the camera, above where the top of a lower cube shows.
                towards = np.array([np.cos(pose.yaw), np.sin(pose.yaw), 0.6])
                x, y = view.project(pose[:3] + towards * layout.cube_m / 2).round().astype(int)
                hue, saturation, _ = hsv[y, x].astype(int)
                if saturation < 120:
                    break
                colour = min(HUES, key=lambda name: abs((HUES[name] - hue + 90) % 180 - 90))
                cubes.append((colour, pose))
        return cubes
