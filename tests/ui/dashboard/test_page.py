"""Chromium on the dashboard of real runs."""

import os
import re
import signal
from contextlib import ExitStack

from deixis_ros.bags.sessions import read_sessions
from deixis_ros.learners.policy import load_policy
from deixis_ros.messages.codec import parse_scene
from deixis_ros.messages.standard import DIAGNOSTICS
from deixis_ros.messages.topics import OUTCOME, RESET, STEP
from deixis_ros.training.choices import Choices
from deixis_ros.training.offline.training import learn, plan_offline
from deixis_ros.world.base import SOLVED
from tests.nodes.harness import deixis, needs_ros, recorded, same_knowledge

pytestmark = needs_ros

MARKUP = "<img src=x onerror=alert(1)><i>mine</i>"
NOTE_ALARMS = """() => {
    const part = document.getElementById("alarms");
    window.alarms_seen = "";
    new MutationObserver(() => alarms_seen += part.textContent).observe(part, {childList: true});
}"""


def test_a_run_is_watched_and_steered_and_outlives_its_dashboard(tmp_path, visit):
    from deixis_ros.nodes.dashboard import listen_on_loopback

    run = tmp_path / "run"
    (tmp_path / "task.yaml").write_text(
        f"name: {MARKUP}\nstart: [[green, red], [], []]\ngoal: {{holding: green}}"
    )
    with ExitStack() as stack:
        taken = stack.enter_context(listen_on_loopback()).getsockname()[1]  # the first choice
        line = "sim --task task.yaml --episodes 1000 --speed real --out run"
        command = stack.enter_context(deixis(tmp_path, line))
        tab = visit(command)
        assert re.fullmatch(rf"http://127\.0\.0\.1:(?!{taken})\d+/", tab.url)
        tab.see("I am rewarded when")
        tab.see("gripper 3")
        assert MARKUP in tab.text_of("h1")
        assert re.search("The goal: .*green cube", tab.text_of("h1"))
        assert "focus colour" in tab.text_of(".percept")
        picture = tab.page.locator("#camera img").first
        tab.page.wait_for_function(
            """img => {
                const pen = new OffscreenCanvas(1, 1).getContext("2d");
                pen.drawImage(img, 20, 200, 1, 1, 0, 0, 1, 1);
                const [red, , blue] = pen.getImageData(0, 0, 1, 1).data;
                return red > blue + 30;  // the wooden table
            }""",
            arg=picture.element_handle(),
        )
        assert tab.button("Step").is_disabled()

        assert tab.page.locator("canvas").evaluate(  # the 3D view shows the red cube
            """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
                .data.some((red, n, data) => n % 4 == 0 && red > 2 * data[n + 1] + 30)"""
        )
        for width, height in ((360, 640), (1024, 768)):
            tab.page.set_viewport_size({"width": width, "height": height})
            assert tab.stop_is_in_view()
        tab.see(re.compile(r"picking up the (red|green) cube from slot \d"))
        tab.see("Laying out a new scene: putting")

        tab.page.evaluate(NOTE_ALARMS)
        tab.click("Stop")
        tab.see("the arm holds still")
        beats = len(recorded(run, DIAGNOSTICS))
        command.until(lambda: len(recorded(run, DIAGNOSTICS)) > beats + 2, "the arm's health")
        tab.click("Resume")
        tab.click("Slow")
        tab.see("Slow motion")
        assert tab.page.evaluate("alarms_seen") == ""
        tab.page.reload()
        tab.see("Slow motion")
        assert all(url.startswith((tab.url, "data:")) for url in tab.fetched)

        os.kill(command.nodes()["dashboard"], signal.SIGKILL)
        tab.page.get_by_text("No connection").wait_for()
        moves = len(recorded(run, OUTCOME))
        command.until(lambda: len(recorded(run, OUTCOME)) > moves + 1, "more moves")
        command.signal_all(signal.SIGINT)
        command.finish()

    plan = plan_offline(read_sessions([run], print), Choices())
    learn(plan, print, lambda _: None)
    assert same_knowledge(plan.policy.learner, load_policy(run).learner)  # explaining is harmless


def test_a_student_plays_the_agent_from_percepts_alone(tmp_path, visit):
    (tmp_path / "task.yaml").write_text("start: [[green], [red]]\ngoal: {holding: green}")
    with deixis(tmp_path, "sim --manual --task task.yaml --speed max --out run --json") as command:
        tab = visit(command)
        tab.click("Begin an episode")
        for action in ("put-down", "focus-on-red", "focus-on-green"):
            tab.button(action).dblclick(delay=150)  # counts once
            tab.page.locator(".experience b", has_text=action).wait_for()
            if action == "put-down":  # is refused, so the first percept comes again
                tab.see("this percept 2 times")
        assert "focus colour: green" in tab.text_of(".percept")
        assert not tab.page.locator("img, .belief, canvas:visible").count()
        assert "green cube" not in tab.text_of("body")
        tab.click("pick-up")
        tab.see("+5, solved")
        assert tab.button("pick-up").is_disabled()
        command.signal_all(signal.SIGINT)
        result = command.result()

    assert (result["solved"], result["steps"], result["arm_moves"]) == (1, 4, 1)
    assert [step.action for step in recorded(tmp_path / "run", STEP)] == [RESET, 9, 4, 5, 8]


def take_single_steps(tab, run):
    """After a move the learner scans the table, so each Step must show as one more glance."""
    tab.command.until(lambda: any(step.arm_moved for step in recorded(run, STEP)), "the move")
    before = sum(step.action != RESET and not step.arm_moved for step in recorded(run, STEP))
    for click, more in ((tab.button("Step").dblclick, 2), (tab.button("Step").click, 3)):
        click()
        tab.see(re.compile(f"^{before + more}glances$"))
    tab.click("Resume")


def test_a_person_teaches_what_no_file_describes(tmp_path, visit):
    run, answers = tmp_path / "run", []
    (tmp_path / "task.yaml").write_text(
        "slots: 3\ncubes: {red: 1, green: 1}\ngoal: {holding: green}"
    )
    line = "sim --reward human --task task.yaml --episodes 3 --speed max --out run --json"
    with deixis(tmp_path, line) as command:
        tab = visit(command)
        while answers.count(True) < 3:
            scene = parse_scene(tab.page.locator("#prompt .scene").get_attribute("aria-label"))
            answers.append(scene.held == "red")
            if is_first := len(answers) == 1:
                tab.click("Pause")
                tab.see("Paused")
            button = tab.button("Yes: reward" if answers[-1] else "Not yet").element_handle()
            button.evaluate("button => { button.click(); button.click(); }")  # counts once
            if answers.count(True) < 3:
                button.wait_for_element_state("hidden")
            if is_first:
                take_single_steps(tab, run)
        assert command.result()["solved"] == 3
    assert "solved 3 of 3" in tab.text_of(".ending.good")

    moves = [step for step in recorded(run, STEP) if step.arm_moved]
    seen = [outcome.after for outcome in recorded(run, OUTCOME) if not outcome.resetting]
    assert "green" in [scene.held for scene in seen]  # the task's own goal, which paid nothing
    with deixis(tmp_path, "eval run") as command:
        assert "give --task" in command.finish(2).err
    assert [(step.reward, step.ending == SOLVED) for step in moves] == [
        (5.0, True) if scene.held == "red" else (-0.1, False) for scene in seen
    ]
    lessons = {
        "holds a red cube": [Choices(), Choices(view="wide")],
        "holds a green cube": [Choices(task=str(tmp_path / "task.yaml"))],
    }
    for rule, ways in lessons.items():
        for choices in ways:
            plan = plan_offline(read_sessions([run], print), choices)
            learn(plan, print, lambda _: None)
            gist = plan.policy.learner.explain(plan.policy.senses).splitlines()[0]
            assert rule in gist
    page = (run / "report.html").read_text()
    assert "as the camera saw it" in page
    assert "Reward +5, solved" in page
    assert "data:image/jpeg" in page
