"""Chromium teaches a goal and calls it up: in simulation, and with hands on a virtual rig."""

import json
import os
import signal

import pytest
from click.testing import CliRunner

from deixis_ros.calibration.person import RemotePerson
from deixis_ros.cli.commands import train
from deixis_ros.messages.codec import parse_scene
from deixis_ros.messages.standard import JOINT_STATES
from deixis_ros.messages.teaching import read_evidence
from deixis_ros.messages.topics import COMMAND, OUTCOME
from deixis_ros.teaching.preparing import ClassOptions, plan_lesson
from tests.nodes.harness import deixis, needs_ros, recorded

pytestmark = needs_ros

GOAL = "a red cube lies on a blue cube"


def scene_on(tab):
    return parse_scene(tab.page.locator("#prompt .scene").get_attribute("aria-label"))


def press(tab, *names):
    """Each press changes the prompt's card before the next."""
    for name in names:
        tab.button(name).wait_for()
        before = tab.page.inner_html("#prompt")
        tab.click(name)
        tab.command.until(lambda: tab.page.inner_html("#prompt") != before, name)  # noqa: B023


def answer_questions(tab):
    while not tab.page.get_by_text("no more questions").count():
        press(tab, "Yes" if "blue red" in str(scene_on(tab)) else "No")
    assert GOAL in tab.text_of("#belief b").lower()


def cube_moves(run):
    return [each for each in recorded(run, COMMAND) if each.verb in ("pick", "put")]


def test_a_goal_is_built_on_the_page_taught_and_called_up(tmp_path, visit):
    run = tmp_path / "run"
    line = "teach roof --sim --start [blue][red][green] --speed max --out run --json"
    with deixis(tmp_path, line) as command:
        tab = visit(command)
        press(tab, "Slot 1", "Slot 0", "+ yellow", "Slot 4", "Slot 2", "Remove")
        assert str(scene_on(tab)) == "[blue red] [] [] [] [yellow] []"
        press(tab, "This is what I want")
        first = scene_on(tab)
        tab.button("Yes").dblclick(delay=150)
        tab.see("1 scene shown, 1 answer")
        press(tab, "Take back")
        tab.page.reload()
        assert scene_on(tab) == first
        for width, height in ((360, 640), (1024, 768)):
            tab.page.set_viewport_size({"width": width, "height": height})
            assert tab.stop_is_in_view()
        press(tab, "Show another", "Slot 0", "Slot 1", "This is not")
        second = scene_on(tab)
        answer_questions(tab)
        assert not cube_moves(run)

        tab.click("Pause")
        tab.see("Paused")
        tab.click("Accept the guess")
        tab.click("Step")
        command.until(lambda: recorded(run, OUTCOME), "a move")
        assert [(move.verb, move.purpose) for move in cube_moves(run)] == [("pick", "reset")]
        tab.click("Resume")
        tab.see("I built this")
        assert "blue red" in str(scene_on(tab))
        press(tab, "Yes")
        tab.see(f"Saved roof: {GOAL}")
        tab.click("Do it")
        tab.see("met already")
        slot = next(n for n, stack in enumerate(scene_on(tab).stacks) if "red" in stack)
        free = scene_on(tab).heights.index(0)
        press(tab, f"Slot {slot}", f"Slot {free}")
        tab.click("Do it")
        tab.see("roof: Done in 2 moves")
        for name, answer in (("<i>x</i>", "'<i>x</i>' cannot name"), ("Roof", "Replace it?")):
            tab.page.get_by_label("Name of a new skill").fill(name)
            tab.page.keyboard.press("Enter")
            tab.see(answer)
        press(tab, "No")
        tab.click("Finish")
        result = command.result()

    assert (result["episodes"], result["solved"]) == (3, 3)
    assert result["moves"] >= len(cube_moves(run)) > 2
    assert "roof stays as it was" in tab.text_of(".ending.good")
    assert GOAL in (run / "report.html").read_text()
    options = ClassOptions(False, None, None, None, None, 0, None, False, False, "", None)
    resumed = plan_lesson(None, False, run, options, pytest.fail).teaching
    assert (resumed.skill, read_evidence(resumed.lesson)[2].scene) == ("roof", second)
    words = ["--bag", str(run), "--out", str(tmp_path / "again"), "--json"]
    replayed = json.loads(CliRunner().invoke(train.command, words).stdout)
    assert (replayed["task"], replayed["shown"], replayed["sure"]) == ("roof", 2, True)
    assert GOAL in replayed["guess"]


def test_a_goal_is_built_with_hands_on_a_rig_through_a_stop_and_faults(tmp_path, visit):
    run = tmp_path / "run"
    with deixis(tmp_path, "virtual-rig --out rig.yaml --json") as rig:
        hands = RemotePerson(json.loads(rig.until(lambda: rig.out, "the rig"))["hands"])
        with deixis(tmp_path, "teach roof --rig rig.yaml --out run") as command:
            tab = visit(command)
            hands.ask("build", "", scene="[] [] [blue red] [] [green] []")
            hands.ask("break", "", fault="hand-in-view")
            tab.click("This is what I want")
            alarm = tab.page.locator("#alarms .alarm", has_text="hand")
            assert alarm.bounding_box()["y"] < 200
            assert not recorded(run, COMMAND)
            hands.ask("mend", "")
            tab.see("1 scene shown")
            seen = tab.page.locator("#evidence .scene").get_attribute("aria-label")
            assert seen == "[] [] [blue red] [] [green] []"
            answer_questions(tab)
            assert not tab.text_of("#alarms")

            tab.click("Accept the guess")
            tab.see("picking up")
            tab.click("Stop")
            tab.see("the arm holds still")
            assert stands_still(command, run)
            assert not tab.text_of("#alarms")
            tab.click("Resume")
            tab.see("I built this")
            press(tab, "Yes")

            hands.ask("build", "", scene="[yellow] [red] [] [blue] [] []")
            hands.ask("break", "", fault="unplug")
            tab.page.locator("#alarms .alarm", has_text="The arm").wait_for()
            assert tab.stop_is_in_view()
            hands.ask("mend", "")
            tab.click("Do it")
            tab.see("roof: Done in 2 moves")
            os.kill(command.nodes()["perception"], signal.SIGKILL)
            command.finish(1)

    assert str(recorded(run, OUTCOME)[-1].after) == "[yellow] [] [] [blue red] [] []"
    assert "the perception node was killed" in tab.text_of(".ending.failed")
    assert f"Report: {run / 'report.html'}" in tab.text_of(".ending")
    assert "hand" in (run / "report.html").read_text().partition("Faults")[2]


def stands_still(command, run):
    """Over the last of the joint states that come from now on."""
    count = len(recorded(run, JOINT_STATES))
    command.until(lambda: len(recorded(run, JOINT_STATES)) > count + 12, "joint states")
    before, _, _, now = (state.angles_rad for state in recorded(run, JOINT_STATES)[-4:])
    return now == pytest.approx(before, abs=0.005)
