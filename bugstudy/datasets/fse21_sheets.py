"""The rows of the FSE'21 workbook's sheets, with their places, before any cleaning."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bugstudy.errors import InputError
from bugstudy.taxonomy import fold


@dataclass(frozen=True)
class Row:
    sheet: str
    number: int
    cells: dict[str, object]

    def text(self, header: str) -> str:
        value = self.cells.get(header)
        return "" if value is None else str(value)


def read_sheets(path: Path, main: str, headers: Sequence[str]) -> tuple[list[Row], list[Row]]:
    """The rows of the sheet ``main``, and those of the other sheets that have its headers."""
    grids = _grids(path)
    name = next((name for name in grids if fold(name) == fold(main)), None)
    if name is None:
        raise InputError(
            f"{path} has no sheet {main}, only {', '.join(grids)}. Name the FSE'21 dataset.xlsx."
        )
    rows = _rows(name, grids[name], headers)
    if rows is None:
        found = {fold(str(cell)) for cells in grids[name][:20] for cell in cells}
        missing = [header for header in headers if fold(header) not in found] or headers
        raise InputError(f"{path}, sheet {name}: the header row lacks {', '.join(missing)}.")
    if not rows:
        raise InputError(f"{path}, sheet {name}: there is no row below the header.")
    others = (_rows(other, grid, headers) for other, grid in grids.items() if other != name)
    return rows, [row for sheet in others for row in sheet or ()]


def _grids(path: Path) -> dict[str, list[tuple[object, ...]]]:
    import openpyxl

    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return {sheet.title: list(sheet.iter_rows(values_only=True)) for sheet in book}
    except OSError:
        raise
    except Exception as error:
        raise InputError(f"{path} is no readable xlsx workbook ({error}).") from None


def _rows(sheet: str, grid: list[tuple[object, ...]], headers: Sequence[str]) -> list[Row] | None:
    for top, cells in enumerate(grid[:20], start=1):
        found = [fold(str(cell)) for cell in cells]
        if all(fold(header) in found for header in headers):
            positions = {header: found.index(fold(header)) for header in headers}
            rows = (
                Row(sheet, number, {h: below[p] for h, p in positions.items() if p < len(below)})
                for number, below in enumerate(grid[top:], start=top + 1)
            )
            return [row for row in rows if any(row.text(h).strip() for h in headers)]
    return None
