"""What colcon needs beyond pyproject.toml: the ament index entry and the data files."""

from pathlib import Path

from setuptools import find_packages, setup

SHARE = "share/deixis_ros"


def files_in(folder: str) -> list[str]:
    return sorted(str(path) for path in Path(folder).glob("*") if path.is_file())


distribution = setup(
    name="deixis_ros",
    version="0.1.0",
    packages=find_packages(include=["deixis_ros", "deixis_ros.*"]),
    package_data={
        "": ["*.css", "*.npz", "*.html", "*.js"],
        "deixis_ros": ["py.typed"],
        "deixis_ros.nodes.runtime": ["*.xml"],
    },
    entry_points={"console_scripts": ["deixis = deixis_ros.cli.main:main"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/deixis_ros"]),
        (SHARE, ["package.xml"]),
        *(
            (f"{SHARE}/{folder}", files_in(folder))
            for folder in ("config", "hardware", "launch", "sim")
        ),
        ("lib/deixis_ros", [name for name in files_in("scripts") if not name.endswith(".py")]),
    ],
)

# colcon parses the repr() of these, which fails on setuptools' own type for them.
for holder in (distribution, distribution.metadata):
    if getattr(holder, "python_requires", None):
        holder.python_requires = str(holder.python_requires)
