"""Scenes and the learning curve, as SVG."""

from collections.abc import Mapping, Sequence

from deixis_ros.ui.markup import Html, joined, tag
from deixis_ros.world.palette import Palette, is_light
from deixis_ros.world.scene import Scene

CUBE, PITCH, MAT = 64, 88, 40  # in a scene's drawing units: a cube, a slot and the mat's edge
PLOT_WIDTH, PLOT_HEIGHT, CURVE_POINTS = 380, 100, 300


def _shape(name: str, *children: object, **attributes: object) -> Html:
    given = {key.replace("_", "-"): str(value) for key, value in attributes.items()}
    return tag(name, *children, **given)


def _hex(rgb: Sequence[int]) -> str:
    return f"#{bytes(rgb).hex()}"


class ScenePainter:
    """Scenes as the camera faces them, on the whole mat, with the numbers that the mat bears."""

    def __init__(self, palette: Palette, mat_slots: int) -> None:
        self.palette, self._mat_slots = palette, mat_slots

    def draw(self, scene: Scene, levels: int = 3, slots: Sequence[Mapping[str, str]] = ()) -> Html:
        """With room for `levels` cubes. The attributes in `slots` make buttons of them."""
        top = CUBE * (max(levels, *scene.heights) + 1) + 12
        width = PITCH * self._mat_slots
        shapes = [_shape("rect", y=0, width=width, height=MAT, rx=6, fill="#e6dcc8")]
        for slot in range(self._mat_slots):
            x = PITCH * slot + PITCH // 2
            look = "number" if slot < len(scene.stacks) else "hint"
            shapes.append(_shape(f"text.{look}", slot, x=x, y=MAT - 12))
        for slot, stack in enumerate(scene.stacks):
            x = PITCH * slot + PITCH // 2
            cubes = [self._cube(name, x, -CUBE * (level + 1)) for level, name in enumerate(stack)]
            if slots:
                size = {"width": PITCH - 8, "height": top - CUBE - 10}
                lane = _shape("rect", x=x - PITCH // 2 + 4, y=CUBE + 8 - top, rx=6, **size)
                button = {"role": "button", "tabindex": "0", "aria-label": f"Slot {slot}"}
                cubes = [tag("g", lane, *cubes, **button, **slots[slot])]
            shapes += cubes
        if scene.held:
            shapes.append(self._cube(scene.held, width // 2, 2 - top))
            shapes.append(_shape("text.hint", "in the hand", x=width // 2 + 80, y=40 - top))
        box = f"0 {-top} {width} {top + MAT}"
        role = "group" if slots else "img"
        return _shape("svg.scene", *shapes, viewBox=box, role=role, aria_label=scene)

    def swatch(self, colour: str) -> Html:
        square = _shape("rect", width=10, height=10, rx=2, fill=_hex(self.palette.rgb(colour)))
        return _shape("svg.swatch", square, viewBox="0 0 10 10")

    def _cube(self, colour: str, x: int, y: int) -> Html:
        """It bears its name, for those who cannot tell the colours apart."""
        rgb, side = self.palette.rgb(colour), CUBE - 2
        ink = "black" if is_light(rgb) else "white"
        fit = {"textLength": side - 6, "lengthAdjust": "spacingAndGlyphs"} if colour[7:] else {}
        face = {"width": side, "height": side, "rx": 6, "fill": _hex(rgb), "stroke": "#0006"}
        name = _shape("text", colour, x=x, y=y + CUBE // 2 + 5, fill=ink, **fit)
        return joined([_shape("rect", x=x - side // 2, y=y + 1, **face), name])


def learning_curve(points: Sequence[tuple[int, int]]) -> Html:
    """Episodes solved against moves. Both only grow, so the last point sets the axes."""
    moves, solved = (max(1, value) for value in points[-1])
    thinned = [*points[:: 1 + len(points) // CURVE_POINTS], points[-1]]
    line = (f"{PLOT_WIDTH * x / moves:.1f},{-PLOT_HEIGHT * y / solved:.1f}" for x, y in thinned)
    return _shape(
        "svg.plot",
        *(_shape("line", x2=PLOT_WIDTH, y1=y, y2=y) for y in (0, -PLOT_HEIGHT)),
        _shape("polyline", points=" ".join(line)),
        _shape("text", f"{points[-1][1]:,} solved", y=-PLOT_HEIGHT - 5),
        _shape("text", 0, y=16),
        _shape("text", f"{points[-1][0]:,} moves", x=PLOT_WIDTH, y=16, text_anchor="end"),
        viewBox=f"-2 {-PLOT_HEIGHT - 20} {PLOT_WIDTH + 4} {PLOT_HEIGHT + 40}",
        role="img",
        aria_label="The learning curve",
    )
