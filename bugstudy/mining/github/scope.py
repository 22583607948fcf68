"""What to mine: the targets as the user wrote them, and the options that narrow them."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time
from urllib.parse import urlsplit

from bugstudy.errors import InputError, did_you_mean
from bugstudy.mining.github.transport import Api
from bugstudy.store import presets, references

# The parts of an item that can be fetched apart. Their names are stored in `threads.version`.
THREAD = "thread"
COMMENTS = "comments"
FILES = "files"
LINKED = "linked"  # the closing references that only GraphQL gives
INLINE = "inline"
PATCHES = "patches"

_NAME = r"[A-Za-z0-9][\w.-]*/(?!\.+$)[\w.-]+?"
_REPOSITORY = re.compile(
    rf"(?:https?://[^/\s@]+/|(?:www\.)?github\.com/|git@[^:\s]+:)?({_NAME})"
    r"(?:\.git)?(?:/(?:issues|pulls))?/?",
    re.ASCII,
)


@dataclass(frozen=True)
class Scope:
    kinds: tuple[str, ...]
    since: datetime | None
    until: datetime | None
    comments: bool
    files: bool
    patches: str

    def covers(self, created: datetime | None, closed: datetime | None) -> bool:
        """Whether an item was opened or closed within the dates. A merge closes it too."""
        first, last = self.since or datetime.min, self.until or datetime.max
        return any(first <= moment <= last for moment in (created, closed) if moment)


def day(value: str | date | None, option: str, at: time) -> datetime | None:
    if value is None:
        return None
    try:
        return datetime.combine(value if isinstance(value, date) else date.fromisoformat(value), at)
    except (ValueError, TypeError):
        raise InputError(
            f"{option} {value!r} is no date. Write YEAR-MONTH-DAY, as in 2020-11-08."
        ) from None


def parse_target(text: str, api: Api) -> list[references.Reference]:
    """A project's repositories, one repository, or one item."""
    text = text.strip()
    if project := presets.find_project(text):
        return [references.Reference(repository.name) for repository in project.repositories]
    if found := re.match(r"https?://([^/\s]+)|git@([^:\s]+):", text):
        host = (found[1] or found[2]).rpartition("@")[2].lower()
        known = ("github.com", "www.github.com", "api.github.com", api.web_host)
        if host not in (*known, urlsplit(api.url).netloc):
            raise InputError(
                f"{host} is not the GitHub at {api.url}. For GitHub Enterprise, add --api-url "
                "https://HOST/api/v3; for other hosts, use `bugstudy mine git`."
            )
    item = references.try_parse(text)
    if item and item.repo and re.fullmatch(_NAME, item.repo, re.ASCII):
        return [item]
    if found := _REPOSITORY.fullmatch(text):
        return [references.Reference(presets.current_name(found[1]))]
    names = [project.name for project in presets.projects()]
    raise InputError(
        f"Can't tell what to mine from {re.sub('//[^/]*@', '//', text)!r}."
        f"{did_you_mean(text, names)} Give OWNER/NAME, an item such as apache/tvm#6883, its URL, "
        f"or one of the projects {', '.join(names)}."
    )
