"""Sources of bug tables: named datasets, study files and spreadsheets."""

from pathlib import Path
from typing import Any

import pandas as pd

from bugstudy.datasets.columns import design_name, find_column
from bugstudy.datasets.registry import DATASETS
from bugstudy.datasets.selection import select

__all__ = ["find_column", "load"]


def load(source: Any, *, data: Any = None, where: Any = None, **options: Any) -> pd.DataFrame:
    """The bug table of a named dataset, a study file, a spreadsheet or a DataFrame."""
    if isinstance(source, pd.DataFrame):
        bugs = source
    elif source in DATASETS:
        bugs = DATASETS[source](data)
    elif Path(source).read_bytes().startswith(b"SQLite format 3\0"):
        from bugstudy.study import Study

        bugs = Study(source).bugs()
    else:
        bugs = pd.read_csv(source, dtype=str, keep_default_na=False, na_values=[""])
        headers = {design_name(name) or name: name for name in bugs.columns}
        bugs = bugs.rename(columns={header: name for name, header in headers.items()})
        bugs.attrs["headers"] = headers
    return select(bugs, where)[0].reset_index(drop=True)
