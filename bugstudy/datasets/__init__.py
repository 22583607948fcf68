"""Sources of bug tables: named datasets, study files and spreadsheets."""

from bugstudy.datasets.columns import find_column, has_column
from bugstudy.datasets.drafting import draft_taxonomy
from bugstudy.datasets.loading import load, load_with_rows
from bugstudy.datasets.sheet import read_sheet
from bugstudy.datasets.writing import export

__all__ = [
    "draft_taxonomy",
    "export",
    "find_column",
    "has_column",
    "load",
    "load_with_rows",
    "read_sheet",
]
