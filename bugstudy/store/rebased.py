"""Pull requests that landed as several rebased commits, of which GitHub names only the last."""

import json
import re
from collections.abc import Collection

from sqlalchemy.orm import Session

from bugstudy.store.database import driver

LAST_OF_SEVERAL = "only a part of the pull request"

# GitHub reports no lines for a diff that it finds too large.
_DIFFERING = """
SELECT c.item_id, number, message
FROM json_each(?) AS given CROSS JOIN commits AS c ON c.item_id = given.value
CROSS JOIN items ON items.id = c.item_id
WHERE role = 'main' AND c.problem IS NULL AND detail NOT NULL
AND EXISTS (
    SELECT 1 FROM files AS hub LEFT JOIN files AS git
           ON (git.item_id, git.source, git.path) = (hub.item_id, 'git', hub.path)
    WHERE hub.item_id = c.item_id AND hub.source = 'github'
    AND (git.path IS NULL OR hub.additions + hub.deletions > 0
         AND (git.additions != hub.additions OR git.deletions != hub.deletions)))
AND NOT EXISTS (SELECT 1 FROM commits WHERE item_id = c.item_id AND role = 'inner')
"""


def prefer_whole_change(session: Session, item_ids: Collection[int]) -> None:
    """Where git's diff is just one commit of the pull request, leave its files to GitHub."""
    session.flush()
    db = driver(session)
    for item_id, number, message in db.execute(_DIFFERING, (json.dumps([*item_ids]),)).fetchall():
        # A commit that names its pull request is all of it, as it really landed.
        if not re.search(rf"(?:#|/pull/){number}\b", message):
            for table in ("files", "patches"):
                db.execute(f"DELETE FROM {table} WHERE item_id = ? AND source = 'git'", (item_id,))
            db.execute(
                "UPDATE commits SET detail = 'patches', problem = ? "
                "WHERE item_id = ? AND role = 'main'",
                (LAST_OF_SEVERAL, item_id),
            )
