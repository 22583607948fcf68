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
