import json
import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from deixis_ros.cli.commands.detect import command
from deixis_ros.errors import InputError
from deixis_ros.sim.camera.solids import BALL, BOX, Solid, turned
from deixis_ros.vision import photographs
from deixis_ros.vision.colours import ColourModel
from deixis_ros.vision.columns import judge_by_features
from deixis_ros.vision.pictures import read_picture, write_picture
from deixis_ros.vision.settings import CameraSettings

PHOTOS = Path(__file__).parents[3] / "shared" / "photos"


def find_cubes(image):
    return photographs.find_cubes(image, ColourModel(CameraSettings()), judge_by_features)


def detect(path, *options):
    arguments = [str(path), "--json", "--out", str(path.parent), *options]
    output = CliRunner().invoke(command, arguments, catch_exceptions=False).stdout
    return json.loads(output.splitlines()[-1])


def test_with_the_mat_it_reads_the_stacks_too(bench, tmp_path):
    write_picture(tmp_path / "table.jpg", bench.picture())
    result = detect(tmp_path / "table.jpg")
    assert result["stacks"] == [list(stack) for stack in bench.scene.stacks]
    assert (result["held"], result["sure"]) == ("red", True)
    assert sorted(cube["colour"] for cube in result["cubes"]) == bench.scene.cubes
    assert read_picture(Path(result["picture"])).shape == (480, 640, 3)


def test_without_the_mat_it_finds_cubes_and_nothing_else(bench, tmp_path):
    bench.change(position_m=(0.0, -0.5, 0.2), aim_m=(0.0, -0.75, 0.0))
    things = [
        (BOX, -0.09, (204, 26, 26)),
        (BOX, -0.045, (245, 120, 20)),
        (BOX, 0.0, (26, 153, 51)),
        (BALL, 0.045, (26, 64, 204)),
        (BOX, 0.09, (230, 204, 26)),
    ]
    solids = [
        Solid(s, (x, -0.75, 0.0125), (0.0125,) * 3, rgb, turned(5 * x)) for s, x, rgb in things
    ]
    write_picture(tmp_path / "table.png", bench.camera.render(solids))
    result = detect(tmp_path / "table.png")
    assert [cube["colour"] for cube in result["cubes"]] == ["yellow", "green", "red"]
    assert result["cubes"][1]["centre"] == pytest.approx((320, 222), abs=4)
    assert "stacks" not in result


def test_a_stack_of_one_colour_is_three_cubes(bench):
    bench.change(position_m=(0.0, -0.45, 0.2), aim_m=(0.0, -0.75, 0.04))
    stack = [
        Solid(BOX, (0.0, -0.75, 0.0125 + 0.025 * level), (0.0125,) * 3, (200, 40, 45), turned(yaw))
        for level, yaw in enumerate((0.5, 0.42, 0.55))
    ]
    assert [cube.colour for cube in find_cubes(bench.camera.render(stack))] == ["red"] * 3


def test_a_cube_shaped_part_of_a_larger_thing_is_no_cube(bench):
    bench.change(position_m=(0.0, -0.5, 0.2), aim_m=(0.0, -0.75, 0.0))
    blue = (26, 64, 204)
    cube = Solid(BOX, (0.0, -0.75, 0.0125), (0.0125,) * 3, blue, turned(0.5))
    link = Solid(BOX, (0.04, -0.75, 0.012), (0.04, 0.004, 0.004), blue)
    body = Solid(BALL, (0.09, -0.75, 0.03), (0.04,) * 3, blue)
    assert len(find_cubes(bench.camera.render([cube, body]))) == 1
    assert find_cubes(bench.camera.render([cube, link, body])) == []


@pytest.mark.skipif(not PHOTOS.is_dir(), reason="the photographs are not part of the project")
def test_real_photographs():
    photos, found, false = json.loads((PHOTOS / "labels.json").read_text())["files"], [], 0
    for name, labels in photos.items():
        cubes = find_cubes(read_picture(PHOTOS / name))
        for label in labels["cubes"] + labels["other_blocks"]:
            hits = [
                index
                for index, cube in enumerate(cubes)
                if cube.colour == label["colour"] and math.dist(cube.centre, label["centre"]) < 20
            ]
            found += [bool(hits)] if label in labels["cubes"] else []
            cubes = [cube for index, cube in enumerate(cubes) if index not in hits[:1]]
        false += len(cubes)
    assert np.mean(found) >= 0.9
    assert false <= 1


@pytest.mark.parametrize("shape", [(32, 32), (40, 3000), (300, 400, 4)])
def test_odd_pictures_hold_no_cubes(tmp_path, shape):
    cv2.imwrite(str(tmp_path / "odd.png"), np.full(shape, 30000, np.uint16))
    assert detect(tmp_path / "odd.png")["cubes"] == []


def test_bad_files_are_refused_by_name(bench, tmp_path):
    write_picture(whole := tmp_path / "whole.png", bench.picture())
    (tmp_path / "half.png").write_bytes(whole.read_bytes()[:5000])
    (tmp_path / "text.jpg").write_text("not a picture")
    (tmp_path / "empty.jpg").touch()
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    for name in ("half.png", "text.jpg", "empty.jpg", "huge.png", "missing.png"):
        with pytest.raises(InputError, match=name):
            detect(tmp_path / name)
    with pytest.raises(InputError, match="itself"):
        detect(whole, "--out", str(whole))
