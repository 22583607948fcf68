"""The text of every GraphQL query."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from bugstudy.store.models import ISSUE, PULL_REQUEST

_FIELDS = {ISSUE: "issue", PULL_REQUEST: "pullRequest"}
_AUTHOR = "author { __typename login }"
_REFERENCE = "number repository { nameWithOwner }"
_NODES = {
    "labels": "name",
    "comments": f"fullDatabaseId body createdAt {_AUTHOR}",
    "reviews": f"fullDatabaseId body state submittedAt {_AUTHOR}",
    "files": "path additions deletions changeType",
    "closingIssuesReferences": _REFERENCE,
}
_SCALARS = f"number title body url state createdAt updatedAt closedAt {_AUTHOR}"
_PULL_SCALARS = "mergedAt baseRefName changedFiles mergeCommit { oid }"
_CLOSING = f"""timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) {{ nodes {{ ... on ClosedEvent {{
  actor {{ __typename login }}
  closer {{
    ... on Commit {{ oid message repository {{ nameWithOwner }} }}
    ... on PullRequest {{ {_REFERENCE} }}
  }}
}} }} }}"""
_PAGE_INFO = "pageInfo { hasNextPage endCursor }"


@dataclass(frozen=True)
class Part:
    """One item with its lists' first pages or, given a cursor, the next page of one list."""

    number: int
    lists: tuple[str, ...]
    cursor: str | None = None


def list_names(kind: str, *, comments: bool, files: bool) -> tuple[str, ...]:
    wanted = {
        "labels": True,
        "comments": comments,
        "reviews": comments and kind == PULL_REQUEST,
        "files": files and kind == PULL_REQUEST,
        "closingIssuesReferences": kind == PULL_REQUEST,
    }
    return tuple(name for name, is_wanted in wanted.items() if is_wanted)


def index(kind: str) -> str:
    """Numbers and dates alone, newest change first: cheap enough never to time out."""
    return f"""query($owner: String!, $name: String!, $first: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    {_FIELDS[kind]}s(first: $first, after: $after, orderBy: {{field: UPDATED_AT, direction: DESC}})
    {{ totalCount {_PAGE_INFO} nodes {{ number createdAt updatedAt closedAt }} }}
  }}
}}"""


def details(kind: str, parts: Iterable[Part], page_size: int) -> str:
    """Many parts in one query. The answer to the nth is under the alias ``pN``."""
    fields, whole = [], ""
    for position, part in enumerate(parts):
        selection = " ".join(_list(name, page_size, part.cursor) for name in part.lists)
        if part.cursor is None:
            whole, selection = selection, "...Item"
        fields.append(f"p{position}: {_FIELDS[kind]}(number: {part.number}) {{ {selection} }}")
    query = (
        "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {\n"
        + "\n".join(fields)
        + "\n} }"
    )
    if not whole:
        return query
    on, extra = ("PullRequest", _PULL_SCALARS) if kind == PULL_REQUEST else ("Issue", "")
    return f"{query}\nfragment Item on {on} {{ {_SCALARS} {extra} {_CLOSING} {whole} }}"


def _list(name: str, page_size: int, cursor: str | None) -> str:
    # Few items have many tags or closing references, and GitHub's limits count what is asked for.
    if cursor is None and name in ("labels", "closingIssuesReferences"):
        page_size = min(page_size, 20)
    after = f", after: {json.dumps(cursor)}" if cursor else ""
    return f"{name}(first: {page_size}{after}) {{ {_PAGE_INFO} nodes {{ {_NODES[name]} }} }}"
