"""REST through PyGithub's requester.

PyGithub's objects fetch absent attributes with a request each and its lists keep every item in
memory, so only its connection is used, and replies stay JSON.
"""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from github import Auth, Github
from requests.utils import parse_header_links

from bugstudy.mining.github.transport import (
    API_VERSION,
    TIMEOUT,
    USER_AGENT,
    Json,
    Reply,
    TooHeavy,
    Transport,
)

# Each divides the one before, so a numbered page can be found again at the next size.
_SMALLER_PAGE = {100: 50, 50: 25, 25: 5, 5: 1}


class Rest:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._api = api = transport.api
        self._github = Github(
            base_url=api.url,
            auth=Auth.Token(api.token) if api.token else None,
            user_agent=USER_AGENT,
            api_version=API_VERSION,
            timeout=TIMEOUT,
            retry=None,  # the transport retries, with pauses
            seconds_between_requests=None,  # requests go one at a time, and limits are obeyed
        )

    def close(self) -> None:
        self._github.close()

    def get(self, path: str) -> Json:
        return self._expect(dict, self._transport.send(self._api.url + path, self._ask))

    def first_page(self, path: str, **parameters: str) -> str:
        return f"{self._api.url}{path}?{urlencode({**parameters, 'per_page': 100})}"

    def page(self, url: str) -> tuple[list[Json], str | None]:
        """A page's rows, and the next page's address exactly as GitHub gives it."""
        while True:
            smaller = _smaller_page(url)
            try:
                reply = self._transport.send(url, self._ask, can_shrink=smaller is not None)
                break
            except TooHeavy:
                url = smaller or url
        links = parse_header_links(reply.headers.get("link", ""))
        following = next((link["url"] for link in links if link.get("rel") == "next"), None)
        return self._expect(list, reply), following and self._api.own(following)

    def rows(self, path: str) -> Iterator[Json]:
        url: str | None = self.first_page(path)
        while url:
            rows, url = self.page(url)
            yield from rows

    def _ask(self, url: str) -> Reply:
        try:
            return Reply.parse(url, *self._github.requester.requestJson("GET", url))
        except (RuntimeError, AssertionError):
            # PyGithub follows a 301 by itself, on our connection, and raises these if it can't.
            raise self._api.foreign() from None

    def _expect(self, shape: type, reply: Reply) -> Any:
        if not isinstance(reply.body, shape):
            raise self._api.not_github()
        return reply.body


def _smaller_page(url: str) -> str | None:
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    size, page = query.get("per_page", ""), query.get("page", "")
    if not size.isdecimal() or int(size) not in _SMALLER_PAGE:
        return None
    smaller = _SMALLER_PAGE[int(size)]
    query["per_page"] = str(smaller)
    if page.isdecimal() and "after" not in query:
        query["page"] = str((int(page) - 1) * (int(size) // smaller) + 1)
    return parts._replace(query=urlencode(query)).geturl()
