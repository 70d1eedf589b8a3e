"""The package as it is installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from deixis_ros.nodes.runtime.graph import NODES
from tests.nodes.harness import needs_ros, running

CHECKOUT = Path(__file__).parents[2]
SOURCES = (
    "config deixis_ros hardware launch resource scripts sim"
    " LICENSE README.md package.xml pyproject.toml setup.py"
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """A wheel of a copy of the sources, installed beside nothing else."""
    pytest.importorskip("setuptools")
    if not shutil.which("uv"):
        pytest.skip("needs uv")
    folder = tmp_path_factory.mktemp("wheel")
    (source := folder / "source").mkdir()
    for name in SOURCES.split():
        copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
        copy(CHECKOUT / name, source / name)
    options = ["--quiet", "--offline", "--no-cache", "--no-deps", "--no-build-isolation"]
    install = ["uv", "pip", "install", "--python", sys.executable, *options]
    subprocess.run([*install, "--prefix", folder / "prefix", source], check=True, cwd=folder)
    shutil.rmtree(source)
    return folder / "prefix"


def test_the_ament_index_and_the_launch_files_are_installed(prefix):
    assert (prefix / "share/ament_index/resource_index/packages/deixis_ros").is_file()
    launch_files = {path.name for path in (prefix / "share/deixis_ros/launch").iterdir()}
    assert launch_files == {"sim.launch.py", "arm.launch.py"}
    executables = {path.name: path for path in (prefix / "lib/deixis_ros").iterdir()}
    assert executables.keys() == NODES.keys()
    assert all(os.access(path, os.X_OK) for path in executables.values())
    version = ElementTree.parse(prefix / "share/deixis_ros/package.xml").findtext("version")
    assert list(prefix.glob(f"lib/*/site-packages/deixis_ros-{version}.dist-info"))


@needs_ros
@pytest.mark.long
def test_the_installed_command_runs_the_graph(prefix, tmp_path):
    [packages] = map(str, prefix.glob("lib/*/site-packages"))
    where = [sys.executable, "-c", "from deixis_ros.paths import data_path; print(data_path())"]
    with running(where, tmp_path, PYTHONPATH=packages) as command:
        assert Path(command.finish().out.strip()) == prefix.resolve() / "share/deixis_ros"
    words = [prefix / "bin/deixis", "sim", "--learner", "q", "--arm-moves", "1", "--json"]
    with running(words, tmp_path, PYTHONPATH=packages, XDG_CACHE_HOME=str(tmp_path)) as command:
        assert json.loads(command.finish().out)["arm_moves"] == 1


def test_every_file_of_the_package_is_installed(prefix):
    def files(package):
        paths = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package) for path in paths}

    [installed] = prefix.glob("lib/*/site-packages/deixis_ros")
    assert files(installed) == files(CHECKOUT / "deixis_ros")
