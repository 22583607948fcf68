"""Draw the README's figure from the paper's printed counts, so that it holds no workbook row."""

import sys
from pathlib import Path

from bugstudy.paper.exhibits import root_causes
from bugstudy.paper.printed import printed_view
from bugstudy.report.plots import plot_for_page
from bugstudy.report.style import styled

TARGET = Path(__file__).resolve().parent.parent / "docs" / "images" / "root-causes.png"


@styled()
def draw(target: Path) -> None:
    counts = root_causes(printed_view)
    ax = plot_for_page(counts)
    ax.set_xlabel(f"Bugs (n = {counts.attrs['n']}), as printed by Shen et al., ESEC/FSE 2021")
    ax.figure.set_size_inches(7.5, 4)
    target.parent.mkdir(parents=True, exist_ok=True)
    ax.figure.savefig(target, dpi=120, facecolor="white")


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if len(sys.argv) > 1 else TARGET)
