"""Labels out of a study and back in, for raters who share no server."""

from collections.abc import Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bugstudy.errors import InputError, warn
from bugstudy.labels import (
    changes,
    copies,
    dossier,
    intake,
    merging,
    outcomes,
    rounds,
    verdict_files,
)
from bugstudy.labels.journal import Journal
from bugstudy.store.database import Store, is_study
from bugstudy.study.labelling_taxonomy import TaxonomyChanges

if TYPE_CHECKING:
    import pandas as pd

File = str | PathLike[str]
_STUDY_SUFFIXES = (".db", ".sqlite", ".sqlite3")


class Exchange(TaxonomyChanges):
    def export_round(
        self,
        path: File,
        *,
        rater: str,
        round: str | None = None,
        done_too: bool = False,
        max_chars: int = dossier.DEFAULT_MAX_CHARS,
        batch: int | None = None,
        rules: bool = True,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write a rater's blind copy of a round, or of all theirs, and return the files.

        The suffix chooses the form: ``.db``, ``.xlsx`` or ``.jsonl``. The last two hold the items
        still to do, unless ``done_too``, in files of ``batch`` items, with the tie-break
        ``rules`` or without. Diffs are cut at ``max_chars``; 0 keeps them whole.
        """
        path = Path(path)
        suffix = path.suffix.lower()
        if suffix not in (".jsonl", ".xlsx", *_STUDY_SUFFIXES):
            raise InputError(f"A blind copy is a .db, .xlsx or .jsonl file, not {path.name!r}.")
        with self._journal() as journal:
            rater = rounds.get_rater(journal.session, rater).name
            theirs = copies.rounds_of(journal.session, rater, round)
            if suffix in _STUDY_SUFFIXES:
                if batch or not rules:
                    raise InputError("--batch and --no-rules are for .xlsx and .jsonl copies.")
                self._check_targets([path], overwrite, max_chars)
                copies.write_blind_study(self.path, path, rater, [each.id for each in theirs])
                if training := [each.name for each in theirs if each.kind == rounds.TRAINING]:
                    warn(
                        f"The copy holds no one else's labels, so in {', '.join(training)} {rater} "
                        "will see no answers. `bugstudy agreement` scores them after the merge."
                    )
                return [path]
            item_ids = copies.items_of(journal.session, rater, round, done_too=done_too)
            taxonomy, version = journal.taxonomies.current, journal.taxonomies.version
        taxonomy = taxonomy if rules else copies.without_rules(taxonomy)
        files = copies.batches(path, item_ids, batch)
        self._check_targets(list(files), overwrite, max_chars)
        for file, some in files.items():
            if suffix == ".xlsx":
                from bugstudy.labels import workbook

                workbook.write(
                    file, list(self._dossiers(some, max_chars)), taxonomy, rater, version
                )
            else:
                about = {"rater": rater, "round": round, "taxonomy_version": version}
                first = copies.header(taxonomy, ruling=False, **about, items=len(some))
                copies.write_lines(file, chain([first], self._dossiers(some, max_chars)))
        return list(files)

    def export_disputes(
        self,
        path: File,
        *,
        round: str | None = None,
        max_chars: int = dossier.DEFAULT_MAX_CHARS,
        batch: int | None = None,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write the open disputes as JSON Lines, with the evidence and each rater's verdict."""
        path = Path(path)
        if path.suffix.lower() != ".jsonl":
            raise InputError(f"Disputes go to a .jsonl file, not {path.name!r}.")
        with self._journal() as journal:
            found = {each.item_id: each for each in outcomes.disputes(journal, round=round)}
            taxonomy, version = journal.taxonomies.current, journal.taxonomies.version
        if not found:
            raise InputError("No dispute is open, so there is nothing to export.")
        files = copies.batches(path, list(found), batch)
        self._check_targets(list(files), overwrite, max_chars)
        for file, some in files.items():
            lines = [
                copies.header(taxonomy, ruling=True, taxonomy_version=version, items=len(some))
            ]
            for item_id, evidence in zip(some, self._dossiers(some, max_chars), strict=True):
                verdicts = {name: v.to_json() for name, v in found[item_id].verdicts.items()}
                lines.append(evidence | {"differs": found[item_id].differs, "verdicts": verdicts})
            copies.write_lines(file, lines)
        return list(files)

    def _check_targets(self, paths: list[Path], overwrite: bool, max_chars: int) -> None:
        if max_chars < 0:
            raise InputError("--max-chars is a number of characters, or 0 for no limit.")
        for path in paths:
            if path.exists() and path.samefile(self.path):
                raise InputError(f"{path} is the study itself. Choose another name for the copy.")
            if path.exists() and not overwrite:
                raise InputError(
                    f"{path} exists, and may hold a rater's work. Choose another name, or add "
                    "--overwrite."
                )

    def _dossiers(self, item_ids: Sequence[int], max_chars: int) -> Iterator[dict[str, Any]]:
        from bugstudy.mining.git import fetch_patches

        fetch_patches(self._store, list(item_ids))
        with self._store.read() as session:
            for item_id in item_ids:
                yield dossier.dossier(session, item_id, max_chars)

    def import_labels(
        self,
        *sources: Any,
        rater: str | None = None,
        judge: str | None = None,
        model: str | None = None,
        replace: bool = False,
        mined_only: bool = False,
        **reading: Any,
    ) -> "pd.DataFrame":
        """Take in verdicts, rulings (with ``judge``), tables of bugs or studies: all, or none.

        Returns ``item, rater, result, detail``. A verdict that contradicts the same rater's is
        kept beside it as a conflict, unless ``replace``. A table's items that were not mined are
        added bare, unless ``mined_only``. ``reading`` takes the options of ``bugstudy.load``.
        """
        import pandas as pd

        if rater and judge:
            raise InputError("Give --rater for verdicts or --judge for rulings, not both.")
        receipt = intake.Receipt()
        who: dict[str, Any] = {"rater": rater, "model": model, "replace": replace}
        with self._journal(write=True) as journal:
            for source in sources:
                path = Path(source) if isinstance(source, str | PathLike) else None
                name = path.name if path else "the table"
                if path and path.is_file() and is_study(path):
                    if any(who.values()) or judge or reading:
                        raise InputError(f"{path} is a study, which is merged with no options.")
                    self._merge_one(journal, receipt, path)
                    continue
                taxonomy, named = journal.taxonomies.current, bool(rater or judge)
                found = verdict_files.read(source, taxonomy, reading, named=named)
                if found is not None:
                    intake.take_submissions(
                        journal, receipt, found, source=name, judge=judge, **who
                    )
                elif judge:
                    raise InputError(f"{name} holds no rulings: each needs an item and a reason.")
                else:
                    from bugstudy.labels.table_import import take_table

                    take_table(journal, receipt, source, reading, mined_only=mined_only, **who)
            if journal.taxonomies.version > 1:
                changes.queue_for_review(journal)
        table = pd.DataFrame(receipt.rows, columns=["item", "rater", "result", "detail"])
        conflicts = table[table["result"] == intake.CONFLICT].drop_duplicates(["item", "rater"])
        if len(conflicts):
            warn(
                f"Items on which copies of one rater's verdict conflict: {len(conflicts)}. Both "
                "are kept, and count as a dispute until you import the right one with --replace, "
                "or the rater saves it again."
            )
        return table

    def merge(self, *files: File) -> "pd.DataFrame":
        """Take in raters' copies of this study, as ``import_labels`` does."""
        return self.import_labels(*files)

    def _merge_one(self, journal: Journal, receipt: intake.Receipt, path: Path) -> None:
        if path.samefile(self.path):
            raise InputError(f"{path} is the study itself. Name the one to merge into with --db.")
        other = Store(path)
        try:
            with other.read() as session:
                merging.merge(journal, Journal(session), receipt, str(path))
        finally:
            other.close()

    def export_archive(
        self, path: File, *, anonymise: bool = False, text: bool = True, report: bool = True
    ) -> Path:
        """Write the study for publication, as a folder or a ``.zip``.

        ``anonymise`` numbers the raters; ``text=False`` leaves out the items' titles and paths.
        """
        from bugstudy.labels import archive_writer

        return archive_writer.write(self, Path(path), anonymise=anonymise, text=text, report=report)
