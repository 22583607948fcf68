"""The token goes to the API's address and nowhere else."""

import logging

import pytest

from bugstudy.mining.github.transport import Api
from tests.github.conftest import ends, is_graphql
from tests.github.fake import TOKEN, Answer, FakeGitHub, Item


@pytest.fixture
def other():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture(params=["another port", "another host"])
def elsewhere(request, other):
    host = "localhost" if request.param == "another host" else "127.0.0.1"
    return other.url.replace("127.0.0.1", host)


@pytest.mark.parametrize("status", [301, 302, 307])
@pytest.mark.parametrize("when", [ends("/kit"), is_graphql], ids=["rest", "graphql"])
def test_a_redirect_elsewhere_is_not_followed(github, token, mine, other, elsewhere, status, when):
    github.repo("acme/kit", [Item(1)])
    github.fail(when, Answer.error(status, "Moved", location=f"{elsewhere}/repos/acme/kit"))
    assert "another host" in mine("acme/kit", code=1).err
    assert other.log == []


def test_a_next_page_elsewhere_is_not_fetched(github, token, mine, other, elsewhere):
    github.repo("acme/kit", [Item(1)])
    github.fail(ends("/files"), Answer(200, [], {"Link": f'<{elsewhere}/more>; rel="next"'}))
    assert "another host" in mine("acme/kit#1", code=1).err
    assert other.log == []


def test_a_redirect_within_the_api_is_followed(github, token, mine, sql):
    github.repo("acme/kit", [Item(1)])
    github.fail(ends("/kit"), Answer.error(307, "Moved", location="/repositories/1000"))
    mine("acme/kit")
    assert sql("SELECT number FROM items") == [1]


def test_the_token_is_never_stored_shown_or_logged(github, token, mine, study, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, logger="github")
    github.repo("acme/kit", [Item.merged(1)])
    seen = mine("acme/kit").err + caplog.text
    assert all(TOKEN in request.headers["authorization"] for request in github.log)
    github.fail(lambda _: True, Answer.error(403, f"{TOKEN} is suspended"))
    seen += mine("acme/kit", code=1).err + repr(Api.from_environment())
    assert "is suspended" in seen
    assert TOKEN not in seen
    assert all(TOKEN.encode() not in file.read_bytes() for file in study.path.parent.iterdir())


def test_gh_token_serves_if_github_token_is_empty(github, mine, monkeypatch):
    github.repo("acme/kit")
    monkeypatch.setenv("GITHUB_TOKEN", "")
    monkeypatch.setenv("GH_TOKEN", f"{TOKEN}\n")
    mine("acme/kit")
    assert any(map(is_graphql, github.log))


@pytest.mark.parametrize(
    ("value", "said"), [("wrong-secret", "Bad credentials"), ("two\nsecrets", "stray characters")]
)
def test_a_bad_token(mine, monkeypatch, value, said):
    monkeypatch.setenv("GITHUB_TOKEN", value)
    err = mine("acme/kit", code=2).err
    assert said in err
    assert "GITHUB_TOKEN" in err
    assert "secret" not in err


def test_a_password_in_the_address_is_refused_unseen(github, mine):
    address = github.url.replace("//", "//user:secret@")
    assert "secret" not in mine("acme/kit", "--api-url", address, code=2).err


def test_the_flag_beats_the_variable_and_enterprise_paths_work(github, token, mine, sql):
    with FakeGitHub("/api/v3") as enterprise:
        enterprise.repo("acme/kit", [Item.merged(1, inline=[("a", "b.py", "c")] * 101)])
        mine("acme/kit", "--api-url", f"{enterprise.url}/")
    assert github.log == []
    assert sql("SELECT count(*) FROM comments") == [101]
    assert {r.path for r in enterprise.log if r.graphql} == {"/api/graphql"}
    versions = {r.headers["x-github-api-version"] for r in enterprise.log if not r.graphql}
    assert versions == {"2022-11-28"}


def test_the_default_address(monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    assert Api.from_environment().graphql_url == "https://api.github.com/graphql"
