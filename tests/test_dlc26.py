"""The shipped dataset: usable offline, marked as model-labelled, and as its data sheet says."""

import hashlib

import pandas as pd
import pytest

import bugstudy
from tests.conftest import ROOT

FOLDER = ROOT / "data" / "dlc26"
SHEET = (ROOT / "docs" / "dlc26.md").read_text(encoding="utf-8")


def shown(row):
    text = f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})"
    return text.replace("-", "−")


def test_it_loads_with_weights_and_none_of_the_projects_text():
    bugs = bugstudy.load("dlc26")
    assert bugs["project"].value_counts().to_dict() == {"TVM": 191, "Taichi": 76, "Glow": 48}
    assert set(bugs["labelled_by"]) == {"model"}
    assert bugs["weight"].ge(1).all() and bugs["note"].notna().all()
    for path in FOLDER.glob("*.csv"):
        assert not {"title", "files", "diff"} & set(pd.read_csv(path, nrows=0).columns)


def test_the_weights_add_up_to_the_candidates():
    strata = pd.read_csv(FOLDER / "sampling.csv")
    candidates = pd.read_csv(FOLDER / "funnel.csv", index_col="step").loc["candidates", "all"]
    assert (strata["weight"] * strata["drawn"]).sum() == pytest.approx(candidates)


def test_every_checksum_holds():
    sums = dict(line.split()[::-1] for line in (FOLDER / "SHA256SUMS").read_text().splitlines())
    assert set(sums) == {path.name for path in FOLDER.iterdir()} - {"SHA256SUMS"}
    for name, digest in sums.items():
        content = (FOLDER / name).read_bytes().replace(b"\r\n", b"\n")
        assert hashlib.sha256(content).hexdigest() == digest, name


@pytest.mark.parametrize("command", ["table dlc26 --rows symptom", "agreement dlc26"])
def test_commands_say_that_it_is_model_labelled(cli, command):
    outcome = cli(*command.split())
    assert outcome.code == 0
    assert "model-labelled" in outcome.err


def test_its_report_has_the_funnel_and_calls_agreement_self_consistency(cli, tmp_path):
    assert cli("report", "dlc26", "--out", tmp_path).code == 0
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "model-labelled" in page and "self-consistency" in page
    assert (tmp_path / "tables" / "funnel.csv").exists()


def test_the_data_sheets_kappas_are_the_datas():
    with pytest.warns(bugstudy.BugstudyWarning):
        consistency = bugstudy.agreement("dlc26")
    calibration = pd.read_csv(ROOT / "data" / "dlc26-calibration" / "agreement.csv")
    kappas = pd.concat([consistency, calibration]).query(
        "statistic == 'cohen_kappa' and dimension in ['is_bug', 'root_cause', 'symptom', 'stage']"
    )
    assert len(kappas) == 13
    assert [shown(row) for row in kappas.itertuples() if shown(row) not in SHEET] == []
