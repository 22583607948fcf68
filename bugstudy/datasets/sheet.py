"""Any spreadsheet file as a tidy table of text, with the file's own row numbers."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from bugstudy.datasets.cells import as_text
from bugstudy.datasets.choosing import Sheet, choose
from bugstudy.datasets.columns import find_column
from bugstudy.datasets.decoding import decode
from bugstudy.datasets.delimited import read_delimited
from bugstudy.datasets.grid import MAX_FILE_BYTES, Grid, name_rows
from bugstudy.datasets.header import make_unique
from bugstudy.datasets.layout import tidy
from bugstudy.datasets.records import read_records
from bugstudy.datasets.selection import KEPT, Where, select
from bugstudy.datasets.workbook import read_workbook
from bugstudy.errors import InputError, warn

Names = str | Iterable[str] | None
Pairs = str | Iterable[str] | Mapping[str, str] | None

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_sheet(
    source: str | PathLike[str] | pd.DataFrame,
    *,
    sheet: Names = None,
    where: Where | None = None,
    columns: Pairs = None,
    fill_down: Names = None,
    header: int | str | None = None,
    last_row: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> pd.DataFrame:
    """Stripped text under the file's own headers, ``""`` where blank, indexed by row number."""
    if isinstance(source, pd.DataFrame):
        table = from_frame(source)
    else:
        table = from_file(Path(source), sheet, header, last_row, encoding, delimiter)
    table = select(prepare(table, columns, fill_down), where)
    give_warnings(table, table.attrs["notes"])
    return table


def give_warnings(table: pd.DataFrame, notes: Iterable[str]) -> None:
    for note in notes:
        # What the user asked for is recorded, but is no cause for a warning.
        if not note.startswith(KEPT):
            warn(f"{table.attrs['origin']}: {note}")


def listed(names: Names) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def pairs(given: Pairs) -> list[tuple[str, str]]:
    """A mapping's items, or each ``LEFT=RIGHT``; the right is blank where there is none."""
    if isinstance(given, Mapping):
        return list(given.items())
    return [(text.partition("=")[0].strip(), text.partition("=")[2]) for text in listed(given)]


def from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    paths = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    written = [" ".join(".".join(map(str, path)).split()) for path in paths]
    names, _ = make_unique(written, range(len(written)))
    texts = {}
    for name, (_, column) in zip(names, frame.items(), strict=True):
        texts[name] = [as_text(value) for value in column]
    table = pd.DataFrame(texts, index=np.arange(1, len(frame) + 1), dtype=object)
    headers = dict(frame.attrs.get("headers", {}))
    table.attrs.update(notes=[], headers=headers, origin=frame.attrs.get("name", "the table"))
    return table


def from_file(
    path: Path,
    sheet: Names = None,
    header: int | str | None = None,
    last_row: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> pd.DataFrame:
    origin, content, suffix = str(path), _content(path), path.suffix.lower()
    if last_row is not None and last_row < 1:
        raise InputError(f"--last-row counts from 1, so it cannot be {last_row}.")
    notes: list[str] = []
    found: Mapping[str, pd.DataFrame | Grid]
    if content.startswith(b"PK\x03\x04"):
        found = {grid.name: grid for grid in read_workbook(content, origin)}
    elif content.startswith(_OLD_OFFICE):
        raise InputError(
            f"{origin} is an old xls workbook, or has a password. Save it as xlsx, without one."
        )
    else:
        text, notes = decode(content, encoding, origin)
        _refuse_stand_ins(text, suffix, origin)
        is_json = suffix in (".json", ".jsonl", ".ndjson")
        if is_json or (suffix not in (".csv", ".tsv") and _JSON_START.match(text)):
            found = read_records(text, origin, lines=suffix in (".jsonl", ".ndjson"))
        else:
            found = {"": read_delimited(text, delimiter, origin)}
    if not found:
        raise InputError(f"{origin} has no sheet with cells.")

    def read(name: str) -> pd.DataFrame:
        part, place = found[name], f"{origin}, sheet {name!r}" if len(found) > 1 else origin
        if isinstance(part, Grid):
            table = tidy(part, place, header, last_row)
        elif header is not None or last_row is not None:
            raise InputError(f"{origin} holds records, so --header and --last-row do not apply.")
        elif part.empty:
            raise InputError(f"{place} has records, but they have no fields.")
        else:
            table = part
            table.attrs.update(notes=[], headers={})
        table.attrs["origin"] = place
        return table

    sheets = [
        Sheet(name, partial(read, name), _size(part, len(found)), _is_hidden(part))
        for name, part in found.items()
    ]
    table = choose(sheets, listed(sheet), origin)
    table.attrs["notes"] = [*notes, *table.attrs["notes"]]
    return table


def _size(part: pd.DataFrame | Grid, among: int) -> int:
    if isinstance(part, pd.DataFrame):
        return len(part)
    return int((part.cells != "").any(axis=1).sum()) if among > 1 else len(part.cells)


def _is_hidden(part: pd.DataFrame | Grid) -> bool:
    return isinstance(part, Grid) and part.hidden


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            size = path.stat().st_size
            content = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if max(size, len(content)) > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {MAX_FILE_BYTES / 1e6:.0f} MB. "
            "Remove the columns that you do not need, or split it."
        )
    return content


def _refuse_stand_ins(text: str, suffix: str, origin: str) -> None:
    """What a failed download or export leaves under a spreadsheet's name."""
    if not text or text.isspace():
        raise InputError(f"{origin} is empty.")
    start = text[:200].lstrip().lower()
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{origin} is a Git LFS pointer, not the data. Run: git lfs pull")
    if start.startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{origin} is a web page or XML, not a table. Download the raw file.")
    if suffix in (".xlsx", ".xlsm"):
        raise InputError(f"{origin} is text, not a workbook. If it is CSV, rename it to .csv.")


def prepare(table: pd.DataFrame, columns: Pairs, fill_down: Names) -> pd.DataFrame:
    """Apply ``--column`` and ``--fill-down``."""
    renames = {}
    for name, header in pairs(columns):
        if not name or not header.strip():
            raise InputError("--column takes NAME=HEADER, such as root_cause='Bug type'.")
        renames[find_column(table, header.strip())] = name
    table = rename(table, renames)
    filled = [find_column(table, name) for name in listed(fill_down)]
    if filled:
        table = _fill_down(table, filled)
    if odd := [row for row in table.attrs.pop("odd_rows", []) if row in table.index]:
        table.attrs["notes"].append(
            f"Counted {name_rows(odd)} as bugs, though cells are missing. If they head groups, "
            "give --fill-down COL; if they are no bugs, leave them out with --where COL!= "
            "(which keeps the rows where COL is filled)."
        )
    return table


def rename(table: pd.DataFrame, renames: dict[str, str]) -> pd.DataFrame:
    """Rename columns, remembering their headers. A column in the way is moved aside."""
    renames = {old: new for old, new in renames.items() if old != new}
    if len(set(renames.values())) < len(renames):
        raise InputError("--column gives two columns one name. Give each its own.")
    for name in list(renames.values()):
        if name in table.columns and name not in renames:
            renames[name] = as_written(table, name)
    headers = table.attrs["headers"]
    table = table.rename(columns=renames)
    table.attrs["headers"] = {
        **{name: header for name, header in headers.items() if name not in renames},
        **{new: headers.get(old, old) for old, new in renames.items()},
    }
    return table


def as_written(table: pd.DataFrame, name: str) -> str:
    """A free name for a column that has to give up its own."""
    name = f"{name} (as written)"
    while name in table.columns:
        name += "'"
    return name


def _fill_down(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    is_heading = (table.drop(columns=columns) == "").all(axis=1).to_numpy()
    for column in columns:
        cells = table[column].to_numpy()
        starts = cells != ""
        if "sheets" in table.attrs:  # A group ends with its sheet.
            sheets = table["source sheet" if "source sheet" in table else "sheet"].to_numpy()
            starts[1:] |= sheets[1:] != sheets[:-1]
        above = np.maximum.accumulate(np.where(starts, np.arange(len(cells)), 0))
        table[column] = pd.Series(cells[above], table.index, dtype=object)
    if is_heading.any() and not is_heading.all():
        rows = name_rows(table.index[is_heading])
        table.attrs["notes"].append(f"Took {rows} as the headings of groups, not as bugs.")
        table = table[~is_heading]
    return table
