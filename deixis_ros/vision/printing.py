"""The mat as a PDF at true scale."""

from collections.abc import Iterable
from itertools import pairwise, product
from pathlib import Path

from reportlab.lib import pagesizes
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from deixis_ros.files import replacing
from deixis_ros.vision import hand_tag, mat
from deixis_ros.world.layout import Layout

Span = tuple[float, float]

PAPERS = {"a3": pagesizes.A3, "a4": pagesizes.A4, "letter": pagesizes.LETTER}
POINTS_PER_M = 1000 * mm
# Four tiles meet on lines that cross no marker and leave the ruler whole.
SEAMS_X_M = (mat.BACK_M, 0.150, mat.FRONT_M)
SEAMS_Y_M = (-mat.HALF_WIDTH_M, -0.053, mat.HALF_WIDTH_M)
TILE_NAMES = ("back left", "back right", "front left", "front right")


def write_mat(path: Path, layout: Layout, paper: str) -> int:
    """Write one A3 page, or tiles for smaller paper. Returns the number of pages."""
    page = pagesizes.landscape(PAPERS[paper])
    step = 2 if paper == "a3" else 1
    tiles = list(product(pairwise(SEAMS_X_M[::step]), pairwise(SEAMS_Y_M[::step])))
    with replacing(path) as file:
        canvas = Canvas(file, pagesize=page, invariant=True)
        canvas.setTitle(f"deixis mat for {layout.cube_mm:g} mm cubes")
        canvas.setViewerPreference("PrintScaling", "None")
        for name, (xs, ys) in zip(TILE_NAMES, tiles, strict=False):
            canvas.translate(page[0] / 2 - _points(sum(ys) / 2), page[1] / 2 + _points(sum(xs) / 2))
            if len(tiles) > 1:
                _frame_tile(canvas, name, xs, ys)
            _draw(canvas, layout)
            canvas.showPage()
        canvas.save()
    return len(tiles)


def write_tag(path: Path, paper: str) -> None:
    """Write the tag that the set-up needs on the hand."""
    page = PAPERS[paper]
    with replacing(path) as file:
        canvas = Canvas(file, pagesize=page, invariant=True)
        canvas.setTitle("deixis hand tag")
        canvas.setViewerPreference("PrintScaling", "None")
        canvas.translate(page[0] / 2, page[1] / 2)
        _fill(canvas, hand_tag.patches())
        side = _points(hand_tag.PAPER_M)
        canvas.setStrokeGray(mat.PALE)
        canvas.rect(-side / 2, -side / 2, side, side)
        canvas.setFillGray(mat.BLACK)
        advice = "For `deixis setup`. Print at 100%, glue it on card, and cut along the line."
        canvas.drawCentredString(0, side, advice)
        canvas.save()


def _frame_tile(canvas: Canvas, name: str, xs: Span, ys: Span) -> None:
    """Draw the line to cut along, and keep all later drawing inside it."""
    (left, top), (right, bottom) = _place(xs[0], ys[0]), _place(xs[1], ys[1])
    canvas.setFont("Helvetica", 9)
    advice = "Print at 100%, cut along the line, and tape the four tiles edge to edge from behind."
    canvas.drawString(left, top + 3 * mm, f"{name.capitalize()}. {advice}")
    canvas.setStrokeGray(mat.PALE)
    canvas.setLineWidth(0.4)
    border = canvas.beginPath()
    border.rect(left, bottom, right - left, top - bottom)
    canvas.clipPath(border, stroke=1)


def _fill(canvas: Canvas, patches: Iterable[mat.MatPolygon]) -> None:
    for corners, grey in patches:
        polygon = canvas.beginPath()
        polygon.moveTo(*_place(*corners[0]))
        for corner in corners[1:]:
            polygon.lineTo(*_place(*corner))
        canvas.setFillGray(grey)
        canvas.drawPath(polygon, stroke=0, fill=1)


def _draw(canvas: Canvas, layout: Layout) -> None:
    _fill(canvas, mat.patches(layout))
    canvas.setFillGray(mat.PALE)
    for text, x, y, height_m in mat.labels(layout):
        canvas.setFont("Helvetica", _points(height_m))
        canvas.drawCentredString(*_place(x + 0.35 * height_m, y), text)


def _place(x: float, y: float) -> tuple[float, float]:
    """On the page, the arm is at the top."""
    return _points(y), -_points(x)


def _points(length_m: float) -> float:
    return float(length_m) * POINTS_PER_M
