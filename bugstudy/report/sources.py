"""What a report reads: a bug table, and the tables that a study keeps about itself."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bugstudy.analysis.columns import title
from bugstudy.datasets import load

#: A file's name, a heading and a table.
Extra = tuple[str, str, pd.DataFrame]


def read_source(source: Any, reading: dict[str, Any]) -> tuple[pd.DataFrame, list[Extra]]:
    if hasattr(source, "report_tables"):
        bugs, tables = source.bugs(), source.report_tables()
        bugs = load(bugs, **reading) if reading else bugs
    else:
        bugs, tables = load(source, **reading), _own_tables(source)
    if reading.get("where"):
        for table in tables.values():
            whole = "This covers the whole study, whatever the filter on its bugs."
            table.attrs["notes"] = [*table.attrs.get("notes", ()), whole]
    return bugs, [(name, t.attrs.get("title", title(name)), t) for name, t in tables.items()]


def _own_tables(source: Any) -> dict[str, pd.DataFrame]:
    if not isinstance(source, str | PathLike):
        return {}
    from bugstudy.labels import archive
    from bugstudy.store.database import is_study

    if found := archive.locate(source):
        return archive.read_tables(found)
    if Path(source).is_file() and is_study(source):
        from bugstudy.study import Study

        with Study(source, create=False) as study:
            return study.report_tables()
    return {}
