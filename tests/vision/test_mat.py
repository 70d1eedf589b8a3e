import numpy as np
import pypdfium2
import pytest
from click.testing import CliRunner

from deixis_ros.cli.commands.mat import command
from deixis_ros.errors import InputError
from deixis_ros.vision import hand_tag, mat
from deixis_ros.vision.camera_calibration import find_markers
from deixis_ros.vision.printing import SEAMS_X_M, SEAMS_Y_M
from deixis_ros.world.layout import Layout

PX_PER_MM = 4


def printed(tmp_path, *options):
    CliRunner().invoke(command, ["--out", str(tmp_path), *options], catch_exceptions=False)
    pages = pypdfium2.PdfDocument(tmp_path / "mat.pdf")
    return [page.render(PX_PER_MM * 25.4 / 72).to_numpy()[..., :3].copy() for page in pages]


def cut_out(page, height_m, width_m):
    height, width = round(height_m * 1000 * PX_PER_MM), round(width_m * 1000 * PX_PER_MM)
    top, left = (page.shape[0] - height) // 2, (page.shape[1] - width) // 2
    assert min(top, left) > 6 * PX_PER_MM, "a printer cannot print this near the edge"
    return page[top : top + height, left : left + width]


def pixels(points):
    return (points[:, 1::-1] - (-mat.HALF_WIDTH_M, mat.BACK_M)) * 1000 * PX_PER_MM - 0.5


@pytest.mark.parametrize(("paper", "cube_mm"), [("a3", 25), ("A4", 20), ("Letter", 32)])
def test_markers_and_slots_are_at_true_scale(tmp_path, paper, cube_mm):
    pages = printed(tmp_path, "--paper", paper, "--cube-mm", str(cube_mm))
    if paper == "a3":
        [sheet] = pages
    else:
        tiles = iter(pages)
        rows = [
            [cut_out(next(tiles), h, w) for w in np.diff(SEAMS_Y_M)] for h in np.diff(SEAMS_X_M)
        ]
        sheet = np.vstack([np.hstack(row) for row in rows])
    markers = find_markers(sheet)
    assert markers.keys() == mat.MARKER_CENTRES.keys()
    for marker, corners in markers.items():
        assert np.abs(corners - pixels(mat.marker_corners(marker))).max() < 0.4 * PX_PER_MM

    layout = Layout(cube_mm=cube_mm)
    for slot in range(layout.slots):
        x, y, _, yaw = layout.cell(slot, 0)
        outline = mat.square(x, y, layout.cube_m + mat.LINE_M, yaw)
        columns, rows = pixels((outline + np.roll(outline, 1, axis=0)) / 2).round().astype(int).T
        assert sheet[rows, columns].max() < 240


def test_the_hands_tag_is_printed_at_true_scale(tmp_path):
    printed(tmp_path, "--paper", "a4")
    [page] = pypdfium2.PdfDocument(tmp_path / "mat-tag.pdf")
    picture = page.render(PX_PER_MM * 25.4 / 72).to_numpy()[..., :3].copy()
    [corners] = find_markers(picture, {hand_tag.TAG_ID}).values()
    assert np.ptp(corners, axis=0) == pytest.approx([30 * PX_PER_MM] * 2, abs=1.5)


def test_a_cube_size_out_of_range_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"--cube-mm.*40"):
        printed(tmp_path, "--cube-mm", "50")
    assert not list(tmp_path.iterdir())
