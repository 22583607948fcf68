import io
import json

import pandas as pd
import pytest

from tests.analysis.tables import made_up_study


@pytest.fixture
def sheet(tmp_path):
    path = tmp_path / "bugs.csv"
    bugs = made_up_study().assign(files="src/a.c", labelled_by="model")
    bugs.to_csv(path, index=False)
    return path


def test_csv_has_plain_counts_and_no_totals(cli, workbook):
    done = cli(
        "table", "fse21", "--data", workbook, "--rows", "stage", "--cols", "project", "--format=csv"
    )
    assert done.out.splitlines()[:2] == ["stage,TVM,Glow,nGraph", "Model Loading,76,35,5"]
    assert "Total" not in done.out
    assert "n = 541 of 603" in done.err


def test_json_counts_follow_a_filter(cli, sheet):
    done = cli("table", sheet, "--rows", "Kind", "--where", "project=alpha", "--format", "json")
    expected = made_up_study().query("project == 'alpha'")["kind"].value_counts().to_dict()
    assert {row["kind"]: row["count"] for row in json.loads(done.out)} == expected
    assert "model-labelled" in done.err


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_formats_for_people_have_totals_and_carry_the_provenance(cli, sheet, format):
    done = cli("table", sheet, "--rows", "kind", "--format", format)
    assert "Total" in done.out
    assert "model-labelled" in done.out


@pytest.mark.parametrize(
    ("show", "cols", "column"),
    [
        ("shares", ["--cols", "project"], "high"),
        ("ranks", [], "same_rank"),
        ("association", ["--cols", "effect"], "cramers_v"),
        ("residuals", ["--cols", "effect"], "p_holm"),
        ("commonality", [], "js_distance"),
        ("trend", [], "slope"),
        ("periods", [], "share"),
        ("files", [], "median"),
    ],
)
def test_each_analysis_can_be_printed(cli, sheet, show, cols, column):
    arguments = ["table", sheet, "--rows", "kind", *cols, "--show", show]
    table = pd.read_csv(io.StringIO(cli(*arguments, "--format", "csv").out))
    assert table[column].dtype.kind == "f"
    assert len(cli(*arguments).out.splitlines()) == len(table) + 2


def test_a_category_may_be_called_like_a_column(cli, tmp_path):
    (path := tmp_path / "odd.csv").write_text("a,b\nx,a\nx,count\ny,a\n")
    done = cli("table", path, "--rows", "a", "--cols", "b", "--format", "json")
    assert json.loads(done.out)[0] == {"a_": "x", "a": 1, "count": 1}


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [(["--rows", "knid"], "'kind'"), (["--rows", "kind", "--show", "residuals"], "--cols")],
)
def test_bad_input_exits_with_2(cli, sheet, arguments, cure):
    done = cli("table", sheet, *arguments)
    assert (done.code, done.out) == (2, "")
    assert cure in done.err
