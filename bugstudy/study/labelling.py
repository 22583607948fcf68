"""Sampling and labelling a study's items, and what comes of it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select

from bugstudy.errors import InputError, warn
from bugstudy.labels import outcomes, overview, rounds, sampling
from bugstudy.labels.desk import Desk
from bugstudy.labels.journal import HUMAN, MODEL, VERDICT, Journal
from bugstudy.store import identity
from bugstudy.store.label_models import Annotation
from bugstudy.study.browsing import Browsing

if TYPE_CHECKING:
    import pandas as pd

    from bugstudy.labels.ratings import Ratings

Names = str | Sequence[str]


def _listed(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(() if names is None else names)


class Labelling(Browsing):
    @contextmanager
    def _journal(self, *, write: bool = False) -> Iterator[Journal]:
        with self._store.write() if write else self._store.read() as session:
            yield Journal(session)

    def add_rater(self, name: str, *, model: str | None = None) -> None:
        """Declare a rater or a judge: a person, or a run of the model named."""
        with self._store.write() as session:
            rater = rounds.ensure_rater(session, name, model)
            if rater.model and not model:
                raise InputError(f"{rater.name} is {rater}, not a person. Use another name.")

    def raters(self) -> "pd.DataFrame":
        """``rater, kind, model, verdicts, rulings``."""
        import pandas as pd

        keys = (Annotation.rater, Annotation.is_ruling)
        query = select(*keys, func.count(Annotation.item_id.distinct())).group_by(*keys)
        with self._store.read() as session:
            found = session.execute(query.filter_by(action=VERDICT, superseded=False))
            counts = {(rater, is_ruling): count for rater, is_ruling, count in found}
            rows = [
                (r.name, r.kind, r.model, *(counts.get((r.name, b), 0) for b in (False, True)))
                for r in rounds.all_raters(session)
            ]
        return pd.DataFrame(rows, columns=["rater", "kind", "model", "verdicts", "rulings"])

    def sample(
        self,
        *,
        raters: Names,
        size: int | Mapping[str, int] | None = None,
        margin: float | None = None,
        bug_yield: float | None = None,
        seed: int = 0,
        by: Names = ("project", "year"),
        projects: Names = (),
        since: str | date | None = None,
        until: str | date | None = None,
        overlap: float = 1.0,
        rejected: bool = False,
        training: bool = False,
        reference: str = "fse21",
        items: Names | None = None,
        model: str | None = None,
        name: str | None = None,
        blind: bool = True,
        dry_run: bool = False,
    ) -> "pd.DataFrame":
        """Draw a round, and return it: ``round, item, stratum, raters, title``.

        ``size`` counts items, in all or as ``{project: items}``. Without it, the round brings the
        sample to a ``margin`` of error (0.05) on the confirmed bugs, given their ``bug_yield``.
        It is drawn from the candidates, the ``rejected`` items, or for ``training`` the items
        that ``reference`` labelled; or it is just ``items``, which then get no weights.
        A share ``overlap`` goes to every rater, and the rest to one each. ``model`` declares all
        the raters to be runs of that model.
        """
        import pandas as pd

        if rejected and training:
            raise InputError("A round is either --rejected or --training.")
        if training and not blind:
            raise InputError("A training round is always blind.")
        kind = rounds.REJECTED if rejected else rounds.SAMPLE if items is None else rounds.LIST
        request = sampling.Request(
            size=size,
            margin=margin,
            bug_yield=bug_yield,
            seed=seed,
            by=[name for name in _listed(by) if name != "none"],
            projects=_listed(projects),
            since=str(since) if since else None,
            until=str(until) if until else None,
            overlap=overlap,
            items=None if items is None else _listed(items),
            kind=rounds.TRAINING if training else kind,
            reference=reference,
        )
        with self._journal(write=True) as journal:
            session = journal.session
            names = sorted({rounds.ensure_rater(session, n, model).name for n in _listed(raters)})
            if not names:
                raise InputError("Name the raters, such as --rater rater-a --rater rater-b.")
            draw = sampling.draw(journal, request, names)
            strata = {item.id: stratum for stratum, some in draw.chosen.items() for item in some}
            chosen = outcomes.item_rows(session, strata)
            # A second order, so that whatever part of a round is done is a random part of it.
            order = [item.id for item in sampling.shuffled(chosen.values(), f"{seed}:queue")]
            queue = sampling.deal(order, names, overlap)
            stem = "round" if request.kind in (rounds.SAMPLE, rounds.LIST) else request.kind
            round = rounds.create_round(
                journal,
                rounds.free_name(session, stem) if name is None else name,
                request.kind,
                queue,
                blind=blind,
                design=draw.design,
                frame=None if training else draw.frame,
            )
            if dry_run:
                session.rollback()
        table = pd.DataFrame(
            [
                (round.name, chosen[i].ref, strata[i] or None, queue[i], chosen[i].title)
                for i in order
            ],
            columns=["round", "item", "stratum", "raters", "title"],
        )
        table.attrs["notes"] = draw.notes
        return table

    def _item_id(self, item: str) -> int:
        with self._store.read() as session:
            return identity.get_item(session, item).id

    def annotate(self, item: str, rater: str, verdict: Mapping[str, Any]) -> None:
        """Record a rater's verdict; an earlier one stays in the history.

        ``verdict`` is ``{"not_a_bug": reason}`` or ``{"bugs": [{dimension: category}]}``; for one
        bug, ``{dimension: category}`` will do. Declare a model with ``add_rater`` first.
        """
        Desk(self).save(rater, self._item_id(item), verdict, based_on=None)

    def rule(self, item: str, judge: str, verdict: Mapping[str, Any], *, reason: str) -> None:
        """Settle an item with a verdict, written as for ``annotate``."""
        Desk(self).rule(judge, self._item_id(item), verdict, reason=reason, based_on=None)

    def disputes(self, *, round: str | None = None, ruled: bool = False) -> "pd.DataFrame":
        """The open disputes, and with ``ruled`` the settled ones too."""
        with self._journal() as journal:
            cases = outcomes.disputed(journal, round=round, ruled=ruled)
            return overview.disputes_table(journal, cases)

    def annotations(self) -> "pd.DataFrame":
        """The whole history, oldest first, with labels in the current taxonomy's terms."""
        import pandas as pd

        columns = ["item", "rater", "model", "is_ruling", "action", "verdict", "reason"]
        columns += ["superseded", "suggestion_shown", "source", "created_at"]
        with self._journal() as journal:
            records = journal.records()
            items = outcomes.item_rows(journal.session, {record.item_id for record in records})
        rows = [
            asdict(r) | {"item": items[r.item_id].ref, "verdict": r.verdict and r.verdict.to_json()}
            for r in records
        ]
        return pd.DataFrame(rows, columns=columns)

    def _ratings(self) -> "Ratings":
        from bugstudy.labels import independent

        with self._journal() as journal:
            return independent.ratings(journal)

    def ratings(self) -> "pd.DataFrame":
        """Each rater's labels as ``agreement`` counts them: a row per round, rater and bug."""
        return self._ratings().to_frame()

    def agreement(
        self,
        *,
        round: str | None = None,
        raters: Names | None = None,
        dimensions: Names | None = None,
        per_round: bool = False,
    ) -> "pd.DataFrame":
        """Agreement before rulings; see ``bugstudy.agreement``."""
        from bugstudy.labels.reliability import agreement

        return agreement(
            self, round=round, raters=raters, dimensions=dimensions, per_round=per_round
        )

    def confusion(
        self, dimension: str, *, round: str | None = None, raters: Names | None = None
    ) -> "pd.DataFrame":
        """One dimension's confusion matrix."""
        from bugstudy.labels.reliability import agreement

        return agreement(self, round=round, raters=raters, dimensions=dimension, show="confusion")

    def confused_pairs(
        self, *, round: str | None = None, raters: Names | None = None
    ) -> "pd.DataFrame":
        """The categories that raters confuse, commonest first within each dimension."""
        from bugstudy.labels.reliability import agreement

        return agreement(self, round=round, raters=raters, show="pairs")

    def bugs(self, *, labelled_by: str | None = None) -> "pd.DataFrame":
        """The bug table: agreed, ruled and singly rated items, but no open dispute.

        ``labelled_by`` (``"human"`` or ``"model"``) builds it, weights included, from those
        raters' verdicts and rulings alone. ``attrs["notes"]`` says what was left out.
        """
        from bugstudy.labels.bug_table import bug_table

        with self._journal() as journal:
            bugs = bug_table(journal, labelled_by)
        bugs.attrs["name"] = self.path.stem
        if set(bugs["labelled_by"]) == {HUMAN, MODEL}:
            warn(
                f"{self.path} holds both people's labels and model-labelled bugs; see labelled_by."
            )
        return bugs

    def report_tables(self) -> "dict[str, pd.DataFrame]":
        """What a report adds for a study, each with ``attrs["title"]`` and ``attrs["notes"]``.

        The keys are ``funnel`` and, where they apply, ``sampling``, ``agreement_by_round``,
        ``left_out`` and ``keyword_misses``.
        """
        mined, ratings = self.funnel(), self._ratings()
        with self._journal() as journal:
            return overview.report_tables(journal, mined, ratings)

    def _status_lines(self) -> list[str]:
        with self._journal() as journal:
            own = overview.status_lines(journal)
        return [*super()._status_lines(), "", *own]
