"""Taxonomy versions, raters, rounds, and the append-only annotations."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.Text(collation="NOCASE")
FIXED = (
    "id, uid, item_id, rater, is_ruling, action, taxonomy_version, created_at, "
    "suggestion_shown, source, replaces, restores, saw, reason, verdict"
)


def _table(
    name: str,
    columns: dict[str, sa.types.TypeEngine],
    *,
    key: tuple[str, ...],
    unique: tuple[str, ...] = (),
    optional: tuple[str, ...] = (),
    indexes: tuple[tuple[str, ...], ...] = (),
) -> None:
    targets = {
        "item_id": "items.id",
        "rater": "raters.name",
        "round_id": "rounds.id",
        "taxonomy_version": "taxonomy_versions.version",
    }
    op.create_table(
        name,
        *(sa.Column(column, kind, nullable=column in optional) for column, kind in columns.items()),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"),
        *(sa.UniqueConstraint(column, name=f"uq_{name}_{column}") for column in unique),
        *(
            sa.ForeignKeyConstraint([column], [target], name=f"fk_{name}_{column}")
            for column, target in targets.items()
            if column in columns
        ),
    )
    for index in indexes:
        op.create_index(f"ix_{name}_{'_'.join(index)}", name, list(index))


def upgrade() -> None:
    number, text, flag, time, json = sa.Integer(), sa.Text(), sa.Boolean(), sa.DateTime(), sa.JSON()
    _table(
        "taxonomy_versions",
        {"version": number, "created_at": time, "change": text, "mapping": json, "yaml": text},
        key=("version",),
    )
    _table("raters", {"name": NAME, "model": text}, key=("name",), optional=("model",))
    _table(
        "rounds",
        {
            "id": number,
            "uid": text,
            "name": NAME,
            "kind": text,
            "blind": flag,
            "created_at": time,
            "raters": json,
            "design": json,
        },
        key=("id",),
        unique=("uid", "name"),
    )
    _table("strata", {"round_id": number, "name": text, "item_ids": json}, key=("round_id", "name"))
    _table(
        "assignments",
        {"round_id": number, "rater": NAME, "item_id": number, "position": number, "state": text},
        key=("round_id", "rater", "item_id"),
        indexes=(("item_id", "rater"), ("round_id", "rater", "state", "position")),
    )
    _table(
        "annotations",
        {
            "id": number,
            "uid": text,
            "item_id": number,
            "rater": NAME,
            "is_ruling": flag,
            "action": text,
            "superseded": flag,
            "taxonomy_version": number,
            "created_at": time,
            "suggestion_shown": flag,
            "source": text,
            "replaces": json,
            "restores": text,
            "saw": json,
            "reason": text,
            "verdict": json,
        },
        key=("id",),
        unique=("uid",),
        optional=("restores", "verdict"),
        indexes=(("item_id", "rater"), ("rater", "superseded")),
    )
    _table(
        "shown_suggestions",
        {"item_id": number, "rater": NAME, "shown_at": time, "content": json},
        key=("item_id", "rater", "shown_at"),
    )
    for name, event in (("update", f"UPDATE OF {FIXED}"), ("delete", "DELETE")):
        op.execute(
            f"CREATE TRIGGER annotations_no_{name} BEFORE {event} ON annotations "
            "BEGIN SELECT RAISE(ABORT, 'annotations are append-only'); END"
        )
