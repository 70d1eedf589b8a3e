import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis_ros.sim.camera.solids import solids_of
from deixis_ros.sim.camera.truth import CameraTruth
from deixis_ros.sim.camera.webcam import SimCamera, true_camera_pose
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.settings import Intrinsics


def pybullet_picture(bench):
    """The same view from PyBullet's own renderer: BGR, and the body at each pixel."""
    client, looks = bench.table.client, bench.camera.looks
    view = client.computeViewMatrix(looks.position_m, looks.aim_m, (0, 0, 1))
    projection = client.computeProjectionMatrixFOV(45, 4 / 3, 0.05, 5)
    _, _, rgba, _, bodies = client.getCameraImage(
        640, 480, view, projection, lightDirection=(1, -0.6, 1.6), shadow=0
    )
    bgr = np.reshape(rgba, (480, 640, 4))[..., 2::-1].astype(np.uint8, order="C")
    return bgr, np.reshape(bodies, (480, 640))


def test_it_draws_solids_where_pybullet_does(bench):
    client = bench.table.client
    for shape, y in ((client.GEOM_SPHERE, -0.2), (client.GEOM_CYLINDER, 0.2)):
        visual = client.createVisualShape(
            shape, radius=0.03, length=0.1, visualFramePosition=(0, 0, 0.02)
        )
        client.createMultiBody(0, -1, visual, (0, y, 0.1), client.getQuaternionFromEuler((1, 0, 0)))
    magenta = [solid._replace(rgb=(255, 0, 255)) for solid in solids_of(client)]
    picture = bench.camera.render(magenta).astype(int)
    ours = picture[..., 0] > 1.8 * picture[..., 1]
    bodies = pybullet_picture(bench)[1]
    theirs = (bodies >= 0) & (bodies != bench.table.top)
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.94


def test_the_reader_does_not_depend_on_our_own_shading(bench):
    ours = bench.camera.render([])  # for the mat, which PyBullet lacks
    theirs, bodies = pybullet_picture(bench)
    things = (bodies >= 0) & (bodies != bench.table.top)
    reading = bench.reader.read(np.where(things[..., None], theirs, ours))
    assert (reading.sure, reading.scene) == (True, bench.scene)


def test_a_seed_gives_the_same_pictures_and_no_two_are_alike(bench):
    solids = solids_of(bench.table.client)
    one, other = (SimCamera(CameraTruth(), bench.layout, seed=3) for _ in range(2))
    first = one.render(solids)
    assert np.array_equal(first, other.render(solids))
    assert not np.array_equal(first, one.render(solids))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(-0.25, 0.1), st.floats(0, 639), st.floats(200, 479), st.floats(0, 0.15))
def test_pixels_and_points_are_inverse(k1, u, v, z):
    lens = Intrinsics.ideal().model_copy(update={"distortion": (k1, -k1 / 3)})
    view = true_camera_pose(CameraTruth(lens=lens))
    assert view.project(view.on_plane((u, v), z)) == pytest.approx((u, v), abs=0.02)


def test_a_lens_follows_a_change_of_picture_size():
    view = CameraPose.aimed(Intrinsics.ideal((1280, 720)), (0.6, 0.1, 0.3), (0.2, 0, 0))
    half = view._replace(intrinsics=view.intrinsics.resized((640, 360)))
    point = (0.3, -0.1, 0.05)
    assert (half.project(point) + 0.5) * 2 == pytest.approx(view.project(point) + 0.5)
