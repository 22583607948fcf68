"""Four real threads that a simple miner gets wrong, with their text read from the shared files."""

from datetime import datetime

import pytest

from tests.conftest import shared_path
from tests.github.conftest import links
from tests.github.fake import Item

VERDICT = {"root_cause": "Others", "symptom": "Crash", "stage": None}


def thread(name):
    """The title, and the rest of the page as a body."""
    heading, _, rest = shared_path(f"threads/{name}.txt").read_text("utf-8").partition("\n")
    return {"title": heading.removesuffix(f" #{name.rpartition('-')[2]}"), "body": rest.strip()}


@pytest.fixture(params=["graphql", "single items"])
def fetch(request, mine):
    def run(repo):
        if request.param == "graphql":
            request.getfixturevalue("token")
            return mine(repo.name)
        return mine(*(f"{repo.name}#{number}" for number in repo.items))

    return run


def test_a_crash_report_is_no_candidate_but_can_be_read_found_and_labelled(
    github, fetch, study, cli
):
    text = thread("tvm-issue-11704")
    fetch(github.repo("apache/tvm", [Item(11704, pull=False, **text)]))
    item = study.show("https://github.com/apache/tvm/issues/11704")
    assert (item.kind, item.candidate, item.body) == ("issue", False, text["body"])
    found = cli("items", "--search", "schedule_dense_pack", "--format", "csv", "--db", study.path)
    assert "11704" in found.out
    study.annotate(item.ref, "rater-a", VERDICT)
    assert study.annotations()["item"].tolist() == [item.ref]


def test_a_fix_closed_unmerged_is_no_candidate_but_its_successor_is(github, fetch, study):
    text = thread("tvm-pull-2104")
    last_comment = text["body"].splitlines()[-1]
    closed = Item(
        2104, text["title"], closed="2020-06-01T00:00:00Z", comments=[("a", last_comment)]
    )
    successor = Item.merged(3526, "Fix the inference of bounds", base="master")
    fetch(github.repo("apache/tvm", [closed, successor]))
    old, new = study.show("apache/incubator-tvm#2104"), study.show("apache/tvm#3526")
    assert "Fix" in old.title
    assert (old.landed, old.candidate, old.sha) == (False, False, None)
    assert (new.landed, new.candidate) == (True, True)
    assert links(old) == {("mentions", "apache/tvm#3526")}


def test_a_feature_that_a_bot_pushed_has_landed(github, fetch, study):
    sha = "46dcb19b78ce3a3be188c807692f00c10228d017"
    item = Item(
        3469,
        **thread("glow-pull-3469"),
        created="2019-08-28T21:16:07Z",
        closed="2019-08-30T07:10:00Z",
        closed_by="facebook-github-bot",
        closing_commit=("pytorch/glow", sha, "Verifiers"),
    )
    fetch(github.repo("pytorch/glow", [item], default_branch="master"))
    got = study.show("pytorch/glow@46dcb19")
    assert (got.number, got.state, got.landed, got.candidate) == (3469, "closed", True, False)
    assert got.date == datetime(2019, 8, 30, 7, 10)
    assert {ref for kind, ref in links(got) if kind == "closes"} == {"pytorch/glow#3450"}


def test_a_fix_with_no_keyword_can_be_added_by_hand(github, fetch, study):
    items = [
        Item.merged(1752, **thread("taichi-pull-1752")),
        Item(1781, "[bug] An empty stack is read", pull=False),
        Item.merged(1791, "Start the stack with a zero"),
    ]
    repo = github.repo("taichi-dev/taichi", items)
    fetch(repo)
    feature = study.show("taichi-dev/taichi#1752")
    assert (feature.project, feature.landed, feature.candidate) == ("Taichi", True, False)
    assert {("mentions", f"{repo.name}#{number}") for number in (1781, 1791)} <= links(feature)
    assert not study.show("taichi-dev/taichi#1791").candidate

    study.add_candidates("taichi-dev/taichi#1791")
    repo.change(1791, labels=["autodiff"])
    fetch(repo)
    assert study.show("taichi-dev/taichi#1791").candidate
