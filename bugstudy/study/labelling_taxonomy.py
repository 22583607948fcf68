"""A study's taxonomy, and changing it while the labelling goes on."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from bugstudy.labels import changes
from bugstudy.store.label_models import TaxonomyRow
from bugstudy.study.labelling import Labelling, Names, _listed
from bugstudy.taxonomy import Taxonomy, load_taxonomy

if TYPE_CHECKING:
    import pandas as pd


class TaxonomyChanges(Labelling):
    """Each change returns the number of items that it leaves in need of another look."""

    def taxonomy(self, *, version: int | None = None) -> Taxonomy:
        """The current taxonomy, or an earlier version, counted from 1."""
        with self._journal() as journal:
            return journal.taxonomies.current if version is None else journal.taxonomies.at(version)

    def taxonomy_history(self) -> "pd.DataFrame":
        """``version, date, change``."""
        import pandas as pd

        query = select(TaxonomyRow.version, TaxonomyRow.created_at, TaxonomyRow.change)
        with self._store.read() as session:
            rows = list(map(tuple, session.execute(query.order_by(TaxonomyRow.version))))
        return pd.DataFrame(rows, columns=["version", "date", "change"])

    def set_taxonomy(self, source: str | PathLike[str] | Taxonomy) -> int:
        """Take a whole taxonomy. A label follows its name or an alias, and else awaits review."""
        taxonomy = load_taxonomy(source)
        origin = taxonomy.name if isinstance(source, Taxonomy) else Path(source).name
        with self._journal(write=True) as journal:
            return changes.adopt(journal, taxonomy, f"set from {origin}")

    def rename_category(self, dimension: str, old: str, new: str) -> int:
        """Labels follow, and the old name stays as an alias."""
        with self._journal(write=True) as journal:
            return changes.rename(journal, dimension, old, new)

    def merge_categories(self, dimension: str, names: Names, *, into: str) -> int:
        """``into`` is a new name or an existing category. Labels follow."""
        with self._journal(write=True) as journal:
            return changes.merge(journal, dimension, _listed(names), into)

    def split_category(self, dimension: str, name: str, *, into: Sequence[str]) -> int:
        """Its bugs go back to their raters, in a review round."""
        with self._journal(write=True) as journal:
            return changes.split(journal, dimension, name, _listed(into))

    def restrict_category(
        self, dimension: str, name: str, *, only: Names = (), without: Names = ()
    ) -> int:
        """Give a category, new or old, to ``only`` these projects, or to all ``without`` those."""
        with self._journal(write=True) as journal:
            return changes.restrict(journal, dimension, name, _listed(only), _listed(without))
