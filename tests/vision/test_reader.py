import math

import numpy as np
import pytest

from deixis_ros.errors import DeixisError
from deixis_ros.sim.camera.props import hand
from deixis_ros.sim.camera.solids import BOX, CYLINDER, Solid, solids_of, turned
from deixis_ros.sim.camera.truth import Room
from deixis_ros.vision import mat, reader
from deixis_ros.vision.camera_calibration import calibrate_intrinsics
from deixis_ros.vision.classifier import NOTHING
from deixis_ros.vision.columns import judge_by_features
from deixis_ros.vision.drawing import annotate
from deixis_ros.vision.fitting import IN_HAND, ON_SLOT
from deixis_ros.vision.pictures import write_picture
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.reading import Doubt
from deixis_ros.vision.settings import CameraSettings, Intrinsics
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Scene

EMPTY = Scene(((),) * 6)


def card(marker, rgb):
    return Solid(BOX, (*mat.MARKER_CENTRES[marker], 0.0005), (0.024, 0.024, 0.0005), rgb)


def assert_reads(bench, *extras):
    reading = bench.read(*extras)
    assert (reading.reason, reading.scene) == ("", bench.scene)
    return reading


@pytest.mark.parametrize("bench", [20, 25, 32, 40], indirect=True)
def test_stacks_and_the_held_cube_are_read(bench):
    reading = assert_reads(bench)
    assert reading.confidence > 0.95
    assert not reading.askew
    held = max(map(bench.table.pose_of, bench.table.cubes), key=lambda pose: pose.z)
    assert math.dist(reading.held_pose[:3], held[:3]) < 0.003


@pytest.mark.parametrize("colour", [None, "red", "yellow"])
def test_an_empty_and_a_full_table(bench, colour):
    bench.scene = Scene(((colour,) * 6,) * 6) if colour else EMPTY
    bench.table.lay_out(bench.scene)
    assert_reads(bench)


def test_top_cubes_are_measured_to_about_a_millimetre(bench):
    bench.table.lay_out(EMPTY)
    random, tops = np.random.default_rng(0), []
    for slot in range(6):
        for level in range(slot + 1):
            off = random.uniform(-1, 1, 4) * (0.003, 0.003, 0, 0.17)
            pose = Pose(*bench.layout.cell(slot, level) + off)
            bench.table.add_cube(("red", "green", "blue")[(slot + level // 2) % 3], pose)
        tops.append(pose)
    errors = np.abs(np.subtract([stack[-1] for stack in bench.read().poses], tops))
    assert np.hypot(errors[:, 0], errors[:, 1]).max() < 0.0015
    assert errors[:, 3].max() < math.radians(4)


def test_a_red_mug_behind_a_red_stack_is_no_cube(bench):
    bench.scene = Scene(((), (), (), (), ("red",) * 4, ()))
    bench.table.lay_out(bench.scene)
    assert_reads(bench, Solid(CYLINDER, (-0.06, 0.16, 0.05), (0.04, 0.04, 0.05), (200, 30, 30)))


@pytest.mark.parametrize("held", [None, "red"])
def test_an_arm_of_the_cubes_own_red(bench, held):
    bench.table.lay_out(bench.scene._replace(held=held))
    solids = solids_of(bench.table.client)
    red = [one._replace(rgb=(204, 26, 26)) if min(one.rgb) > 150 else one for one in solids]
    reading = bench.reader.read(bench.camera.render(red), gripping=bool(held))
    assert (reading.sure, reading.scene.held) == (True, held)


@pytest.mark.parametrize("held", [None, "red"])
def test_the_jaw_never_overrules_what_is_plain_to_see(bench, held):
    bench.table.lay_out(bench.scene._replace(held=held))
    assert bench.read(gripping=not held).scene.held == held


def test_a_bump_a_new_lamp_and_a_covered_marker(bench):
    assert_reads(bench)
    bench.change(position_m=(0.6, 0.04, 0.33), roll_deg=3.0)
    assert assert_reads(bench).view.position == pytest.approx((0.6, 0.04, 0.33), abs=0.004)
    bench.change(exposure=0.35, noise=4.0, room=Room(lamp_colour=(255, 210, 150), shadow=0.5))
    assert_reads(bench)
    assert_reads(bench, card(21, (240, 220, 40)), card(23, (90, 90, 90)))
    black = bench.read(card(23, (20, 20, 20)))  # in this gloom it may pass for a black cube
    assert (black.scene, black.doubt in (None, Doubt.FOREIGN)) == (bench.scene, True)


def test_a_larger_picture_than_was_calibrated(bench):
    bench.change(lens=Intrinsics.ideal((1280, 720)))
    assert_reads(bench)


@pytest.mark.parametrize("place", [(0.27, 0.0, 0.03), (0.24, 0.1, 0.1), (0.24, -0.05, 0.15)])
def test_a_hand_in_view_is_not_sure_until_it_leaves(bench, place):
    assert_reads(bench)
    reading = bench.read(*hand(*place))
    assert (reading.sure, reading.doubt) == (False, Doubt.HAND)
    assert reading.confidence <= 0.5
    assert_reads(bench)


def test_a_thing_left_behind_the_stacks_becomes_background(bench, monkeypatch):
    book = Solid(BOX, (-0.06, -0.14, 0.02), (0.04, 0.06, 0.02), (120, 40, 160))
    assert_reads(bench)
    assert bench.read(book).doubt is Doubt.HAND
    assert bench.read(book).doubt is Doubt.HAND
    monkeypatch.setattr(reader, "SETTLES_S", 0.0)
    bench.read(book)
    assert_reads(bench, book)


def test_bad_pictures_say_what_is_wrong(bench):
    picture = bench.picture()
    assert bench.reader.read(bench.picture(), age_s=5).doubt is Doubt.STALE
    assert bench.reader.read(picture).sure
    assert bench.reader.read(picture).doubt is Doubt.FROZEN
    assert bench.reader.read(picture // 10).doubt is Doubt.DARK
    assert bench.reader.read(np.full_like(picture, 128)).doubt is Doubt.NO_MAT
    assert bench.read(*(card(m, (250,) * 3) for m in mat.MARKER_CENTRES)).doubt is Doubt.NO_MAT
    bench.change(aim_m=(0.24, 0.0, 0.0))
    assert "out of view" in bench.read().reason


def test_the_count_of_cubes_casts_doubt_and_changes_nothing(bench):
    assert bench.read(cubes=bench.scene.cubes).sure
    reading = bench.read(cubes=[*bench.scene.cubes[1:], "red"])
    assert (reading.doubt, reading.scene) == (Doubt.COUNT, bench.scene)
    assert "put 1 red back on a slot, take 1 blue away" in reading.reason


@pytest.mark.parametrize("place", [(0.17, 0.0), (0.28, 0.05), (0.276, -0.105), (0.35, 0.02)])
def test_a_stray_is_located_on_the_mat_on_a_marker_or_beside_it(bench, place):
    bench.table.add_cube("blue", Pose(*place, 0.0125, 0.5))
    reading = bench.read(cubes=[*bench.scene.cubes, "blue"])
    assert (reading.doubt, reading.scene) == (Doubt.STRAY, bench.scene)
    [(colour, pose)] = reading.strays
    assert colour == "blue"
    assert math.dist(pose[:2], place) < 0.002
    assert abs(math.remainder(pose.yaw - 0.5, math.pi / 2)) < 0.1


@pytest.mark.parametrize("colour", ["red", "green", "blue"])
@pytest.mark.parametrize(("height", "behind_m"), [(1, 0.036), (2, 0.080)])
def test_a_cube_behind_a_stack_of_its_colour_is_no_part_of_it(bench, colour, height, behind_m):
    scene = Scene(((), (), (), (colour,) * height, (), ()))
    bench.table.lay_out(scene)
    cell = bench.layout.cell(3, 0)
    behind = cell._replace(x=cell.x - behind_m, y=cell.y * (1 + behind_m / 0.38))
    bench.table.add_cube(colour, behind)
    reading = bench.read()
    assert (reading.doubt, reading.scene) == (Doubt.STRAY, scene)
    assert math.dist(reading.strays[0].pose[:3], behind[:3]) < 0.006


def test_a_cube_that_rises_above_the_back_of_the_mat_is_a_stray(bench):
    assert_reads(bench)
    bench.table.add_cube("red", Pose(0.06, -0.13, 0.0125, 0.3))
    assert [stray.colour for stray in bench.read().strays] == ["red"]


def test_a_stack_pushed_off_its_slot_is_listed_top_first(bench):
    bench.table.lay_out(EMPTY)
    for level, colour in enumerate(("red", "green")):
        bench.table.add_cube(colour, bench.layout.cell(3, level)._replace(y=0.055))
    reading = bench.read()
    assert (reading.scene, [stray.colour for stray in reading.strays]) == (EMPTY, ["green", "red"])


def test_a_leaning_stack_is_read_and_reported(bench):
    bench.table.lay_out(EMPTY)
    for level in range(4):
        cell = bench.layout.cell(2, level)
        bench.table.add_cube("blue", cell._replace(y=cell.y + 0.003 * level))
    reading = bench.read()
    assert (reading.sure, reading.scene.heights) == (True, (0, 0, 4, 0, 0, 0))
    assert reading.askew == [(2, 3)]


@pytest.mark.parametrize("push", [(-0.3, 0.1, 0), (0.0, -0.35, 0), (-0.25, -0.25, 0)])
def test_a_toppled_tower_can_be_cleared_stray_by_stray(bench, push):
    table = bench.table
    table.lay_out(Scene((("red", "green", "blue", "blue", "red"),)))
    for cube in table.cubes[1:]:
        table.client.resetBaseVelocity(cube.body, np.multiply(push, table.pose_of(cube).z / 0.07))
    table.step(400)
    assert len(table.strays()) >= 3
    while table.strays():
        seen = bench.read(cubes=[cube.colour for cube in table.cubes])
        askew = [(seen.scene.stacks[s][level], seen.poses[s][level]) for s, level in seen.askew]
        colour, pose = [*seen.strays, *askew][0]
        cube = min(table.cubes, key=lambda cube: math.dist(table.pose_of(cube)[:3], pose[:3]))
        assert cube.colour == colour
        propped_up = table.pose_of(cube).z % 0.025 > 0.0135
        assert math.dist(table.pose_of(cube)[:3], pose[:3]) < (0.01 if propped_up else 0.006)
        table.client.removeBody(cube.body)
        table.cubes.remove(cube)
        table.step(100)
    assert bench.read().scene == table.scene()


def test_an_unknown_lens_is_calibrated_from_the_mat(bench):
    true = Intrinsics(size=(640, 480), focal_px=540, centre_px=(328, 233), distortion=(-0.2, 0.06))
    bench.table.lay_out(EMPTY)
    pictures = []
    for y, x, aim_x in [(-0.2, 0.55, 0.08), (0.2, 0.55, 0.08), (-0.2, 0.65, 0.3), (0.2, 0.6, 0.3)]:
        bench.change(lens=true, position_m=(x, y, 0.4), aim_m=(aim_x, y / 3, 0.0))
        pictures.append(bench.picture())
    lens, error_px = calibrate_intrinsics(pictures)
    assert error_px < 0.5
    assert lens.focal_px == pytest.approx(540, rel=0.01)
    assert lens.centre_px == pytest.approx(true.centre_px, abs=4)
    assert lens.distortion[0] == pytest.approx(-0.2, abs=0.03)
    with pytest.raises(DeixisError, match="markers"):
        calibrate_intrinsics([np.zeros_like(pictures[0])])


def test_the_empty_scene_shows_a_hand_behind_the_stacks_at_the_first_look(bench, tmp_path):
    bench.table.lay_out(EMPTY)
    write_picture(tmp_path / "empty.png", bench.picture())
    settings = CameraSettings(lens=Intrinsics.ideal(), empty_scene=tmp_path / "empty.png")
    bench.reader = SceneReader(settings, bench.layout)
    assert bench.read(*hand(0.22, -0.05, 0.16, rgb=(90, 90, 200))).doubt is Doubt.HAND


@pytest.mark.parametrize("rgb", [(240, 125, 20), (210, 170, 120), (25, 25, 25), (238, 238, 235)])
def test_a_foreign_cube_on_any_slot_or_stack_or_beside_them_is_doubted(bench, rgb):
    assert_reads(bench)
    cells = [bench.layout.cell(*cell) for cell in enumerate(bench.scene.heights)]
    for x, y, z, yaw in [*cells, Pose(0.17, 0.0, 0.0125, 0.5), Pose(0.276, 0.105, 0.0125, 0.3)]:
        reading = bench.read(Solid(BOX, (x, y, z), (0.0125,) * 3, rgb, turned(yaw)))
        assert reading.doubt is Doubt.FOREIGN, (x, y, z)


def test_a_faint_reading_passes_only_if_the_run_expects_it(bench):
    def hesitant(candidate):
        return (
            0.2 * judge_by_features(candidate)
            if candidate.place == ON_SLOT
            else judge_by_features(candidate)
        )

    bench.table.lay_out(EMPTY)
    bench.reader = SceneReader(CameraSettings(lens=Intrinsics.ideal()), bench.layout, hesitant)
    other = Scene((("red",), *EMPTY.stacks[1:]))
    assert bench.read(expected=[other, EMPTY]).sure
    assert bench.read(expected=[other]).doubt is Doubt.AMBIGUOUS


def test_expecting_a_cube_on_its_own_colour_does_not_make_a_faint_one_sure(bench):
    def hesitant(candidate):
        verdict = judge_by_features(candidate)
        return verdict if candidate.place == IN_HAND else np.maximum(verdict, -1.7)

    low, high = (Scene((("red",) * height, *EMPTY.stacks[1:])) for height in (1, 2))
    bench.table.lay_out(high)
    bench.reader = SceneReader(CameraSettings(lens=Intrinsics.ideal()), bench.layout, hesitant)
    assert "behind the stack" in bench.read(expected=[low._replace(held="red"), high]).reason
    assert bench.read(expected=[high]).sure


def test_expecting_an_empty_slot_does_not_hide_a_faint_cube(bench):
    def undecided(candidate):
        verdict = judge_by_features(candidate)
        return verdict if verdict.argmax() == NOTHING else np.log([0.5, 1e-5, 0.5])

    bench.table.lay_out(Scene((("red",), *EMPTY.stacks[1:])))
    bench.reader = SceneReader(CameraSettings(lens=Intrinsics.ideal()), bench.layout, undecided)
    assert "slot 0" in bench.read(expected=[EMPTY]).reason


def test_a_faint_empty_hand_is_not_sure_while_the_jaw_feels_a_cube(bench):
    def hesitant(candidate):
        return judge_by_features(candidate) * (0.6 if candidate.place == IN_HAND else 1)

    bench.table.lay_out(EMPTY)
    bench.reader = SceneReader(CameraSettings(lens=Intrinsics.ideal()), bench.layout, hesitant)
    assert bench.read().sure
    assert bench.read(gripping=True).doubt is Doubt.AMBIGUOUS


@pytest.mark.parametrize(
    ("aside", "up", "roll"), [(30, 22, 0), (-30, 50, 90), (-30, 30, 180), (20, 48, -35)]
)
def test_a_freely_placed_camera(bench, aside, up, roll):
    bench.place_camera(aside, up, roll)
    assert_reads(bench)


def test_a_mirrored_or_grey_picture_is_named(bench):
    picture = bench.picture()
    assert "mirrored" in bench.reader.read(picture[:, ::-1].copy()).reason
    assert "no colour" in bench.reader.read(picture[..., [1, 1, 1]].copy()).reason


def test_six_scattered_cubes_are_located_though_two_touch(bench):
    bench.table.lay_out(EMPTY)
    places = [(0.17, -0.1, 0.3), (0.16, 0.03, 1.0), (0.275, 0.0, 0.7), (0.2, 0.065, 0.0)]
    places += [(0.18, -0.02, 0.0), (0.18, -0.0455, 0.0)]
    colours = ["red", "green", "blue", "yellow", "red", "blue"]
    for colour, (x, y, yaw) in zip(colours, places, strict=True):
        bench.table.add_cube(colour, Pose(x, y, 0.0125, yaw))
    reading = bench.read(cubes=colours)
    assert (reading.doubt, len(reading.strays)) == (Doubt.STRAY, 6)
    for colour, (x, y, yaw) in zip(colours, places, strict=True):
        found = min(reading.strays, key=lambda stray: math.dist(stray.pose[:2], (x, y)))
        assert found.colour == colour
        assert math.dist(found.pose[:2], (x, y)) < 0.002
        assert abs(math.remainder(found.pose.yaw - yaw, math.pi / 2)) < math.radians(5), (x, y)


@pytest.mark.parametrize("off", [(0, 0.0), (0.014, 0.0), (-0.008, 0.01), (0.004, -0.013)])
def test_the_held_cube_is_measured_when_the_hand_is_off_its_place(bench, off):
    bench.table.lay_out(EMPTY)
    centre = np.add(bench.layout.shown[:3], (0, *off))
    cube = Solid(BOX, centre, (0.0125,) * 3, (45, 160, 80))
    reading = bench.reader.read(bench.camera.render([cube]), gripping=True)
    seen, true = reading.view.project([reading.held_pose[:3], centre])
    assert (reading.scene.held, math.dist(seen, true) < 1.2) == ("green", True)


def test_markers_are_drawn_around_their_cells(bench):
    picture = bench.picture()
    reading = bench.reader.read(picture)
    plain = annotate(picture, reading)
    for slot, level, pose in ((4, 2, bench.layout.cell(4, 2)), (None, 0, bench.layout.shown)):
        changed = np.argwhere(
            (annotate(picture, reading, {"": (slot, level)}) != plain).any(axis=2)
        )
        assert np.median(changed, axis=0)[::-1] == pytest.approx(
            reading.view.project(pose[:3]), abs=12
        )
