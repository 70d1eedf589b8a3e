"""`python -m benchmarks speed`"""

import importlib

import click

from deixis_ros.cli.output import as_table, json_option, print_result, progress_bar

BENCHMARKS = {
    "arm-moves": "learning",
    "tabular": "learning",
    "compiled": "learning",
    "ndp": "learning",
    "environments": "learning",
    "proposals": "learning",
    "goals": "learning",
    "resets": "learning",
    "sweep": "learning",
    "seeing": "rig",
    "simulation": "rig",
    "bags": "rig",
    "demonstrations": "rig",
    "glances": "graph",
    "waiting": "graph",
}


@click.command()
@click.argument(
    "names",
    nargs=-1,
    type=click.Choice(list(BENCHMARKS), case_sensitive=False),
    metavar="[NAME]...",
)
@json_option
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Time each path that users wait for, beside its baseline.

    All of it takes about 25 minutes, and needs an otherwise idle machine. A NAME is one
    of arm-moves, tabular, compiled, ndp, environments, proposals, goals, resets, sweep, seeing,
    simulation, bags, demonstrations, glances and waiting.

    \b
    Examples:
      python -m benchmarks speed
      python -m benchmarks speed tabular seeing
    """
    from deixis_ros.training.parallel import in_parallel

    rows: list[dict] = []
    failures, names = {}, names or tuple(BENCHMARKS)
    with progress_bar("Timing") as show:
        for done, name in enumerate(names, start=1):
            [finished] = in_parallel(_run, [name])
            rows += finished.result or []
            if finished.error:
                failures[name] = finished.error
            show(done / len(names))
    problems = [f"{name} could not run: {error}" for name, error in failures.items()]
    print_result(
        {"rows": rows, "failures": failures}, "\n".join([as_table(rows), *problems]), as_json
    )
    raise SystemExit(bool(failures))


def _run(name: str) -> list[dict]:
    from benchmarks.speed.rows import run_benchmark

    module = importlib.import_module(f"benchmarks.speed.{BENCHMARKS[name]}")
    return run_benchmark(getattr(module, name.replace("-", "_")))
