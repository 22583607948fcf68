"""Looking through a study's items."""

from typing import TYPE_CHECKING

from bugstudy.mining import candidates
from bugstudy.store import identity, reading
from bugstudy.store.records import Evidence
from bugstudy.study.base import StudyBase

if TYPE_CHECKING:
    import pandas as pd


class Browsing(StudyBase):
    def show(self, item: str, *, patches: bool = True) -> Evidence:
        """One item with all its evidence."""
        with self._store.read() as session:
            return reading.evidence(session, identity.get_item(session, item), patches=patches)

    def funnel(self) -> "pd.DataFrame":
        """How many items are left after each step of the rule: ``project, step, count``."""
        import pandas as pd

        with self._store.read() as session:
            steps, counts = candidates.funnel(session)
        rows = [(name, *pair) for name in counts for pair in zip(steps, counts[name], strict=True)]
        return pd.DataFrame(rows, columns=["project", "step", "count"])

    def status(self) -> str:
        """Where the study stands, as text."""
        return "\n".join(self._status_lines())
