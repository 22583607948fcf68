"""An item's title and body, from the message of the commit that landed it."""

import re

MERGE_SUBJECT = re.compile(r"Merge pull request #([1-9][0-9]{0,14})\b")
_REVERT = re.compile(r"(?:\s*\[[^\]]*\])*\s*(?:revert(?:s|ed|ing)?\b|back ?out\b)|\[revert\]", re.I)


def title_and_body(message: str, number: int | None) -> tuple[str, str]:
    """Leave out what GitHub adds to a pull request's title when it merges or squashes."""
    title, _, body = message.strip().partition("\n")
    if MERGE_SUBJECT.match(title) and body.strip():
        title, _, body = body.strip().partition("\n")
    title = title.strip()
    if number is not None:
        title = title.removesuffix(f"(#{number})").rstrip() or title
    return title, body.strip()


def is_revert(title: str) -> bool:
    return bool(_REVERT.match(title))
