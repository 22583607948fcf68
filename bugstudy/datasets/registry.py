"""The datasets that have a name."""

from collections.abc import Callable
from os import PathLike

import pandas as pd

DataFile = str | PathLike[str] | None


def _fse21(data: DataFile) -> pd.DataFrame:
    from bugstudy.datasets import fse21

    return fse21.load(data)


#: Each loader takes the file that ``--data`` names, if any, and returns a bug table.
DATASETS: dict[str, Callable[[DataFile], pd.DataFrame]] = {"fse21": _fse21}

#: The studies under ``data/`` that are archives, and so need no loader.
ARCHIVES = ("dlc26",)

#: Studies known only by their printed totals, with the files under ``data/`` that hold those
#: and map their categories to the FSE'21 taxonomy.
COUNTS = {"followup25": ("followup25.yaml", "followup25-mapping.yaml")}


def is_counts(source: object) -> bool:
    """Whether a source is a study's totals, which only a comparison can use."""
    name = str(source).casefold() if isinstance(source, str | PathLike) else ""
    return name in COUNTS or name.endswith((".yaml", ".yml"))
