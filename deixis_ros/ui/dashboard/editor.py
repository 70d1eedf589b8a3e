"""Building a scene on the page: a click on a stack lifts its top cube, and the next puts it."""

from functools import partial

from deixis_ros.ui.dashboard.controls import Buttons
from deixis_ros.ui.dashboard.pictures import ScenePainter
from deixis_ros.ui.markup import Html, joined, tag
from deixis_ros.world.scene import Scene

HINT = "Click a stack to lift its top cube, and a slot to put it down."


class SceneEditor:
    """It shows the table as the camera last saw it, until someone changes that."""

    def __init__(self, painter: ScenePainter, slots: int, height: int) -> None:
        self._painter, self._height = painter, height
        self.scene = self._seen = Scene(((),) * slots)

    @property
    def is_changed(self) -> bool:
        return self.scene != self._seen

    def follow(self, seen: Scene) -> None:
        seen = seen._replace(stacks=seen.stacks[: len(self.scene.stacks)])
        if seen != self._seen:
            self.scene = self._seen = seen

    def show(self, buttons: Buttons) -> Html:
        slots = [
            {**buttons.offer(f"slot {slot}", partial(self._touch, slot)), "data-repeats": ""}
            for slot in range(len(self.scene.stacks))
        ]
        is_full = self.scene.held is not None
        spares = [
            buttons.add(
                "plain",
                joined([self._painter.swatch(colour), f"+ {colour}"]),
                f"add {colour}",
                None if is_full else partial(self._hold, colour),
            )
            for colour in self._painter.palette.names
        ]
        away = buttons.add(
            "plain", "Remove", "away", partial(self._hold, None) if is_full else None
        )
        levels = min(self._height, max(3, max(self.scene.heights) + 1))
        picture = self._painter.draw(self.scene, levels, slots)
        return joined([tag("p.note", HINT), picture, tag("div.buttons.small", *spares, away)])

    def _hold(self, colour: str | None) -> None:
        self.scene = self.scene._replace(held=colour)

    def _touch(self, slot: int) -> None:
        stacks, held = list(self.scene.stacks), self.scene.held
        if held and len(stacks[slot]) < self._height:
            stacks[slot], held = (*stacks[slot], held), None
        elif not held and stacks[slot]:
            stacks[slot], held = stacks[slot][:-1], stacks[slot][-1]
        self.scene = Scene(tuple(stacks), held)
