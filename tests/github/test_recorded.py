"""Replies that GitHub really gave, served again from loopback."""

import json
import re
from collections import Counter

import pytest

from bugstudy.mining.github import parsing
from bugstudy.mining.github.transport import Reply
from tests.conftest import shared_path
from tests.github.conftest import ends
from tests.github.fake import Answer


def recorded(name, github=None):
    text = shared_path(f"github/recorded/{name}.json").read_text(encoding="utf-8")
    return json.loads(text.replace("https://api.github.com", github.url) if github else text)


def exchanges():
    for path in sorted(shared_path("github/recorded/pygithub").glob("*.json")):
        yield from recorded(f"pygithub/{path.stem}")


def answer(exchange):
    kept = ("location", "link", "retry-after", "x-ratelimit-remaining")
    headers = {name: value for name, value in exchange["headers"].items() if name in kept}
    return Answer(exchange["status"], exchange.get("response", exchange["body"]), headers)


def replay(github, *names):
    for name in names:
        for exchange in recorded(name, github):
            github.fail(ends(exchange["path"].partition("?")[0]), answer(exchange))


def test_every_recorded_row_parses():
    parsers = {
        r"/(issues|pulls)(/\d+)?": (parsing.rest_thread, "title", "title"),
        r"/comments(/\d+)?": (parsing.comment, "body", "body"),
        r"/reviews/\d+": (parsing.review, "github_id", "id"),
        r"/files": (parsing.rest_file, "path", "filename"),
    }
    bodies = [(e["path"], e["body"]) for e in exchanges() if e["status"] == 200] + [
        ("/issues", recorded("github-to-sqlite/issues")),
        ("/pulls", recorded("github-to-sqlite/pull_requests")),
        ("/comments", recorded("github-to-sqlite/issue-comments")),
    ]
    seen = Counter()
    for path, body in bodies:
        for pattern, (parse, ours, theirs) in parsers.items():
            if re.search(f"{pattern}$", path.partition("?")[0]):
                for row in body if isinstance(body, list) else [body]:
                    assert getattr(parse(row), ours) == row[theirs]
                    seen[pattern] += 1
    assert set(seen) == set(parsers)


def test_a_recorded_pull_request_from_end_to_end(github, mine, study):
    parts = ("setUp", "testGetFiles", "testGetIssueComments", "testGetReviewComments")
    replay(github, *(f"pygithub/PullRequest.{part}" for part in parts))
    pull = recorded("pygithub/PullRequest.setUp")[1]["body"]
    files = recorded("pygithub/PullRequest.testGetFiles", github)[0]["body"]
    review = recorded("pygithub/PullRequestReview.setUp")[0]["body"]
    github.fail(ends("/issues/31"), Answer(200, {"pull_request": {"url": pull["url"]}}))
    github.fail(ends("/31/reviews"), Answer(200, [review]))
    mine("PyGithub/PyGithub#31")

    item = study.show("PyGithub/PyGithub#31")
    assert (item.title, item.state, item.url) == (pull["title"], "merged", pull["html_url"])
    assert {f.path: f.patch for f in item.files} == {f["filename"]: f.get("patch") for f in files}
    assert {comment.path is None for comment in item.comments} == {True, False}
    assert [each.github_id for each in item.reviews] == [review["id"]]


def test_old_issues_with_an_empty_pull_request_key_are_issues():
    rows = recorded("pygithub/Repository.testGetIssues")[0]["body"]
    assert any("pull_request" in row and not parsing.is_pull(row) for row in rows)
    assert all(parsing.is_pull(row) == ("/pull/" in row["html_url"]) for row in rows)


def test_recorded_pages_are_followed(github, mine, sql):
    pages = recorded("octokit-fixtures/paginate-issues", github)
    github.repo("octokit-fixture-org/paginate-issues")
    for page in pages:
        github.fail(ends("/issues"), answer(page), times=1)
    github.fail(ends("/comments"), Answer(200, []))
    mine("octokit-fixture-org/paginate-issues", "--kind", "issue")
    numbers = sorted(row["number"] for page in pages for row in page["response"])
    assert sql("SELECT number FROM items ORDER BY 1") == numbers


def test_a_recorded_rename(github, mine, sql):
    replay(github, "pygithub/Repository.testGetRepositoryWith301Redirect")
    github.fail(ends("/issues"), Answer(200, []))
    mine("protoncoin/protoncoin", "--kind", "issue")
    facts = recorded("pygithub/Repository.testGetRepositoryWith301Redirect")[1]["body"]
    assert sql("SELECT name, github_id FROM repositories") == [(facts["full_name"], facts["id"])]


def test_of_all_recorded_replies_only_the_limits_read_as_limits():
    replies = [Reply("", e["status"], e["headers"], e["body"]) for e in exchanges()]
    assert [reply.is_limited for reply in replies] == [reply.status == 403 for reply in replies]
    assert [reply.limit_wait(0)[0] for reply in replies if reply.is_limited] == [60, 60]


@pytest.mark.parametrize(
    ("name", "said"),
    [("testBadAuthentication", "Bad credentials"), ("testUnknownObject", "Check the name")],
)
def test_recorded_refusals(github, mine, name, said):
    github.fail(lambda _: True, answer(recorded(f"pygithub/Exceptions.{name}")[-1]))
    assert said in mine("acme/kit", code=2).err


def test_recorded_graphql_pull_requests_parse():
    paths = sorted(shared_path("github/recorded/tvm-graphql").glob("*.json"))
    assert paths
    for path in paths:
        node = recorded(f"tvm-graphql/{path.stem}")
        said = node["comments"]["nodes"] + node["reviews"]["nodes"]
        record = parsing.graphql_thread("pull_request", {**node, "number": 1}).record
        assert (record.title, record.author) == (node["title"], node["author"]["login"])
        assert [each.body for each in record.comments + record.reviews] == [r["body"] for r in said]
