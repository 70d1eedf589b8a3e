"""The parts of the page with which a teacher teaches a skill, and calls one up."""

import json
from functools import partial

from deixis_ros.messages.teaching import NO_SCENE, REPLY, Judgement, Prompt, Reply
from deixis_ros.ui.dashboard.controls import Buttons, Graph
from deixis_ros.ui.dashboard.editor import SceneEditor
from deixis_ros.ui.dashboard.pictures import ScenePainter
from deixis_ros.ui.markup import Html, belief, counted, joined, tag

ANSWERS = {  # the large buttons: each verb's look and label
    "yes": ("yes", "Yes"),
    "no": ("no", "No"),
    "example": ("yes", "This is what I want"),
    "counter-example": ("no", "This is not"),
}
CAPTIONS = ("no", "yes"), ("not this", "example")  # of an answer, and of a shown scene
OTHERS = {
    "accept": "Accept the guess",
    "save": "Save it unproved",
    "take-back": "Take back",
    "more": "Show another",
    "back": "Back to the questions",
    "cancel": "Cancel",
    "quit": "Finish",
}


class LessonView:
    def __init__(
        self, graph: Graph, painter: ScenePainter, editor: SceneEditor, simulated: bool
    ) -> None:
        self._graph, self._painter, self.editor = graph, painter, editor
        self._simulated = self._is_drawing = simulated

    def parts(self, prompt: Prompt, buttons: Buttons, table: Html) -> dict[str, str]:
        """`table` is the camera's picture."""
        parts: dict[str, str] = {"prompt": self._prompt(prompt, buttons, table)}
        if prompt.guess:
            title = "My guess" if prompt.skill else "The goal"
            rivals = prompt.rivals and f"Or perhaps:\n{prompt.rivals}"
            parts["belief"] = joined([tag("h2", title), belief(f"{prompt.guess}\n{rivals}")])
        if prompt.phase != "working" and (evidence := prompt.evidence):  # then the arm is in view
            parts["evidence"] = self._evidence(evidence)
        if prompt.phase == "menu" or not prompt.guess:
            parts["skills"] = self._skills(prompt, buttons)
        return parts

    def _prompt(self, prompt: Prompt, buttons: Buttons, table: Html) -> Html:
        if prompt.scene != NO_SCENE:
            picture = self._painter.draw(prompt.scene, levels=4)
        elif prompt.phase in ("example", "menu") and self._is_drawing:
            picture = self.editor.show(buttons)
        elif prompt.phase == "example":
            picture = tag("p.playing", "Build it on the mat, and take your hands away.")
        else:
            picture = table if prompt.phase in ("menu", "working") else Html()
        large = dict(ANSWERS)
        if prompt.phase == "sure":
            large["accept"] = "yes", OTHERS["accept"]
        small = {verb: ("plain", label) for verb, label in OTHERS.items() if verb not in large}

        def row(looks: dict[str, tuple[str, str]]) -> list[Html]:
            offered = (verb for verb in prompt.verbs if verb in looks)
            return [self._button(prompt, buttons, verb, *looks[verb]) for verb in offered]

        others = row(small)
        if prompt.phase == "example" and not self._simulated:
            label = "Use the camera" if self._is_drawing else "Draw it instead"
            others.insert(0, buttons.add("plain", label, label, self._switch))
        return joined(
            [
                tag("p.notice", prompt.notice),
                tag("h2.ask", prompt.text),
                picture,
                tag("div.buttons.answers", *row(large)),
                tag("div.buttons.small", *others),
            ]
        )

    def _evidence(self, evidence: list[Judgement]) -> Html:
        shown = sum(each.shown for each in evidence)
        title = f"{counted(shown, 'scene')} shown, {counted(len(evidence) - shown, 'answer')}"
        cards = (
            tag(
                "li.wanted" if wanted else "li",
                self._painter.draw(scene),
                CAPTIONS[is_shown][wanted],
            )
            for scene, wanted, is_shown in reversed(evidence)
        )
        return joined([tag("h2", title, tag("small", "newest first")), tag("ul.evidence", *cards)])

    def _skills(self, prompt: Prompt, buttons: Buttons) -> Html:
        rows = [
            tag(
                "li",
                tag("span", tag("b", name), tag("small", words)),
                self._button(prompt, buttons, "do", "go", "Do it", name),
                self._button(prompt, buttons, "do-fresh", "plain", "New scene", name),
            )
            for name, words in json.loads(prompt.skills).items()
        ]
        parts = [tag("ul.skills", *rows) if rows else tag("p.note", "None has been taught yet.")]
        if "teach" in prompt.verbs:
            key, label = f"teach {prompt.id}", "Name of a new skill"
            buttons.offered[key] = partial(self._reply, prompt, "teach")
            field = tag("input", placeholder=label, maxlength="64", **{"aria-label": label})
            parts.append(tag("div.field", field, tag("button", "Teach", **{"data-press": key})))
        return joined([tag("h2", "Skills"), *parts])

    def _button(
        self, prompt: Prompt, buttons: Buttons, verb: str, look: str, label: str, skill: str = ""
    ) -> Html:
        reply = partial(self._reply, prompt, verb, skill) if verb in prompt.verbs else None
        return buttons.add(look, label, f"{verb} {prompt.id} {skill}", reply)

    def _reply(self, prompt: Prompt, verb: str, skill: str) -> None:
        is_drawn = self._is_drawing and verb in ("example", "counter-example")
        is_rearranged = self._simulated and verb.startswith("do") and self.editor.is_changed
        scene = self.editor.scene if is_drawn or is_rearranged else NO_SCENE
        self._graph.send(REPLY, Reply(prompt.id, verb, skill, scene))

    def _switch(self) -> None:
        self._is_drawing = not self._is_drawing
