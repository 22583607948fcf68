"""One rater at one study: what every route works with, and how it reads a request."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from flask import current_app, request
from sqlalchemy import ColumnElement, select, true
from werkzeug.exceptions import BadRequest, NotFound

from bugstudy.labels.desk import Desk
from bugstudy.store import identity, reading, references
from bugstudy.store.models import Item
from bugstudy.study import Study
from bugstudy.web.advice import Advice

Json = dict[str, Any]
MOST_LISTED = 100


class Heading(NamedTuple):
    id: int
    ref: str
    title: str
    project: str | None


@dataclass(frozen=True)
class Sitting:
    study: Study
    desk: Desk
    rater: str
    #: None if the rater asked for no suggestions.
    advice: Advice | None
    round: str | None = None
    order: str | None = None

    @property
    def key(self) -> str:
        """Tells this rater and study from others that the same port serves at other times."""
        return hashlib.sha256(repr((self.study.path.resolve(), self.rater)).encode()).hexdigest()

    def _headings(self, condition: ColumnElement[bool]) -> list[Heading]:
        query = select(Item.id, Item.ref, Item.title, Item.project).where(condition)
        with self.study._store.read() as session:
            rows = session.execute(query.order_by(Item.id.desc()).limit(MOST_LISTED))
            return [Heading(*row) for row in rows]

    def heading(self, item_id: int) -> Heading:
        for heading in self._headings(Item.id == item_id):
            return heading
        raise NotFound("The study no longer has this item. Reload the page.")

    def headings(self, item_ids: Sequence[int]) -> list[Heading]:
        wanted = item_ids[:MOST_LISTED]
        found = {heading.id: heading for heading in self._headings(Item.id.in_(wanted))}
        return [found[item_id] for item_id in wanted if item_id in found]

    def asked_item(self) -> int | None:
        """The item that the request names, by ``id`` or by its reference in ``item``."""
        if text := request.args.get("item"):
            with self.study._store.read() as session:
                return identity.get_item(session, text).id
        return id_argument("id")

    def search(self, text: str, *, among: Sequence[int] | None = None) -> list[Heading]:
        """The item that ``text`` names, those with that number, or those with its words."""
        scope = true() if among is None else Item.id.in_(among)
        if references.try_parse(text):
            with self.study._store.read() as session:
                if item := identity.find_item(session, text):
                    return self._headings(scope & (Item.id == item.id))
        digits = text.removeprefix("#")
        numbered = self._headings(scope & (Item.number == int(digits))) if _is_id(digits) else []
        return numbered or self._headings(scope & reading.matches(text))


def sitting() -> Sitting:
    current: Sitting = current_app.extensions["bugstudy"]
    return current


def _is_id(text: str) -> bool:
    """Whether it is a number that SQLite can hold."""
    return text.isascii() and text.isdigit() and len(text) < 19


def id_argument(name: str) -> int | None:
    value = request.args.get(name)
    if value is not None and not _is_id(value):
        raise BadRequest(f"{name} must be an item's id.")
    return None if value is None else int(value)


def fields() -> Mapping[str, Any]:
    """The request's JSON object, or its query."""
    content = request.args if request.method == "GET" else request.get_json()
    if not isinstance(content, Mapping):
        raise BadRequest("The request must be a JSON object.")
    return content


def text_field(name: str) -> str:
    value = fields().get(name) or ""
    if not isinstance(value, str):
        raise BadRequest(f"{name} must be text.")
    return value.encode(errors="replace").decode()
