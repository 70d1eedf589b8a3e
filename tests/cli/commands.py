"""Running a `deixis` command in this process."""

import json

from click.testing import CliRunner

from deixis_ros.cli.main import deixis


def result_of(line, *more):
    words = [*line.split(), *map(str, more), "--json"]
    finished = CliRunner().invoke(deixis, words, catch_exceptions=False)
    assert finished.exit_code == 0, finished.output
    return json.loads(finished.stdout.splitlines()[-1])
