import subprocess
import sys

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import bugstudy
from bugstudy.analysis import backported, double_counted
from tests.analysis.tables import from_counts, made_up_study
from tests.conftest import ROOT


def test_the_slope_is_that_of_a_regression_within_projects():
    bugs = made_up_study()
    data = bugs.assign(y=(bugs["kind"] == "leak") * 1, t=(bugs.date - bugs.date.min()).dt.days)
    fit = smf.ols("y ~ t + project", data).fit()
    slopes = bugstudy.trend(bugs, "kind").slopes
    assert slopes.loc["leak", "slope"] == pytest.approx(fit.params["t"] * 365.25)
    alone = bugstudy.trend(bugs.drop(columns="project"), "kind").slopes
    mantel = stats.pearsonr(data.y, data.t).statistic * (len(data) - 1) ** 0.5
    assert alone.loc["leak", "z"] == pytest.approx(mantel)


def test_a_project_that_joins_late_makes_no_trend():
    counts = {}
    for project, years, leaks in [("old", (2020, 2021), 40), ("new", (2022, 2023), 10)]:
        for year in years:
            counts[project, f"{year}-06-01", "leak"] = leaks
            counts[project, f"{year}-06-01", "race"] = 50 - leaks
    bugs = from_counts(counts, "project", "date", "kind")
    trend = bugstudy.trend(bugs, "kind")
    assert trend.slopes["p_value"].min() > 0.99
    assert trend.shares.loc[(pd.Period("2023", "Y"), "leak"), "share"] == 0.2
    assert bugstudy.trend(bugs.drop(columns="project"), "kind").slopes["p_holm"].max() < 0.001


def test_an_ambiguous_date_is_refused():
    bugs = pd.DataFrame({"kind": ["a", "b"], "date": ["2020-01-01", "01/02/2021"]})
    with pytest.raises(bugstudy.InputError, match="01/02/2021"):
        bugstudy.trend(bugs, "kind")


FILES = [
    ["src/ir/a.c", "src/ir/deep/b.c", "tests/ir/a.c"],
    ["src/ir/a.c", "Makefile", "...ng/cut.c"],
    ["src/ir/a_test.c"],
    [],
]


def test_a_bug_counts_once_per_directory_and_tests_do_not():
    bugs = pd.DataFrame({"files": FILES})
    table = bugstudy.directories(bugs, depth=2)
    assert table["count"].to_dict() == {"src/ir": 2, "(top level)": 1}
    assert "1 with no files and 1 with no file outside tests" in repr(table)
    assert bugstudy.directories(bugs, depth=1, tests=True, top=1)["count"].to_dict() == {"src": 3}


def test_files_touched():
    table = bugstudy.files_touched(pd.DataFrame({"files": FILES, "kind": list("abbb")}), "kind")
    assert table.loc["b", ["count", "median", "max"]].tolist() == [2, 2, 3]


def test_only_a_backport_beside_its_original_counts_twice(fse21_bugs):
    assert double_counted(fse21_bugs).sum() == backported(fse21_bugs).sum() == 5
    assert not double_counted(fse21_bugs[~backported(fse21_bugs)]).any()


def test_analysis_loads_no_store_network_or_plotting_code():
    code = (
        "import sys, bugstudy; assert 'pandas' not in sys.modules; bugstudy.crosstab;"
        "print([m for m in ('sqlalchemy', 'requests', 'matplotlib') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"[]"


def test_no_category_is_wired_into_analysis_or_report():
    taxonomy = bugstudy.load_taxonomy()
    names = [name for column in taxonomy.columns for name in taxonomy.categories(column)]
    for folder in ("analysis", "report"):
        for path in (ROOT / "bugstudy" / folder).glob("*.py"):
            source = path.read_text(encoding="utf-8")
            assert not [name for name in names if name in source], path
