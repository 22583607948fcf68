"""Three published studies and the FSE'21 workbook give the numbers that their authors print."""

import pandas as pd
import pytest

import bugstudy
from tests.conftest import shared_path
from tests.sheets.conftest import read

pytestmark = pytest.mark.filterwarnings("ignore::bugstudy.BugstudyWarning")

STUDIES = ["iac/bugs.csv", "quantum/annotation_bugs.csv", "jvm-typing/bugs.json"]


def test_iac_symptoms_by_component(cli):
    path = shared_path("studies/iac/bugs.csv")
    done = cli("table", path, "--rows", "Symptom", "--cols", "component", "--format", "csv")
    header, *rows = done.out.splitlines()
    assert header.endswith(",Code,Configuration")
    assert rows == [
        "External configuration failure,76,56",
        "Misconfiguration,37,61",
        "Internal error (crash),63,26",
        "Idempotency issue,18,5",
        "Misleading report,13,0",
        "Performance issue,5,0",
    ]


def test_iac_fixes_are_pull_requests_or_commits():
    bugs = bugstudy.load(shared_path("studies/iac/bugs.csv"))
    assert len(bugs) == 360
    assert (bugs["sha"].notna() == bugs["url"].str.contains("/commit/")).all()
    assert bugs.loc[bugs["url"].str.contains("/pull/"), "number"].notna().all()


def test_quantum_bugs_without_the_rejected_rows():
    bugs = bugstudy.load(shared_path("studies/quantum/annotation_bugs.csv"), where="real=bug")
    assert bugs["type"].value_counts().to_dict() == {"Classical": 134, "Quantum": 89}
    assert bugs["bug_id"].str.endswith(",5").any()


def test_jvm_nested_fields():
    bugs = bugstudy.load(shared_path("studies/jvm-typing/bugs.json"))
    assert bugs["bug_id"].nunique() == 320
    assert bugs["bug_cause.category"].value_counts().tolist() == [129, 77, 77, 22, 15]
    assert bugs["symptom"].value_counts().tolist() == [163, 79, 53, 18, 7]


def test_the_workbook_as_a_plain_spreadsheet(workbook, fse21_bugs):
    bugs, said = read(workbook, taxonomy="fse21")
    assert "Read only sheet 'ALL'" in said
    for column in ("number", "root_cause", "subcause", "symptom", "stage", "framework"):
        pd.testing.assert_series_equal(bugs[column], fse21_bugs[column])


@pytest.mark.parametrize("name", STUDIES)
def test_a_drafted_taxonomy_fits_its_study(name, tmp_path, cli):
    path, draft = shared_path(f"studies/{name}"), tmp_path / "draft.yaml"
    assert cli("draft-taxonomy", path, "--out", draft).code == 0
    free, checked = bugstudy.load(path), bugstudy.load(path, taxonomy=draft)
    assert checked.attrs["dimensions"] and len(checked) == len(free)
    assert checked["symptom"].value_counts().to_dict() == free["symptom"].value_counts().to_dict()
    assert cli("draft-taxonomy", path, "--out", draft).code == 2


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json"])
def test_fse21_reads_back(fse21_bugs, tmp_path, suffix):
    bugstudy.export(fse21_bugs, tmp_path / f"out.{suffix}")
    pd.testing.assert_frame_equal(bugstudy.load(tmp_path / f"out.{suffix}"), fse21_bugs)
