"""The paper's printed numbers, and bug tables that stand in for the workbook's rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import pandas as pd
import yaml

from bugstudy.files import bundled
from bugstudy.taxonomy import load_taxonomy

SUBCAUSE_TABLES = ("table2", "table3", "table4")

#: Gives a bug table with the named columns, or raises ``NeedsRows``.
View = Callable[..., pd.DataFrame]


class NeedsRows(Exception):
    """The printed counts do not hold this; only the workbook's rows do."""


@cache
def printed() -> dict[str, Any]:
    text = bundled("data", "fse21_printed.yaml").read_text(encoding="utf-8")
    return dict(yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def printed_view(*columns: str) -> pd.DataFrame:
    """A row per bug of the printed table that crosses these columns, and no other column."""
    for table in _stand_ins():
        if set(columns) <= set(table.columns):
            return table[list(columns)]
    raise NeedsRows


def rows_view(bugs: pd.DataFrame) -> View:
    return lambda *_columns: bugs


@cache
def _stand_ins() -> list[pd.DataFrame]:
    paper = printed()
    projects = paper["projects"]
    by_project = {name: row for key in SUBCAUSE_TABLES for name, row in paper[key].items()}
    pooled = {name: [sum(row)] for name, row in by_project.items()}
    pooled |= {name: [count] for name, count in paper["code_logic"].items()}
    without_totals = {name: row[:-1] for name, row in paper["table6"].items()}
    return [
        _expand(paper["figure2"], "root_cause", "project", projects),
        _expand(paper["table5"], "symptom", "project", projects),
        _expand(without_totals, "root_cause", "symptom", paper["table6_columns"][:-1]),
        _expand(pooled, "subcause", "project", [None])[["subcause"]],
        _expand(by_project, "subcause", "project", projects),
    ]


def _expand(
    counts: Mapping[str, Sequence[int]], rows: str, cols: str, names: Sequence[str | None]
) -> pd.DataFrame:
    bugs = pd.DataFrame(
        [
            (label, name)
            for label, row in counts.items()
            for name, count in zip(names, row, strict=True)
            for _ in range(count)
        ],
        columns=[rows, cols],
    )
    for column in bugs.columns:
        order = printed()["projects"] if column == "project" else categories(column)
        bugs[column] = pd.Categorical(bugs[column], order)
    return bugs


taxonomy = cache(load_taxonomy)


def categories(column: str) -> list[str]:
    return taxonomy().categories(column)
