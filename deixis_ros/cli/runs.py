"""What the commands that use an arm share: starting a prepared run, and printing its result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from deixis_ros.cli import output
from deixis_ros.nodes.runtime import network
from deixis_ros.nodes.runtime.installation import check_installed
from deixis_ros.nodes.runtime.supervisor import supervise
from deixis_ros.runs import preparing
from deixis_ros.runs.folder import Launch, RunFolder
from deixis_ros.teaching.preparing import ClassRequest, write_class_folder
from deixis_ros.training.choices import Choices


def prepare(
    simulated: bool, rig: str | None, resume: Path | None, options: dict[str, Any], **manner: Any
) -> Launch:
    """Check every choice, and only then write anything. `manner` holds fields of `RunSettings`."""
    is_alone = options.pop("alone", False)  # a single node, which claims no domain
    if not is_alone:
        check_installed(simulated)
    request = preparing.check_request(simulated, rig, resume, Choices(**options), manner)
    if is_alone:
        return Launch(preparing.write_folder(request, output), 0, "", lambda: None)
    return _launch(request, partial(preparing.write_folder, request, output))


def launch_class(request: ClassRequest) -> Launch:
    check_installed(simulated="simulator" in request.run.manner)
    return _launch(request.run, partial(write_class_folder, request))


def _launch(request: preparing.RunRequest, write_folder: Callable[[], RunFolder]) -> Launch:
    domain, claim = network.claim_domain(shared=request.shares_domain)
    run = write_folder()

    def conclude() -> None:
        claim.close()
        preparing.conclude(run, output)
        has_learned_since = run.settings.outside_agent or run.pupil.exists()
        if has_learned_since and (run.folder / "report.html").exists():  # the page wrote it
            from deixis_ros.ui.report.page import write_report

            write_report(run.folder)

    return Launch(run, domain, _greeting(run, domain), conclude)


def run_to_the_end(launch: Launch, as_json: bool) -> None:
    output.say(launch.greeting)
    supervise(launch.run, launch.domain)
    launch.conclude()
    output.print_result(launch.run.result(), launch.run.in_words(), as_json)


def _greeting(run: RunFolder, domain: int) -> str:
    settings, about = run.settings, " ".join(run.about(run.description.task))
    scope = "the network" if settings.network else "this machine only"
    return (
        f"{about}, recording into {run.folder}.\n"
        f"ROS 2: {network.namespace(settings.network)} with ROS_DOMAIN_ID={domain}, on {scope}."
    )
