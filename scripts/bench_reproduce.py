"""Time ``--help``, ``reproduce``, and the analyses on 100,000 bugs against 603.

python scripts/bench_reproduce.py [--data dataset.xlsx]
"""

import argparse
import sys
import tempfile
from itertools import combinations

import numpy as np
import pandas as pd
from _bench import BUGSTUDY, command, print_ratio, side_by_side

import bugstudy
from bugstudy.datasets import fse21

DIMENSIONS = ["root_cause", "symptom", "stage"]


def enlarged(bugs: pd.DataFrame, size: int) -> pd.DataFrame:
    """Copies of the study with new pull requests, shuffled labels and 20 names for each file.

    Shuffling gives pull requests with several bugs new combinations of labels, and plain
    copies would flatter the resampling, which groups like pull requests.
    """
    generator = np.random.default_rng(0)
    labels = bugs.attrs["dimensions"]
    copies = []
    for copy in range(-(-size // len(bugs))):
        shuffled = bugs[labels].iloc[generator.permutation(len(bugs))].reset_index(drop=True)
        files = [[f"{path}{copy % 20}" for path in paths] for paths in bugs["files"]]
        copies.append(bugs.assign(**shuffled, number=bugs["number"] + 10_000 * copy, files=files))
    return pd.concat(copies, ignore_index=True).head(size)


def analyse(bugs: pd.DataFrame) -> None:
    for column in DIMENSIONS:
        bugstudy.crosstab(bugs, column, "project")
        bugstudy.distribution(bugs, column)
        bugstudy.rank_stability(bugs, column)
        bugstudy.commonality(bugs, column)
        bugstudy.trend(bugs, column)
    for pair in combinations([*DIMENSIONS, "project"], 2):
        bugstudy.association(bugs, *pair)
    bugstudy.flows(bugs, *DIMENSIONS)
    bugstudy.directories(bugs)
    bugstudy.files_touched(bugs, "root_cause")
    bugstudy.findings(bugs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the FSE'21 workbook")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    workbook = fse21.locate(options.data)

    with tempfile.TemporaryDirectory() as bytecode:
        # An installed package has its bytecode, even where Python is told to write none.
        env = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        works = [
            command(*BUGSTUDY, "--help", env=env),
            command(sys.executable, "-c", "pass", env=env),
        ]
        works[0]()
        print_ratio("--help / bare Python", *side_by_side(works, 3 * options.runs), at_most=12)

    with tempfile.TemporaryDirectory() as out:
        works = [
            command(*BUGSTUDY, "reproduce", "--data", workbook, "--out", out),
            command(sys.executable, "-c", "import pandas, seaborn, scipy.stats"),
        ]
        print_ratio("reproduce / imports", *side_by_side(works, options.runs), at_most=8)

    small = fse21.load(workbook)
    large = enlarged(small, 100_000)
    analyse(small)
    timings = side_by_side([lambda: analyse(large), lambda: analyse(small)], options.runs)
    print_ratio("analyses, 100,000 bugs / 603", *timings, at_most=3)


if __name__ == "__main__":
    main()
