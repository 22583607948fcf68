"""Any source to a bug table."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bugstudy.datasets import references
from bugstudy.datasets.building import build
from bugstudy.datasets.cells import as_text
from bugstudy.datasets.columns import find_column, has_column
from bugstudy.datasets.dates import check_date_order
from bugstudy.datasets.grid import objects
from bugstudy.datasets.registry import ARCHIVES, COUNTS, DATASETS, is_counts
from bugstudy.datasets.selection import Where, select
from bugstudy.datasets.sheet import Names, Pairs, from_file, from_frame, give_warnings
from bugstudy.errors import InputError, did_you_mean
from bugstudy.taxonomy import Taxonomy, load_taxonomy

Source = str | PathLike[str] | pd.DataFrame


def load(
    source: Source,
    *,
    data: str | PathLike[str] | None = None,
    sheet: Names = None,
    where: Where | None = None,
    taxonomy: str | PathLike[str] | Taxonomy | None = None,
    columns: Pairs = None,
    split: Pairs = None,
    fill_down: Names = None,
    header: int | str | None = None,
    last_row: int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """The bug table, one row per bug, of a named dataset, a study file, a spreadsheet or a frame.

    Whatever is left out or assumed gives a ``BugstudyWarning`` and a line in ``attrs["notes"]``.

    Args:
        source: A dataset's name such as ``"fse21"``; a study; a CSV, TSV, xlsx, JSON or JSON
            Lines file; or a DataFrame.
        data: The file of a named dataset, if it is not to be fetched.
        sheet: The sheet to read, or several to join.
        where: The rows to keep: ``"real=bug"``, ``"real!=fp"``, a list of those, or a mapping.
        taxonomy: The categories that labels must come from. By default they come from the file.
        columns: New names for columns, as ``{"root_cause": "Bug type"}``.
        split: The columns with several labels in a cell, or ``{column: separator}``.
            Their cells become lists.
        fill_down: The columns that name a group on its first row only.
        header: The header's row (``3``) or rows (``"3-4"``), or 0 if there is none.
        last_row: The last row that is a bug.
        encoding: A text file's encoding.
        delimiter: What separates a text file's cells.
        date_order: ``"dmy"`` or ``"mdy"``, for dates such as 01/02/2024.
    """
    bugs = _load(
        source,
        data=data,
        sheet=sheet,
        where=where,
        taxonomy=taxonomy,
        columns=columns,
        split=split,
        fill_down=fill_down,
        header=header,
        last_row=last_row,
        encoding=encoding,
        delimiter=delimiter,
        date_order=date_order,
    )
    return bugs.reset_index(drop=True)


def load_with_rows(source: Source, **options: Any) -> pd.DataFrame:
    """As ``load``, but indexed by the source's row numbers, and with a column ``item``."""
    bugs = _load(source, **options)
    bugs.attrs.setdefault("origin", bugs.attrs.get("name", str(source)))
    if "item" not in bugs:
        parts = [_texts(bugs, name) for name in ("repo", "number", "sha")]
        bugs["item"] = pd.array([item or None for item in references.items(*parts)], dtype="str")
    return bugs


def _texts(bugs: pd.DataFrame, name: str) -> np.ndarray:
    values = bugs[name] if name in bugs else [""] * len(bugs)
    return objects(map(as_text, values), len(bugs))


def _load(
    source: Source,
    *,
    data: str | PathLike[str] | None = None,
    where: Where | None = None,
    taxonomy: str | PathLike[str] | Taxonomy | None = None,
    columns: Pairs = None,
    split: Pairs = None,
    fill_down: Names = None,
    date_order: str | None = None,
    **layout: Any,
) -> pd.DataFrame:
    check_date_order(date_order)
    options: dict[str, Any] = {
        "taxonomy": None if taxonomy is None else load_taxonomy(taxonomy),
        "columns": columns,
        "split": split,
        "fill_down": fill_down,
        "date_order": date_order,
    }
    ready = _ready_table(source, data)
    if ready is None:
        path = Path(str(source))
        bugs = build(from_file(path, **layout), where=where, **options)
        bugs.attrs["name"] = short_name(path)
        give_warnings(bugs, bugs.attrs["notes"])
        return bugs
    if given := [name for name, value in layout.items() if value is not None]:
        raise InputError(
            f"--{given[0].replace('_', '-')} applies to spreadsheet files, and "
            f"{ready.attrs.get('name', 'this source')} is none. To choose rows, give --where."
        )
    is_bug_table = not isinstance(source, pd.DataFrame) or "dimensions" in ready.attrs
    if is_bug_table and not any(options.values()):
        return _narrow(ready, where)
    return _rebuild(ready, where, options)


def _ready_table(source: Source, data: str | PathLike[str] | None) -> pd.DataFrame | None:
    """The table of any source but a spreadsheet file."""
    from bugstudy.labels import archive

    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, str) and source.casefold() in DATASETS:
        return DATASETS[source.casefold()](data)
    if not isinstance(source, str | PathLike):
        raise InputError(f"A source is a name, a path or a DataFrame, not {type(source).__name__}.")
    if is_counts(source):
        raise InputError(
            f"{source} has only a study's printed totals, not its bugs. "
            f"Use it as one side of a comparison: bugstudy compare fse21 {source}"
        )
    if found := archive.locate(source):
        return archive.read_bugs(found)
    path = Path(source)
    if not path.exists():
        hint = did_you_mean(str(source), [*DATASETS, *ARCHIVES, *COUNTS])
        raise InputError(
            f"There is no file or dataset {str(source)!r}.{hint} "
            f"Give a spreadsheet, a study file or one of: {', '.join([*DATASETS, *ARCHIVES])}."
        )
    if not _is_study(path):
        return None
    from bugstudy.study import Study

    bugs = Study(path).bugs()
    bugs.attrs.setdefault("name", path.stem)
    return bugs


def short_name(path: Path) -> str:
    """A file's stem, with its folder if any study might use that stem."""
    folder = path.absolute().parent.name
    is_usual = path.stem.casefold() in ("bugs", "data", "dataset", "issues", "labels", "results")
    return f"{folder}/{path.stem}" if is_usual and folder and path.parent != Path() else path.stem


def is_spreadsheet(source: str) -> bool:
    from bugstudy.labels import archive

    is_named = source.casefold() in DATASETS or is_counts(source)
    return not (is_named or archive.locate(source) or _is_study(Path(source)))


def _is_study(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _narrow(bugs: pd.DataFrame, where: Where | None) -> pd.DataFrame:
    bugs = select(bugs.set_axis(pd.RangeIndex(1, len(bugs) + 1)), where)
    if where and "project" in bugs and isinstance(bugs["project"].dtype, pd.CategoricalDtype):
        bugs["project"] = bugs["project"].cat.remove_unused_categories()
    return bugs


def _rebuild(frame: pd.DataFrame, where: Where | None, options: dict[str, Any]) -> pd.DataFrame:
    """Read a frame as its text would be read, but keep its categories' order and its notes."""
    if frame.empty:
        raise InputError(f"{frame.attrs.get('name', 'The table')} has no bugs.")
    bugs = build(from_frame(frame), where=where, **options)
    give_warnings(bugs, bugs.attrs["notes"])
    for name, before in frame.items():
        if isinstance(before.dtype, pd.CategoricalDtype) and has_column(bugs, str(name)):
            column = find_column(bugs, str(name))
            after, order = bugs[column], before.cat.categories
            is_free = column not in bugs.attrs["checked"] and after.dtype in ("category", "str")
            if is_free and after.dropna().isin(order).all():
                bugs[column] = pd.Categorical(after.astype(object), order)
    notes = [*frame.attrs.get("notes", ()), *bugs.attrs["notes"]]
    bugs.attrs = {**frame.attrs, **bugs.attrs, "notes": notes}
    return bugs
