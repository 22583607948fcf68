"""Seeded properties: any mix of mess reads the same, and any export reads back the same."""

import csv
import io
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bugstudy
from bugstudy import InputError, escaping
from tests.sheets.conftest import cells, read

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
LABELS = ["Crash", "None", "NA", "Wrong, code", "=1+1", "Total loss", 'Say "no"']
AWKWARD = [
    "=SUM(A1)",
    "'=x",
    "-1",
    "@a",
    "Total",
    "007",
    "a\nb",
    "_x000D_",
    "#N/A",
    "true",
    "\x1b[0m",
]
any_text = st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=12)
texts = (st.sampled_from(AWKWARD) | any_text).map(str.strip).filter(bool)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@settings(seeded, max_examples=80)
@given(
    bugs=st.lists(st.tuples(texts, st.sampled_from(LABELS)), min_size=3, max_size=12),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    mess=st.sets(st.sampled_from(["title", "groups", "gap", "total", "pivot", "padding"])),
)
def test_mess_changes_nothing(folder, bugs, delimiter, encoding, newline, mess):
    pad = " " * ("padding" in mess)
    rows = [[f"{pad}ID", "Title", f"Symptoms{pad}"]]
    rows += [[n, escaping.guard_cell(t), pad + label + pad] for n, (t, label) in enumerate(bugs)]
    if "gap" in mess:
        rows.insert(3, ["", "", ""])
    if "total" in mess:
        rows.append(["Total", "", len(bugs)])
    if "pivot" in mess:
        for row, extra in zip(rows, [["Label", "Count"], ["Crash", 1], ["NA", 2]], strict=False):
            row += ["", *extra]
    rows[:0] = [["Our study"], []] * ("title" in mess) + [["Bug", "", "Labels"]] * (
        "groups" in mess
    )
    text, width = io.StringIO(), max(map(len, rows))
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline)
    writer.writerows([*row, *[""] * width][:width] for row in rows)
    (folder / "mess.csv").write_bytes(text.getvalue().encode(encoding))
    found, _ = read(folder / "mess.csv")
    assert list(zip(cells(found, "title"), cells(found, "symptom"), strict=True)) == bugs


@st.composite
def bug_tables(draw):
    size = draw(st.integers(1, 8))

    def values(strategy):
        return draw(st.lists(strategy, min_size=size, max_size=size))

    times = st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1))
    return pd.DataFrame(
        {
            "bug_id": pd.array([f"bug-{n}" for n in range(size)], "str"),
            "number": pd.array(values(st.none() | st.integers(1, 10**9)), "Int64"),
            "date": pd.array(values(st.none() | times), "datetime64[us]"),
            "title": pd.array(values(st.none() | texts), "str"),
            "files": values(st.lists(texts, max_size=3)),
            "stratum": pd.array(values(st.none() | st.just("fix")), "str"),
            "weight": pd.array(values(st.none() | st.floats(0.01, 1e6)), "float64"),
            "symptom": pd.Categorical(values(st.none() | st.sampled_from(LABELS))),
        }
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "jsonl"])
@settings(seeded, max_examples=20)
@given(bugs=bug_tables())
def test_an_export_reads_back_the_same(folder, suffix, bugs):
    bugstudy.export(bugs, folder / f"out.{suffix}")
    found, _ = read(folder / f"out.{suffix}")
    assert found["symptom"].dtype == "category"
    assert cells(found, "symptom") == cells(bugs, "symptom")
    pd.testing.assert_frame_equal(
        found.drop(columns="symptom"), bugs.drop(columns="symptom"), check_exact=True
    )


@settings(seeded, max_examples=200)
@given(
    parts=st.lists(
        st.sampled_from([*',,,;\n\n\n"[]{}: ', "id", "date", "weight", "url", "1", "a", "Total"]),
        max_size=40,
    ),
    suffix=st.sampled_from(["csv", "csv", "json"]),
)
def test_any_text_gives_bugs_or_a_clear_error(folder, parts, suffix):
    (folder / f"any.{suffix}").write_text("".join(parts))
    try:
        bugs, _ = read(folder / f"any.{suffix}")
    except InputError as error:
        assert f"any.{suffix}" in str(error)
    else:
        assert len(bugs) > 0 and bugs.columns.is_unique


def test_a_title_is_never_a_formula(tmp_path):
    bugs = pd.DataFrame({"title": ["=1+1", "@x"], "=h": [-1, 2]})
    bugstudy.export(bugs, tmp_path / "out.csv")
    bugstudy.export(bugs, tmp_path / "out.xlsx")
    assert (tmp_path / "out.csv").read_text() == "title,'=h\n'=1+1,-1\n'@x,2\n"
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(c.value, c.data_type) for c in (sheet["A2"], sheet["B1"])] == [
        ("=1+1", "s"),
        ("=h", "s"),
    ]


def test_a_failed_export_leaves_the_old_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(InputError, match="xlsx holds 32,767"):
        bugstudy.export(pd.DataFrame({"title": ["x" * 40_000]}), tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
