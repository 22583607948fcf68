"""File lists, line counts and patches, from whole clones and from those that lack objects."""

import shutil

import pytest

from bugstudy import BugstudyWarning
from bugstudy.mining.git import diffs
from tests.mining.helpers import NAME, contents, git, rows, titles

LONG = "".join(f"line {n}\n" for n in range(40))


def files(study, number, *, patches=False):
    found = study.show(f"{NAME}#{number}", patches=patches).files
    return {f.path: (f.status, f.additions, f.deletions, f.problem) for f in found}


def test_patches_are_for_candidates_and_for_others_on_demand(repo, study, mine):
    body = "class A:\n    def run(self):\n" + "        step()\n" * 5
    repo.commit("Add it (#1)", {"a.py": body + "        old\n"})
    repo.commit("Fix it (#2)", {"a.py": body + "        new\n"})
    mine()
    assert files(study, 1) == {"a.py": ("added", None, None, None)}
    ((patch,),) = rows(study, "SELECT text FROM patches")
    assert patch.startswith("@@ -5,4 +5,4 @@ def run(self):\n")
    assert patch.endswith("-        old\n+        new\n")
    assert study.show(f"{NAME}#1").diff.startswith("diff --git a/a.py b/a.py\n--- /dev/null\n")
    assert files(study, 1) == {"a.py": ("added", 8, 0, None)}


@pytest.mark.parametrize("options", [{"patches": "all"}, {"patches": "none", "line_counts": True}])
def test_every_kind_of_change(repo, study, mine, options):
    before = {"gone": "a\n", "old": LONG, "mode": "m\n", "link": "l\n", "sql": "-- a\n"}
    repo.commit("Start (#1)", before)
    change = {
        "gone": None,
        "old": None,
        "new": LONG + "more\n",
        "mode": ("100755", "m\n"),
        "link": ("120000", "mode"),
        "sql": "++ b\ndiff --git a/x b/x\n@@ -1 +1 @@\nBinary files differ",
        "module": ("160000", "1" * 40),
        "image.png": b"\0\1",
        "empty": "",
        ':odd "name"\n\t*.py': "windows\r\n",
        b"caf\xe9": b"caf\xe9\n",
    }
    repo.commit("Change (#2)", change)
    repo.commit("Nothing (#3)", {})
    repo.commit("After (#4)", {"z": "z\n"})
    with pytest.warns(BugstudyWarning, match="binary files.*: 1"):
        mine(**options)
    assert files(study, 2) == {
        "gone": ("deleted", 0, 1, None),
        "new": ("renamed", 1, 0, None),
        "mode": ("modified", 0, 0, None),
        "link": ("modified", 1, 1, None),
        "sql": ("modified", 4, 1, None),
        "module": ("added", 1, 0, None),
        "image.png": ("added", None, None, "binary"),
        "empty": ("added", 0, 0, None),
        ':odd "name"\n\t*.py': ("added", 1, 0, None),
        "caf\\xe9": ("added", 1, 0, None),
    }
    assert (files(study, 3), files(study, 4)) == ({}, {"z": ("added", 1, 0, None)})
    assert bool(rows(study, "SELECT 1 FROM patches")) == (options["patches"] == "all")


def test_a_huge_diff_is_counted_but_not_kept(repo, study, mine):
    lines = diffs.MAX_FILE_PATCH // 4
    repo.commit("Fix it (#1)", {"huge": "abc\n" * lines, "small": "a\n"})
    with pytest.warns(BugstudyWarning, match="too large"):
        mine()
    assert files(study, 1)["huge"] == ("added", lines, 0, "too large")
    assert rows(study, "SELECT path FROM patches") == [("small",)]


@pytest.fixture
def three_fixes(repo):
    repo.commit("Fix one (#1)", {"a.py": "1\n"})
    repo.commit("Fix two (#2)", {"big.txt": LONG, "b.py": "2\n"})
    repo.commit("Fix three (#3)", {"a.py": "3\n"})


def test_a_missing_blob_costs_only_its_file(repo, three_fixes, study, other_study, mine, tmp_path):
    clone = repo.clone(tmp_path / "partial", "--bare", "--filter=blob:limit=100")
    packs = sorted((clone / "objects/pack").iterdir())
    with pytest.warns(BugstudyWarning, match="lacks their content: 1"):
        mine(clone)
    assert files(study, 2) == {
        "b.py": ("added", 1, 0, None),
        "big.txt": ("added", None, None, "blob missing"),
    }
    assert len(rows(study, "SELECT 1 FROM patches")) == 3
    assert sorted((clone / "objects/pack").iterdir()) == packs, "nothing may be fetched"

    mine()
    mine(into=other_study)
    assert contents(study) == contents(other_study)


@pytest.mark.parametrize(("omit", "listed"), [("blob:none", 4), ("tree:0", 0)])
def test_clones_without_blobs_or_trees(repo, three_fixes, study, mine, tmp_path, omit, listed):
    with pytest.warns(BugstudyWarning, match="the clone lacks their"):
        mine(repo.clone(tmp_path / "partial", "--bare", f"--filter={omit}"))
    assert set(titles(study, "candidate")) == {1, 2, 3}
    assert len(rows(study, "SELECT 1 FROM files")) == listed
    mine()
    assert len(rows(study, "SELECT 1 FROM patches")) == 4
    assert rows(study, "SELECT DISTINCT problem FROM commits") == [(None,)]


def test_an_object_lost_from_a_whole_clone(repo, three_fixes, study, mine):
    blob = repo.git("rev-parse", "main:big.txt")
    (repo.path / "objects" / blob[:2] / blob[2:]).unlink()
    with pytest.warns(BugstudyWarning, match="lacks their content: 1"):
        mine()
    assert len(rows(study, "SELECT 1 FROM patches")) == 3


def test_a_shallow_clone(repo, three_fixes, study, other_study, mine, tmp_path):
    clone = repo.clone(tmp_path / "shallow", "--depth=2")
    with pytest.warns(BugstudyWarning, match="shallow"):
        mine(clone)
    assert set(titles(study)) == {2, 3}
    assert files(study, 2, patches=True) == {}, "the oldest commit did not add the whole tree"

    git("-C", clone, "fetch", "-q", "--deepen=1")
    mine(clone)
    mine(into=other_study)
    assert contents(study) == contents(other_study)

    with pytest.warns(BugstudyWarning, match="shallow"):
        mine(repo.clone(tmp_path / "shallower", "--depth=1"))
    assert contents(study) == contents(other_study)


def test_a_clone_that_is_gone_costs_only_new_patches(repo, study, mine):
    repo.commit("Add it (#1)")
    repo.commit("Fix it (#2)")
    mine()
    shutil.rmtree(repo.path)
    assert study.show(f"{NAME}#2").diff
    with pytest.warns(BugstudyWarning, match="No patches were read"):
        assert [file.path for file in study.show(f"{NAME}#1").files] == ["file1.py"]
