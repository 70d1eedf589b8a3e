"""`deixis mat`"""

from pathlib import Path

import click

from deixis_ros.cli.output import json_option, print_result


@click.command()
@click.option("--cube-mm", default=25.0, show_default=True, help="The side of your cubes.")
@click.option(
    "--paper",
    type=click.Choice(["a3", "a4", "letter"], case_sensitive=False),
    default="a3",
    show_default=True,
    help="A4 and Letter give four tiles to tape together.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="mat.pdf",
    show_default=True,
    help="A PDF file, or the folder for mat.pdf.",
)
@json_option
def command(cube_mm: float, paper: str, out: Path, as_json: bool) -> None:
    """Write the mat that the cubes stand on, and the set-up's tag, as PDFs at true scale.

    \b
    Examples:
      deixis mat                             one A3 sheet for 25 mm cubes
      deixis mat --paper letter --cube-mm 30
    """
    from deixis_ros.files import check_settings
    from deixis_ros.vision import mat
    from deixis_ros.vision.printing import write_mat, write_tag
    from deixis_ros.world.layout import Layout

    layout = check_settings({"cube_mm": cube_mm}, Layout, source="--cube-mm")
    path = out if out.suffix.lower() == ".pdf" else out / "mat.pdf"
    pages = write_mat(path, layout, paper.lower())
    tag = path.with_stem(f"{path.stem}-tag")
    write_tag(tag, paper.lower())
    words = (
        f"Wrote {path}: {pages} {paper.capitalize()} page{'s' * (pages > 1)}, and {tag}.\n"
        f"Print both at 100% on matt paper, and check that the mat's ruler is "
        f"{mat.RULER_LENGTH_M * 1000:g} mm long.\n"
        "Tape the mat down flat, with the front of the arm's base on the marked line."
    )
    print_result({"path": path, "pages": pages, "tag": tag}, words, as_json)
